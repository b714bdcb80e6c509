//! Where our files live on this machine.

use std::{env, io, path::PathBuf};

/// The folder of the identity, the receipts and the local stack's data.
pub fn config_dir() -> io::Result<PathBuf> {
    path_variable("ZEROMIND_CONFIG_DIR").map_or_else(default_config_dir, std::path::absolute)
}

pub(crate) fn default_config_dir() -> io::Result<PathBuf> {
    let base = if cfg!(windows) { "APPDATA" } else { "XDG_CONFIG_HOME" };
    let base = match path_variable(base).filter(|path| path.is_absolute()) {
        Some(base) => base,
        None if cfg!(windows) => home()?.join("AppData").join("Roaming"),
        None => home()?.join(".config"),
    };
    Ok(base.join("zeromind"))
}

pub(crate) fn home() -> io::Result<PathBuf> {
    env::home_dir().ok_or_else(|| io::Error::other("no home folder is known; set HOME"))
}

pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
