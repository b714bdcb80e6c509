//! Telling what a harness or its user left on a machine from what an installer of ours did.

use std::{fs, path::Path};

use serde_json::Value;

use crate::edit::{Format, markdown};
use crate::files;
use crate::launch::SERVER;

/// What we write, besides our entry, for the two harnesses that need it.
pub const KILO_MARKER: &str = ".bash-permission-migrated";
pub const CONTINUE_SKELETON: &str = "name: Local Config\nversion: 1.0.0\nschema: v1\n";

/// No installer of ours makes a larger file or a deeper folder.
const MAX_BYTES: u64 = 64 << 10;
const MAX_DEPTH: usize = 5;

/// Whether `path` exists, and is or holds anything that is not ours.
pub fn proves_use(path: &Path) -> bool {
    path.exists() && !holds_only_ours(path, MAX_DEPTH)
}

fn holds_only_ours(path: &Path, depth: usize) -> bool {
    if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(SERVER)) {
        return true;
    }
    if !path.is_dir() {
        return is_only_ours(path) || path.ends_with(KILO_MARKER);
    }
    let children = files::children(path);
    depth > 0
        && !children.is_empty()
        && children.iter().all(|child| holds_only_ours(child, depth - 1))
}

/// Whether a file has our block or our entry, and nothing else.
pub fn is_only_ours(file: &Path) -> bool {
    if !fs::metadata(file).is_ok_and(|file| file.len() <= MAX_BYTES) {
        return false;
    }
    let text = files::text_or_empty(file);
    let format = match file.extension().and_then(|extension| extension.to_str()) {
        Some("json" | "jsonc") => Format::Json5,
        Some("toml") => Format::Toml,
        Some("yaml" | "yml") => Format::Yaml,
        _ => {
            return markdown::remove(&text)
                .is_ok_and(|rest| rest != text && rest.trim().is_empty());
        }
    };
    let settings = text.strip_prefix(CONTINUE_SKELETON).unwrap_or(&text);
    format
        .get(settings, &[])
        .ok()
        .and_then(|found| found.value)
        .is_some_and(|root| leads_to_us(&root))
}

fn leads_to_us(value: &Value) -> bool {
    match value {
        Value::Object(fields) if value["name"] != SERVER => {
            !fields.is_empty() && fields.iter().all(|(key, v)| key == SERVER || leads_to_us(v))
        }
        Value::Array(items) => !items.is_empty() && items.iter().all(leads_to_us),
        Value::String(file) => file.ends_with("/zeromind.md"),
        entry => entry.is_object(),
    }
}
