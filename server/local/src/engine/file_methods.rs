//! `read_file`, `write_file` and `edit_file`.

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{World, path};
use crate::{Error, Result, store::files::Files};

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// Refuses a runaway `replace_all` before it is carried out in memory.
const MAX_INSERTED_BYTES: usize = 256 << 20;

#[derive(Deserialize)]
pub struct Read {
    path: String,
    /// The first line, counted from 1.
    offset: Option<usize>,
    limit: Option<usize>,
}

pub fn read(world: &World, params: Read) -> Result<Value> {
    let path = path::parse(&params.path)?;
    world.read(|files| {
        if files.entry(&path)?.is_folder() {
            return Ok(json!({"path": path, "entries": listing(files, &path)?}));
        }
        let content = files.read(&path)?;
        if content.starts_with(PNG_SIGNATURE) {
            let data = BASE64.encode(content);
            return Ok(json!({"type": "image", "data": data, "mimeType": "image/png"}));
        }
        Ok(match str::from_utf8(&content).ok().filter(|text| !text.contains('\0')) {
            None => json!({"content_b64": BASE64.encode(&content)}),
            Some(text) if params.offset.or(params.limit).is_none() => json!({"content": text}),
            Some(text) => {
                let lines = text.split_inclusive('\n');
                let skipped = params.offset.unwrap_or(1).saturating_sub(1);
                let part = lines.clone().skip(skipped).take(params.limit.unwrap_or(usize::MAX));
                json!({"content": part.collect::<String>(), "total_lines": lines.count()})
            }
        })
    })
}

pub fn listing(files: &Files, folder: &str) -> Result<Vec<Value>> {
    let entries = files.children(folder)?.into_iter().map(|entry| match entry.size {
        Some(size) => json!({"name": entry.name(), "type": "file", "size": size}),
        None => json!({"name": entry.name(), "type": "folder"}),
    });
    Ok(entries.collect())
}

#[derive(Deserialize)]
pub struct Write {
    path: String,
    content: Option<String>,
    content_b64: Option<String>,
}

pub fn write(world: &World, params: Write) -> Result<Value> {
    let path = path::parse(&params.path)?;
    let content = match (params.content, params.content_b64) {
        (Some(text), None) => text.into_bytes(),
        (None, Some(encoded)) => BASE64
            .decode(encoded)
            .map_err(|why| Error::Invalid(format!("content_b64 is not base64: {why}")))?,
        _ => return Err(Error::Invalid("give exactly one of content and content_b64".into())),
    };
    world.write(|files| files.write(&path, &content))?;
    Ok(json!({"ok": true, "path": path, "bytes": content.len()}))
}

#[derive(Deserialize)]
pub struct Edit {
    path: String,
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
}

pub fn edit(world: &World, params: Edit) -> Result<Value> {
    let path = path::parse(&params.path)?;
    let refuse = |why: &str| Error::Invalid(format!("{path} is unchanged: {why}"));
    if params.old_string.is_empty() {
        return Err(refuse("old_string is empty; give the text to replace, or use write_file"));
    }
    world.write(|files| {
        let text = String::from_utf8(files.read(&path)?)
            .map_err(|_| refuse("it is not text; replace it with write_file"))?;
        let old = with_line_ends_of(&text, &params.old_string);
        let new = with_line_ends_of(&text, &params.new_string);
        let count = text.matches(&old).count();
        if count == 0 {
            return Err(refuse("old_string is not in it; read the file and copy the text exactly"));
        }
        if count > 1 && params.replace_all != Some(true) {
            return Err(refuse(&format!(
                "old_string occurs {count} times; add surrounding text, or set replace_all"
            )));
        }
        if count.saturating_mul(new.len()) > MAX_INSERTED_BYTES {
            return Err(refuse("the result would be too large"));
        }
        files.write(&path, text.replace(&old, &new).as_bytes())?;
        Ok(json!({"ok": true, "path": path, "replacements": count}))
    })
}

/// Agents write `\n` even for a file that has only CRLF line ends.
fn with_line_ends_of(file: &str, snippet: &str) -> String {
    let crlf = file.matches("\r\n").count();
    if crlf > 0 && crlf == file.matches('\n').count() && !snippet.contains('\r') {
        snippet.replace('\n', "\r\n")
    } else {
        snippet.to_owned()
    }
}
