//! The service's tools that we have no counterpart of.

use rmcp::model::JsonObject;

use super::moves;
use crate::base::{Output, Result, Toolset};
use crate::tools::{Call, arguments, forward, world_names};

pub(super) async fn run(toolset: Toolset, mut given: JsonObject, call: &Call) -> Result<Output> {
    if let Some(theirs) = call.service_tool() {
        arguments::convert(&mut given, &theirs.input_schema);
    }
    let running = async {
        match (moves::runner_of(&call.tool), toolset) {
            (Some(run), _) => run(given, call).await,
            (_, Toolset::Worlds) => on_world(given, call).await,
            (_, Toolset::Library) => forward::naming_unlisted(call, &given).await,
            _ => forward::to_engine(call, &given, |request| request).await,
        }
    };
    call.within(call.timeout(), running).await
}

/// With no world named, such a tool acts on the pinned one, and the agent means the attached one.
async fn on_world(mut given: JsonObject, call: &Call) -> Result<Output> {
    if call.service_takes("world")
        && world_names::gather_in_world(call, &mut given).await?.is_none()
    {
        world_names::refuse_unlisted_text(call, &given)?;
        let attached = call.target().await?.destination();
        given.insert("world".into(), attached.guid.into());
        if let Some(branch) = attached.branch.filter(|_| call.service_takes("branch")) {
            given.entry("branch").or_insert(branch.into());
        }
    }
    Ok(forward::to_service(call, &given).await?.into())
}
