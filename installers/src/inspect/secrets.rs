//! The search for an install's secret among a project's files.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use regex::bytes::Regex;
use zeromind_common::capped;

use super::Finding;
use super::git_view::unasked;
use crate::git::Repository;
use crate::{Machine, Survey, files};

/// The hosted service's secrets and the local stack's. Git reads these patterns too. This one is
/// long enough to pass over an example in a document.
const ANYWHERE: &str = "ins_sec_[A-Za-z0-9_-]{6}|zms_[0-9a-f]{32}";
const IN_SETTINGS: &str =
    r#"ins_sec_[A-Za-z0-9]|zms_[0-9a-f]{32}|ZEROMIND_INSTALL_SECRET["']? *[:=] *["']?[A-Za-z0-9]"#;
/// How far below an agent's folder, such as `.claude`, its settings lie.
const MAX_DEPTH: usize = 2;
const MAX_MIB: u64 = 8;

/// Looks in every agent's files and, with `everywhere`, in all that git tracks.
pub(super) fn check(machine: &Machine, survey: &Survey, everywhere: bool) -> Vec<Finding> {
    let candidates = agents_files(survey);
    let is_prose = |file: &&Path| file.extension().is_some_and(|end| end == "md" || end == "mdc");
    let (prose, settings): (Vec<_>, Vec<_>) =
        candidates.iter().map(PathBuf::as_path).partition(is_prose);
    let mut leaks: BTreeSet<_> = [matching(ANYWHERE, &prose), matching(IN_SETTINGS, &settings)]
        .concat()
        .into_iter()
        .collect();
    let repository = Repository::of(machine);
    let paths: Vec<_> = leaks.iter().map(PathBuf::as_path).collect();
    let ignored =
        repository.as_ref().filter(|_| !leaks.is_empty()).and_then(|git| git.ignored(&paths).ok());
    // By every agent's convention, a file such as `settings.local.json` is not committed.
    let is_personal = |file: &PathBuf| {
        file.file_stem()
            .is_some_and(|stem| Path::new(stem).extension().is_some_and(|end| end == "local"))
    };
    leaks.retain(|file| {
        !ignored.as_ref().map_or_else(|| is_personal(file), |ignored| ignored.contains(file))
    });

    let mut findings = Vec::new();
    if let Some(repository) = repository.filter(|_| everywhere) {
        let searches = [
            repository.all_tracked().map(|files| {
                let regular = files.iter().map(PathBuf::as_path).filter(|file| !file.is_symlink());
                matching(ANYWHERE, &Vec::from_iter(regular))
            }),
            repository.staged_files_matching(ANYWHERE, None),
            repository.staged_files_matching(IN_SETTINGS, Some(&settings)),
        ];
        match searches.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(found) => leaks.extend(found.concat()),
            Err(error) => {
                findings.push(unasked("secret", "did not search the other files", &error))
            }
        }
    }
    let remedy =
        "Remove it. If you have pushed it, revoke it with `zeromind unlink` where it is linked.";
    let leak = |file: &PathBuf| {
        Finding::failed("secret", format!("{} holds a ZeroMind secret", file.display()), remedy)
            .about(file)
    };
    findings.extend(leaks.iter().map(leak));
    findings
}

fn matching(pattern: &str, files: &[&Path]) -> Vec<PathBuf> {
    if files.is_empty() {
        return Vec::new();
    }
    let pattern = Regex::new(pattern).expect("the patterns are constants");
    let matches = |file: &&&Path| {
        capped::file(file, MAX_MIB).is_ok_and(|mut bytes| {
            // Windows PowerShell writes UTF-16.
            if bytes.starts_with(b"\xff\xfe") {
                bytes.retain(|byte| *byte != 0);
            }
            pattern.is_match(&bytes)
        })
    };
    files.iter().filter(matches).map(|file| file.to_path_buf()).collect()
}

/// The files that an install may write in this project, and the others in the agents' hidden folders.
fn agents_files(survey: &Survey) -> BTreeSet<PathBuf> {
    let places =
        survey.found.iter().filter(|found| survey.is_in_project(found) && found.stays_in_project());
    let top_of =
        |file: &Path| Some(file.strip_prefix(&survey.project).ok()?.iter().next()?.to_owned());
    let hidden = places
        .clone()
        .filter_map(|found| top_of(&found.real_path))
        .filter(|top| top.as_encoded_bytes().starts_with(b"."));
    let mut level: BTreeSet<_> = hidden.map(|top| survey.project.join(top)).collect();
    let mut all: BTreeSet<_> = places.map(|found| found.real_path.clone()).collect();
    for _ in 0..MAX_DEPTH {
        level = level
            .iter()
            .filter(|folder| !folder.is_symlink())
            .flat_map(|folder| files::children(folder))
            .collect();
        all.extend(level.iter().filter(|file| !file.is_symlink()).cloned());
    }
    all.retain(|file| file.is_file());
    all
}
