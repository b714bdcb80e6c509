//! Variables, and the folders that they name.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    sync::LazyLock,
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

/// What a process is started with. It is data, so that another process's can be examined.
#[derive(Clone, PartialEq)]
pub struct Environment {
    pub os: Os,
    pub home: PathBuf,
    pub variables: BTreeMap<String, OsString>,
}

/// A relative path would lead into whichever project the program happens to be started in.
#[derive(Debug, thiserror::Error)]
#[error("{0} must be an absolute path. Correct it, or unset it.")]
pub struct NotAbsolute(pub String);

impl Environment {
    pub fn of_process() -> &'static Self {
        static PROCESS: LazyLock<Environment> = LazyLock::new(|| Environment {
            os: Os::CURRENT,
            home: env::home_dir().unwrap_or_default(),
            variables: env::vars_os()
                .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
                .collect(),
        });
        &PROCESS
    }

    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let mut spellings = self.variables.iter().filter(|(key, _)| match self.os {
            Os::Windows => key.eq_ignore_ascii_case(name),
            _ => *key == name,
        });
        spellings.find(|(_, value)| !value.is_empty()).map(|(_, value)| value.as_os_str())
    }

    /// A variable's text, without the blanks around it.
    pub fn text(&self, name: &str) -> Option<&str> {
        Some(self.get(name)?.to_str()?.trim()).filter(|text| !text.is_empty())
    }

    /// The path in a variable. It must be absolute, or start with `~`.
    pub fn path(&self, name: &str) -> Result<Option<PathBuf>, NotAbsolute> {
        match self.get(name).map(|value| self.expand_home(value.as_ref())) {
            Some(path) if path.is_relative() => Err(NotAbsolute(name.into())),
            path => Ok(path),
        }
    }

    /// No shell expands the `~` in a config file's values.
    pub fn expand_home(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.into(), |rest| self.home.join(rest))
    }

    /// The folder of the identity, the receipt and the local stack's data.
    pub fn config_dir(&self) -> Result<PathBuf, NotAbsolute> {
        if self.home.is_relative() {
            let name = if self.os == Os::Windows { "USERPROFILE" } else { "HOME" };
            return Err(NotAbsolute(name.into()));
        }
        Ok(self.path("ZEROMIND_CONFIG_DIR")?.unwrap_or_else(|| self.default_config_dir()))
    }

    pub fn default_config_dir(&self) -> PathBuf {
        self.config_home().join("zeromind")
    }

    /// Where the TypeScript package 0.8 and the desktop engine keep their identities.
    pub fn zero_config_dir(&self) -> Result<PathBuf, NotAbsolute> {
        Ok(self.path("ZEROMIND_CONFIG_DIR")?.unwrap_or_else(|| self.default_zero_config_dir()))
    }

    pub fn default_zero_config_dir(&self) -> PathBuf {
        self.config_home().join("zero")
    }

    fn config_home(&self) -> PathBuf {
        if self.os == Os::Windows { self.app_data() } else { self.xdg_config() }
    }

    /// The folder of what outlives a call but not a day, such as long results.
    pub fn state_dir(&self) -> PathBuf {
        self.home.join(".zeromind")
    }

    pub fn xdg_config(&self) -> PathBuf {
        self.standard_folder("XDG_CONFIG_HOME", &[".config"])
    }

    /// Where desktop programs keep their settings.
    pub fn app_data(&self) -> PathBuf {
        match self.os {
            Os::Linux => self.xdg_config(),
            Os::Mac => self.home.join("Library").join("Application Support"),
            Os::Windows => self.standard_folder("APPDATA", &["AppData", "Roaming"]),
        }
    }

    /// Where programs keep what belongs to this machine alone.
    pub fn local_data(&self) -> PathBuf {
        match self.os {
            Os::Windows => self.standard_folder("LOCALAPPDATA", &["AppData", "Local"]),
            _ => self.standard_folder("XDG_DATA_HOME", &[".local", "share"]),
        }
    }

    pub fn temp_dir(&self) -> PathBuf {
        Some(env::temp_dir()).filter(|folder| folder.is_absolute()).unwrap_or("/tmp".into())
    }

    /// The XDG specification says to ignore a relative path, where `path` would refuse it.
    fn standard_folder(&self, name: &str, in_home: &[&str]) -> PathBuf {
        let default = || self.home.join(PathBuf::from_iter(in_home));
        self.path(name).ok().flatten().unwrap_or_else(default)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn config_dir(variables: &[(&str, &str)]) -> Result<PathBuf, String> {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into()));
        let env = Environment { os: Os::Linux, home: "/h".into(), variables: variables.collect() };
        env.config_dir().map_err(|error| error.0)
    }

    #[test]
    fn a_path_is_absolute_or_starts_at_home() {
        assert_eq!(config_dir(&[]), Ok("/h/.config/zeromind".into()));
        assert_eq!(config_dir(&[("ZEROMIND_CONFIG_DIR", "")]), Ok("/h/.config/zeromind".into()));
        assert_eq!(config_dir(&[("ZEROMIND_CONFIG_DIR", "/z")]), Ok("/z".into()));
        assert_eq!(config_dir(&[("ZEROMIND_CONFIG_DIR", "~/z")]), Ok("/h/z".into()));
        assert_eq!(config_dir(&[("XDG_CONFIG_HOME", "~/x")]), Ok("/h/x/zeromind".into()));
        for relative in ["z", "./z", "${HOME}/z", "~other/z", " /z"] {
            let refused = config_dir(&[("ZEROMIND_CONFIG_DIR", relative)]);
            assert_eq!(refused, Err("ZEROMIND_CONFIG_DIR".into()));
            let ignored = config_dir(&[("XDG_CONFIG_HOME", relative)]);
            assert_eq!(ignored, Ok("/h/.config/zeromind".into()));
        }
    }
}
