//! `list_files`, `read_files` and `write_files`, which sync a folder. Paths start at `/source`.

use std::io::Read;

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{World, path};
use crate::store::blobs::{self, Blob};
use crate::store::files::{Change, Files, SOURCE, is_within};
use crate::{Error, Result};

/// What the user is told made such a step.
pub const SYNC_STEP: &str = "a sync";
const READ_BYTES: i64 = 8 << 20;

#[derive(Deserialize)]
pub struct ListRequest {
    /// None means all files.
    paths: Option<Vec<String>>,
    /// The caller knows the files of this revision already.
    unless_revision: Option<i64>,
    /// The id of the folder that asks.
    #[serde(default)]
    folder: String,
}

#[derive(Deserialize)]
pub struct ReadRequest {
    paths: Vec<String>,
    /// Of the reply. A larger file is left for the caller to fetch as a stream.
    max_bytes: Option<i64>,
}

#[derive(Deserialize)]
pub struct Changes {
    changes: Vec<CheckedChange>,
    /// A folder's id, and how often it will have synced.
    sync_count: Option<(String, i64)>,
}

/// `old` and `new` are the file's hashes before and after. Each is absent where there is no file.
#[derive(Deserialize)]
pub struct CheckedChange {
    path: String,
    old: Option<String>,
    new: Option<String>,
    content_b64: Option<String>,
}

/// A content that has arrived as a stream.
pub struct Spooled<Content> {
    pub content: Content,
    pub length: usize,
    pub hash: [u8; 32],
}

pub fn in_source(name: &str) -> Result<String> {
    let inside = |path: &String| is_within(path, SOURCE) && path != SOURCE;
    let outside = || Error::Invalid(format!("{name:?} is not a file under {SOURCE}"));
    Some(path::parse(name)?).filter(inside).ok_or_else(outside)
}

pub fn list(
    world: &World,
    ListRequest { paths, unless_revision, folder }: ListRequest,
) -> Result<Value> {
    world.read(|files| {
        let revision = files.revision()?;
        let mut reply = json!({ "revision": revision, "sync_count": files.sync_count(&folder)? });
        let mut hashes = Map::new();
        let mut add = |path: String, hash: String| _ = hashes.insert(path, hash.into());
        match paths {
            None if unless_revision == Some(revision) => return Ok(reply),
            None => files
                .source_hashes()?
                .into_iter()
                .for_each(|(path, hash)| add(path, hex::encode(hash))),
            Some(paths) => {
                for name in paths {
                    // A name that no file can have is reported when it is written.
                    let hash = in_source(&name).ok().map(|path| files.hash(&path)).transpose()?;
                    if let Some(hash) = hash.flatten() {
                        add(name, hash);
                    }
                }
            }
        }
        reply["files"] = hashes.into();
        Ok(reply)
    })
}

/// The first files, as many as fit in a message. Each is in base64, or null if it is absent.
pub fn read(world: &World, ReadRequest { paths, max_bytes }: ReadRequest) -> Result<Value> {
    world.read(|files| {
        let (mut contents, mut bytes) = (Vec::new(), 0);
        for name in paths {
            let entry = in_source(&name).and_then(|path| files.stat(&path));
            contents.push(
                match entry.map(|entry| entry.and_then(|entry| entry.blob.zip(entry.size))) {
                    Err(Error::Invalid(reason)) => json!({ "unreadable": reason }),
                    Err(other) => return Err(other),
                    Ok(None) => Value::Null,
                    Ok(Some((_, size))) if max_bytes.is_some_and(|most| size > most) => {
                        json!({ "size": size })
                    }
                    Ok(Some((_, size)))
                        if bytes > 0 && bytes + size > max_bytes.unwrap_or(READ_BYTES) =>
                    {
                        break;
                    }
                    Ok(Some((blob, size))) => {
                        bytes += size;
                        BASE64.encode(blobs::content(files.db, blob)?).into()
                    }
                },
            );
        }
        Ok(contents.into())
    })
}

/// Gives the reply, and the files that were written.
pub fn write(
    world: &World,
    Changes { changes, sync_count }: Changes,
) -> Result<(Value, Vec<String>)> {
    apply_all(world, |files| {
        if let Some((folder, count)) = &sync_count {
            files.set_sync_count(folder, *count)?;
        }
        let apply_one = |change: &CheckedChange| {
            apply(files, change, |expected| {
                let content = BASE64.decode(change.content_b64.as_deref().unwrap_or_default());
                let content = content.unwrap_or_default();
                check_arrival(&Sha256::digest(&content), expected)?;
                blobs::store(files.db, &content)
            })
        };
        Ok(changes.iter().map(apply_one).collect())
    })
}

pub fn write_spooled(
    world: &World,
    change: &CheckedChange,
    spooled: Spooled<impl Read>,
) -> Result<Value> {
    let Spooled { content, length, hash } = spooled;
    let applied = apply_all(world, |files| {
        Ok(vec![apply(files, change, |expected| {
            check_arrival(&hash, expected)?;
            blobs::store_from(files.db, &hash, length, content)
        })])
    });
    applied.map(|(reply, _)| reply)
}

fn apply_all(
    world: &World,
    apply_each: impl FnOnce(&Files) -> Result<Vec<Result<Option<String>>>>,
) -> Result<(Value, Vec<String>)> {
    world.write(|files| {
        let (before, mut results, mut written) = (files.revision()?, Vec::new(), Vec::new());
        for outcome in apply_each(files)? {
            results.push(match outcome {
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

fn check_arrival(hash: &[u8], expected: &str) -> Result<()> {
    if hex::encode(hash) != expected {
        return Err(Error::Invalid("its bytes did not arrive whole; sync again".into()));
    }
    Ok(())
}

/// Gives the file's path, unless it is no longer as the caller last saw it.
fn apply(
    files: &Files,
    change: &CheckedChange,
    store: impl FnOnce(&str) -> Result<Blob>,
) -> Result<Option<String>> {
    let path = in_source(&change.path)?;
    let entry = files.stat(&path)?;
    let now = entry.as_ref().and_then(|entry| entry.blob).map(|blob| blobs::hash(files.db, blob));
    let now = now.transpose()?;
    if now != change.old {
        return Ok((now == change.new).then_some(path));
    }
    let Some(new) = &change.new else {
        files.apply(&[Change { path: path.clone(), old: None, new: None }])?;
        return Ok(Some(path));
    };
    let blob = store(new)?;
    let is_folder = entry.is_some_and(|entry| entry.is_folder());
    if is_folder && files.walk(&path)?.iter().all(|entry| entry.is_folder()) {
        files.remove(&path, true)?;
    }
    files.write_blob(&path, blob).inspect_err(|_| _ = blobs::release(files.db, blob))?;
    Ok(Some(path))
}
