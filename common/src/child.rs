//! Starting other programs, none of which gets our secrets.

use std::{collections::BTreeSet, ffi::OsStr, process::Command};

use parking_lot::Mutex;

use crate::Environment;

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

pub fn is_our_secret(variable: &str) -> bool {
    let name = variable.to_ascii_uppercase();
    name.starts_with("ZEROMIND_")
        && ["INSTALL_ID", "KEY", "PASSWORD", "SECRET", "TOKEN"].iter().any(|it| name.contains(it))
}
