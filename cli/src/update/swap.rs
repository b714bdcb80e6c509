//! Replacing this program, and the user's copy of it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use semver::Version;
use zeromind_common::files;
use zeromind_installers::{Machine, Program};

use super::{current, release::Archive};

/// The program in the archive has to run as `version`.
pub fn replace(program: &Path, version: &Version, archive: &Archive) -> anyhow::Result<()> {
    let folder = program.parent().unwrap_or(program);
    let staging = tempfile::Builder::new().prefix(".zeromind-").tempdir_in(folder);
    let staging = staging.with_context(|| format!("cannot write in {}", folder.display()))?;
    let new = archive.unpack(staging.path())?;
    ensure!(fs::symlink_metadata(&new)?.is_file(), "the new program is not a file");
    let permissions = fs::metadata(program)?.permissions();
    fs::set_permissions(&new, permissions.clone())?;
    let found = Program::version_at(&new).context("the new program does not start")?;
    ensure!(found == *version, "the new program is version {found}, not {version}");
    files::replace_program(&new, program)?;
    Ok(fs::set_permissions(program, permissions)?)
}

/// Brings the per-user copies up to the running version, and gives those that were behind.
pub fn renew_user_copies(machine: &Machine) -> anyhow::Result<Vec<PathBuf>> {
    let is_as_new = |version: Version| version.cmp_precedence(&current()).is_ge();
    let mut behind = Program::existing_copies(machine);
    behind.retain(|copy| !Program::version_at(copy).is_ok_and(is_as_new));
    for copy in &behind {
        let replaced = files::replace_program(&machine.executable, copy);
        replaced.with_context(|| format!("cannot update {}", copy.display()))?;
    }
    Ok(behind)
}
