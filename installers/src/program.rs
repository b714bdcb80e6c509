//! A path to our binary that outlives upgrades and cleared caches.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::{Machine, Os};

/// Folders that get emptied, or that are named after a version.
const FLEETING: [&str; 10] =
    ["_npx", "dlx", ".pnpm", ".nvm", "nvm", "fnm", ".cache", "Caches", "Downloads", "tmp"];

pub enum Program {
    /// The running binary can be named where it is.
    Stable(PathBuf),
    /// The running binary has to be copied here.
    Copied(PathBuf),
}

impl Program {
    /// The place of this user's copy.
    pub fn copy(machine: &Machine) -> PathBuf {
        let copy = match machine.os {
            Os::Windows => machine.folder("LOCALAPPDATA", "AppData/Local"),
            _ => machine.folder("XDG_DATA_HOME", ".local/share"),
        };
        let name = if machine.os == Os::Windows { "zeromind.exe" } else { "zeromind" };
        copy.join("zeromind").join("bin").join(name)
    }

    pub fn locate(machine: &Machine) -> Self {
        let copy = Self::copy(machine);
        let is_copy = fs::canonicalize(&copy).is_ok_and(|copy| {
            fs::canonicalize(&machine.executable).is_ok_and(|running| running == copy)
        });
        match homebrew_link(&machine.executable) {
            Some(link) => Self::Stable(link),
            None if is_copy || is_temporary(machine, &machine.executable) => Self::Copied(copy),
            None => Self::Stable(machine.executable.clone()),
        }
    }

    /// What the user has to type for `zeromind`, unless a shell will find that name.
    pub fn off_path(machine: &Machine) -> Option<PathBuf> {
        let program = Self::locate(machine);
        let lasting = if program.path().exists() { program.path() } else { &machine.executable };
        (!is_on_path(machine)).then(|| lasting.into())
    }

    pub fn path(&self) -> &Path {
        let (Self::Stable(path) | Self::Copied(path)) = self;
        path
    }
}

/// `PREFIX/Cellar/FORMULA/VERSION/bin/NAME` goes with the next upgrade; its links stay.
fn homebrew_link(executable: &Path) -> Option<PathBuf> {
    let (name, formula) = (executable.file_name()?, executable.ancestors().nth(3)?);
    let prefix = formula.parent().filter(|cellar| cellar.ends_with("Cellar"))?.parent()?;
    let linked = prefix.join("bin").join(name);
    let unlinked = prefix.join("opt").join(formula.file_name()?).join("bin").join(name);
    Some(if linked.exists() { linked } else { unlinked })
}

/// Whether a shell will find `zeromind` after this run, too.
pub fn is_on_path(machine: &Machine) -> bool {
    machine.programs("zeromind").any(|found| !is_temporary(machine, &found))
}

fn is_temporary(machine: &Machine, executable: &Path) -> bool {
    let is_under = |folder: &Path| executable.starts_with(folder);
    // What lies above the home folder lasts as long as the configs in it.
    let own_part = executable.strip_prefix(&machine.home).unwrap_or(executable);
    let holds_home = machine.home.starts_with(&machine.temp_dir) && is_under(&machine.home);
    let is_built = |folder: &Path| folder.ends_with("debug") || folder.ends_with("release");
    own_part.iter().any(|part| FLEETING.iter().any(|name| part == *name))
        || executable.parent().is_some_and(is_built)
        || is_under(&machine.in_project("node_modules"))
        || (is_under(&machine.temp_dir) && !holds_home)
}

/// Whether `copy` exists and is the same program as `source`.
pub fn is_current(source: &Path, copy: &Path) -> io::Result<bool> {
    let Ok(theirs) = fs::metadata(copy) else { return Ok(false) };
    let ours = fs::metadata(source)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if (ours.dev(), ours.ino()) == (theirs.dev(), theirs.ino()) {
            return Ok(true);
        }
    }
    Ok(ours.len() == theirs.len() && fs::read(source)? == fs::read(copy)?)
}
