//! This machine, as the installers see it.

use std::{env, path::Path};

use anyhow::{Context, ensure};
use zeromind_installers::{Machine, Options, Os};

/// `project` is the current folder unless one is named.
pub fn current(project: Option<&Path>) -> anyhow::Result<Machine> {
    let project = std::path::absolute(project.unwrap_or(Path::new(".")))?;
    ensure!(project.is_dir(), "{} is not a folder; name one that exists", project.display());
    Ok(Machine {
        os: Os::CURRENT,
        home: env::home_dir().context("no home folder is known; set HOME")?,
        project,
        config_dir: zeromind_mcp::config_dir()?,
        temp_dir: env::temp_dir(),
        executable: env::current_exe().context("cannot find the running zeromind binary")?,
        env: env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
            .collect(),
    })
}

/// A variable's value; an empty one counts as unset.
pub fn variable(machine: &Machine, name: &str) -> Option<String> {
    let value = machine.env.get(name)?.to_str()?.trim();
    (!value.is_empty()).then(|| value.into())
}

/// Entries take their service from the shell, so what the server would refuse is refused now.
pub fn check_service(options: Options) -> anyhow::Result<()> {
    if !options.local {
        zeromind_mcp::Settings::from_env()?;
    }
    Ok(())
}

/// The word that starts `program` in the user's shell.
pub fn shell_word(machine: &Machine, program: &Path) -> String {
    let path = program.display().to_string();
    let plain = if machine.os == Os::Windows { "\\:/._-" } else { "/._-" };
    match machine.os {
        _ if path.chars().all(|c| c.is_alphanumeric() || plain.contains(c)) => path,
        Os::Windows => format!("& '{}'", path.replace('\'', "''")),
        _ => format!("'{}'", path.replace('\'', r"'\''")),
    }
}
