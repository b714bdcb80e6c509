//! The local engine's methods for sync. Each call is one transaction.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{Content, FileOutcome, WorldChange, WorldFiles, WorldListing, unexpected};
use crate::base::Result;
use crate::engine::{Repetition, Request};
use crate::sync::Hashes;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
struct Listed {
    revision: i64,
    files: Hashes,
}

#[derive(Deserialize)]
struct Written {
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

/// All three may be sent twice, since a write names the hash that it replaces.
async fn ask<T: DeserializeOwned>(world: &WorldFiles, method: &str, params: Value) -> Result<T> {
    let reply = world.call(Request::new(method, &params).repeating(Repetition::Idempotent)).await?;
    reply.data.parse().ok_or_else(|| unexpected(method))
}

pub async fn list(world: &WorldFiles, only: Option<&[String]>) -> Result<WorldListing> {
    let Listed { revision, files } = ask(world, "list_files", json!({ "paths": only })).await?;
    if only.is_none() {
        *world.revision.lock() = revision;
    }
    Ok(WorldListing { files, unreadable: Vec::new() })
}

pub async fn read(world: &WorldFiles, paths: &[String]) -> Result<Vec<Content>> {
    let encoded: Vec<Option<String>> = ask(world, "read_files", json!({ "paths": paths })).await?;
    if !(1..=paths.len()).contains(&encoded.len()) {
        return Err(unexpected("read_files"));
    }
    let decode = |text: String| BASE64_STANDARD.decode(text).map_err(|error| error.to_string());
    Ok(encoded.into_iter().map(|text| text.map(decode).transpose()).collect())
}

pub async fn write(
    world: &WorldFiles,
    changes: Vec<WorldChange>,
    step: &str,
) -> Result<Vec<FileOutcome>> {
    let encode = |WorldChange { path, old, new, content }: &WorldChange| {
        let content = content.as_ref().map(|content| BASE64_STANDARD.encode(content));
        json!({ "path": path, "old": old, "new": new, "content_b64": content })
    };
    let params = json!({ "step": step, "changes": changes.iter().map(encode).collect::<Value>() });
    let Written { revisions: [before, after], results, diagnostics } =
        ask(world, "write_files", params).await?;
    let mut revision = world.revision.lock();
    // Our own write is no news, unless someone else's came before it.
    if *revision == before {
        *revision = after;
    }
    let remark = |path: &str| {
        let error = diagnostics.iter().find(|it| it.path.strip_prefix("/source/") == Some(path))?;
        Some(format!("line {}: {}", error.line, error.message))
    };
    let outcome = |(change, result): (&WorldChange, String)| match result.as_str() {
        "done" => FileOutcome::Done { remark: remark(&change.path) },
        "changed" => FileOutcome::Changed,
        _ => FileOutcome::Failed(result),
    };
    Ok(changes.iter().zip(results).map(outcome).collect())
}

/// An outage counts as a change, so that a pass meets it and reports it.
pub async fn changed(world: &WorldFiles) {
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let listed = ask::<Listed>(world, "list_files", json!({ "paths": [] })).await;
        if !listed.is_ok_and(|listed| listed.revision == *world.revision.lock()) {
            return;
        }
    }
}
