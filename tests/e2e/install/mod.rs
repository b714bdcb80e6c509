//! `install`, `uninstall` and `setup`.

mod additions;
mod choices;
mod earlier_entries;
mod entries;
mod every_harness;
#[cfg(unix)]
mod harmless;
mod hooks;
#[cfg(unix)]
mod in_git;
#[cfg(unix)]
mod moved_homes;
mod places;
mod plugins;
mod projects;
#[cfg(unix)]
mod released;
mod relocations;
mod repairs;
mod safety;
mod setup;
mod teammates;
mod teams;
mod undo;
mod without_receipt;

use std::{collections::BTreeMap, fs, path::PathBuf, process::Command};

use serde_json::Value;

use crate::support::{Home, Run};

const CLAUDE: &str = ".claude.json";
const CODEX: &str = ".codex/config.toml";
const SKILL: &str = "project/.claude/skills/zeromind/SKILL.md";

/// Runs `zeromind LINE`, expects `status`, and gives stdout followed by stderr.
fn run(home: &Home, line: &str, status: i32) -> String {
    zeromind(home, line).run().exits(status).text()
}

/// The user's own files and the team's.
fn uninstall_everything(home: &Home) {
    run(home, "uninstall --all", 0);
    run(home, "uninstall --project", 0);
}

fn zeromind(home: &Home, line: &str) -> Command {
    home.zeromind(&line.split(' ').collect::<Vec<_>>())
}

fn claude_entry(home: &Home, file: &str) -> Value {
    home.read(file).parse::<Value>().unwrap()["mcpServers"]["zeromind"].take()
}

fn state_folder(home: &Home) -> PathBuf {
    home.path(if cfg!(windows) { "AppData/Roaming/zeromind" } else { ".config/zeromind" })
}

/// Every folder and file of the home, with the text of those that are small.
fn contents(home: &Home) -> BTreeMap<PathBuf, Option<String>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![home.path("")]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let is_small = fs::metadata(&path).is_ok_and(|file| file.len() < 1 << 20);
            found.insert(path.clone(), is_small.then(|| fs::read_to_string(&path).ok()).flatten());
            folders.extend(path.is_dir().then_some(path));
        }
    }
    found
}

/// The same, without our own state.
fn users_contents(home: &Home) -> BTreeMap<PathBuf, Option<String>> {
    let state = state_folder(home);
    let mut found = contents(home);
    found.retain(|path, _| !path.starts_with(&state) && !state.starts_with(path));
    found
}

/// The same, by paths from the home, so that two homes can be compared.
#[cfg(unix)]
fn relative_contents(home: &Home) -> BTreeMap<PathBuf, Option<String>> {
    let relative =
        |(path, text): (PathBuf, _)| (path.strip_prefix(home.path("")).unwrap().into(), text);
    users_contents(home).into_iter().map(relative).collect()
}
