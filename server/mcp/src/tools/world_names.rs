//! The arguments by which a call names a world. The service knows a world by its guid alone.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, arguments::text};
use crate::base::{Failure, Kind, Result, fail};
use crate::service::{World, WorldList};

/// In our tools, in the service's, and in what models make up. The most exact comes first.
pub(super) const NAMING: [&str; 5] = ["guid", "world_guid", "world", "name", "world_name"];

#[derive(Deserialize, JsonSchema)]
pub(super) struct Which {
    pub name: Option<String>,
    pub guid: Option<String>,
}

impl Which {
    /// Takes the naming arguments out of a call's.
    pub fn take_from(arguments: &mut JsonObject) -> Self {
        let first =
            |names: &[&str]| names.iter().find_map(|name| text(arguments, name)).map(String::from);
        let which = Self { guid: first(&NAMING[..3]), name: first(&NAMING[3..]) };
        arguments.retain(|name, value| !(NAMING.contains(&&**name) && value.is_string()));
        which
    }

    pub fn is_given(&self) -> bool {
        self.guid.is_some() || self.name.is_some()
    }

    pub async fn resolve(&self, call: &Call, lists: &[WorldList]) -> Result<World> {
        match (&self.guid, &self.name) {
            (Some(guid), _) => call.api().world_called(guid, lists).await,
            (_, Some(name)) => call.api().world_named(name, lists).await,
            _ => {
                Err(Failure::argument("Give the world's `name` or `guid`; world_list shows both."))
            }
        }
    }
}

/// For a tool of the service's that has to be given a world. Two of one name are never guessed between.
pub(super) async fn name_by_guid(
    call: &Call,
    arguments: &mut JsonObject,
    lists: &[WorldList],
) -> Result<World> {
    let world = Which::take_from(arguments).resolve(call, lists).await?;
    let name =
        if call.service_takes("world") && !call.service_takes("guid") { "world" } else { "guid" };
    arguments.insert(name.into(), json!(world.guid));
    Ok(world)
}

/// Puts a guid in the place of a world's name. What is no name of the user's goes on as it is.
pub(super) async fn resolve(call: &Call, arguments: &mut JsonObject, name: &str) -> Result<()> {
    let Some(given) = text(arguments, name) else { return Ok(()) };
    match call.api().world_called(given, &[WorldList::Live]).await {
        Ok(world) => _ = arguments.insert(name.into(), json!(world.guid)),
        Err(failure) if failure.is(Kind::WorldNotFound) => {}
        Err(failure) => return Err(failure),
    }
    Ok(())
}

/// For a tool whose `world` may be left out, and which then acts on the pinned one. However the
/// call names a world, that goes into `world`, where the service does not overlook it.
pub(super) async fn gather_in_world(
    call: &Call,
    arguments: &mut JsonObject,
) -> Result<Option<String>> {
    let mut named: Option<String> = None;
    for name in NAMING {
        // A tool that lists `name` beside `world` means something else by it.
        if name == "name" && call.service_takes(name) {
            continue;
        }
        resolve(call, arguments, name).await?;
        match arguments.shift_remove(name) {
            Some(serde_json::Value::String(guid)) if guid.trim().is_empty() => {}
            Some(serde_json::Value::String(guid))
                if named.as_ref().is_none_or(|first| *first == guid) =>
            {
                named = Some(guid)
            }
            Some(serde_json::Value::Null) | None => {}
            Some(_) => fail!(
                InvalidArgument,
                "Nothing was sent: `{name}` does not name the one world that is meant.",
                "Give its name or guid in `world` alone."
            ),
        }
    }
    arguments.extend(named.clone().map(|guid| ("world".into(), guid.into())));
    Ok(named)
}

/// For a call in which the wrong world would do harm. Such an argument may be a misspelt name or branch.
pub(super) fn refuse_unlisted_text(call: &Call, given: &JsonObject) -> Result<()> {
    let is_unlisted_text =
        |name: &&String| text(given, name).is_some() && !call.service_takes(name);
    let Some(unlisted) = given.keys().find(is_unlisted_text) else { return Ok(()) };
    let tool = call.tool.replace('.', "_");
    fail!(
        InvalidArgument,
        "Nothing was sent: {tool} does not take `{unlisted}`, and might act on another world than you mean.",
        "Name a world with `world`, or leave that argument out."
    )
}
