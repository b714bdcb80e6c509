//! This machine, as the installers see it.

use std::{env, path::Path};

use anyhow::{Context, ensure};
use zeromind_common::Environment;
use zeromind_installers::Machine;

/// `project` is the current folder unless one is named.
pub fn current(project: Option<&Path>) -> anyhow::Result<Machine> {
    let project = std::path::absolute(project.unwrap_or(Path::new(".")))?;
    ensure!(project.is_dir(), "{} is not a folder; name one that exists", project.display());
    let env = Environment::of_process().clone();
    Ok(Machine {
        project,
        config_dir: env.config_dir()?,
        temp_dir: env.temp_dir(),
        executable: env::current_exe().context("cannot find the running zeromind binary")?,
        env,
    })
}
