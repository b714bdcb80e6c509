//! The `command` mode.

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use zeromind_common::child;

use crate::base::{Failure, Kind, Output, Result};
use crate::tools::process;

pub(super) struct Program {
    name: String,
    arguments: Vec<String>,
    config_dir: PathBuf,
}

impl Program {
    pub fn new(words: Vec<String>, config_dir: &Path) -> Option<Self> {
        let mut words = words.into_iter();
        let name = words.next().filter(|name| !name.is_empty())?;
        Some(Self { name, arguments: words.collect(), config_dir: config_dir.to_owned() })
    }

    pub async fn run(
        &self,
        json: &str,
        project: &Path,
        deadline: Duration,
        max_output: usize,
    ) -> Result<Output> {
        let mut command = child::command(self.locate()?);
        // In `["python3", "-u", "pack.py"]`, the script beside tools.toml wins over a project's.
        for argument in &self.arguments {
            let script = Some(self.config_dir.join(argument)).filter(|path| path.is_file());
            command.arg(script.unwrap_or_else(|| argument.into()));
        }
        command.arg(json).current_dir(project);
        process::run(command, json.as_bytes(), deadline, max_output).await?.into_output()
    }

    /// Never in the project, where a relative folder in PATH would lead.
    fn locate(&self) -> Result<PathBuf> {
        let Self { name, config_dir, .. } = self;
        if name.contains(std::path::is_separator) {
            return Ok(config_dir.join(name));
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
        let folders = env::join_paths(folders.chain([config_dir.clone()])).ok();
        which::which_in(name, folders, config_dir).map_err(|_| {
            let cause = format!("{name} is neither on PATH nor in {}.", config_dir.display());
            Failure::new(Kind::NotFound, cause)
                .advise("Install it, or give its full path in tools.toml.")
        })
    }
}
