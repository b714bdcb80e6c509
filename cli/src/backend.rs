//! The choice between the hosted service and the embedded local stack.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use zeromind_common::Environment;
use zeromind_local::Embedded;
use zeromind_mcp::{Failure, Kind, ProjectFile, Server, Settings};

use crate::runtime::block_on;

/// How a command fails when it was meant for the local stack.
const WRONG_SERVICE: [Kind; 3] = [Kind::NotLinked, Kind::Unreachable, Kind::WorldNotFound];

#[derive(clap::Args, Default)]
pub struct Backend {
    /// Use the local stack, which needs no account and no network
    #[arg(long)]
    pub local: bool,
}

/// The flags of a command that otherwise uses the service of its folder's `zeromind.toml`.
#[derive(clap::Args)]
pub struct ServiceFlags {
    #[command(flatten)]
    backend: Backend,
    /// Use the hosted service, even if zeromind.toml says that the world is local
    #[arg(long, conflicts_with = "local")]
    hosted: bool,
}

impl ServiceFlags {
    pub const HOSTED: Self = Self { backend: Backend { local: false }, hosted: true };

    pub fn backend_for(&self, folder: impl AsRef<Path>) -> Result<Backend> {
        let local = self.backend.local || (!self.hosted && is_local_project(folder.as_ref())?);
        Ok(Backend { local })
    }

    /// Runs `work` on the service for `folder`.
    pub fn run_in<T>(
        &self,
        folder: impl AsRef<Path>,
        env: &Environment,
        selection: &Selection,
        work: impl AsyncFnOnce(&Server) -> Result<T>,
    ) -> Result<T> {
        let backend = self.backend_for(folder)?;
        backend.run_in(env, selection, async |server| {
            let may_have_meant_local =
                || !backend.local && !self.hosted && data_dir(&server.settings().config_dir).exists();
            work(server).await.map_err(|error| match error.downcast_ref::<Failure>() {
                Some(failure) if WRONG_SERVICE.contains(&failure.kind) && may_have_meant_local() => {
                    anyhow!("{error:#} This command used the hosted service. For a local world, add --local.")
                }
                _ => error,
            })
        })
    }
}

/// Which tools there are.
#[derive(clap::Args, Default)]
pub struct Selection {
    /// Offer only these toolsets: identity, library, worlds, engine, watch, own, default (those six), zerolang, platform
    #[arg(long, value_name = "LIST", env = "ZEROMIND_TOOLSETS", value_parser = zeromind_mcp::Selection::parse)]
    toolsets: Option<zeromind_mcp::Selection>,
    /// Offer only the tools that change nothing
    #[arg(long)]
    read_only: bool,
}

impl Selection {
    pub const DEFAULT: Self = Self { toolsets: None, read_only: false };
    pub const READ_ONLY: Self = Self { toolsets: None, read_only: true };
}

impl Backend {
    pub fn run<T>(&self, work: impl AsyncFnOnce(&Server) -> Result<T>) -> Result<T> {
        self.run_with(&Selection::default(), work)
    }

    pub fn run_with<T>(
        &self,
        tools: &Selection,
        work: impl AsyncFnOnce(&Server) -> Result<T>,
    ) -> Result<T> {
        self.run_in(Environment::of_process(), tools, work)
    }

    pub fn run_in<T>(
        &self,
        env: &Environment,
        selection: &Selection,
        work: impl AsyncFnOnce(&Server) -> Result<T>,
    ) -> Result<T> {
        let (settings, _stack) = self.start(env, selection)?;
        block_on(async {
            let server = Server::new(settings);
            let result = work(&server).await;
            server.finish().await;
            result
        })
    }

    /// The local stack runs until it is dropped.
    pub fn start(
        &self,
        env: &Environment,
        selection: &Selection,
    ) -> Result<(Settings, Option<Embedded>)> {
        let mut settings = Settings::of(env)?;
        settings.selection = selection.toolsets.clone().unwrap_or_default();
        settings.selection.read_only = selection.read_only;
        let stack = self.local.then(|| zeromind_local::embed(data_dir(&settings.config_dir)));
        let stack = stack.transpose().context("cannot start the local stack")?;
        if let Some(Embedded { issuer, install_id, install_secret, .. }) = &stack {
            settings = settings.embedded(issuer, install_id.clone(), install_secret.clone())?;
        }
        Ok((settings, stack))
    }
}

/// An error of a command's, for a place that takes only a tool's failure.
pub fn as_failure(error: anyhow::Error) -> Failure {
    error
        .downcast()
        .unwrap_or_else(|error| Failure::new(Kind::ExecutionFailed, format!("{error:#}")))
}

/// Where the local stack keeps its database, embedded or not.
pub fn data_dir(config_dir: &Path) -> PathBuf {
    config_dir.join("local")
}

pub fn is_local_project(folder: &Path) -> zeromind_mcp::Result<bool> {
    Ok(ProjectFile::nearest(folder)?.is_some_and(|file| file.local))
}
