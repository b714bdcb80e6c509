//! Passes a call on to the service's tool of the same name, on the hosted route.

use rmcp::model::JsonObject;

use super::relay::relay;
use super::{Call, Effect};
use crate::base::{Failure, Json, Kind, Output, Result};
use crate::engine::Request;
use crate::service::{Api, ToolResult};

/// For a tool that acts in no engine, or in whichever the service chooses.
pub(super) async fn to_service(call: &Call, arguments: &JsonObject) -> Result<ToolResult> {
    let progress = call.caller.progress_relay();
    let api = Api { on_progress: progress.as_deref(), ..call.api() };
    api.call_tool(&call.tool, Json::of(arguments).into_text(), call.effect == Effect::Reads).await
}

/// `describe` adds what the request's defaults do not say of this tool.
pub(super) async fn to_engine(
    call: &Call,
    arguments: &JsonObject,
    describe: fn(Request) -> Request,
) -> Result<Output> {
    match call.target_if_any(true).await? {
        Some(_) => relay(call, describe(Request::new(&call.tool, arguments))).await,
        None => to_any_engine(call, arguments).await,
    }
}

/// With no world named, the service says why it has no engine, or finds that the tool needs none.
pub(super) async fn to_any_engine(call: &Call, arguments: &JsonObject) -> Result<Output> {
    call.workspace.links.pin.expect_engine();
    to_service(call, arguments).await.map(Output::from).map_err(|failure| match failure.kind {
        Kind::NoActiveSession => failure.advise(Failure::not_connected().remedy),
        _ => failure,
    })
}

/// Also names the arguments that the service's tool does not list, so that no filter is dropped in silence.
pub(super) async fn naming_unlisted(call: &Call, arguments: &JsonObject) -> Result<Output> {
    let output = Output::from(to_service(call, arguments).await?);
    let theirs = call.service_tool().filter(|theirs| theirs.lists_any());
    let unlisted: Vec<_> = arguments
        .keys()
        .filter(|name| theirs.as_ref().is_some_and(|theirs| !theirs.lists(name)))
        .collect();
    Ok(if unlisted.is_empty() { output } else { output.with("unlisted_arguments", unlisted) })
}

/// Gives one of our documented arguments the service's name for it.
pub(super) fn rename(call: &Call, arguments: &mut JsonObject, ours: &str, theirs: &str) {
    if !call.service_takes(ours) && call.service_takes(theirs) && !arguments.contains_key(theirs) {
        let value = arguments.shift_remove(ours);
        arguments.extend(value.map(|value| (theirs.into(), value)));
    }
}
