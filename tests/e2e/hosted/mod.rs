//! The route through the service's MCP endpoint. Tests that both routes share are marked
//! `also_hosted!` where they stand.

mod catalogue;
mod commands;
mod conversations;
mod identity;
mod library;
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

/// A service with `/mcp`, and neither a bridge nor library routes.
async fn service_in(dialect: Dialect) -> Scripted {
    DIALECT.scope(dialect, Scripted::start()).await
}

async fn service() -> Scripted {
    service_in(PLAIN).await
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
