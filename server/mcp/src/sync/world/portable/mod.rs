//! Sync with an engine that has no methods for it. The shell lists the files, `write_file` writes
//! them, and `helpers.luau` does the rest, since `read_file` damages binary data.

mod listing;

use std::collections::BTreeSet;

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use zeromind_common::shell::for_sh;

use self::listing::hashes;
pub use self::listing::list;
use super::{Content, FileOutcome, NewContent, WorldChange, WorldFiles, outcomes_of, unexpected};
use crate::base::{Result, excerpt, fail, luau};
use crate::engine::{Repetition, Request, script_value};
use crate::sync::content::{Hash, MAX_FILE_MIB, is_text};
use crate::sync::prefixes;

const LIBRARY: &str = include_str!("helpers.luau");
const ROOT: &str = "/zero/source/";

/// What the engine says of one file: `None` for no file, or why it cannot be read.
type Said<T> = Result<Option<T>, String>;

/// A file's length, and some of its bytes.
type Piece = (usize, Vec<u8>);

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
        if *length as u64 > MAX_FILE_MIB << 20 {
            files[0] = Err(format!("larger than {MAX_FILE_MIB} MiB"));
            break;
        }
        match pieces(&paths[..1], bytes.len()).await?.remove(0) {
            Ok(Some((_, more))) if !more.is_empty() => bytes.extend(more),
            _ => break,
        }
    }
    let content = |file: Said<Piece>| match file {
        Ok(Some((_, bytes))) => Content::Bytes(bytes),
        Ok(None) => Content::Absent,
        Err(reason) => Content::Unreadable(reason),
    };
    Ok(files.into_iter().map(content).collect())
}

/// The changes are all deletions, or all writes.
pub async fn write(world: &WorldFiles, changes: Vec<WorldChange>) -> Result<Vec<FileOutcome>> {
    let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
    let before = hashes(world, &paths).await?;
    let obstacle = |(change, now): (&WorldChange, Said<Hash>)| match now {
        Ok(now) if now == change.old => None,
        Ok(_) => Some(FileOutcome::Changed),
        Err(reason) => Some(FileOutcome::Failed(reason)),
    };
    let obstacles: Vec<_> = changes.iter().zip(before).map(obstacle).collect();
    if changes.iter().all(|change| change.content.is_none()) {
        let unchanged = changes.iter().zip(&obstacles).filter(|(_, obstacle)| obstacle.is_none());
        let removals = remove(world, unchanged.map(|(change, _)| change).collect()).await?;
        return Ok(outcomes_of(obstacles, removals));
    }
    let write_one = async |(change, obstacle): (&WorldChange, Option<FileOutcome>)| match obstacle {
        None => write_file(world, change).await,
        Some(obstacle) => Ok(obstacle),
    };
    let writes: Vec<_> = changes.iter().zip(obstacles).map(write_one).collect();
    let at_once = world.target.capabilities().writes_at_once;
    let outcomes: Vec<FileOutcome> = stream::iter(writes).buffered(at_once).try_collect().await?;
    let confirm =
        |((change, outcome), now): ((&WorldChange, FileOutcome), Said<Hash>)| match outcome {
            FileOutcome::Done { .. } if now != Ok(change.new) => FileOutcome::Failed(
                "the world has other bytes than were sent; the folder's file is as it was".into(),
            ),
            outcome => outcome,
        };
    Ok(changes.iter().zip(outcomes).zip(hashes(world, &paths).await?).map(confirm).collect())
}

async fn write_file(
    world: &WorldFiles,
    WorldChange { path, content, .. }: &WorldChange,
) -> Result<FileOutcome> {
    let Some(NewContent::Bytes(content)) = content else { return Ok(FileOutcome::Changed) };
    let mut params = json!({ "path": format!("{ROOT}{path}") });
    params["content_b64"] = BASE64_STANDARD.encode(content).into();
    // That spares the engine its importers and hooks, which code needs and bulk data does not.
    if !is_text(content) && world.target.takes("write_file", "quiet") {
        params["quiet"] = true.into();
    }
    match world.call(Request::new("write_file", &params)).await {
        Ok(reply) => Ok(FileOutcome::Done { size: None, remark: reply.remark() }),
        Err(failure) if failure.is_outage() => Err(failure),
        Err(failure) => Ok(FileOutcome::Failed(excerpt(&failure.to_string(), 300))),
    }
}

async fn remove(world: &WorldFiles, changes: Vec<&WorldChange>) -> Result<Vec<FileOutcome>> {
    let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
    let hashes = luau_list(
        changes.iter().map(|change| change.old.map(|old| old.to_string()).unwrap_or_default()),
    );
    let lines = script(world, "remove", &paths, &format!(", {hashes}")).await?;
    // `rmdir` leaves a folder that still holds something, and each comes after those in it.
    let folders: BTreeSet<_> =
        paths.iter().flat_map(|path| prefixes(path).filter(move |it| it != path)).collect();
    if !folders.is_empty() {
        let quoted = folders.iter().rev().map(|folder| for_sh(&format!("{ROOT}{folder}")));
        let command = format!("rmdir {} 2>/dev/null; true", quoted.collect::<Vec<_>>().join(" "));
        shell(world, &command, Repetition::Idempotent).await?;
    }
    let outcome = |line: Said<String>| match line {
        Ok(None) => FileOutcome::Done { size: None, remark: None },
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

/// Calls a function of `helpers.luau` with these paths, and with `more` arguments.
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
