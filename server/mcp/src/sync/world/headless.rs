//! The local engine's methods for sync. Each call is one transaction.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Write},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;

use super::{Content, FileOutcome, Listed, NewContent, WorldChange, WorldFiles, unexpected};
use crate::base::Result;
use crate::engine::{Repetition, Request};
use crate::sync::content::Hash;
use crate::sync::listing::WorldListing;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Of one reply. A larger file comes as a stream.
const READ_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct ListReply {
    revision: i64,
    sync_count: i64,
    files: Option<BTreeMap<String, Hash>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ReadReply {
    Base64(String),
    Absent,
    /// With no reason, the file is too large.
    Withheld {
        unreadable: Option<String>,
    },
}

#[derive(Serialize)]
struct WriteRequest<'a> {
    step: &'a str,
    changes: Vec<EncodedChange<'a>>,
}

#[derive(Serialize)]
struct EncodedChange<'a> {
    path: &'a str,
    old: Option<Hash>,
    new: Option<Hash>,
    content_b64: Option<String>,
}

#[derive(Deserialize)]
struct WriteReply {
    /// Before and after the call.
    revisions: [i64; 2],
    /// For each change: `done`, `changed`, or why it failed.
    results: Vec<String>,
    #[serde(default)]
    diagnostics: Vec<SyntaxError>,
}

#[derive(Deserialize)]
struct SyntaxError {
    path: String,
    line: usize,
    message: String,
}

/// Any call may be sent twice, since a write names the hash that it replaces.
async fn ask<T: DeserializeOwned>(
    world: &WorldFiles,
    method: &str,
    params: impl Serialize,
) -> Result<T> {
    let reply = world.call(Request::new(method, &params).repeating(Repetition::Idempotent)).await?;
    reply.data.parse().ok_or_else(|| unexpected(method))
}

pub async fn list(
    world: &WorldFiles,
    only: Option<&[String]>,
    binding: &str,
    known_revision: Option<i64>,
) -> Result<Listed> {
    let params = json!({ "paths": only, "folder": binding, "unless_revision": known_revision });
    let ListReply { revision, sync_count, files } = ask(world, "list_files", params).await?;
    let mut revisions = world.revisions.lock();
    revisions.latest = Some(revision);
    if only.is_none() {
        revisions.synced = Some(revision);
    }
    let listing = files.map(|files| WorldListing { files, ..WorldListing::default() });
    Ok(Listed { listing, sync_count: Some(sync_count) })
}

pub async fn read(world: &WorldFiles, paths: &[String]) -> Result<Vec<Content>> {
    let replies: Vec<ReadReply> =
        ask(world, "read_files", json!({ "paths": paths, "max_bytes": READ_BYTES })).await?;
    if !(1..=paths.len()).contains(&replies.len()) {
        return Err(unexpected("read_files"));
    }
    let content = |reply| match reply {
        ReadReply::Absent => Content::Absent,
        ReadReply::Withheld { unreadable: None } => Content::Large,
        ReadReply::Withheld { unreadable: Some(reason) } => Content::Unreadable(reason),
        ReadReply::Base64(text) => BASE64_STANDARD
            .decode(text)
            .map_or_else(|error| Content::Unreadable(error.to_string()), Content::Bytes),
    };
    Ok(replies.into_iter().map(content).collect())
}

pub async fn read_large(world: &WorldFiles, path: &str, mut file: File) -> Result<io::Result<()>> {
    let route = ["worlds", &world.target.destination().guid, "file"];
    let mut download = world.target.api("world.sync").download(&route, &[("path", path)]).await?;
    while let Some(piece) = download.next_piece().await? {
        if let Err(error) = file.write_all(&piece) {
            return Ok(Err(error));
        }
    }
    Ok(Ok(()))
}

pub async fn write(
    world: &WorldFiles,
    changes: Vec<WorldChange>,
    step: &str,
) -> Result<Vec<FileOutcome>> {
    let WriteReply { revisions: [before, after], results, diagnostics } = match &changes[..] {
        [change @ WorldChange { content: Some(NewContent::Stream(file)), .. }] => {
            write_large(world, change, file, step).await?
        }
        _ => {
            ask(
                world,
                "write_files",
                WriteRequest { step, changes: changes.iter().map(encode).collect() },
            )
            .await?
        }
    };
    let mut revisions = world.revisions.lock();
    revisions.latest = Some(after);
    // Our own write is no news, unless someone else's came before it.
    if revisions.synced == Some(before) {
        revisions.synced = Some(after);
    }
    let remark = |path: &str| {
        let error =
            diagnostics.iter().find(|error| error.path.strip_prefix("/source/") == Some(path))?;
        Some(format!("line {}: {}", error.line, error.message))
    };
    let outcome = |(change, result): (&WorldChange, String)| match result.as_str() {
        "done" => FileOutcome::Done { size: None, remark: remark(&change.path) },
        "changed" => FileOutcome::Changed,
        _ => FileOutcome::Failed(result),
    };
    Ok(changes.iter().zip(results).map(outcome).collect())
}

fn encode(WorldChange { path, old, new, content }: &WorldChange) -> EncodedChange<'_> {
    let content_b64 = match content {
        Some(NewContent::Bytes(bytes)) => Some(BASE64_STANDARD.encode(bytes)),
        _ => None,
    };
    EncodedChange { path, old: *old, new: *new, content_b64 }
}

async fn write_large(
    world: &WorldFiles,
    change: &WorldChange,
    file: &File,
    step: &str,
) -> Result<WriteReply> {
    let hashes = [("old", change.old), ("new", change.new)]
        .map(|(name, hash)| Some((name, hash?.to_string())));
    let mut query =
        vec![("path", &*change.path), ("step", step), ("caller", world.target.caller())];
    query.extend(hashes.iter().flatten().map(|(name, hash)| (*name, &**hash)));
    let route = ["worlds", &world.target.destination().guid, "file"];
    let reply = world.target.api("world.sync").upload(&route, &query, file).await?;
    reply.parse().ok_or_else(|| unexpected("a large file"))
}

pub async fn count_sync(world: &WorldFiles, binding: &str, count: i64) -> Result<()> {
    ask::<WriteReply>(
        world,
        "write_files",
        json!({ "changes": [], "sync_count": (binding, count) }),
    )
    .await
    .map(drop)
}

/// An outage counts as a change, so that a pass meets it and reports it.
pub async fn changed(world: &WorldFiles) {
    let is_synced = || {
        let revisions = world.revisions.lock();
        revisions.latest == revisions.synced
    };
    while is_synced() {
        tokio::time::sleep(POLL_INTERVAL).await;
        if list(world, Some(&[]), "", None).await.is_err() {
            return;
        }
    }
}
