//! Reading a harness's own settings, to learn where things go.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::edit::{Format, Step};
use crate::files;
use crate::launch::SERVER;
use crate::machine::below;

/// Our entry in the map under `key`.
pub fn under(key: &str) -> Vec<Step> {
    vec![key.into(), SERVER.into()]
}

/// Our entry in the list at this path.
pub fn item_of(list: &[&str]) -> Vec<Step> {
    [keys(list), vec![Step::Item(json!({"name": SERVER}))]].concat()
}

pub fn keys(path: &[&str]) -> Vec<Step> {
    path.iter().map(|&key| key.into()).collect()
}

/// A value in a config, if it can be read.
pub fn setting(file: &Path, format: Format, path: &[&str]) -> Option<Value> {
    look_up(format, &files::text_or_empty(file), path)
}

/// The value at `path`. A config can be huge, so one without the last key is not parsed.
pub fn look_up(format: Format, text: &str, path: &[&str]) -> Option<Value> {
    let text = Some(text).filter(|text| path.last().is_none_or(|key| text.contains(key)))?;
    format.get(text, &keys(path)).ok()?.value
}

/// A setting that is one name or a list of names.
pub fn names(setting: Option<Value>) -> Vec<String> {
    match setting {
        Some(Value::String(name)) => vec![name],
        list => list.and_then(|list| serde_json::from_value(list).ok()).unwrap_or_default(),
    }
}

/// Of files that stand in for each other, the first that exists, else the first.
pub fn first_existing(folder: &Path, names: &[&str]) -> PathBuf {
    let mut paths = names.iter().map(|name| below(folder, name));
    let existing = paths.clone().find(|path| path.exists());
    existing.or_else(|| paths.next()).unwrap_or_default()
}

/// Of the folders of a harness's editions, those that are here, or else the first.
pub fn existing_or_first<const N: usize>(folders: [PathBuf; N]) -> Vec<PathBuf> {
    let has_any = folders.iter().any(|folder| folder.exists());
    let is_wanted =
        |(at, folder): &(usize, PathBuf)| if has_any { folder.exists() } else { *at == 0 };
    folders.into_iter().enumerate().filter(is_wanted).map(|(_, folder)| folder).collect()
}

/// Of files that a harness merges, the one that has our entry under `key`, so that it stands once.
pub fn merged_file(folder: &Path, names: &[&str], key: &str) -> PathBuf {
    let has_entry =
        |name: &&str| setting(&folder.join(name), Format::Jsonc, &[key, SERVER]).is_some();
    match names.iter().copied().find(has_entry) {
        Some(name) => first_existing(folder, &[name]),
        None => first_existing(folder, names),
    }
}
