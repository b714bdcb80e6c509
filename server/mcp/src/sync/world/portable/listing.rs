//! The hashes of an engine's files, from its shell where that can give them, and else from Luau.
//!
//! The engine may cut a long reply anywhere, so each one has to prove that it is whole.

use std::collections::HashMap;

use zeromind_common::{layout::BUILT_IN_LIBRARY, shell::for_sh};

use super::{ROOT, Said, script, shell, with_length};
use crate::base::Result;
use crate::engine::Repetition;
use crate::sync::Rules;
use crate::sync::content::Hash;
use crate::sync::listing::WorldListing;
use crate::sync::world::{WorldFiles, unexpected};

const END: &str = "end-of-listing";
const MOST_AT_ONCE: usize = 2000;

pub async fn list(
    world: &WorldFiles,
    only: Option<&[String]>,
    rules: &Rules,
) -> Result<WorldListing> {
    let find = match rules.takes_built_in_library {
        true => "find /zero/source -type f".into(),
        false => format!("find /zero/source -path {ROOT}{BUILT_IN_LIBRARY} -prune -o -type f"),
    };
    // The empty script fails in play mode.
    let (mode, listing) = tokio::join!(script(world, "hash", &[], ""), async {
        match only {
            Some(paths) => Ok(as_listing(paths, hashes(world, paths).await?)),
            None => list_all(world, &find).await,
        }
    });
    mode.and(listing)
}

async fn list_all(world: &WorldFiles, find: &str) -> Result<WorldListing> {
    let hash_all = format!("{find} -exec sha256sum {{}} + && {find} -print | wc -l");
    let printed = whole(world, &hash_all).await?.unwrap_or_default();
    let (lines, count) = printed.trim_end().rsplit_once('\n').unwrap_or(("", &printed));
    let files: Vec<_> = lines.lines().filter_map(hash_and_path).collect();
    if count.trim().parse() == Ok(files.len()) {
        let files = files.into_iter().map(|(path, hash)| (path.into(), hash)).collect();
        return Ok(WorldListing { files, ..WorldListing::default() });
    }
    let paths = all_paths(world, find).await?;
    Ok(as_listing(&paths, hashes(world, &paths).await?))
}

/// Asks for a page at a time, and for a smaller one if that does not come whole.
async fn all_paths(world: &WorldFiles, find: &str) -> Result<Vec<String>> {
    let (unreadable, list) =
        (|| unexpected("a listing of its files"), format!("{find} -print | grep {ROOT}"));
    let count = whole(world, &format!("{list} | wc -l")).await?;
    let count: usize = count.and_then(|count| count.trim().parse().ok()).ok_or_else(unreadable)?;
    let (mut paths, mut page) = (Vec::new(), count);
    while paths.len() < count {
        let (first, expected) = (paths.len() + 1, page.min(count - paths.len()));
        let printed =
            whole(world, &format!("{list} | tail -n +{first} | head -n {expected}")).await?;
        let lines = printed.iter().flat_map(|printed| printed.lines());
        match Vec::from_iter(lines.filter_map(|line| line.strip_prefix(ROOT))) {
            lines if lines.len() == expected => paths.extend(lines.into_iter().map(String::from)),
            _ if expected == 1 => return Err(unreadable()),
            _ => page = expected / 2,
        }
    }
    Ok(paths)
}

/// For each of these files, which need not exist.
pub(super) async fn hashes(world: &WorldFiles, paths: &[String]) -> Result<Vec<Said<Hash>>> {
    let from_shell = ask_shell(world, paths).await?;
    let hash_from_shell = |path: &String| Hash::parse(from_shell.get(path)?);
    let rest: Vec<_> =
        paths.iter().filter(|path| hash_from_shell(path).is_none()).cloned().collect();
    let mut measured = HashMap::new();
    for paths in rest.chunks(MOST_AT_ONCE) {
        measured.extend(paths.iter().zip(measure(world, paths).await?));
    }
    let said = |path: &String| {
        let Some(measured) = measured.remove(path) else { return Ok(hash_from_shell(path)) };
        // A length from the shell shows whether Luau sees the file's real bytes.
        match (measured?, from_shell.get(path).and_then(|length| length.parse::<usize>().ok())) {
            (file, None) => Ok(file.map(|(_, hash)| hash)),
            (Some((length, hash)), Some(real)) if length == real => Ok(Some(hash)),
            _ => Err("the engine does not give its exact bytes".into()),
        }
    };
    Ok(paths.iter().map(said).collect())
}

/// Each file's hash, or else its length, or else a dash. Those whose line does not come are asked for again, in halves.
async fn ask_shell(world: &WorldFiles, paths: &[String]) -> Result<HashMap<String, String>> {
    let mut groups: Vec<_> = paths.chunks(MOST_AT_ONCE).map(<[_]>::to_vec).collect();
    let mut values = HashMap::new();
    while let Some(mut group) = groups.pop() {
        let quoted: Vec<_> = group.iter().map(|path| for_sh(&format!("{ROOT}{path}"))).collect();
        let command = format!(
            r#"for file in {}; do [ -f "$file" ] && {{ sha256sum "$file" || wc -c "$file"; }} || echo "- $file"; done"#,
            quoted.join(" ")
        );
        let (printed, was_alone) =
            (whole(world, &command).await?.unwrap_or_default(), group.len() == 1);
        values.extend(
            printed
                .lines()
                .filter_map(value_and_path)
                .map(|(value, path)| (path.to_owned(), value.to_owned())),
        );
        group.retain(|path| !values.contains_key(path));
        if !group.is_empty() && !was_alone {
            groups.extend(group.chunks(group.len().div_ceil(2)).map(<[_]>::to_vec));
        }
    }
    Ok(values)
}

async fn measure(world: &WorldFiles, paths: &[String]) -> Result<Vec<Said<(usize, Hash)>>> {
    let unreadable = || unexpected("a request for hashes");
    let lines =
        Some(script(world, "hash", paths, "").await?).filter(|lines| lines.len() == paths.len());
    let parse = |line| match with_length(line)? {
        Ok(Some((length, digits))) => {
            Ok(Ok(Some((length, Hash::parse(&digits).ok_or_else(unreadable)?))))
        }
        other => Ok(other.map(|_| None)),
    };
    lines.ok_or_else(unreadable)?.into_iter().map(parse).collect()
}

fn as_listing(paths: &[String], said: Vec<Said<Hash>>) -> WorldListing {
    let mut listing = WorldListing::default();
    for (path, said) in paths.iter().cloned().zip(said) {
        match said {
            Ok(hash) => listing.files.extend(hash.map(|hash| (path, hash))),
            Err(reason) => _ = listing.unreadable.insert(path, reason),
        }
    }
    listing
}

/// What a command printed. `None` if it failed, or its end is missing.
async fn whole(world: &WorldFiles, command: &str) -> Result<Option<String>> {
    let printed = shell(world, &format!("{command} && echo {END}"), Repetition::Harmless).await?;
    Ok(printed.trim_end().strip_suffix(END).map(String::from))
}

fn value_and_path(line: &str) -> Option<(&str, &str)> {
    let (value, path) = line.split_once(ROOT)?;
    // A backslash before the hash says that the name has escapes. No such name is synced.
    Some((value.trim_matches([' ', '*', '\\']), path))
}

fn hash_and_path(line: &str) -> Option<(&str, Hash)> {
    value_and_path(line).and_then(|(digits, path)| Some((path, Hash::parse(digits)?)))
}
