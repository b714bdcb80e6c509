//! The service's tools for worlds and engines. It knows a world by its guid alone, and opens no browser.

use std::time::Duration;

use futures_util::future::OptionFuture;
use rmcp::model::{ContentBlock, JsonObject};
use serde_json::{Value, json};

use super::{Counterparts, engine, send};
use crate::base::{Json, Kind, Output, Project, Result, fail, open_in_browser};
use crate::engine::{PinSearch, Place};
use crate::service::{ToolResult, World, WorldList, is_guid};
use crate::tools::{
    Call, Declaration, Workspace, arguments,
    builtin::{
        attach::{Connect, address},
        worlds::Which,
    },
};

/// The arguments by which a world is named, in our tools or in the service's.
const NAMING: [&str; 3] = ["guid", "world", "name"];

pub(super) async fn connect(
    pair: &Counterparts,
    mut given: JsonObject,
    call: &Call,
) -> Result<Output> {
    if let Some(world) = given.shift_remove("world").filter(|it| it != "") {
        given.insert("guid".into(), world);
    }
    if let Some(ours) = &pair.ours {
        arguments::conform(&mut given, &ours.described.schema, "")?;
    }
    let mut connect: Connect = arguments::parse(given.clone())?;
    let names_world = NAMING.iter().any(|name| text(&given, name).is_some());
    given.retain(|name, _| {
        !NAMING.contains(&&**name) && !["timeout_ms", "auto_launch"].contains(&&**name)
    });
    let deadline = connect.deadline(call.timeout());
    if !names_world {
        return call.within(deadline, move_pin(call, &given)).await;
    }
    connect.asked.arguments = given;
    call.within(deadline, connect.run(call)).await
}

pub(super) async fn run(pair: &Counterparts, mut given: JsonObject, call: &Call) -> Result<Output> {
    use WorldList::{Live, Trash};
    let is_ours = pair.theirs.is_none() && pair.ours.is_some();
    match &*call.tool {
        _ if is_ours => return pair.run_ours(given, call).await,
        "world.disconnect" => return pair.run_ours(JsonObject::new(), call).await,
        "world.trash" if given.is_empty() => return pair.run_ours(given, call).await,
        "world.list" => return Ok(as_array(send(call, &given).await?)),
        "world.create" => return create(pair, given, call).await,
        "world.launch" | "world.open_in_browser" => return launch(pair, given, call).await,
        "world.delete" => {
            let world = name_by_guid(pair, &mut given, call, &[Live, Trash]).await?;
            let deleted = send(call, &given).await?;
            OptionFuture::from(world.map(|it| call.workspace.forget_world(it.guid))).await;
            return Ok(deleted.into());
        }
        "world.restore" => _ = name_by_guid(pair, &mut given, call, &[Trash, Live]).await?,
        "world.fork" => resolve(&mut given, "source", call).await?,
        "session.connect" | "world.open" => {
            resolve(&mut given, "world", call).await?;
            return move_pin(call, &given).await;
        }
        "session.list" | "world.trash" => {}
        // With no world named, such a tool acts on the pinned one, and the agent means the attached one.
        _ if pair.takes("world") && NAMING.iter().all(|name| text(&given, name).is_none()) => {
            match call.workspace.target() {
                Ok(target) => _ = given.insert("world".into(), json!(target.world.guid)),
                Err(_) => return engine::run(pair, given, call).await,
            }
        }
        _ => resolve(&mut given, "world", call).await?,
    }
    Ok(send(call, &given).await?.into())
}

/// `world_list` is documented as an array. What else the service said follows it.
fn as_array(listing: ToolResult) -> Output {
    let Some(mut fields) = listing.data.parse::<JsonObject>() else { return listing.into() };
    let worlds = fields.shift_remove("worlds").unwrap_or(json!([]));
    let rest = (!fields.is_empty()).then(|| ContentBlock::text(Json::of(&fields).into_text()));
    Output::from(worlds).followed_by(rest.into_iter().chain(listing.into_other_blocks()).collect())
}

fn text<'a>(arguments: &'a JsonObject, name: &str) -> Option<&'a str> {
    arguments.get(name)?.as_str().filter(|it| !it.trim().is_empty())
}

/// Puts a guid in the place of a world's name. What is no name of the user's goes on as it is.
async fn resolve(arguments: &mut JsonObject, name: &str, call: &Call) -> Result<()> {
    let Some(world) = text(arguments, name).filter(|it| !is_guid(it)) else { return Ok(()) };
    match call.api().world_named(world, &[WorldList::Live]).await {
        Ok(world) => _ = arguments.insert(name.into(), json!(world.guid)),
        Err(failure) if failure.is(Kind::WorldNotFound) => {}
        Err(failure) => return Err(failure),
    }
    Ok(())
}

/// The same for a tool that takes `name` or `guid`. Two worlds of one name are never guessed between.
async fn name_by_guid(
    pair: &Counterparts,
    arguments: &mut JsonObject,
    call: &Call,
    lists: &[WorldList],
) -> Result<Option<World>> {
    let [guid, world, name] = NAMING.map(|name| text(arguments, name).map(str::to_owned));
    let which = Which { guid: guid.or(world), name };
    if which.guid.is_none() && which.name.is_none() {
        return Ok(None);
    }
    let world = which.resolve(call, lists).await?;
    arguments.retain(|name, _| !NAMING.contains(&&**name));
    let name = if pair.takes("world") && !pair.takes("guid") { "world" } else { "guid" };
    arguments.insert(name.into(), json!(world.guid));
    Ok(Some(world))
}

/// Left to itself, the service makes a draft that is to become public.
async fn create(pair: &Counterparts, mut given: JsonObject, call: &Call) -> Result<Output> {
    if !pair.takes("template")
        && given
            .shift_remove("template")
            .is_some_and(|it| it != "empty" && it != "" && !it.is_null())
    {
        fail!(
            InvalidArgument,
            "`template` takes only \"empty\" on this service.",
            "Leave it out, or use world_fork."
        );
    }
    if !given.contains_key("visibility") && given.get("public").is_none_or(|it| it != true) {
        let is_draft = given.get("draft").is_some_and(|it| it == true);
        match (pair.takes("visibility"), pair.takes("draft")) {
            // Whoever asks for a draft alone gets the service's own kind.
            _ if is_draft && !given.contains_key("public") => {}
            (false, false) => _ = given.insert("public".into(), json!(false)),
            (takes_visibility, takes_draft) => {
                given.extend(takes_visibility.then(|| ("visibility".into(), json!("private"))));
                given.extend((takes_draft && !is_draft).then(|| ("draft".into(), json!(false))));
            }
        }
    }
    Ok(send(call, &given).await?.into())
}

async fn launch(pair: &Counterparts, mut given: JsonObject, call: &Call) -> Result<Output> {
    let world = name_by_guid(pair, &mut given, call, &[WorldList::Live]).await?;
    call.workspace.pin.expect_engine();
    let launched = send(call, &given).await?;
    let said: Value = launched.data.parse().unwrap_or_default();
    let mut output = Output::from(launched);
    let Some(world) = world else { return Ok(output) };
    // Only the issuer's own pages and the engine's links are handed to the system.
    let is_native = given.get("native").is_some_and(|it| it == true);
    let (kind, prefix) = if is_native {
        ("native", "zero://".into())
    } else {
        ("browser", format!("{}/", call.settings().issuer()))
    };
    let url = match said["open"][kind].as_str().filter(|url| url.starts_with(&prefix)) {
        Some(url) => url.to_owned(),
        None => address(call, &world)?,
    };
    if call.tool == "world.launch" {
        open_in_browser(&url).await?;
        output = output.with("ok", true);
    }
    Ok(output.with("url", url))
}

/// Runs a tool that may move the pin, and attaches the world that it ends up on.
async fn move_pin(call: &Call, given: &JsonObject) -> Result<Output> {
    let Workspace { pin, .. } = &*call.workspace;
    if call.tool == "world.open" {
        if text(given, "session").is_none() {
            pin_the_engine_that_is_meant(call).await?;
        }
        pin.expect_engine();
    }
    let moved = pin.move_by(send(call, given)).await?;
    let said: Value = moved.data.parse().unwrap_or_default();
    if call.tool == "world.open" && said["switched"] != true {
        return Ok(moved.into());
    }
    // Whatever comes of attaching, no call may go on to the world that the agent has left.
    let left = call.workspace.attached.lock().take();
    let world = ["world_guid", "world"]
        .iter()
        .find_map(|name| said[name].as_str())
        .filter(|_| call.tool == "world.open");
    call.workspace.attach_pinned(world).await?;
    drop(left);
    Ok(moved.into())
}

/// `world.open` moves the pinned engine, or the only free one. A watcher, or a shell command's
/// `--world`, may have left the pin on an engine that the agent does not mean.
async fn pin_the_engine_that_is_meant(call: &Call) -> Result<()> {
    let Workspace { pin, lets_service_choose, .. } = &*call.workspace;
    let remembered =
        || Project::current(call.settings()).last_world().filter(|_| !lets_service_choose);
    let Some(meant) = call.workspace.target().ok().map(|it| it.reference()).or_else(remembered)
    else {
        return Ok(());
    };
    let place = Place { world: meant.guid, branch: meant.branch };
    let search = PinSearch {
        place: &place,
        preferred: None,
        timeout: Duration::ZERO,
        urgent: true,
        asked: None,
    };
    // That world may have no engine, and then there is none to move.
    pin.find_engine(search).await.ok();
    match pin.obvious_engine().await? {
        Some((_, other)) if !place.covers(&other) => fail!(
            AmbiguousWorld,
            "Nothing was moved: the attached world has no engine that this call can move, and it would take another world's.",
            "Name an engine with `session`, or use world_launch."
        ),
        _ => Ok(()),
    }
}
