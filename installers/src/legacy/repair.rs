//! Correcting what the TypeScript package left. Each repair proves that the thing is that package's.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::remote;
use crate::edit::Format;
use crate::files;
use crate::launch::{NPX, SERVER};
use crate::locate::{keys, look_up};
use crate::machine::below;

/// The skills that came in its bundles.
pub const SKILLS: [&str; 2] =
    ["skills/zeromind-getting-started/SKILL.md", "skills/zeromind-library/SKILL.md"];

#[derive(Clone)]
pub struct Repair {
    pub path: PathBuf,
    /// What goes away, for the plan.
    pub summary: &'static str,
    /// The corrected text, or `None` when there is nothing to correct.
    pub mend: fn(&str) -> Option<String>,
    /// The folder of the bundle that this file is deleted from.
    pub bundle: Option<PathBuf>,
    /// The service of the remote entry that it removes, which the new entry keeps.
    pub issuer: Option<String>,
}

impl Repair {
    pub fn edit(path: PathBuf, summary: &'static str, mend: fn(&str) -> Option<String>) -> Self {
        Self { path, summary, mend, bundle: None, issuer: None }
    }

    /// For a repair that removes the entry, or the list of one entry, at `path`.
    pub fn of_entry(self, format: Format, path: &[&str]) -> Self {
        let text = Some(files::text_or_empty(&self.path)).filter(|it| it.contains("/mcp"));
        let found = text.and_then(|text| look_up(format, &text, path));
        Self { issuer: found.and_then(|it| remote::issuer_of(it.get(0).unwrap_or(&it))), ..self }
    }

    /// Deletes the files of a bundle, if the first of them has `proof` or a remote entry. Any other file stays.
    pub fn bundle(folder: PathBuf, names: &[&str], proof: &str) -> Vec<Self> {
        let paths: Vec<_> = names.iter().map(|name| below(&folder, name)).collect();
        // The package only ever copied. A link, a clone or a harness's own install is the user's.
        let is_linked = |path: &PathBuf| {
            path.ancestors().take_while(|part| part.starts_with(&folder)).any(Path::is_symlink)
        };
        let is_managed = [".git", ".gemini-extension-install.json"]
            .iter()
            .any(|name| folder.join(name).exists());
        let first = paths.first().map(|first| files::text_or_empty(first)).unwrap_or_default();
        let is_proven = remote::MARKS.iter().chain([&proof]).any(|mark| first.contains(mark));
        if !is_proven || is_managed || paths.iter().any(is_linked) {
            return Vec::new();
        }
        let summary = "a file of the TypeScript package's bundle";
        let mend = |_: &str| Some(String::new());
        let deletion =
            |path| Self { bundle: Some(folder.clone()), ..Self::edit(path, summary, mend) };
        // The proof goes last, so that an interrupted run can be finished.
        paths.into_iter().rev().map(deletion).collect()
    }
}

/// The folders of that package's skills beside our `guide`. The user may have edited them.
pub fn old_skills(guide: &Path) -> Vec<PathBuf> {
    let base = guide.ancestors().nth(3).filter(|_| guide.ends_with("SKILL.md"));
    let skills = base.into_iter().flat_map(|base| SKILLS.map(|name| below(base, name)));
    skills
        .filter(|skill| skill.is_file())
        .filter_map(|skill| Some(skill.parent()?.into()))
        .collect()
}

/// The value at `path`, if it is an entry as that package's installer wrote it.
pub fn old_entry(format: Format, text: &str, path: &[&str]) -> Option<Value> {
    look_up(format, text, path).filter(is_the_packages)
}

/// Removes that package's entry at `path`, and the containers that held nothing else.
pub fn without_entry(format: Format, text: &str, path: &[&str]) -> Option<String> {
    old_entry(format, text, path)?;
    let holds_one = |depth: &usize| {
        let container = look_up(format, text, &path[..*depth]);
        container.is_some_and(|value| value.as_object().is_some_and(|fields| fields.len() == 1))
    };
    let depth = (1..path.len()).rev().take_while(holds_one).last().unwrap_or(path.len());
    format.remove(text, &keys(&path[..depth])).ok()
}

/// Removes a YAML list that holds that package's entry alone, where the harness wants a map.
pub fn without_list(text: &str, key: &str) -> Option<String> {
    let list = look_up(Format::Yaml, Some(text).filter(|it| it.contains(SERVER))?, &[key])?;
    match &list.as_array()?[..] {
        [only] if is_the_packages(only) => Format::Yaml.remove(text, &[key.into()]).ok(),
        _ => None,
    }
}

fn is_the_packages(entry: &Value) -> bool {
    entry["args"].as_array().is_some_and(|args| args[..] == NPX[1..])
        || remote::issuer_of(entry).is_some()
}
