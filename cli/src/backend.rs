//! The choice between the hosted service and the embedded local stack.

use std::sync::Arc;

use anyhow::{Context, bail};
use serde_json::Value;
use zeromind_common::Environment;
use zeromind_installers::Service;
use zeromind_local::Embedded;
use zeromind_mcp::{Caller, Output, Session, Settings};

use crate::commands::local::data_dir;

#[derive(clap::Args, Default)]
pub struct Backend {
    /// Use the embedded local stack: no account and no network
    #[arg(long)]
    pub local: bool,
}

/// Which tools there are.
#[derive(clap::Args, Default)]
pub struct Selection {
    /// From identity, library, worlds, engine, watch, own, default (those six), zerolang and platform
    #[arg(long, value_name = "LIST", env = "ZEROMIND_TOOLSETS", value_parser = zeromind_mcp::Selection::parse)]
    toolsets: Option<zeromind_mcp::Selection>,
    /// Only the tools that change nothing
    #[arg(long)]
    read_only: bool,
}

/// The service that an install is asked for.
#[derive(clap::Args, Default)]
pub struct ServiceChoice {
    /// Use the local stack, which needs no account and no network
    #[arg(long)]
    local: bool,
    /// Use the hosted service, or the one in ZEROMIND_ISSUER. With neither flag, an entry keeps its service
    #[arg(long, conflicts_with = "local")]
    hosted: bool,
}

impl ServiceChoice {
    pub fn asked(&self) -> Option<Service> {
        self.local.then_some(Service::Local).or(self.hosted.then_some(Service::Hosted))
    }
}

impl Selection {
    pub const READ_ONLY: Self = Self { toolsets: None, read_only: true };
}

impl Backend {
    pub fn run<T>(
        &self,
        work: impl AsyncFnOnce(Arc<Session>) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        self.run_with(&Selection::default(), work)
    }

    pub fn run_with<T>(
        &self,
        selection: &Selection,
        work: impl AsyncFnOnce(Arc<Session>) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        self.run_in(Environment::of_process(), selection, work)
    }

    pub fn run_in<T>(
        &self,
        env: &Environment,
        selection: &Selection,
        work: impl AsyncFnOnce(Arc<Session>) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let mut settings = Settings::of(env)?;
        settings.selection = selection.toolsets.clone().unwrap_or_default();
        settings.selection.read_only = selection.read_only;
        let stack = self.local.then(|| zeromind_local::embed(data_dir(&settings.config_dir)));
        let stack = stack.transpose().context("cannot start the local stack")?;
        if let Some(Embedded { issuer, install_id, install_secret, .. }) = &stack {
            settings = settings.embedded(issuer, install_id.clone(), install_secret.clone())?;
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(async {
            let session = Session::new(settings);
            let result = work(session.clone()).await;
            session.finish().await;
            result
        });
        // A blocking read of stdin cannot be cancelled, and must not hold up the exit.
        runtime.shutdown_background();
        result
    }
}

struct CommandLine;

impl Caller for CommandLine {
    fn name(&self) -> String {
        "cli".into()
    }
}

/// Calls a tool that answers in JSON. A tool's error downcasts to [`zeromind_mcp::Failure`].
pub async fn call(session: &Arc<Session>, tool: &str, arguments: Value) -> anyhow::Result<Value> {
    match session.call(tool, serde_json::from_value(arguments)?, Arc::new(CommandLine)).await? {
        Output::Json(json) => Ok(serde_json::from_str(json.text())?),
        Output::Blocks(_) => bail!("{tool} did not answer in JSON"),
    }
}
