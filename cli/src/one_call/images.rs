//! Images go to files, since a terminal and a shell script can use neither bytes nor base64.

use std::{fs, io::Write, path::Path};

use anyhow::Context;
use rmcp::model::{ContentBlock, ImageContent};
use serde_json::{Value, json};
use zeromind_common::Environment;
use zeromind_mcp::decode_image;

/// The one block, or an array of them, with a `path` in place of each image's data.
/// The first image goes to `file`, if that is given, and any other to a temporary one.
pub fn save(blocks: &[ContentBlock], mut file: Option<&Path>) -> anyhow::Result<Value> {
    let mut saved = |block: &ContentBlock| match block.as_image() {
        Some(image) => save_one(image, file.take()).context("cannot save the image"),
        None => Ok(json!(block)),
    };
    match blocks {
        [block] => saved(block),
        blocks => blocks.iter().map(saved).collect(),
    }
}

fn save_one(image: &ImageContent, file: Option<&Path>) -> anyhow::Result<Value> {
    let (bytes, extension) = decode_image(image)?;
    let path = if let Some(file) = file {
        fs::write(file, bytes).with_context(|| file.display().to_string())?;
        file.to_owned()
    } else {
        let folder = Environment::of_process().temp_dir();
        let suffix = format!(".{extension}");
        let mut file =
            tempfile::Builder::new().prefix("zeromind-").suffix(&suffix).tempfile_in(folder)?;
        file.write_all(&bytes)?;
        file.keep()?.1
    };
    Ok(json!({ "type": "image", "mime_type": image.mime_type, "path": path.display().to_string() }))
}
