//! Attaching the engine tools to a world, and detaching them.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::prelude::*;
use crate::base::{Failure, Json, Output, Result, without_nulls};
use crate::engine::AskedConnect;
use crate::service::{ToolResult, WorldList};
use crate::tools::world_names::{Which, refuse_unlisted_text};
use crate::tools::{Role, arguments, attaching::Attaching, hosted};

/// Attaches the engine tools to an open world, by name or guid. Read guides next.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Connect {
    #[serde(flatten)]
    which: Which,
    branch: Option<String>,
    /// Default 45000
    timeout_ms: Option<u64>,
    /// Open the browser if no tab has it
    auto_launch: Option<bool>,
}

// Attaching changes no world, and without it a read-only server could read none.
impl Declaration for Connect {
    const NAME: &str = "world.connect";
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Reads;
    const ONLY_WAITS: bool = true;
    const NEEDS: Needs = Needs::NewChoice;
    const ON_HOSTED: OnHosted =
        OnHosted::Services { adding: &["name", "guid", "timeout_ms", "auto_launch"] };
    const RELIES_ON: &[Reliance] = &[
        (Self::NAME, &["world", "branch"]),
        ("session.connect", &["session"]),
        ("session.list", &[]),
    ];

    fn deadline(&self, _: Duration) -> Duration {
        self.timeout() + Duration::from_secs(15)
    }

    async fn prepare(given: &mut JsonObject, _: &Call) -> Result<()> {
        let Which { name, guid } = Which::take_from(given);
        given.extend(without_nulls(&json!({ "name": name, "guid": guid })));
        Ok(())
    }

    async fn run(self, call: &Call) -> Result<Output> {
        Ok(Json::of(&self.connect(call, &AskedConnect::default()).await?).into())
    }

    async fn run_hosted(mut given: JsonObject, call: &Call) -> Result<Output> {
        arguments::conform(&mut given, &call.schema, "")?;
        let connect: Self = arguments::parse(given.clone())?;
        let deadline = connect.deadline(call.timeout());
        given.retain(|name, _| call.schema["properties"].get(name).is_none());
        refuse_unlisted_text(call, &given)?;
        given.extend(without_nulls(&json!({ "branch": connect.branch })));
        if !connect.which.is_given() && call.workspace.project().file()?.is_none() {
            return call.within(deadline, hosted::connect_to_any(given, call)).await;
        }
        let asked = AskedConnect { arguments: given, ..AskedConnect::default() };
        let connecting = async {
            let mut result = connect.connect(call, &asked).await?;
            result.extend([
                ("connected".into(), json!(true)),
                ("world_guid".into(), result["guid"].clone()),
            ]);
            let reply = asked.reply.lock().take();
            let said: JsonObject =
                reply.as_ref().and_then(|reply| reply.data.parse()).unwrap_or_default();
            for (name, value) in said {
                result.entry(name).or_insert(value);
            }
            Ok(Output::from(Value::from(result))
                .followed_by(reply.map(ToolResult::into_other_blocks).unwrap_or_default()))
        };
        call.within(deadline, connecting).await
    }
}

impl Connect {
    fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(45_000).min(u32::MAX.into()))
    }

    /// With no world named, it takes the project's.
    async fn connect(&self, call: &Call, asked: &AskedConnect) -> Result<JsonObject> {
        let opens_browser = self.auto_launch == Some(true);
        if opens_browser && call.settings().selection.read_only {
            return Err(Failure::read_only("world_connect with auto_launch"));
        }
        let how = Attaching {
            branch: self.branch.as_deref(),
            timeout: self.timeout(),
            opens_browser,
            asked: Some(asked),
        };
        let project = if self.which.is_given() { None } else { call.workspace.project().file()? };
        let world = match project {
            Some(file) => call.attach_project(&file, how).await?,
            None => call.attach(self.which.resolve(call, &[WorldList::Live]).await?, how).await?,
        };
        let mut result = without_nulls(&json!({ "ok": true, "session_id": world.tab() }));
        result.extend(without_nulls(&world.destination()));
        if call.workspace.role == Role::Shell {
            let notice = call.workspace.project().notice_of_other_world(&world.destination());
            result.extend(notice.map(|notice| ("notice".into(), json!(notice))));
        }
        call.workspace.choose(&call.turn, Some(world)).await;
        Ok(result)
    }
}

/// Detaches from the world. Its tab stays open.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Disconnect {}

impl Declaration for Disconnect {
    const NAME: &str = "world.disconnect";
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::NewChoice;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &[])];

    async fn run(self, call: &Call) -> Result<Output> {
        // The world is detached even if the engine cannot be freed.
        call.workspace.choose(&call.turn, None).await;
        let released = call.workspace.links.release().await?;
        Ok(released.map_or(json!({}).into(), Output::from).with("ok", true))
    }
}
