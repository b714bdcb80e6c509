//! Images go to files, since a terminal and a shell script can use neither bytes nor base64.

use std::io::Write;

use anyhow::Context;
use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::model::{ContentBlock, ImageContent};
use serde_json::{Value, json};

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
    let bytes = BASE64_STANDARD.decode(&image.data)?;
    let extension = match image.mime_type.as_str() {
        "image/png" => ".png",
        "image/jpeg" => ".jpg",
        "image/webp" => ".webp",
        "image/gif" => ".gif",
        _ => ".img",
    };
    let mut file = tempfile::Builder::new().prefix("zeromind-").suffix(extension).tempfile()?;
    file.write_all(&bytes)?;
    let path = file.keep()?.1.display().to_string();
    Ok(json!({ "type": "image", "mime_type": image.mime_type, "path": path }))
}
