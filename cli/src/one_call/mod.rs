//! One call of a tool, from a command that ends with it.

mod images;
mod progress;

use std::{path::Path, process::ExitCode, sync::Arc};

use rmcp::model::{ContentBlock, JsonObject};
use serde_json::Value;
use zeromind_common::Environment;
use zeromind_mcp::{Invocation, Kind, Output, ProjectFolder, Server, Tool, ToolsFile};

use crate::backend::{Selection, ServiceFlags};
use crate::report::{bad_usage, print_data, printable};

pub use self::progress::Progress;

pub const INTERRUPTED: u8 = 130;

/// Where a call goes.
#[derive(clap::Args)]
pub struct DestinationFlags {
    /// The world for this call, by name or guid; by default the one in zeromind.toml, or else the last one connected in this project
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub world: Option<String>,
    /// The world's branch; by default the one that was last connected in this project
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub branch: Option<String>,
    /// Use a separate conversation with the hosted service, with its own shell; also ZERO_CONTEXT
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    #[command(flatten)]
    pub service: ServiceFlags,
}

impl DestinationFlags {
    pub const HOSTED: Self =
        Self { world: None, branch: None, context: None, service: ServiceFlags::HOSTED };

    pub fn environment(&self) -> Environment {
        let mut env = Environment::of_process().clone();
        env.variables.extend(self.context.clone().map(|name| ("ZERO_CONTEXT".into(), name.into())));
        env
    }

    pub fn invocation(&self, progress: Arc<Progress>) -> Invocation {
        Invocation {
            folder: ProjectFolder::current(),
            world: self.world.clone(),
            branch: self.branch.clone(),
            caller: progress,
        }
    }

    /// Hands the outcome of `work` to `show`, unless it is interrupted or its tool is unknown.
    pub fn run<T>(
        &self,
        selection: &Selection,
        progress: Progress,
        work: impl AsyncFnOnce(&Server, Invocation) -> zeromind_mcp::Result<T>,
        show: impl FnOnce(zeromind_mcp::Result<T>) -> anyhow::Result<ExitCode>,
    ) -> anyhow::Result<ExitCode> {
        self.service.run_in(".", &self.environment(), selection, async |server| {
            let progress = Arc::new(progress);
            let outcome = tokio::select! {
                biased;
                () = zeromind_common::signal::stop() => None,
                outcome = work(server, self.invocation(progress.clone())) => Some(outcome),
            };
            progress.clear();
            match outcome {
                Some(Err(failure)) if failure.is(Kind::UnknownTool) => Ok(bad_usage(failure)),
                Some(outcome) => show(outcome),
                None => {
                    eprintln!("Cancelled. What the engine has already started may still run.");
                    Ok(INTERRUPTED.into())
                }
            }
        })
    }
}

pub struct OneCall<'a> {
    pub tool: &'a str,
    pub arguments: JsonObject,
    pub selection: &'a Selection,
    /// Whether the path of each file that is uploaded is printed.
    pub lists_uploads: bool,
}

impl<'a> OneCall<'a> {
    pub fn new(tool: &'a str, arguments: Value) -> Self {
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        Self { tool, arguments, selection: &Selection::DEFAULT, lists_uploads: false }
    }

    pub fn run(
        self,
        destination: DestinationFlags,
        show: impl FnOnce(zeromind_mcp::Result<Output>) -> anyhow::Result<ExitCode>,
    ) -> anyhow::Result<ExitCode> {
        let call = async |server: &Server, invocation| {
            let tool = find(server, self.tool).await?;
            server.call_once(tool.name(), self.arguments, invocation).await
        };
        destination.run(self.selection, Progress::new(self.lists_uploads), call, show)
    }
}

/// Prints the result, or the failure, as JSON. The first image goes to `image_file`, if there is one.
pub fn print(
    outcome: zeromind_mcp::Result<Output>,
    image_file: Option<&Path>,
) -> anyhow::Result<ExitCode> {
    let output = outcome.inspect_err(|failure| print_data(failure.to_json()))?;
    let has_image = matches!(&output, Output::Blocks(blocks) if blocks.iter().any(|it| it.as_image().is_some()));
    match output {
        Output::Json(json) => print_data(json.text()),
        Output::Blocks(blocks) => match &blocks[..] {
            [ContentBlock::Text(block)] => print_data(
                block.text.strip_suffix("\r\n").unwrap_or(&block.text).trim_end_matches('\n'),
            ),
            blocks => print_data(images::save(blocks, image_file)?),
        },
    }
    match image_file.filter(|_| !has_image) {
        Some(file) => anyhow::bail!(
            "The call ran, but its result has no image, so {} was not written.",
            file.display()
        ),
        None => Ok(ExitCode::SUCCESS),
    }
}

/// Each JSON object in an outcome: its own, a failure's fields, or those among several blocks.
pub fn objects(outcome: &zeromind_mcp::Result<Output>) -> Vec<Value> {
    match outcome {
        Ok(Output::Json(json)) => json.parse().into_iter().collect(),
        Ok(Output::Blocks(blocks)) => {
            blocks.iter().filter_map(|it| serde_json::from_str(&it.as_text()?.text).ok()).collect()
        }
        Err(failure) => vec![failure.to_json()],
    }
}

/// Only a tool that is not built in costs a discovery.
pub async fn find(server: &Server, name: &str) -> zeromind_mcp::Result<Arc<Tool>> {
    if server.tool(name).is_err() {
        discover(server).await?;
    }
    server.tool(name)
}

/// A declared tool that is missing must not look like one that was never declared.
pub async fn discover(server: &Server) -> zeromind_mcp::Result<()> {
    let loaded = ToolsFile::in_folder(&server.settings().config_dir).load();
    for problem in loaded.map_or_else(|problem| vec![problem], |declared| declared.problems) {
        eprintln!("warning: {}", printable(&problem.to_string()));
    }
    server.discover().await
}
