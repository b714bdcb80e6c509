//! Starting other programs, none of which gets our secrets.

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use parking_lot::Mutex;

use crate::{Environment, files::real_path};

/// The environment belongs to the whole process, and so does this.
static WITHHELD: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Keeps a variable from every later child.
pub fn withhold(variable: &str) {
    WITHHELD.lock().insert(variable.to_owned());
}

#[expect(clippy::disallowed_methods, reason = "this is the one place that builds a command")]
pub fn command(program: impl AsRef<OsStr>) -> Command {
    without_secrets(Command::new(program))
}

/// For a command that a library built.
pub fn without_secrets(mut command: Command) -> Command {
    let ours = Environment::of_process().variables.keys().filter(|name| is_our_secret(name));
    for name in ours.chain(WITHHELD.lock().iter()) {
        command.env_remove(name);
    }
    command
}

/// Runs a command to its end, and gives its status and standard output.
pub fn output_within(
    command: &mut Command,
    input: &[u8],
    timeout: Duration,
) -> io::Result<(ExitStatus, Vec<u8>)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    let (Some(mut stdin), Some(mut stdout)) = (child.stdin.take(), child.stdout.take()) else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let (input, (sender, receiver)) = (input.to_vec(), mpsc::channel());
    // A program may answer as it reads. One that ends without reading says why in its status.
    thread::spawn(move || stdin.write_all(&input).ok());
    thread::spawn(move || {
        let mut output = Vec::new();
        sender.send(stdout.read_to_end(&mut output).map(|_| output))
    });
    let Ok(output) = receiver.recv_timeout(timeout) else {
        child.kill().and_then(|()| child.wait())?;
        return Err(io::Error::new(io::ErrorKind::TimedOut, "it hangs"));
    };
    Ok((child.wait()?, output?))
}

pub fn is_our_secret(variable: &str) -> bool {
    let name = variable.to_ascii_uppercase();
    name.starts_with("ZEROMIND_")
        && ["INSTALL_ID", "KEY", "PASSWORD", "SECRET", "TOKEN"].iter().any(|it| name.contains(it))
}

/// `PATH`, without the folders that a project can fill: relative ones, those inside the project,
/// and the `node_modules/.bin` that npm adds for each folder above it.
pub fn path_outside(env: &Environment, project: &Path) -> OsString {
    let real = |path: &Path| real_path(path).unwrap_or_else(|_| path.into());
    let project = real(project);
    let holds_home = real(&env.home).starts_with(&project);
    let is_trusted = |folder: &PathBuf| {
        let real = real(folder);
        let is_from_npm =
            project.ancestors().any(|above| real == above.join("node_modules").join(".bin"));
        folder.is_absolute() && !is_from_npm && (holds_home || !real.starts_with(&project))
    };
    let folders = std::env::split_paths(env.get("PATH").unwrap_or_default());
    std::env::join_paths(folders.filter(is_trusted)).unwrap_or_default()
}
