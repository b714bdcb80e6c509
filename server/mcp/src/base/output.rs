//! What a tool gives back, in a size that fits an agent's context.

use std::{io, path::PathBuf, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::model::{CallToolResult, ContentBlock, ImageContent};
use serde::Serialize;
use serde_json::{Map, Value, json};
use zeromind_common::files;

use super::{Json, Result, Settings, disk, excerpt, random_id, without_nulls};

/// Harnesses start to cut results a little above this, each in its own way.
const MAX_CHARACTERS: usize = 30_000;
const PREVIEW_CHARACTERS: usize = 2000;
/// Clients on the TypeScript SDK close the connection at a message of 10 MiB.
pub(crate) const MAX_REPLY_BYTES: usize = (10 << 20) - (256 << 10);
/// The blocks that are shown take no more than this. The rest of a reply is for naming the others.
const MAX_SHOWN_BYTES: usize = 9 << 20;
const MAX_BLOCKS: usize = 64;
/// The oldest saved results make room for new ones.
const MAX_SAVED_BYTES: u64 = 1 << 30;

pub enum Output {
    Json(Json),
    /// Images, perhaps with text between them.
    Blocks(Vec<ContentBlock>),
}

impl Output {
    pub(crate) fn followed_by(self, more: Vec<ContentBlock>) -> Self {
        match self {
            _ if more.is_empty() => self,
            Self::Json(json) => {
                Self::Blocks(vec![ContentBlock::text(json.into_text())]).followed_by(more)
            }
            Self::Blocks(blocks) => Self::Blocks([blocks, more].concat()),
        }
    }

    pub(crate) fn with(self, key: &str, value: impl Serialize) -> Self {
        self.with_all([(key, value)])
    }

    /// This with more fields, which have a block of their own where there is no object to take them.
    pub(crate) fn with_all<'k>(
        self,
        fields: impl IntoIterator<Item = (&'k str, impl Serialize)>,
    ) -> Self {
        let add =
            |json| fields.into_iter().fold(json, |json: Json, (key, value)| json.with(key, value));
        match self {
            Self::Json(json) if json.is_object() => Self::Json(add(json)),
            other => other.followed_by(vec![ContentBlock::text(add(json!({}).into()).into_text())]),
        }
    }
}

impl From<Json> for Output {
    fn from(json: Json) -> Self {
        Self::Json(json)
    }
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        Self::Json(value.into())
    }
}

/// There is no `structuredContent`: given both, Claude Code and Codex drop the text and the images.
pub(crate) async fn to_mcp(result: Result<Output>, settings: &Arc<Settings>) -> CallToolResult {
    let wrap = if result.is_ok() { CallToolResult::success } else { CallToolResult::error };
    let blocks = match result {
        Ok(Output::Json(json)) => vec![ContentBlock::text(json.into_text())],
        Ok(Output::Blocks(blocks)) => blocks,
        Err(failure) => {
            let words = ContentBlock::text(failure.to_json().to_string());
            [words].into_iter().chain(failure.attachments).collect()
        }
    };
    let settings = settings.clone();
    wrap(match &blocks[..] {
        [ContentBlock::Text(only)] if only.text.len() <= MAX_CHARACTERS => blocks,
        [ContentBlock::Image(only)] if only.data.len() <= MAX_SHOWN_BYTES => blocks,
        _ => disk::run(move || fit(blocks, &settings)).await,
    })
}

/// Each block that is too large, or for which the reply has no room, is saved and named instead.
fn fit(mut blocks: Vec<ContentBlock>, settings: &Settings) -> Vec<ContentBlock> {
    let surplus = blocks.split_off(blocks.len().min(MAX_BLOCKS));
    let mut room = MAX_SHOWN_BYTES;
    let mut take_room = |bytes: usize| room.checked_sub(bytes).map(|left| room = left).is_some();
    let shown_or_saved = |block: ContentBlock| match &block {
        ContentBlock::Image(image) if take_room(image.data.len()) => block,
        ContentBlock::Image(image) => {
            let fields = json!({ "mime_type": image.mime_type, "preview": "An image that is too large to show. Open the file, or ask for a smaller one." });
            let saved = |(bytes, extension): (Vec<u8>, _)| save(&bytes, extension, settings);
            summary(decode_image(image).and_then(saved), fields)
        }
        ContentBlock::Text(text) if text.text.chars().nth(MAX_CHARACTERS).is_some() => {
            saved_text(&text.text, settings)
        }
        // JSON spells a character in at most six bytes.
        ContentBlock::Text(text) if take_room(text.text.len() * 6) => block,
        _ => match Json::of(&block) {
            json if take_room(json.text().len()) => block,
            json => saved_text(json.text(), settings),
        },
    };
    let surplus = (!surplus.is_empty()).then(|| saved_text(Json::of(&surplus).text(), settings));
    blocks.into_iter().map(shown_or_saved).chain(surplus).collect()
}

fn saved_text(text: &str, settings: &Settings) -> ContentBlock {
    let fields = json!({
        "text_path": main_text(text).and_then(|it| Some(save(it.as_bytes(), "txt", settings).ok()?.display().to_string())),
        "characters": text.chars().count(),
        "preview": excerpt(text, PREVIEW_CHARACTERS),
    });
    summary(save(text.as_bytes(), "txt", settings), fields)
}

fn summary(saved: io::Result<PathBuf>, fields: Value) -> ContentBlock {
    let mut summary = without_nulls(&json!({
        "truncated": true,
        "path": saved.as_ref().ok().map(|path| path.to_string_lossy()),
        "not_saved": saved.as_ref().err().map(ToString::to_string),
    }));
    summary.extend(without_nulls(&fields));
    ContentBlock::text(Json::of(&summary).into_text())
}

/// An image's bytes, and the extension for a file of them.
pub fn decode_image(image: &ImageContent) -> io::Result<(Vec<u8>, &'static str)> {
    let extension = match image.mime_type.as_str() {
        "image/png" => "png",
        "image/jpeg" => "jpg",
        "image/webp" => "webp",
        "image/gif" => "gif",
        _ => "img",
    };
    Ok((BASE64_STANDARD.decode(&image.data).map_err(io::Error::other)?, extension))
}

fn save(content: &[u8], extension: &str, settings: &Settings) -> io::Result<PathBuf> {
    let folder = settings.state_dir.join("results");
    files::sweep::day_old(&folder);
    files::sweep::keep_within(&folder, MAX_SAVED_BYTES.saturating_sub(content.len() as u64));
    let path = folder.join(random_id()).with_extension(extension);
    let in_folder = |error| io::Error::other(format!("{}: {error}", folder.display()));
    files::write_private(&path, content).map_err(in_folder)?;
    Ok(path)
}

/// The lines that make up most of a result. As JSON they are one line, which no tool can page through.
fn main_text(json: &str) -> Option<String> {
    let fields: Map<String, Value> = serde_json::from_str(json).ok()?;
    fields.into_values().find_map(|value| match value {
        Value::String(text) if text.len() > json.len() / 3 && text.contains('\n') => Some(text),
        _ => None,
    })
}
