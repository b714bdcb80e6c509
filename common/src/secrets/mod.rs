//! The one answer to "may this file leave the machine?", for uploads and publishing alike.

mod content;
mod names;

use std::{
    fmt,
    path::{Path, PathBuf},
};

pub use content::{in_bytes, in_file, in_stream};

use crate::{Environment, files::real_path};

/// Why a file or folder stays behind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Credentials,
    PrivateKey,
    OurConfig,
    ProgramSettings,
    VersionControl,
    Dependencies,
    Hidden,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Credentials => "it may hold secrets",
            Self::PrivateKey => "it holds a private key",
            Self::OurConfig => "it is ZeroMind's own identity or configuration",
            Self::ProgramSettings => "a program's settings may hold secrets",
            Self::VersionControl => "it is version control's own data",
            Self::Dependencies => "it holds installed dependencies",
            Self::Hidden => "it is hidden",
        })
    }
}

/// Judges the name of something that was found in a folder, and that nobody named by itself.
pub fn in_found_name(name: &str) -> Option<Reason> {
    names::secret(name).or(match name {
        "node_modules" => Some(Reason::Dependencies),
        crate::layout::LUAU_CONFIG => None,
        _ if name.starts_with('.') => Some(Reason::Hidden),
        _ => None,
    })
}

/// Judges a file of a world. Gives the start of `path` that stays behind, with the reason.
pub fn in_world_file<'a>(path: &'a str, content: &[u8]) -> Option<(&'a str, Reason)> {
    let mut end = 0;
    let by_name = path.split_inclusive('/').find_map(|part| {
        end += part.len();
        Some((path[..end].trim_end_matches('/'), in_found_name(part.trim_end_matches('/'))?))
    });
    by_name.or_else(|| Some((path, in_bytes(content)?)))
}

/// Judges paths on this machine, by the folders that they lie in.
pub struct Places {
    /// Each is held both as given and resolved.
    config_dirs: Vec<PathBuf>,
    homes: Vec<PathBuf>,
    /// Where programs keep their settings. On Windows and macOS that is no hidden folder.
    settings_dirs: Vec<PathBuf>,
    projects: Vec<PathBuf>,
}

impl Places {
    pub fn new(env: &Environment, project: &Path) -> Self {
        let defaults = [env.default_config_dir(), env.default_zero_config_dir()];
        let config_dirs = env.config_dir().into_iter().chain(defaults);
        Self {
            config_dirs: config_dirs.flat_map(|it| spellings(&it)).collect(),
            homes: spellings(&env.home),
            settings_dirs: [env.xdg_config(), env.app_data()].map(|it| spellings(&it)).concat(),
            projects: spellings(project),
        }
    }

    /// Judges a path that was asked for by name: every part of it, both as given and resolved.
    /// Being hidden is no reason here.
    pub fn in_named_path(&self, path: &Path) -> Option<Reason> {
        spellings(path).iter().find_map(|path| {
            let by_name = path.iter().find_map(|part| names::secret(&part.to_string_lossy()));
            by_name.or_else(|| self.in_location(path))
        })
    }

    /// Judges where an absolute path lies, and not its name.
    pub fn in_location(&self, path: &Path) -> Option<Reason> {
        if self.config_dirs.iter().any(|folder| path.starts_with(folder)) {
            return Some(Reason::OurConfig);
        }
        let in_harness_folder = path.parent().is_some_and(names::is_harness_folder);
        let is_programs = in_harness_folder || self.is_in_a_programs_folder(path);
        (is_programs && names::is_settings_file(path)).then_some(Reason::ProgramSettings)
    }

    /// A project may lie in such a folder, and its files are then no program's settings.
    fn is_in_a_programs_folder(&self, path: &Path) -> bool {
        let is_in_project = |project: &PathBuf| {
            path.starts_with(project)
                && self.is_programs_territory(project)
                && !self.settings_dirs.iter().any(|folder| folder.starts_with(project))
        };
        self.is_programs_territory(path)
            && !self.below_home(path).any(names::is_in_working_copy)
            && !self.projects.iter().any(is_in_project)
    }

    fn is_programs_territory(&self, path: &Path) -> bool {
        let is_hidden = |below: &Path| below.as_os_str().as_encoded_bytes().starts_with(b".");
        self.below_home(path).any(is_hidden)
            || self.settings_dirs.iter().any(|folder| path.starts_with(folder))
    }

    fn below_home<'p>(&self, path: &'p Path) -> impl Iterator<Item = &'p Path> {
        self.homes.iter().filter_map(move |home| path.strip_prefix(home).ok())
    }
}

fn spellings(path: &Path) -> Vec<PathBuf> {
    [path.to_owned()].into_iter().chain(real_path(path)).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::Os;

    fn named(project: &str, path: &str) -> Option<Reason> {
        let env = Environment { os: Os::Linux, home: "/h".into(), variables: Default::default() };
        Places::new(&env, project.as_ref()).in_named_path(path.as_ref())
    }

    #[test]
    fn every_part_of_a_named_path_counts() {
        for (path, reason) in [
            ("/h/.aws/config", Reason::Credentials),
            ("/h/game/.GIT/config", Reason::VersionControl),
            ("/h/game/prod.env", Reason::Credentials),
            ("/h/game/prod.env.bak", Reason::Credentials),
            ("/h/game/prod.env~", Reason::Credentials),
            ("/h/game/prod.env copy 2", Reason::Credentials),
            ("/h/game/env.production", Reason::Credentials),
            ("/h/game/client_secret_123.json", Reason::Credentials),
            ("/h/game/mcp-config.json", Reason::Credentials),
            ("/h/game/.cargo/credentials.toml", Reason::Credentials),
            ("/h/game/.claude/settings.local.json", Reason::ProgramSettings),
            ("/h/.config/gh/hosts.yml", Reason::ProgramSettings),
            ("/h/.config/zeromind/backups/a.md", Reason::OurConfig),
        ] {
            assert_eq!(named("/h/game", path), Some(reason), "{path}");
        }
    }

    #[test]
    fn a_programs_settings_stay_wherever_the_home_and_the_project_are() {
        for (os, home, project, below_home) in [
            (Os::Linux, "/workspace/h", "game", ".config/gh/hosts.yml"),
            (Os::Linux, "/srv/worktrees/h", "game", ".config/gh/hosts.yml"),
            (Os::Linux, "/h", "game", ".config/workspace/token"),
            (Os::Linux, "/h", "game", ".config/tool/worktrees/auth.yml"),
            (Os::Linux, "/h", "game", ".gcloud/workspace/login.json"),
            (Os::Linux, "/h", ".config", ".config/gh/hosts.yml"),
            (Os::Windows, "/h", "game", "AppData/Roaming/GitHub CLI/hosts.yml"),
            (Os::Mac, "/h", "game", "Library/Application Support/tool/login.json"),
        ] {
            let env = Environment { os, home: home.into(), variables: Default::default() };
            let (project, path) = (env.home.join(project), env.home.join(below_home));
            let reason = Places::new(&env, &project).in_named_path(&path);
            assert_eq!(reason, Some(Reason::ProgramSettings), "{path:?}");
        }
    }

    #[test]
    fn a_harmless_hidden_file_can_be_named() {
        for path in ["/h/game/.luaurc", "/h/game/.art/a.json", "/h/.cache/models/tree.glb"] {
            assert_eq!(named("/h/game", path), None, "{path}");
        }
        for path in [
            "/h/game/sky.env.hdr",
            "/h/.openclaw/workspace/game/level.json",
            "/h/.openclaw-work/workspace/level.json",
            "/h/.codex/worktrees/1f/game/level.json",
        ] {
            assert_eq!(named("/h/game", path), None, "{path}");
        }
        assert_eq!(named("/h/.games/a", "/h/.games/a/asset.json"), None);
    }

    #[test]
    fn a_world_file_stays_behind_with_its_outermost_hidden_folder() {
        let stays = in_world_file("/source/a/.cache/b/.c", b"");
        assert_eq!(stays, Some(("/source/a/.cache", Reason::Hidden)));
        assert_eq!(in_world_file("/source/a/environment.luau", b"return 1"), None);
    }
}
