//! `zeromind tools`: what `zeromind call` can reach.

use std::process::ExitCode;

use console::style;
use rmcp::model::Tool;
use serde_json::Value;
use zeromind_mcp::Kind;

use crate::backend::{Selection, ServiceFlags};
use crate::one_call;
use crate::report::{bad_usage, escaped, print_data, printable};

#[derive(clap::Args)]
pub struct Args {
    /// Describe this tool and its arguments
    tool: Option<String>,
    /// Print what an MCP client is given, with the JSON Schema of the arguments
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    service: ServiceFlags,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.service.backend_for(".")?.run_with(&args.selection, async |server| {
        let discovery = one_call::discover(server).await;
        let Some(name) = &args.tool else {
            let tools: Vec<_> = server.tools().iter().map(|tool| tool.listing(false)).collect();
            match args.json {
                true => print_data(serde_json::to_string_pretty(&tools)?),
                false => list(&tools),
            }
            return Ok(discovery.map(|()| ExitCode::SUCCESS)?);
        };
        let tool = match server.tool(name).map_err(|unknown| discovery.err().unwrap_or(unknown)) {
            Err(failure) if failure.is(Kind::UnknownTool) => return Ok(bad_usage(failure)),
            tool => tool?.listing(false),
        };
        match args.json {
            true => print_data(serde_json::to_string_pretty(&tool)?),
            false => describe(&tool),
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn list(tools: &[Tool]) {
    let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or(0);
    for tool in tools {
        let description = tool.description.as_deref().unwrap_or_default();
        let summary = description.split(". ").flat_map(str::lines).next().unwrap_or_default();
        println!(
            "{:width$}  {}",
            style(&tool.name).bold(),
            printable(summary.trim_end_matches('.'))
        );
    }
    eprintln!(
        "\n`zeromind tools TOOL` shows its arguments, and `zeromind call TOOL JSON` runs it."
    );
}

fn describe(tool: &Tool) {
    println!(
        "{}\n{}",
        style(&tool.name).bold(),
        escaped(tool.description.as_deref().unwrap_or_default())
    );
    describe_fields(&Value::Object((*tool.input_schema).clone()), "  ");
}

fn describe_fields(schema: &Value, indent: &str) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let kind = match field["enum"].as_array() {
            Some(choices) => choices.iter().map(Value::to_string).collect::<Vec<_>>().join(" | "),
            None => field["type"].as_str().unwrap_or("any JSON").to_owned(),
        };
        let is_required =
            schema["required"].as_array().is_some_and(|it| it.iter().any(|it| it == name));
        let required = if is_required { ", required" } else { "" };
        let note = field["description"].as_str().map(|it| format!(": {it}")).unwrap_or_default();
        let about = printable(&format!("({kind}{required}){note}"));
        println!("{indent}{} {about}", style(printable(name)).bold());
        describe_fields(field, &format!("{indent}  "));
    }
}
