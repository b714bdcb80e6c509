//! A path to our binary that outlives upgrades and cleared caches.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    time::Duration,
};

use semver::Version;
use zeromind_common::{Os, child};

use crate::{Machine, machine::real_or_given, version};

/// Folders that get emptied, or that are on `PATH` for one command only.
const TEMPORARY: [&str; 7] = ["_npx", "dlx", ".pnpm", ".cache", "Caches", "Downloads", "tmp"];
const PIECE_BYTES: u64 = 128 << 10;
const START_TIMEOUT: Duration = Duration::from_secs(30);

pub enum Program {
    /// The running binary can be named where it is.
    Stable(PathBuf),
    /// The running binary has to be copied here.
    Copied(PathBuf),
}

impl Program {
    /// The place of this user's copy. On Windows it is not in `AppData`, since new folders there
    /// are visible only to Claude Desktop if one of its children creates them.
    pub fn copy(machine: &Machine) -> PathBuf {
        match machine.env.os {
            Os::Windows => machine.in_home(".zeromind/bin/zeromind.exe"),
            _ => machine.in_local_data("zeromind/bin/zeromind"),
        }
    }

    /// The user's copies that exist. Entries on Windows may name one in `AppData`, which is kept
    /// current, and is deleted with the last of them.
    pub fn existing_copies(machine: &Machine) -> Vec<PathBuf> {
        let mut copies = vec![Self::copy(machine)];
        if machine.env.os == Os::Windows {
            copies.push(machine.in_local_data("zeromind/bin/zeromind.exe"));
        }
        copies.retain(|copy| copy.exists());
        copies
    }

    /// Starts one of our own programs, to ask for its version.
    pub fn version_at(program: &Path) -> io::Result<Version> {
        let mut command = child::command(program);
        let (status, output) = child::output_within(command.arg("--version"), &[], START_TIMEOUT)?;
        if !status.success() {
            return Err(io::Error::other(format!("it ended with {status}")));
        }
        let text = String::from_utf8_lossy(&output);
        let version = text.trim().strip_prefix("zeromind ").and_then(|it| it.parse().ok());
        version.ok_or_else(|| io::Error::other("it names no version"))
    }

    pub fn locate(machine: &Machine) -> Self {
        let executable = real_or_given(&machine.executable);
        match homebrew_link(&executable) {
            Some(link) => Self::Stable(link),
            None if is_in_lasting_folder(machine, &executable) => Self::Stable(executable),
            None => Self::Copied(Self::copy(machine)),
        }
    }

    /// Whether `command` is this user's copy, and another build than the one that is running.
    pub fn is_outdated_copy(machine: &Machine, command: &Path) -> bool {
        Self::existing_copies(machine).iter().any(|copy| copy == command)
            && !has_same_bytes(&machine.executable, command).unwrap_or(true)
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

/// Whether upgrades put the new program under the same name. On Windows none can while an agent
/// runs it, so no folder there qualifies.
fn is_in_lasting_folder(machine: &Machine, executable: &Path) -> bool {
    let lasting = [
        "/usr/bin".into(),
        "/usr/local/bin".into(),
        machine.in_home("bin"),
        machine.folder("XDG_BIN_HOME", ".local/bin"),
        machine.folder("CARGO_HOME", ".cargo").join("bin"),
    ];
    let holds_it = |folder: &PathBuf| executable.parent() == Some(&real_or_given(folder));
    machine.env.os != Os::Windows && lasting.iter().any(holds_it)
}

/// Whether a shell will find `zeromind` after this run, too.
pub fn is_on_path(machine: &Machine) -> bool {
    machine.programs("zeromind").any(|found| !is_temporary(machine, &found))
}

fn is_temporary(machine: &Machine, executable: &Path) -> bool {
    let is_under = |folder: &Path| executable.starts_with(folder);
    // What lies above the home folder lasts as long as the configs in it.
    let own_part = executable.strip_prefix(&machine.env.home).unwrap_or(executable);
    let holds_home = machine.env.home.starts_with(&machine.temp_dir) && is_under(&machine.env.home);
    let is_built = |folder: &Path| folder.ends_with("debug") || folder.ends_with("release");
    own_part.iter().any(|part| TEMPORARY.iter().any(|name| part == *name))
        || executable.parent().is_some_and(is_built)
        || is_under(&machine.in_project("node_modules"))
        || (is_under(&machine.temp_dir) && !holds_home)
}

/// How a copy stands to the running program.
#[derive(PartialEq)]
pub enum CopyState {
    Missing,
    Same,
    /// Another build of this release or an earlier one, or something that does not start.
    Outdated,
    Newer(Version),
}

pub fn state_of_copy(running: &Path, copy: &Path) -> io::Result<CopyState> {
    let Ok(metadata) = fs::metadata(copy) else { return Ok(CopyState::Missing) };
    // A hard link changes along with the download that it was made from.
    if !crate::files::has_other_names(&metadata) && has_same_bytes(running, copy)? {
        return Ok(CopyState::Same);
    }
    let newer = Program::version_at(copy).ok().filter(version::is_newer);
    Ok(newer.map_or(CopyState::Outdated, CopyState::Newer))
}

/// A copy has the time of its source, so with that and the length alike, the start is proof enough.
fn has_same_bytes(first: &Path, second: &Path) -> io::Result<bool> {
    let files = [File::open(first)?, File::open(second)?];
    let [ours, theirs] = [files[0].metadata()?, files[1].metadata()?];
    let length = if ours.modified()? == theirs.modified()? { PIECE_BYTES } else { ours.len() };
    let mut pieces = [Vec::new(), Vec::new()];
    for _ in 0..length.div_ceil(PIECE_BYTES) {
        for (file, piece) in files.iter().zip(&mut pieces) {
            piece.clear();
            file.take(PIECE_BYTES).read_to_end(piece)?;
        }
        if ours.len() != theirs.len() || pieces[0] != pieces[1] {
            return Ok(false);
        }
    }
    Ok(ours.len() == theirs.len())
}

/// Whether a config, hook or guide names a user's copy, however it spells the folders above.
pub fn is_named_in(text: &str) -> bool {
    ["/", r"\", r"\\"]
        .iter()
        .any(|slash| text.contains(&["zeromind", "bin", "zeromind"].join(slash)))
}
