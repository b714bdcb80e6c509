//! The `zerolang` toolset: the ZeroLang compiler, and programs that an agent turns into tools.

mod compiler;
mod job;
mod register;
mod summary;
mod tools;

use std::{io, path::Path};

use tempfile::TempDir;
use tokio::sync::OnceCell;

use crate::{Failure, Result, Tool, Toolset};

/// Empty until a tool of this set is called. Dropping it deletes the temporary folder.
#[derive(Default)]
pub(crate) struct Zerolang {
    compiler: OnceCell<compiler::Compiler>,
    programs: register::Programs,
}

pub(crate) fn tools() -> [Tool; 7] {
    [
        Tool::of::<tools::Check>(Toolset::Zerolang),
        Tool::of::<tools::Graph>(Toolset::Zerolang),
        Tool::of::<tools::Size>(Toolset::Zerolang),
        Tool::of::<tools::Fix>(Toolset::Zerolang),
        Tool::of::<tools::Explain>(Toolset::Zerolang),
        Tool::of::<tools::Build>(Toolset::Zerolang),
        Tool::of::<register::Register>(Toolset::Zerolang),
    ]
}

fn private_folder(parent: &Path) -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("zeromind-").tempdir_in(parent).map_err(unwritable)
}

fn unwritable(error: io::Error) -> Failure {
    let cause = error.kind();
    Failure::new("file_error", format!("Cannot write a temporary file: {cause}. Check TMPDIR."))
}

/// Those of our variables that are named, for a child that gets no others.
fn inherited(names: &[&'static str]) -> Vec<(&'static str, std::ffi::OsString)> {
    names.iter().filter_map(|name| Some((*name, std::env::var_os(name)?))).collect()
}
