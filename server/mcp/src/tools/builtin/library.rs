//! The library's and the account's tools on the hosted route. A call with an argument that only
//! REST has goes there.

use serde_json::Value;

use super::prelude::*;
use crate::base::{Failure, Kind, Output, Result, fail};
use crate::tools::{declaration::run_ours, forward};

/// One call, spelled for each of the two.
pub(super) struct LibraryCall {
    pub for_service: JsonObject,
    pub for_rest: JsonObject,
    /// An argument, with the values that are known to work if the service's schema lists none.
    pub known_choices: Option<(&'static str, &'static [&'static str])>,
}

impl LibraryCall {
    pub fn new(given: JsonObject) -> Self {
        Self { for_service: given.clone(), for_rest: given, known_choices: None }
    }

    /// For a tool whose `kind` the service calls `assetType`.
    pub fn with_asset_type(call: &Call, given: JsonObject) -> Self {
        let mut spelled = Self::new(given);
        forward::rename(call, &mut spelled.for_service, "kind", "assetType");
        let kind = spelled.for_rest.shift_remove("assetType");
        spelled.for_rest.extend(kind.map(|kind| ("kind".into(), kind)));
        spelled
    }

    pub async fn run<D: Declaration>(self, call: &Call) -> Result<Output> {
        let is_only_in_rest = |(name, value): &(&String, &Value)| {
            is_documented(call, name, value) && !self.is_taken(call, name, value)
        };
        let describe = |(name, value): (&String, &Value)| {
            if call.service_takes(name) { format!("`{name}` {value}") } else { format!("`{name}`") }
        };
        let lacking: Vec<_> =
            self.for_service.iter().filter(is_only_in_rest).map(describe).collect();
        if lacking.is_empty() {
            return forward::naming_unlisted(call, &self.for_service).await;
        }
        let lacks = format!("The service's {} does not take {}", call.tool, lacking.join(", "));
        let is_only_in_service = |(name, value): &(&String, &Value)| {
            call.service_takes(name) && (!is_documented(call, name, value) || value.is_array())
        };
        if let Some((other, _)) = self.for_rest.iter().find(is_only_in_service) {
            fail!(
                InvalidArgument,
                "{lacks}, and its REST API does not take this `{other}`.",
                "Leave out one or the other."
            );
        }
        run_ours::<D, ()>(self.for_rest, call).await.map_err(|failure| match failure.is_absence() {
            true => {
                let cause =
                    format!("{lacks}, and its REST API did not serve the call: {}", failure.cause);
                Failure::new(Kind::Unsupported, cause)
                    .advise("Leave that out; zeromind_help with `tool` shows what it takes.")
            }
            false => failure,
        })
    }

    fn is_taken(&self, call: &Call, name: &str, value: &Value) -> bool {
        let Some(theirs) = call.service_tool() else { return false };
        let known = self.known_choices.filter(|(argument, _)| *argument == name);
        let is_known =
            known.is_none_or(|(_, choices)| choices.iter().any(|choice| value == choice));
        match theirs.argument(name) {
            Some(schema) => {
                schema["enum"].as_array().map_or(is_known, |choices| choices.contains(value))
            }
            None => !theirs.lists_any() && self.known_choices.is_none(),
        }
    }
}

fn is_documented(call: &Call, name: &str, value: &Value) -> bool {
    let schema = call.schema.get("properties").and_then(|properties| properties.get(name));
    schema.is_some_and(|schema| {
        schema["enum"].as_array().is_none_or(|choices| choices.contains(value))
    })
}
