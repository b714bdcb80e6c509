//! Sync with an engine that has no methods for it. The shell lists the files, `write_file` writes
//! them, and `portable.luau` does the rest, since `read_file` damages binary data.

use std::{collections::BTreeSet, time::Duration};

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tokio::time::Instant;
use zeromind_common::shell::for_sh;

use super::{Content, FileOutcome, WorldChange, WorldFiles, WorldListing, unexpected};
use crate::base::{FileNote, Result, excerpt, fail, luau};
use crate::engine::{Repetition, Request, script_value};
use crate::sync::{Hash, prefixes};

const LIBRARY: &str = include_str!("portable.luau");
const ROOT: &str = "/zero/source/";
const FIND: &str = "find /zero/source -path '/zero/source/libs/@*' -prune -o -type f";
/// A listing that does not end with this was cut short.
const END: &str = "end-of-listing";
const HASHED_AT_ONCE: usize = 2000;
const MAX_FILE_BYTES: usize = 64 << 20;
const SHORTEST_POLL: Duration = Duration::from_secs(2);

/// What `portable.luau` says of one file: nothing for no file, or why it cannot be read.
type Said<T> = Result<Option<T>, String>;

/// A file's length, and some of its bytes.
type Piece = (usize, Vec<u8>);

pub async fn list(world: &WorldFiles, only: Option<&[String]>) -> Result<WorldListing> {
    if let Some(paths) = only {
        return hash_in_luau(world, paths.iter().map(|path| (path.clone(), None)).collect()).await;
    }
    let started = Instant::now();
    // The empty script fails in play mode.
    let (mode, hashed) = tokio::join!(script(world, "hash", &[], ""), column(world, "sha256sum"));
    let hashed = mode.and(hashed)?;
    let is_hash = |text: &str| text.len() == 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let listing = match hashed.filter(|files| files.iter().all(|(_, hash)| is_hash(hash))) {
        Some(files) => WorldListing { files: files.into_iter().collect(), unreadable: Vec::new() },
        None => {
            let sizes = column(world, "wc -c")
                .await?
                .ok_or_else(|| unexpected("a listing of its files"))?;
            hash_in_luau(
                world,
                sizes.into_iter().map(|(path, size)| (path, size.parse().ok())).collect(),
            )
            .await?
        }
    };
    // Listing takes a tenth of the engine's time at most.
    *world.next_listing.lock() = Instant::now() + SHORTEST_POLL.max(10 * started.elapsed());
    Ok(listing)
}

/// Each file, with what `command` prints before its path. Nothing if that fails or is cut short.
async fn column(world: &WorldFiles, command: &str) -> Result<Option<Vec<(String, String)>>> {
    let printed =
        shell(world, &format!("{FIND} -exec {command} {{}} + && echo {END}"), Repetition::Harmless)
            .await?;
    let file = |line: &str| {
        let (value, path) = line.split_once(ROOT)?;
        // A backslash before the hash says that the name has escapes. No such name is synced.
        Some((path.to_owned(), value.trim_matches([' ', '*', '\\']).to_owned()))
    };
    Ok(printed
        .trim_end()
        .strip_suffix(END)
        .map(|lines| lines.split('\n').filter_map(file).collect()))
}

/// A length from the shell shows whether Luau sees the file's real bytes.
async fn hash_in_luau(
    world: &WorldFiles,
    files: Vec<(String, Option<usize>)>,
) -> Result<WorldListing> {
    let mut listing = WorldListing::default();
    for files in files.chunks(HASHED_AT_ONCE) {
        let paths: Vec<_> = files.iter().map(|(path, _)| path.clone()).collect();
        for ((path, expected), said) in files.iter().zip(measure(world, &paths).await?) {
            match said {
                Ok(Some((length, hash))) if expected.is_none_or(|it| it == length) => {
                    _ = listing.files.insert(path.clone(), hash)
                }
                Ok(None) if expected.is_none() => {}
                Ok(_) => listing
                    .unreadable
                    .push(FileNote::new(path, "the engine does not give its exact bytes")),
                Err(reason) => listing.unreadable.push(FileNote::new(path, reason)),
            }
        }
    }
    Ok(listing)
}

async fn measure(world: &WorldFiles, paths: &[String]) -> Result<Vec<Said<(usize, Hash)>>> {
    let lines = script(world, "hash", paths, "").await?;
    if lines.len() != paths.len() {
        return Err(unexpected("a request for hashes"));
    }
    lines.into_iter().map(with_length).collect()
}

pub async fn read(world: &WorldFiles, paths: &[String]) -> Result<Vec<Content>> {
    let pieces = async |paths: &[String], offset: usize| -> Result<Vec<Said<Piece>>> {
        let lines = script(world, "read", paths, &format!(", {offset}")).await?;
        let decode = |(length, text): (usize, String)| {
            BASE64_STANDARD_NO_PAD.decode(text).map(|bytes| (length, bytes))
        };
        let piece = |line| {
            Ok(with_length(line)?
                .and_then(|it| it.map(decode).transpose().map_err(|it| it.to_string())))
        };
        let is_sound = (1..=paths.len()).contains(&lines.len());
        if is_sound { lines.into_iter().map(piece).collect() } else { Err(unexpected("a read")) }
    };
    let mut files = pieces(paths, 0).await?;
    // Only the first can be partial. If it changes on the way, its hash will not match.
    while let Ok(Some((length, bytes))) = &mut files[0]
        && bytes.len() < *length
    {
        if *length > MAX_FILE_BYTES {
            files[0] = Err(format!("larger than {} MiB", MAX_FILE_BYTES >> 20));
            break;
        }
        match pieces(&paths[..1], bytes.len()).await?.remove(0) {
            Ok(Some((_, more))) if !more.is_empty() => bytes.extend(more),
            _ => break,
        }
    }
    Ok(files.into_iter().map(|file| file.map(|it| it.map(|(_, bytes)| bytes))).collect())
}

/// The changes are all deletions, or all writes.
pub async fn write(world: &WorldFiles, changes: Vec<WorldChange>) -> Result<Vec<FileOutcome>> {
    let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
    if changes.iter().all(|change| change.content.is_none()) {
        return remove(world, &paths, &changes).await;
    }
    let hash_of = |said: Said<(usize, Hash)>| said.map(|file| file.map(|(_, hash)| hash));
    let write_one = async |(change, now): (&WorldChange, Said<_>)| match hash_of(now) {
        Ok(now) if now == change.old => write_file(world, change).await,
        Ok(_) => Ok(FileOutcome::Changed),
        Err(reason) => Ok(FileOutcome::Failed(reason)),
    };
    let writes: Vec<_> = changes.iter().zip(measure(world, &paths).await?).map(write_one).collect();
    let outcomes: Vec<FileOutcome> = stream::iter(writes)
        .buffered(world.target.capabilities().writes_at_once)
        .try_collect()
        .await?;
    let confirm = |((change, outcome), now): ((&WorldChange, FileOutcome), Said<_>)| match outcome {
        FileOutcome::Done { .. } if hash_of(now).ok().as_ref() != Some(&change.new) => {
            FileOutcome::Failed(
                "the world has other bytes than were sent; the folder's file is as it was".into(),
            )
        }
        outcome => outcome,
    };
    Ok(changes.iter().zip(outcomes).zip(measure(world, &paths).await?).map(confirm).collect())
}

async fn write_file(
    world: &WorldFiles,
    WorldChange { path, content, .. }: &WorldChange,
) -> Result<FileOutcome> {
    let content = BASE64_STANDARD.encode(content.as_deref().unwrap_or_default());
    let params = json!({ "path": format!("{ROOT}{path}"), "content_b64": content });
    match world.call(Request::new("write_file", &params)).await {
        Ok(reply) => Ok(FileOutcome::Done { remark: reply.remark() }),
        Err(failure) if failure.is_outage() => Err(failure),
        Err(failure) => Ok(FileOutcome::Failed(excerpt(&failure.to_string(), 300))),
    }
}

async fn remove(
    world: &WorldFiles,
    paths: &[String],
    changes: &[WorldChange],
) -> Result<Vec<FileOutcome>> {
    let hashes = luau_list(changes.iter().map(|change| change.old.clone().unwrap_or_default()));
    let lines = script(world, "remove", paths, &format!(", {hashes}")).await?;
    // `rmdir` leaves a folder that still holds something, and each comes after those in it.
    let folders: BTreeSet<_> =
        paths.iter().flat_map(|path| prefixes(path).filter(move |it| it != path)).collect();
    if !folders.is_empty() {
        let quoted = folders.iter().rev().map(|folder| for_sh(&format!("{ROOT}{folder}")));
        let command = format!("rmdir {} 2>/dev/null; true", quoted.collect::<Vec<_>>().join(" "));
        shell(world, &command, Repetition::Idempotent).await?;
    }
    let outcome = |line: Said<String>| match line {
        Ok(None) => FileOutcome::Done { remark: None },
        Ok(Some(_)) => FileOutcome::Changed,
        Err(reason) => FileOutcome::Failed(reason),
    };
    Ok(lines.into_iter().map(outcome).collect())
}

/// What a command printed, whatever its status.
async fn shell(world: &WorldFiles, command: &str, repetition: Repetition) -> Result<String> {
    let WorldFiles { watchers, caller, target, timeout, .. } = world;
    Ok(watchers.run_shell(caller, target, command, repetition, *timeout).await?.stdout)
}

/// Calls a function of `portable.luau` with these paths, and with `more` arguments.
async fn script(
    world: &WorldFiles,
    function: &str,
    paths: &[String],
    more: &str,
) -> Result<Vec<Said<String>>> {
    let paths = luau_list(paths.iter().map(|path| format!("{ROOT}{path}")));
    let request =
        world.target.own_script(&format!("{LIBRARY}\nreturn sync.{function}({paths}{more})"));
    let repetition =
        if function == "remove" { Repetition::Idempotent } else { Repetition::Harmless };
    let reply: Value =
        world.call(request.repeating(repetition)).await?.data.parse().unwrap_or_default();
    // A write in play mode may be taken, read back, and then dropped when the game ends.
    if reply["state"]["mode"] == "play" || reply["engine_state"]["mode"] == "play" {
        fail!(
            Refused,
            "The world is in play mode, where changes to its files may not last.",
            "Return it to edit mode."
        );
    }
    let value = script_value(reply);
    let said = |line: &str| match line.strip_prefix('!') {
        Some(error) => Err(excerpt(error, 300)),
        None => Ok((line != "-").then(|| line.into())),
    };
    Ok(value.as_str().ok_or_else(|| unexpected("a script"))?.lines().map(said).collect())
}

/// Splits a line of the form `LENGTH TEXT`.
fn with_length(line: Said<String>) -> Result<Said<(usize, String)>> {
    let Ok(Some(line)) = line else { return Ok(line.map(|_| None)) };
    let (length, text) = line.split_once(' ').unwrap_or((&line, ""));
    Ok(Ok(Some((length.parse().map_err(|_| unexpected("a script"))?, text.into()))))
}

fn luau_list(texts: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", texts.map(|text| luau::string(&text)).collect::<Vec<_>>().join(", "))
}
