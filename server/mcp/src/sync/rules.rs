//! Which paths travel. A world is other people's data, so its paths are judged before any is used.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use zeromind_common::{
    Environment, Os,
    files::real_path,
    layout::BUILT_IN_LIBRARY,
    secrets::{self, Places, Reason},
};

use super::{last_part, names, prefixes};
use crate::base::{Failure, PROJECT_FILE, ProjectFile, Result, fail, failure};

/// Why a file or folder does not travel.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Exclusion {
    /// Nobody expects it to, so nothing is said.
    Expected,
    /// By `ignore`.
    Ignored,
    /// It holds the path that is to be named: its own, or that of a folder around it.
    GitIgnored(String),
    /// Git ignores it, and the world has another version.
    Withheld,
    /// `include` would allow it.
    NotIncluded(&'static str),
    Refused(String),
    StillBeingWritten,
    /// It should have travelled, and its name has this fault.
    Misnamed(&'static str),
    /// It should have travelled.
    Failed(String),
}

pub(crate) struct Rules {
    ignore: Gitignore,
    include: Gitignore,
    include_patterns: Vec<String>,
    /// An upload is asked for by name, and sends one way. So only secrets and litter stay behind.
    pub(super) is_for_upload: bool,
    /// It is large, and the same in every world, so `include` has to name it.
    pub(super) takes_built_in_library: bool,
    os: Os,
}

impl Exclusion {
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Misnamed(_) | Self::Failed(_))
    }

    /// With the line that would allow it, if there is one. `path` ends in a slash if it is a folder's.
    pub fn reason(&self, path: &str) -> String {
        let allowing = |reason: &str| {
            let literal: String = path.chars().flat_map(escaped_in_pattern).collect();
            let pattern = toml_edit::value(format!("/{literal}"));
            format!(
                "{reason}; to allow it, list it in {PROJECT_FILE}, as in `include = [{pattern}]`"
            )
        };
        match self {
            Self::Expected => "it is no part of a world".into(),
            Self::Ignored => "`ignore` names it, but the world has it, and a push would publish it; delete it there if it is private".into(),
            Self::GitIgnored(_) => allowing("git ignores it"),
            Self::Withheld => allowing("git ignores it, so the world keeps its own version"),
            Self::NotIncluded(reason) => allowing(reason),
            Self::Misnamed(fault) => format!("its name {fault}; rename it"),
            Self::StillBeingWritten => "it is still being written".into(),
            Self::Refused(reason) | Self::Failed(reason) => reason.clone(),
        }
    }
}

fn escaped_in_pattern(character: char) -> impl Iterator<Item = char> {
    "*?[]{}".contains(character).then_some('\\').into_iter().chain([character])
}

impl Rules {
    pub(super) fn of(file: Option<&ProjectFile>) -> Result<Self> {
        let (ignore, include) =
            file.map_or((&[][..], &[][..]), |file| (&file.ignore, &file.include));
        Self::new(ignore, include)
    }

    pub(super) fn new(ignore: &[String], include: &[String]) -> Result<Self> {
        let compile = |key: &str, patterns: &[String]| {
            let invalid = |error| {
                failure!(InvalidSetting, "`{key}` in {PROJECT_FILE}: {error}.", "Correct it.")
            };
            let mut builder = GitignoreBuilder::new("");
            for pattern in patterns {
                builder.add_line(None, &names::composed(pattern)).map_err(invalid)?;
            }
            builder.build().map_err(invalid)
        };
        Ok(Self {
            ignore: compile("ignore", ignore)?,
            include: compile("include", include)?,
            include_patterns: include.into(),
            is_for_upload: false,
            takes_built_in_library: include
                .iter()
                .any(|pattern| pattern.trim_matches('/') == BUILT_IN_LIBRARY),
            os: Environment::of_process().os,
        })
    }

    pub(super) fn with_built_in_library(self) -> Self {
        Self { takes_built_in_library: true, ..self }
    }

    pub fn for_upload() -> Result<Self> {
        Ok(Self { is_for_upload: true, ..Self::new(&[], &[])? })
    }

    /// Judges the last part of a path. Its folders have passed already.
    pub(super) fn judge(&self, path: &str, is_folder: bool) -> Option<Exclusion> {
        let (name, is_synced) = (names::folded(last_part(path)), !self.is_for_upload);
        let is_bookkeeping = path == PROJECT_FILE
            || name.starts_with(".git")
            || (path == BUILT_IN_LIBRARY && !self.takes_built_in_library);
        if names::is_litter(&name) || (is_synced && is_bookkeeping) {
            return Some(Exclusion::Expected);
        }
        if self.ignore.matched(path, is_folder).is_ignore() {
            return Some(Exclusion::Ignored);
        }
        if let Some(fault) = names::fault_of(last_part(path), self.os) {
            return Some(Exclusion::Misnamed(fault));
        }
        match secrets::in_found_name(&name) {
            Some(Reason::VersionControl | Reason::Dependencies) if is_synced => {
                Some(Exclusion::Expected)
            }
            Some(reason) => Some(Exclusion::Refused(reason.to_string())),
            None if is_synced && !is_folder && is_loaded(path) && !self.includes(path, false) => {
                Some(Exclusion::NotIncluded(IS_LOADED))
            }
            None => None,
        }
    }

    /// Judges every part of a file's path, and gives the start of it that is excluded.
    pub(super) fn judge_whole<'a>(&self, path: &'a str) -> Option<(&'a str, Exclusion)> {
        prefixes(path).find_map(|start| Some((start, self.judge(start, start.len() < path.len())?)))
    }

    /// For a file that may be sent: why the world may not change it in the folder.
    pub(super) fn judge_arrival(&self, path: &str) -> Option<Exclusion> {
        if is_loaded(path) {
            return Some(Exclusion::Refused(format!(
                "{IS_LOADED}, so it is never taken from a world"
            )));
        }
        // To include a folder of art is not to trust the programs that a world puts there.
        let may_run = !names::is_inert(path) && !self.include.matched(path, false).is_ignore();
        may_run.then_some(Exclusion::NotIncluded(
            "a file of its kind, in that place, could make a program run",
        ))
    }

    pub(super) fn includes(&self, path: &str, is_folder: bool) -> bool {
        self.include.matched_path_or_any_parents(path, is_folder).is_ignore()
    }

    /// Whether `include` may name something in a folder that git ignores.
    pub(super) fn may_include_below(&self, folder: &str) -> bool {
        self.include_patterns.iter().any(|pattern| {
            let pattern = pattern.trim_start_matches('/');
            let (literal, has_wildcard) = pattern
                .split_once(['*', '?', '['])
                .map_or((pattern, false), |(literal, _)| (literal, true));
            let inside = format!("{folder}/");
            literal.starts_with(&inside) || (has_wildcard && inside.starts_with(literal))
        })
    }
}

const IS_LOADED: &str = "agents and editors load a file of this name";

fn is_loaded(path: &str) -> bool {
    names::is_loaded(&names::folded(last_part(path)), !path.contains('/'))
}

/// The real path of a folder that may be synced.
pub(crate) fn check_root(folder: &Path) -> Result<PathBuf> {
    let root = real(folder)?;
    let (env, shown) = (Environment::of_process(), root.display());
    if real(&env.home)?.starts_with(&root) {
        fail!(
            Refused,
            "{shown} is not synced: it holds your whole home.",
            "Choose the game's own folder."
        );
    }
    if let Some(reason) = Places::new(env, &root).in_named_path(&root) {
        fail!(Refused, "{shown} is not synced: {reason}.", "Choose another folder.");
    }
    Ok(root)
}

/// An agent may sync only its own project, and no part of it that a sync of the whole would skip.
pub(crate) fn check_inside_project(folder: &Path, project: &Path) -> Result<()> {
    let (folder, project) =
        (real(folder)?, check_root(project).map_err(|it| it.advise(FROM_SHELL))?);
    let rules = Rules::of(None)?;
    let is_plain = |part: &std::ffi::OsStr| rules.judge(&part.to_string_lossy(), true).is_none();
    if folder.strip_prefix(&project).is_ok_and(|inside| inside.iter().all(is_plain)) {
        return Ok(());
    }
    let (folder, project) = (folder.display(), project.display());
    fail!(Refused, "{folder} is hidden, or outside this project, {project}.", "{FROM_SHELL}")
}

const FROM_SHELL: &str = "The user can run `zeromind sync` in any folder.";

fn real(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path)
        .and_then(|it| real_path(&it))
        .map_err(|error| Failure::file(path, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_dangerous_path_passes() {
        let rules = Rules::new(&["!*.md".into(), "!.*".into()], &[]).unwrap();
        for path in [
            "../a",
            "a/../../b",
            "/etc/a",
            "a//b",
            "a/",
            "..\\a",
            "a\nb",
            "\u{200c}.git/config",
            ".git/hooks/a",
            "a/.vscode/tasks.json",
            "a/Claude.MD",
            "AGENT\u{17f}.md",
            "a/ZeroMind.toml",
            "opencode.json",
            "libs/@builtin/a",
            "node_modules/a/b",
        ] {
            assert!(rules.judge_whole(path).is_some(), "{path}");
        }
        for path in [
            "a/init.luau",
            "libs/mine/a",
            "a/libs/@b",
            "README.md",
            "meshes/head",
            "npc/soul.md",
            "👩\u{200d}🚀.png",
        ] {
            assert_eq!(rules.judge_whole(path), None, "{path}");
        }
    }

    #[test]
    fn include_lets_no_secret_leave_and_no_instruction_arrive() {
        let rules = Rules::new(&[], &["*".into()]).unwrap();
        assert!(
            [".env", "a/id_rsa", ".claude/a"].iter().all(|path| rules.judge_whole(path).is_some())
        );
        assert!(
            rules.judge_whole("AGENTS.md").is_none() && rules.judge_arrival("AGENTS.md").is_some()
        );
        assert_eq!(rules.judge_arrival("Makefile"), None);
        assert!(
            Rules::new(&[], &["/art/".into()]).unwrap().judge_arrival("art/conftest.py").is_some()
        );
    }

    #[test]
    fn the_line_that_is_advised_allows_that_path_alone() {
        for path in ["a b.json", "x/[1]*{a}?.py", "it's \"so\"", "#a", "!a"] {
            let reason = Exclusion::NotIncluded("").reason(path);
            let line: toml_edit::DocumentMut = reason.split('`').nth(1).unwrap().parse().unwrap();
            let rules = Rules::new(&[], &[line["include"][0].as_str().unwrap().into()]).unwrap();
            assert!(
                rules.includes(path, false) && !rules.includes(&format!("b/{path}"), false),
                "{reason}"
            );
        }
    }
}
