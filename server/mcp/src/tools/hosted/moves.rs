//! The service's tools that move the pin or its engine. The attached world follows them.

use std::time::Duration;

use rmcp::model::JsonObject;
use serde_json::Value;

use crate::base::{Destination, Output, Result, fail, is_same_name};
use crate::engine::{AttachedWorld, EngineSearch, TabId};
use crate::service::ToolResult;
use crate::tools::arguments::{drop_unmeant, text};
use crate::tools::choice::Choice;
use crate::tools::{Call, Role, forward, tool::Running, world_names::gather_in_world};

const LOADING_TIMEOUT: Duration = Duration::from_secs(30);
/// The list of engines may be a moment behind a connect.
const LISTING_TIMEOUT: Duration = Duration::from_secs(2);

type MoveRunner = for<'a> fn(JsonObject, &'a Call) -> Running<'a>;

const MOVES: [(&str, MoveRunner); 2] = [
    ("session.connect", |given, call| Box::pin(connect_to_any(given, call))),
    ("world.open", |given, call| Box::pin(open(given, call))),
];

pub(super) fn runner_of(tool: &str) -> Option<MoveRunner> {
    MOVES.iter().find(|(name, _)| is_same_name(name, tool)).map(|(_, run)| *run)
}

pub(in crate::tools) fn moves_pin(tool: &str) -> bool {
    runner_of(tool).is_some()
}

/// Leaves the choice of engine to the service, and attaches what it chose.
pub(in crate::tools) async fn connect_to_any(mut given: JsonObject, call: &Call) -> Result<Output> {
    let asked = asked_for(call, &mut given).await?;
    let (connected, engine) =
        call.workspace.links.pin.connect_by(forward::to_service(call, &given)).await?;
    let said: Value = connected.data.parse().unwrap_or_default();
    let listed = engine.as_ref().map(|engine| &engine.destination);
    let guid =
        asked.guid.or(field(&said, "world_guid")).or(listed.map(|listed| listed.guid.clone()));
    let branch =
        asked.branch.or(field(&said, "branch")).or(listed.and_then(|listed| listed.branch.clone()));
    let Some(guid) = guid else {
        fail!(
            NoActiveSession,
            "The service connected to an engine, but does not say which world that has open.",
            "Call world_connect with the world's name."
        );
    };
    let tab = field(&said, "session_id").map(TabId::from).or(engine.map(|engine| engine.tab));
    attach(call, connected, Destination::new(guid, branch), tab, LISTING_TIMEOUT).await
}

async fn open(mut given: JsonObject, call: &Call) -> Result<Output> {
    let (workspace, asked) = (&call.workspace, asked_for(call, &mut given).await?);
    let earlier = call.turn.choice().await?;
    let remembered = || workspace.project().last_world().filter(|_| workspace.role == Role::Shell);
    // A watcher, or a command's `--world`, may have left the pin on an engine that the agent does not mean.
    let from = earlier
        .world()
        .map(|world| world.destination())
        .or_else(remembered)
        .filter(|_| !given.contains_key("session"));
    let goal = asked.guid.clone().map(|guid| Destination::new(guid, asked.branch.clone()));
    let sending = forward::to_service(call, &given);
    let opened = workspace.links.pin.send_engine_by(from.as_ref(), goal.as_ref(), sending).await?;
    let said: Value = opened.data.parse().unwrap_or_default();
    let guid = asked.guid.or(field(&said, "world_guid")).or(field(&said, "world"));
    let goal = guid.map(|guid| Destination::new(guid, asked.branch.or(field(&said, "branch"))));
    if said["switched"] != true {
        // No engine was moved, and the reply says how to start one.
        if earlier.attachment.get().is_none_or(|attachment| attachment.is_guess) && from.is_none() {
            call.turn
                .choose(goal.map_or_else(Choice::nothing, Choice::awaiting), &workspace.choices);
        }
        return Ok(opened.into());
    }
    let attached = async {
        let Some(goal) = goal else {
            fail!(
                NoActiveSession,
                "The engine was moved, but the service does not say to which world.",
                "Call world_connect with the world's name."
            );
        };
        if let Some(loaded) =
            field(&said, "branch").filter(|loaded| Some(loaded) != goal.branch.as_ref())
        {
            fail!(
                Refused,
                "The engine opened the branch {loaded:?}, and not the one that was asked for.",
                "Ask the user to switch branches in the editor, then call world_connect."
            );
        }
        attach(call, opened, goal, field(&said, "session_id").map(TabId::from), LOADING_TIMEOUT)
            .await
    };
    let attached = attached.await;
    if attached.is_err() {
        // The engine has left the world that was attached, so no call may go on to that one.
        workspace.choose(&call.turn, None).await;
    }
    attached
}

/// What a call names of a destination.
struct Asked {
    guid: Option<String>,
    branch: Option<String>,
}

async fn asked_for(call: &Call, given: &mut JsonObject) -> Result<Asked> {
    drop_unmeant(given, &[]);
    Ok(Asked {
        guid: gather_in_world(call, given).await?,
        branch: text(given, "branch").map(String::from),
    })
}

fn field(reply: &Value, name: &str) -> Option<String> {
    reply[name].as_str().map(String::from)
}

async fn attach(
    call: &Call,
    reply: ToolResult,
    destination: Destination,
    tab: Option<TabId>,
    timeout: Duration,
) -> Result<Output> {
    let search = EngineSearch { preferred: tab.as_ref(), timeout, ..EngineSearch::default() };
    let world = AttachedWorld::find(&call.workspace.links, &destination, search).await?;
    call.workspace.choose(&call.turn, Some(world)).await;
    Ok(reply.into())
}
