//! The service's tools that act in an engine.

use rmcp::model::JsonObject;
use serde_json::Value;

use super::{Counterparts, send};
use crate::base::{Failure, Kind, Output, Result};
use crate::engine::Request;
use crate::tools::{
    Call, Effect,
    builtin::{engine::refuse_saving, files::naming_world, relay::relay, upload},
};

pub(super) async fn run(
    pair: &Counterparts,
    mut arguments: JsonObject,
    call: &Call,
) -> Result<Output> {
    match &*call.tool {
        "capture" if call.effect == Effect::Reads => {
            refuse_saving(&arguments)?;
            pair.rename(&mut arguments, "layers", "renderLayers");
        }
        "write_file" => prepare_write(&mut arguments).await?,
        _ => {}
    }
    let may_need_no_engine = call.tool == "guides";
    let target = if may_need_no_engine {
        call.workspace.target()
    } else {
        call.workspace.target_or_obvious().await
    };
    match target {
        Ok(_) => {}
        // The service says why there is no engine, or finds that the tool needs none.
        Err(failure) if failure.is(Kind::NotConnected) && call.workspace.lets_service_choose => {
            call.workspace.pin.expect_engine();
            return send(call, &arguments).await.map(Output::from).map_err(how_to_connect);
        }
        Err(failure) => return Err(failure),
    }
    let relaying = relay(call, Request::new(&call.tool, &arguments));
    match &*call.tool {
        "write_file" | "edit_file" => naming_world(call, relaying).await,
        _ => match relaying.await {
            Err(failure)
                if may_need_no_engine
                    && matches!(failure.kind, Kind::NoActiveSession | Kind::EngineClaimed) =>
            {
                send(call, &arguments).await.map(Output::from)
            }
            result => result,
        },
    }
}

async fn prepare_write(arguments: &mut JsonObject) -> Result<()> {
    // Models fill in every argument, and send an empty string for the one that they do not mean.
    for (unmeant, meant) in [("content_b64", "content"), ("content", "content_b64")] {
        if arguments.contains_key(meant) && arguments.get(unmeant).is_some_and(|it| it == "") {
            arguments.shift_remove(unmeant);
        }
    }
    match arguments.get("local_path").and_then(Value::as_str).filter(|it| !it.is_empty()) {
        Some(path) => upload::check_may_leave(path).await,
        None => Ok(()),
    }
}

fn how_to_connect(failure: Failure) -> Failure {
    match failure.kind {
        Kind::NoActiveSession => failure.advise(Failure::not_connected().remedy),
        _ => failure,
    }
}
