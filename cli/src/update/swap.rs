//! Replacing a program by a rename, which leaves other links to the old file as they are.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, ensure};
use self_update::Move;
use semver::Version;
use tokio::{process::Command, time::timeout};
use zeromind_common::child;
use zeromind_installers::{Machine, Program};

use super::{PATIENTLY, block_on, current};

/// `stage` puts the new program in the folder that it is given. It has to run as `version`.
pub fn replace(
    program: &Path,
    version: &Version,
    stage: impl FnOnce(&Path) -> anyhow::Result<PathBuf>,
) -> anyhow::Result<()> {
    let folder = program.parent().unwrap_or(program);
    let staging = tempfile::Builder::new().prefix(".zeromind-").tempdir_in(folder);
    let staging = staging.with_context(|| format!("cannot write in {}", folder.display()))?;
    let new = stage(staging.path())?;
    ensure!(fs::symlink_metadata(&new)?.is_file(), "the new program is not a file");
    File::options().read(true).write(cfg!(windows)).open(&new)?.sync_all()?;
    fs::set_permissions(&new, fs::metadata(program)?.permissions())?;
    let found = version_of(&new).context("the new program does not start")?;
    ensure!(found == *version, "the new program is version {found}, not {version}");

    let mut swap = Move::from_source(new);
    // Windows lets a running program be moved, but not replaced.
    if cfg!(windows) {
        swap.replace_using_temp(staging.path().join("old"));
    }
    Ok(swap.to_dest(program)?)
}

/// Brings the per-user copy up to the running version, and gives its path if it was behind.
pub fn renew_user_copy(machine: &Machine) -> anyhow::Result<Option<PathBuf>> {
    let copy = Program::copy(machine);
    let is_as_new = |version: Version| version.cmp_precedence(&current()).is_ge();
    if !copy.exists() || version_of(&copy).is_ok_and(is_as_new) {
        return Ok(None);
    }
    let stage = |folder: &Path| {
        let new = folder.join(copy.file_name().unwrap_or_default());
        fs::copy(&machine.executable, &new)?;
        Ok(new)
    };
    let replaced = replace(&copy, &current(), stage);
    replaced.with_context(|| format!("cannot update {}", copy.display()))?;
    Ok(Some(copy))
}

fn version_of(program: &Path) -> anyhow::Result<Version> {
    let output = block_on(async {
        let mut command = Command::from(child::command(program));
        let run = command.arg("--version").stdin(Stdio::null()).kill_on_drop(true).output();
        Ok(timeout(PATIENTLY, run).await.context("it hangs")??)
    })?;
    ensure!(output.status.success(), "it ended with {}", output.status);
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.trim().strip_prefix("zeromind ").and_then(|it| it.parse().ok());
    version.context("it names no version")
}
