//! `list_files`, `read_files` and `write_files`, which sync a folder. Paths start at `/source`.

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{World, path};
use crate::store::blobs;
use crate::store::files::{Change, Files, SOURCE, is_within};
use crate::{Error, Result};

const READ_BYTES: i64 = 8 << 20;

#[derive(Deserialize)]
pub struct Paths {
    /// For a listing, none means all files.
    paths: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Changes {
    changes: Vec<CheckedChange>,
}

/// `old` and `new` are the file's hashes before and after. Each is absent where there is no file.
#[derive(Deserialize)]
struct CheckedChange {
    path: String,
    old: Option<String>,
    new: Option<String>,
    content_b64: Option<String>,
}

fn in_source(name: &str) -> Result<String> {
    let inside = |path: &String| is_within(path, SOURCE) && path != SOURCE;
    let outside = || Error::Invalid(format!("{name:?} is not a file under {SOURCE}"));
    Some(path::parse(name)?).filter(inside).ok_or_else(outside)
}

pub fn list(world: &World, Paths { paths }: Paths) -> Result<Value> {
    world.read(|files| {
        let mut hashes = Map::new();
        match paths {
            None => hashes
                .extend(files.source_hashes()?.into_iter().map(|(path, hash)| (path, hash.into()))),
            Some(paths) => {
                for name in paths {
                    // A name that no file can have is reported when it is written.
                    let hash = in_source(&name).ok().map(|path| files.hash(&path)).transpose()?;
                    hashes.extend(hash.flatten().map(|hash| (name, hash.into())));
                }
            }
        }
        let mut reply = json!({ "revision": files.revision()? });
        reply["files"] = hashes.into();
        Ok(reply)
    })
}

/// The first files in base64, as many as fit in a message, with null for one that is absent.
pub fn read(world: &World, Paths { paths }: Paths) -> Result<Value> {
    world.read(|files| {
        let (mut contents, mut bytes) = (Vec::new(), 0);
        for name in paths.unwrap_or_default() {
            let entry = files.stat(&in_source(&name)?)?;
            let (blob, size) = entry.and_then(|entry| entry.blob.zip(entry.size)).unzip();
            bytes += size.unwrap_or(0);
            if bytes > READ_BYTES && !contents.is_empty() {
                break;
            }
            contents.push(
                blob.map(|blob| blobs::content(files.db, blob))
                    .transpose()?
                    .map(|it| BASE64.encode(it)),
            );
        }
        Ok(contents.into())
    })
}

/// Gives the reply, and the files that were written.
pub fn write(world: &World, Changes { changes }: Changes) -> Result<(Value, Vec<String>)> {
    world.write(|files| {
        let (before, mut results, mut written) = (files.revision()?, Vec::new(), Vec::new());
        for change in changes {
            results.push(match apply(files, &change) {
                Ok(Some(path)) => {
                    written.push(path);
                    "done".into()
                }
                Ok(None) => "changed".into(),
                Err(Error::Invalid(reason)) => reason,
                Err(other) => return Err(other),
            });
        }
        Ok((json!({ "revisions": [before, files.revision()?], "results": results }), written))
    })
}

/// Gives the file's path, unless it is no longer as the caller last saw it.
fn apply(files: &Files, change: &CheckedChange) -> Result<Option<String>> {
    let path = in_source(&change.path)?;
    let now = files.hash(&path)?;
    if now != change.old {
        return Ok((now == change.new).then_some(path));
    }
    let content = change.content_b64.as_ref().map(|text| BASE64.decode(text).unwrap_or_default());
    if content.as_ref().map(|content| hex::encode(Sha256::digest(content))) != change.new {
        return Err(Error::Invalid("its bytes did not arrive whole; sync again".into()));
    }
    let Some(content) = content else {
        files.apply(&[Change { path: path.clone(), old: None, new: None }])?;
        return Ok(Some(path));
    };
    let is_folder = now.is_none() && files.stat(&path)?.is_some();
    if is_folder && files.walk(&path)?.iter().all(|entry| entry.is_folder()) {
        files.remove(&path, true)?;
    }
    files.write(&path, &content).map(|()| Some(path))
}
