//! Images go to files, since a terminal and a shell script can use neither bytes nor base64.

use std::io::Write;

use anyhow::Context;
use rmcp::model::{ContentBlock, ImageContent};
use serde_json::{Value, json};
use zeromind_common::Environment;
use zeromind_mcp::decode_image;

/// The one block, or an array of them, with a `path` in place of each image's data.
pub fn save(blocks: &[ContentBlock]) -> anyhow::Result<Value> {
    let saved = |block: &ContentBlock| match block.as_image() {
        Some(image) => save_one(image).context("cannot save the image"),
        None => Ok(json!(block)),
    };
    match blocks {
        [block] => saved(block),
        blocks => blocks.iter().map(saved).collect(),
    }
}

fn save_one(image: &ImageContent) -> anyhow::Result<Value> {
    let (bytes, extension) = decode_image(image)?;
    let folder = Environment::of_process().temp_dir();
    let mut file = tempfile::Builder::new()
        .prefix("zeromind-")
        .suffix(&format!(".{extension}"))
        .tempfile_in(folder)?;
    file.write_all(&bytes)?;
    let path = file.keep()?.1.display().to_string();
    Ok(json!({ "type": "image", "mime_type": image.mime_type, "path": path }))
}
