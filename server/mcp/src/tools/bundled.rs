//! The tools that come with this program.

use std::sync::Weak;

use rmcp::model::JsonObject;

use super::builtin::engine_call::EngineCall;
use super::{Declaration, Needs, Registry, Tool, arguments, builtin, hosted, zerolang};

/// `registry` is for those that describe tools, or add some.
pub(crate) fn built_in_tools(registry: &Weak<Registry>) -> Vec<Tool> {
    builtin::tools(registry).into_iter().chain(zerolang::tools(registry)).collect()
}

/// Whether a call changes which world is attached. It asks nobody, so it can be told as the call arrives.
pub(crate) fn chooses_world(registry: &Registry, tool: &str, arguments: &JsonObject) -> bool {
    let tool =
        arguments::text(arguments, "method").filter(|_| tool == EngineCall::NAME).unwrap_or(tool);
    hosted::moves_pin(tool)
        || registry
            .built_in
            .iter()
            .any(|ours| ours.needs == Needs::NewChoice && ours.answers_to(tool))
}
