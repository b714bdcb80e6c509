//! The machine that a plan is for. It is passed in, so that any system can be planned on any other.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    Mac,
    Windows,
}

impl Os {
    pub const CURRENT: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Windows,
        (_, true) => Self::Mac,
        _ => Self::Linux,
    };
}

#[derive(Clone)]
pub struct Machine {
    pub os: Os,
    pub home: PathBuf,
    pub project: PathBuf,
    /// Our own folder, for the receipt and the backups.
    pub config_dir: PathBuf,
    pub temp_dir: PathBuf,
    /// The running binary.
    pub executable: PathBuf,
    pub env: BTreeMap<String, OsString>,
}

impl Machine {
    /// A variable's value; an empty one counts as unset.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsString> {
        let is_named = |key: &str| match self.os {
            Os::Windows => key.eq_ignore_ascii_case(name),
            _ => key == name,
        };
        self.env.iter().find(|(key, value)| is_named(key) && !value.is_empty()).map(|(_, v)| v)
    }

    /// The folder that `variable` names, else `default` under the home folder.
    pub(crate) fn folder(&self, variable: &str, default: &str) -> PathBuf {
        match self.variable(variable) {
            Some(named) => self.project.join(named),
            None => self.in_home(default),
        }
    }

    /// Where desktop programs keep their settings.
    pub(crate) fn in_app_data(&self, relative: &str) -> PathBuf {
        let base = match self.os {
            Os::Linux => return self.in_xdg_config(relative),
            Os::Mac => self.in_home("Library/Application Support"),
            Os::Windows => self.folder("APPDATA", "AppData/Roaming"),
        };
        below(&base, relative)
    }

    pub(crate) fn in_local_app_data(&self, relative: &str) -> PathBuf {
        below(&self.folder("LOCALAPPDATA", "AppData/Local"), relative)
    }

    pub(crate) fn in_xdg_config(&self, relative: &str) -> PathBuf {
        below(&self.folder("XDG_CONFIG_HOME", ".config"), relative)
    }

    /// The path that `variable` names. Some harnesses expand a `~` that the shell left in it.
    pub(crate) fn named_path(&self, variable: &str) -> Option<PathBuf> {
        self.variable(variable).map(|named| self.resolve(named.as_ref()))
    }

    pub(crate) fn resolve(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| self.project.join(path), |rest| self.home.join(rest))
    }

    pub(crate) fn in_home(&self, relative: &str) -> PathBuf {
        below(&self.home, relative)
    }

    pub(crate) fn in_project(&self, relative: &str) -> PathBuf {
        below(&self.project, relative)
    }

    /// The project's folder, by a name that is the same however it was reached.
    pub(crate) fn real_project(&self) -> PathBuf {
        dunce::canonicalize(&self.project).unwrap_or_else(|_| self.project.clone())
    }

    pub(crate) fn is_at_home(&self) -> bool {
        dunce::canonicalize(&self.home).is_ok_and(|home| home == self.real_project())
    }

    pub(crate) fn names_service(&self) -> bool {
        crate::launch::SERVICE_VARIABLES.iter().any(|name| self.variable(name).is_some())
    }

    pub(crate) fn has_program(&self, name: &str) -> bool {
        self.programs(name).next().is_some()
    }

    /// Every program of this name on `PATH`.
    pub(crate) fn programs(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        which::which_in_all(name, self.variable("PATH"), &self.project).into_iter().flatten()
    }
}

/// Joins part by part, so that the path has the system's own separator throughout.
pub(crate) fn below(base: &Path, relative: &str) -> PathBuf {
    let mut path = base.to_path_buf();
    path.extend(relative.split_terminator('/'));
    path
}
