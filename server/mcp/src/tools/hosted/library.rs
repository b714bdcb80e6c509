//! The service's tools for the library and the account. An argument that only REST has goes there.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::{Counterparts, send};
use crate::base::{Failure, Kind, Output, Result, fail};
use crate::service::ServiceTool;
use crate::tools::Call;

/// The values that are known to work, for a schema that lists no choices.
const KNOWN_CHOICES: [(&str, &str, &[&str]); 2] = [
    ("zeromind.search", "scope", &["assets", "worlds"]),
    (
        "zeromind.inspect",
        "view",
        &["overview", "detail", "similar", "summary", "published", "contents"],
    ),
];

pub(super) fn needs_engine(tool: &str, arguments: &JsonObject) -> bool {
    tool == "zeromind.install" || arguments.get("from").is_some_and(|it| it == "bound")
}

pub(super) async fn run(pair: &Counterparts, mut given: JsonObject, call: &Call) -> Result<Output> {
    if call.tool == "zeromind.issue" {
        return call.api().file_report(given).await;
    }
    // Models send null or "" for an argument that they mean to leave out. In a profile, "" clears
    // the field.
    let clears = call.tool == "zeromind.profile";
    given.retain(|name, value| pair.takes(name) || !(value.is_null() || (value == "" && !clears)));
    let Some(theirs) = &pair.theirs else { return pair.run_ours(given, call).await };
    let mut arguments = given.clone();
    pair.rename(&mut arguments, "kind", "assetType");
    if call.tool == "zeromind.inspect"
        && !pair.takes("target")
        && let Some(target) = arguments.shift_remove("target")
    {
        let scope = target.as_str().map_or(target.clone(), |it| json!(format!("{it}s")));
        arguments.entry("scope").or_insert(scope);
    }
    let only_in_rest: Vec<_> = (arguments.iter())
        .filter(|(name, value)| {
            is_documented(pair, name, value) && !is_taken(&call.tool, theirs, name, value)
        })
        .map(
            |(name, value)| {
                if pair.takes(name) { format!("`{name}` {value}") } else { format!("`{name}`") }
            },
        )
        .collect();
    if !only_in_rest.is_empty() {
        return through_rest(pair, given, call, &only_in_rest.join(", ")).await;
    }
    let output = Output::from(send(call, &arguments).await?);
    let unlisted: Vec<_> =
        arguments.keys().filter(|name| theirs.lists_any() && !theirs.lists(name)).collect();
    Ok(if unlisted.is_empty() { output } else { output.with("unlisted_arguments", unlisted) })
}

fn is_documented(pair: &Counterparts, name: &str, value: &Value) -> bool {
    let schema = pair.ours.as_ref().and_then(|ours| ours.described.schema["properties"].get(name));
    schema.is_some_and(|it| it["enum"].as_array().is_none_or(|choices| choices.contains(value)))
}

fn is_taken(tool: &str, theirs: &ServiceTool, name: &str, value: &Value) -> bool {
    let known = KNOWN_CHOICES.iter().find(|it| (it.0, it.1) == (tool, name));
    let is_known = known.is_none_or(|(.., choices)| choices.iter().any(|it| value == it));
    match theirs.argument(name) {
        Some(schema) => {
            schema["enum"].as_array().map_or(is_known, |choices| choices.contains(value))
        }
        None => !theirs.lists_any() && known.is_none() && tool != "zeromind.search",
    }
}

/// `reason` names the arguments that the service's tool lacks.
async fn through_rest(
    pair: &Counterparts,
    mut given: JsonObject,
    call: &Call,
    reason: &str,
) -> Result<Output> {
    let value = given.shift_remove("assetType");
    given.extend(value.map(|value| ("kind".into(), value)));
    if call.tool == "zeromind.inspect" {
        let is_world = given.shift_remove("scope").is_some_and(|it| it == "worlds");
        given.entry("target").or_insert(json!(if is_world { "world" } else { "asset" }));
    }
    let lacks = format!("The service's {} does not take {reason}", call.tool);
    if let Some((other, _)) = given.iter().find(|(name, value)| {
        pair.takes(name) && (!is_documented(pair, name, value) || value.is_array())
    }) {
        fail!(
            InvalidArgument,
            "{lacks}, and its REST API does not take this `{other}`.",
            "Leave out one or the other."
        );
    }
    pair.run_ours(given, call).await.map_err(|failure| match failure.is_absence() {
        true => {
            let cause =
                format!("{lacks}, and its REST API did not serve the call: {}", failure.cause);
            Failure::new(Kind::Unsupported, cause)
                .advise("Leave that out; zeromind_help with `tool` shows what it takes.")
        }
        false => failure,
    })
}
