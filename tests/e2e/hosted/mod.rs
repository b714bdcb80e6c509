//! The route through the service's MCP endpoint. Tests that both routes share are marked
//! `also_hosted!` where they stand.

mod catalogue;
mod commands;
mod commands_destination;
mod conversations;
mod destination;
mod identity;
mod library;
mod model;
mod outcomes;
mod protocol;
mod results;
mod route;
mod shell;
mod upgrade;
mod worlds;

use serde_json::{Value, json};

use crate::support::{
    Ran, Run,
    hosted::{CONTRARY, DIALECT, Dialect, PLAIN, ToolCall},
    local::text,
    mcp::Mcp,
    scripted::Scripted,
};

const DIALECTS: [Dialect; 2] = [PLAIN, CONTRARY];
const POST: &str = "POST /mcp";
/// So that a call gives up on a missing tab after 3 s.
const IMPATIENT: [(&str, &str); 1] = [("ZEROMIND_TOOL_TIMEOUT_MS", "6000")];

/// A service with `/mcp`, and neither a bridge nor library routes.
async fn service_in(dialect: Dialect) -> Scripted {
    DIALECT.scope(dialect, Scripted::start()).await
}

async fn service() -> Scripted {
    service_in(PLAIN).await
}

/// Kart is open too, in the tab `ses_2`.
async fn service_with_two_worlds(dialect: Dialect) -> Scripted {
    let service = service_in(dialect).await;
    service.scene().open_tab("ses_2", "wld_kart");
    service
}

/// Where each call ran that reached an engine, as `GUID@BRANCH`.
fn places_reached(service: &Scripted) -> Vec<String> {
    service.scene().calls.iter().map(place_of).collect()
}

fn place_of(call: &Value) -> String {
    format!("{}@{}", text(&call["world"]), text(&call["branch"]))
}

fn last_call(service: &Scripted, tool: &str) -> ToolCall {
    service.scene().hosted.calls_of(tool).pop().unwrap_or_else(|| panic!("no call of {tool}"))
}

async fn names(mcp: &mut Mcp) -> Vec<String> {
    mcp.tools().await.iter().map(|tool| text(&tool["name"])).collect()
}

async fn shell(service: &Scripted, args: &[&str]) -> Ran {
    service.command(args).run_beside().await
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

/// The whole result of a call, whatever blocks it has.
async fn raw_result(mcp: &mut Mcp, tool: &str, arguments: Value) -> Value {
    let call = mcp.begin(tool, arguments).await;
    mcp.response(call).await["result"].take()
}
