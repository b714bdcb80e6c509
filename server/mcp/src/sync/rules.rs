//! Which names travel. A world is other people's data, so its names are judged before any is used.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use zeromind_common::{
    Environment, Os,
    files::real_path,
    secrets::{self, Places, Reason},
};

use super::prefixes;
use crate::base::{Failure, PROJECT_FILE, Result, fail, failure};

/// Lower case. Hidden names and the names of MCP configs stay behind as it is, by the rule for secrets.
#[rustfmt::skip]
const LOADED_NAMES: &[&str] = &[
    PROJECT_FILE,
    // Instructions for coding agents.
    "agent.md", "agents.md", "agents.local.md", "agents.override.md", "claude.md", "claude.local.md",
    "conventions.md", "copilot-instructions.md", "crush.md", "crush.local.md", "gemini.md",
    "grok.md", "hermes.md", "kimi.md", "qwen.md", "skill.md", "soul.md", "warp.md",
    // Settings that editors and their extensions act on, often by running what they name.
    "aftman.toml", "biome.json", "biome.jsonc", "cargo.toml", "foreman.toml", "lefthook.yml",
    "mise.toml", "package.json", "pyproject.toml", "rokit.toml", "rust-toolchain.toml", "tsconfig.json",
    // With this, git takes the folder for a repository, and runs what its config names.
    "head",
];

#[rustfmt::skip]
const LOADED_ENDINGS: &[&str] = &[
    ".agent.md", ".chatmode.md", ".instructions.md", ".mdc", ".prompt.md",
    ".code-workspace", ".sublime-project", ".config.cjs", ".config.js", ".config.mjs", ".config.ts",
];

const WINDOWS_DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "conin$", "conout$"];

/// Why a file or folder does not travel.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Exclusion {
    /// Nobody expects it to, so nothing is said.
    Ignored,
    /// Worth a word where it is the world's, since the folder is then no whole copy.
    Usual(String),
    Surprising(String),
    /// It should have travelled.
    Failed(String),
}

pub(super) struct Rules {
    ignore: Gitignore,
    os: Os,
}

impl Rules {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let invalid =
            |error| failure!(InvalidSetting, "`ignore` in {PROJECT_FILE}: {error}.", "Correct it.");
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns {
            builder.add_line(None, pattern).map_err(invalid)?;
        }
        Ok(Self { ignore: builder.build().map_err(invalid)?, os: Environment::of_process().os })
    }

    /// Judges the last part of a path. Its folders have passed already.
    pub fn judge(&self, path: &str, is_folder: bool) -> Option<Exclusion> {
        let name = path.rsplit('/').next().unwrap_or(path);
        if path.starts_with("libs/@") || self.ignore.matched(path, is_folder).is_ignore() {
            return Some(Exclusion::Ignored);
        }
        if let Some(fault) = fault_of(name, self.os) {
            return Some(Exclusion::Failed(format!("its name {fault}; rename it")));
        }
        // File systems that ignore case also take `ſ` for `s`, which lower case alone would miss.
        let folded = name.to_uppercase().to_lowercase();
        match secrets::in_found_name(&folded) {
            Some(reason) if name.starts_with('.') || reason == Reason::Dependencies => {
                Some(Exclusion::Usual(reason.to_string()))
            }
            Some(reason) => Some(Exclusion::Surprising(reason.to_string())),
            None if !is_folder && is_loaded(&folded) => {
                Some(Exclusion::Usual("agents and editors load a file of this name".into()))
            }
            None if name.ends_with('~') || (name.starts_with('#') && name.ends_with('#')) => {
                Some(Exclusion::Usual("it is an editor's backup".into()))
            }
            None => None,
        }
    }

    /// Judges every part of a file's path, and gives the start of it that is excluded.
    pub fn judge_whole<'a>(&self, path: &'a str) -> Option<(&'a str, Exclusion)> {
        prefixes(path).find_map(|start| Some((start, self.judge(start, start.len() < path.len())?)))
    }
}

fn is_loaded(name: &str) -> bool {
    LOADED_NAMES.contains(&name) || LOADED_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn fault_of(name: &str, os: Os) -> Option<&'static str> {
    // macOS may drop these from a name, which could then be that of a hidden file.
    let is_invisible = |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    if ["", ".", ".."].contains(&name) || name.contains('\\') {
        Some("would lead to another folder")
    } else if name.contains(|c: char| c.is_control() || is_invisible(c)) {
        Some("has an invisible character")
    } else if os == Os::Windows && !is_legal_on_windows(name) {
        Some("is not allowed on Windows")
    } else {
        None
    }
}

fn is_legal_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_lowercase();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    let is_port =
        port.is_some_and(|it| it.chars().count() == 1 && it.starts_with(char::is_numeric));
    let is_device = is_port || WINDOWS_DEVICES.contains(&stem.as_str());
    !is_device && !name.contains(['<', '>', ':', '"', '|', '?', '*']) && !name.ends_with(['.', ' '])
}

/// The real path of a folder that may be synced.
pub(super) fn check_root(folder: &Path) -> Result<PathBuf> {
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
    let rules = Rules::new(&[])?;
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
    fn windows_refuses_devices_streams_and_names_that_it_would_change() {
        for name in ["a:b", "nul", "NUL.luau", "com1.txt", "LPT²", "aux .a", "a.", "a ", "a?", "C:"]
        {
            assert!(fault_of(name, Os::Windows).is_some(), "{name}");
            assert_eq!(fault_of(name, Os::Linux), None, "{name}");
        }
        for name in ["console.luau", "com10", "a b.c", "null"] {
            assert_eq!(fault_of(name, Os::Windows), None, "{name}");
        }
    }

    #[test]
    fn no_spelling_of_a_dangerous_path_passes() {
        let rules = Rules::new(&["!*.md".into(), "!.*".into()]).unwrap();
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
            "a/HEAD",
            "eslint.config.js",
            "libs/@builtin/a",
            "node_modules/a/b",
        ] {
            assert!(rules.judge_whole(path).is_some(), "{path}");
        }
        for path in ["a/init.luau", "libs/mine/a", "a/libs/@b", "README.md", "head/a.luau"] {
            assert_eq!(rules.judge_whole(path), None, "{path}");
        }
    }
}
