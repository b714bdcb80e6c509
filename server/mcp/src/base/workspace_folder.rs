//! The folder that relative paths start from. Editors start a server in the home folder, so the
//! server moves to its project when it learns where that is.

use std::{
    env,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use zeromind_common::{Environment, files::real_path};

use super::{PROJECT_FILE, Result, excerpt, fail};

const VARIABLE: &str = "ZEROMIND_PROJECT";

/// How far the working folder can be taken for the project. A static, since a process has one such folder.
static TRUST: Mutex<Trust> = Mutex::new(Trust::Yes);

#[derive(Clone, Copy)]
enum Trust {
    Yes,
    /// Unless it is the home folder or above, which is looked at only when it matters.
    UnlessHome,
    No,
}

/// For a server, before it reads any file: moves to the folder that its entry names, if it does.
pub fn enter_named_project() {
    if named().is_none_or(|folder| env::set_current_dir(folder).is_err()) {
        *TRUST.lock() = Trust::UnlessHome;
    }
}

fn is_the_project() -> bool {
    let holds_home = |folder: PathBuf| {
        real_path(&Environment::of_process().home).is_ok_and(|home| home.starts_with(folder))
    };
    match *TRUST.lock() {
        Trust::Yes => true,
        Trust::UnlessHome => !working_folder().is_none_or(holds_home),
        Trust::No => false,
    }
}

/// A placeholder that the harness did not fill in is no absolute path, and names nothing.
fn named() -> Option<PathBuf> {
    Environment::of_process().path(VARIABLE).ok().flatten().filter(|folder| folder.is_dir())
}

fn working_folder() -> Option<PathBuf> {
    env::current_dir().and_then(|folder| real_path(&folder)).ok()
}

/// Moves to the project among the folders that the client has open, unless we are in one of them.
pub(crate) fn enter_one_of(folders: Vec<PathBuf>) {
    let mut folders: Vec<_> = folders.iter().filter_map(|it| real_path(it).ok()).collect();
    folders.retain(|folder| folder.is_dir());
    if folders.is_empty() || named().is_some() {
        return;
    }
    let is_inside =
        working_folder().is_some_and(|here| folders.iter().any(|it| here.starts_with(it)));
    if folders.len() > 1 {
        folders.retain(|folder| folder.join(PROJECT_FILE).is_file());
    }
    let is_known =
        is_inside || matches!(&folders[..], [only] if env::set_current_dir(only).is_ok());
    *TRUST.lock() = if is_known { Trust::Yes } else { Trust::No };
}

/// For a client that starts us in a folder which says nothing of its project.
pub(crate) fn doubt() {
    *TRUST.lock() = if named().is_some() { Trust::Yes } else { Trust::No };
}

/// Refuses a path that would be looked for in some other folder than the agent means.
pub(crate) fn check_resolvable(path: &Path) -> Result<()> {
    if path.is_relative() && !is_the_project() {
        let path = excerpt(&path.to_string_lossy(), 200);
        fail!(
            InvalidArgument,
            "{path:?} is a relative path, and the MCP client has not said which project this is.",
            "Give the absolute path, or have the user set {VARIABLE} in this server's entry."
        );
    }
    Ok(())
}
