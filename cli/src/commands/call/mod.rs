//! `zeromind call`: one call of a tool, for scripts and for agents that have only a shell.

mod images;
mod progress;

use std::{io, process::ExitCode, sync::Arc};

use rmcp::model::{ContentBlock, JsonObject};
use zeromind_common::capped;
use zeromind_mcp::{Kind, Output, Server, Tool, ToolsFile};

use self::progress::Progress;
use crate::backend::{Backend, Selection};
use crate::report::{bad_usage, print_data, printable};

const INTERRUPTED: u8 = 130;
const MAX_ARGUMENT_MIB: u64 = 128;

#[derive(clap::Args)]
pub struct Args {
    /// A name from `zeromind tools`
    tool: String,
    /// The arguments as a JSON object, or - to read that from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// The world for this call, by name or guid; by default the one last attached in this folder
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    world: Option<String>,
    #[command(flatten)]
    backend: Backend,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let arguments = match parse(args.arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let advice = r#"Give one JSON object, such as '{"name":"kart"}'."#;
            return Ok(bad_usage(format!("The arguments cannot be read: {error}. {advice}")));
        }
    };
    if args.world.is_some() && ["world_", "world."].iter().any(|it| args.tool.starts_with(it)) {
        return Ok(bad_usage(
            "--world is for engine tools. A world tool takes its world in the JSON.",
        ));
    }
    args.backend.run_with(&args.selection, async |server| {
        let progress = Arc::new(Progress::default());
        let calling = async {
            let tool = find(server, &args.tool).await?;
            server.call_once(tool.name(), arguments, args.world, progress.clone()).await
        };
        let outcome = tokio::select! {
            biased;
            () = zeromind_common::signal::stop() => None,
            outcome = calling => Some(outcome),
        };
        progress.clear();
        match outcome {
            Some(Ok(Output::Json(json))) => print_data(json.text()),
            Some(Ok(Output::Blocks(blocks))) => match &blocks[..] {
                [ContentBlock::Text(block)] => print_data(
                    block.text.strip_suffix("\r\n").unwrap_or(&block.text).trim_end_matches('\n'),
                ),
                blocks => print_data(images::save(blocks)?),
            },
            Some(Err(failure)) if failure.is(Kind::UnknownTool) => return Ok(bad_usage(failure)),
            Some(Err(failure)) => {
                print_data(failure.to_json());
                return Err(failure.into());
            }
            None => {
                eprintln!("Cancelled. What the engine has already started may still run.");
                return Ok(INTERRUPTED.into());
            }
        }
        Ok(ExitCode::SUCCESS)
    })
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

fn parse(argument: String) -> io::Result<JsonObject> {
    let text = if argument == "-" { capped::stdin(MAX_ARGUMENT_MIB)? } else { argument };
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
}
