//! Reaching what the listing does not have.

use std::sync::Weak;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{engine::uses_worlds_files, prelude::*};
use crate::base::{Output, Result, fail};
use crate::engine::Request;
use crate::tools::{Registry, hosted, relay::relay};

/// Calls an unlisted tool, such as play, edit, pause or preview. See zeromind_help tools.
#[derive(Deserialize, JsonSchema)]
pub(in crate::tools) struct EngineCall {
    method: String,
    params: Option<JsonObject>,
}

impl Declaration<Weak<Registry>> for EngineCall {
    const NAME: &str = "engine_call";
    const TOOLSET: Toolset = Toolset::Engine;
    const EFFECT: Effect = Effect::Destroys;
    const NEEDS: Needs = Needs::World;

    fn judges_files(given: &JsonObject) -> bool {
        let method = given.get("method").and_then(|method| method.as_str());
        matches!(method, Some("luau_test" | "play"))
            || given.get("params").and_then(|params| params.as_object()).is_some_and(|params| {
                params.values().filter_map(|value| value.as_str()).any(uses_worlds_files)
            })
    }

    async fn run(self, call: &Call<Weak<Registry>>) -> Result<Output> {
        let (registry, params, call) =
            (call.state.upgrade(), self.params.unwrap_or_default(), call.with_state(()));
        if let Some((registry, catalogue)) = registry.zip(call.workspace.service.known_catalogue())
        {
            let tool = hosted::service_tool(&self.method, &catalogue, &registry.built_in);
            registry.selection.require(tool.toolset, tool.is_platform, tool.name())?;
            return tool.run_with_effect(params, call).await;
        }
        if !self.method.chars().all(|c| c == '_' || c.is_ascii_alphanumeric()) {
            fail!(InvalidArgument, "`method` takes the name of an engine method, such as play.");
        }
        if let Some(path) = params.get("local_path").and_then(|path| path.as_str()) {
            super::upload::check_may_leave(path, &call).await?;
        }
        relay(&call, Request::new(&self.method, &params)).await
    }
}
