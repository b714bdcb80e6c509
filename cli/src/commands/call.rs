//! `zeromind call`: one call of a tool, for scripts and for agents that have only a shell.

use std::{io, path::PathBuf, process::ExitCode};

use rmcp::model::JsonObject;
use zeromind_common::{Os, capped};

use crate::backend::Selection;
use crate::one_call::{self, DestinationFlags, OneCall};
use crate::report::bad_usage;

const MAX_ARGUMENT_MIB: u64 = 128;

#[derive(clap::Args)]
pub struct Args {
    /// A name from `zeromind tools`
    tool: String,
    /// The arguments as a JSON object, or - to read that from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// The JSON arguments, given as a flag instead
    #[arg(long, value_name = "JSON", conflicts_with = "arguments", allow_hyphen_values = true)]
    input: Option<String>,
    /// Write the result's image to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    destination: DestinationFlags,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let arguments = match parse(args.input.unwrap_or(args.arguments)) {
        Ok(arguments) => arguments,
        Err(error) => {
            let advice = advice(&args.tool);
            return Ok(bad_usage(format!("The arguments cannot be read: {error}. {advice}")));
        }
    };
    if (args.destination.world.is_some() || args.destination.branch.is_some())
        && ["world_", "world.", "session_", "session."]
            .iter()
            .any(|it| args.tool.starts_with(it) && !args.tool.ends_with("sync"))
    {
        return Ok(bad_usage(
            "--world and --branch do not apply to this tool. Name the world in its JSON arguments; `zeromind tools TOOL` lists them.",
        ));
    }
    let call =
        OneCall { tool: &args.tool, arguments, selection: &args.selection, lists_uploads: false };
    call.run(args.destination, |outcome| one_call::print(outcome, args.output.as_deref()))
}

/// Windows PowerShell 5.1 drops the double quotes inside an argument. Standard input keeps them in every shell.
fn advice(tool: &str) -> String {
    const EXAMPLE: &str = r#"'{"name":"kart"}'"#;
    match Os::CURRENT {
        Os::Windows => format!(
            "Give one JSON object on standard input, since Windows PowerShell drops the quotes in an argument: {EXAMPLE} | zeromind call {tool} -"
        ),
        _ => format!("Give one JSON object, such as {EXAMPLE}."),
    }
}

fn parse(argument: String) -> io::Result<JsonObject> {
    let text = if argument == "-" { capped::stdin(MAX_ARGUMENT_MIB)? } else { argument };
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
}
