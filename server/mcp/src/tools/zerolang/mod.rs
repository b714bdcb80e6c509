//! The `zerolang` toolset: the ZeroLang compiler, and programs that an agent turns into tools.

mod compiler;
mod job;
mod register;
mod summary;
mod tools;

use std::{
    io,
    path::Path,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::sync::OnceCell;

use super::{Registry, Tool};
use crate::base::{Failure, Result, failure};

/// Empty until a tool of this set is called. Dropping it deletes the temporary folder.
struct Zerolang {
    registry: Weak<Registry>,
    compiler: OnceCell<compiler::Compiler>,
    programs: Mutex<register::Programs>,
}

type State = Arc<Zerolang>;

pub(super) fn tools(registry: &Weak<Registry>) -> [Tool; 8] {
    let (compiler, programs) = Default::default();
    let state = Arc::new(Zerolang { registry: registry.clone(), compiler, programs });
    let all = [
        Tool::with_state::<tools::Check, _>,
        Tool::with_state::<tools::Graph, _>,
        Tool::with_state::<tools::Size, _>,
        Tool::with_state::<tools::Fix, _>,
        Tool::with_state::<tools::Explain, _>,
        Tool::with_state::<tools::Manual, _>,
        Tool::with_state::<tools::Build, _>,
        Tool::with_state::<register::Register, _>,
    ];
    all.map(|tool| tool(state.clone()))
}

fn private_folder(parent: &Path) -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("zeromind-").tempdir_in(parent).map_err(unwritable)
}

fn unwritable(error: io::Error) -> Failure {
    let cause = error.kind();
    failure!(FileError, "Cannot write a temporary file: {cause}.", "Check TMPDIR.")
}

/// Those of our variables that are named, for a child that gets no others.
fn inherited(names: &[&'static str]) -> Vec<(&'static str, std::ffi::OsString)> {
    names.iter().filter_map(|name| Some((*name, std::env::var_os(name)?))).collect()
}
