//! This machine, as the installers see it.

use std::{env, path::Path};

use anyhow::{Context, ensure};
use zeromind_common::{Environment, Os};
use zeromind_installers::{Machine, Options, Service};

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

/// Entries take their service from the shell, so what the server would refuse is refused now.
pub fn check_service(options: Options) -> anyhow::Result<()> {
    if options.service != Some(Service::Local) {
        zeromind_mcp::Settings::from_env()?;
    }
    Ok(())
}

/// The word that starts `program` in the user's shell.
pub fn shell_word(machine: &Machine, program: &Path) -> String {
    let path = program.display().to_string();
    let plain = if machine.env.os == Os::Windows { "\\:/._-" } else { "/._-" };
    match machine.env.os {
        _ if path.chars().all(|c| c.is_alphanumeric() || plain.contains(c)) => path,
        Os::Windows => format!("& '{}'", path.replace('\'', "''")),
        _ => format!("'{}'", path.replace('\'', r"'\''")),
    }
}
