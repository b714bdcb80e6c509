//! Replacing this program, and the user's copy of it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, ensure};
use semver::Version;
use tokio::{process::Command, time::timeout};
use zeromind_common::{child, files};
use zeromind_installers::{Machine, Program};

use super::{NETWORK_TIMEOUT, current, release::Archive};
use crate::runtime::block_on;

/// The program in the archive has to run as `version`.
pub fn replace(program: &Path, version: &Version, archive: &Archive) -> anyhow::Result<()> {
    let folder = program.parent().unwrap_or(program);
    let staging = tempfile::Builder::new().prefix(".zeromind-").tempdir_in(folder);
    let staging = staging.with_context(|| format!("cannot write in {}", folder.display()))?;
    let new = archive.unpack(staging.path())?;
    ensure!(fs::symlink_metadata(&new)?.is_file(), "the new program is not a file");
    let permissions = fs::metadata(program)?.permissions();
    fs::set_permissions(&new, permissions.clone())?;
    let found = version_of(&new).context("the new program does not start")?;
    ensure!(found == *version, "the new program is version {found}, not {version}");
    files::replace_program(&new, program)?;
    Ok(fs::set_permissions(program, permissions)?)
}

/// Brings the per-user copy up to the running version, and gives its path if it was behind.
pub fn renew_user_copy(machine: &Machine) -> anyhow::Result<Option<PathBuf>> {
    let copy = Program::copy(machine);
    let is_as_new = |version: Version| version.cmp_precedence(&current()).is_ge();
    if !copy.exists() || version_of(&copy).is_ok_and(is_as_new) {
        return Ok(None);
    }
    let replaced = files::replace_program(&machine.executable, &copy);
    replaced.with_context(|| format!("cannot update {}", copy.display()))?;
    Ok(Some(copy))
}

fn version_of(program: &Path) -> anyhow::Result<Version> {
    let output = block_on(async {
        let mut command = Command::from(child::command(program));
        let run = command.arg("--version").stdin(Stdio::null()).kill_on_drop(true).output();
        Ok(timeout(NETWORK_TIMEOUT, run).await.context("it hangs")??)
    })?;
    ensure!(output.status.success(), "it ended with {}", output.status);
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.trim().strip_prefix("zeromind ").and_then(|it| it.parse().ok());
    version.context("it names no version")
}
