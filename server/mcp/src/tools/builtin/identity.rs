//! The link between this installation and an account.

use std::{sync::atomic::Ordering, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, json};

use super::filled;
use crate::base::{Json, Output, Project, Result, without_nulls};
use crate::tools::{Call, Declaration, Effect, Workspace};

const GREETING: &str = include_str!("../../../../../templates/greeting.md");

/// Call this first: says whether this installation is linked, and which world is attached.
#[derive(Deserialize, JsonSchema)]
pub(super) struct AuthStatus {}

impl Declaration for AuthStatus {
    const NAME: &str = "auth_status";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call) -> Result<Output> {
        let Workspace { service, engine, greeted, .. } = &*call.workspace;
        let (update, link) = tokio::join!(service.update.report(), call.api().link_state());
        let world = call.workspace.target().ok().map(|it| it.world.reference());
        let mut status = Map::new();
        status.insert("install_id".into(), json!(link.install_id));
        status.insert("linked".into(), json!(link.linked));
        let extras = json!({
            "cause": link.failure.map(|it| it.to_string()),
            "issuer": call.settings().issuer(),
            "credentials": call.settings().credential_source(),
            "local": call.settings().is_embedded().then_some(true),
            "engine": engine.status(),
            "world": world,
            "last_world": world.is_none().then(|| Project::current(call.settings()).last_world()),
            "notice": service.identity.take_notice(),
            "update": update,
            "getting_started": (!greeted.swap(true, Ordering::Relaxed)).then(|| GREETING.trim()),
        });
        status.extend(without_nulls(&link.account).into_iter().chain(without_nulls(&extras)));
        Ok(Json::of(&status).into())
    }
}

/// Starts linking. Show the user the code and the address, then call zm_link_poll.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Link {
    /// A handle to suggest for your account
    username: Option<String>,
}

impl Declaration for Link {
    const NAME: &str = "zm_link";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        Ok(Json::of(&call.api().link(filled(&self.username).map(str::to_owned)).await?).into())
    }
}

/// Says whether the user has approved the code.
#[derive(Deserialize, JsonSchema)]
pub(super) struct LinkPoll {
    /// How long to wait for that
    #[schemars(range(max = 50_000))]
    wait_ms: Option<u64>,
}

impl LinkPoll {
    fn timeout(&self) -> Duration {
        Duration::from_millis(self.wait_ms.unwrap_or(0))
    }
}

impl Declaration for LinkPoll {
    const NAME: &str = "zm_link_poll";
    const EFFECT: Effect = Effect::Reads;
    const ONLY_WAITS: bool = true;

    fn deadline(&self, usual: Duration) -> Duration {
        usual + self.timeout()
    }

    async fn run(self, call: &Call) -> Result<Output> {
        Ok(Json::of(&call.api().await_approval(self.timeout()).await?).into())
    }
}

/// Revokes this installation and deletes its identity, for every editor. Only when the user asks.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Unlink {
    /// Delete without revoking, when offline
    local_only: Option<bool>,
}

impl Declaration for Unlink {
    const NAME: &str = "zm_unlink";
    const EFFECT: Effect = Effect::Destroys;

    async fn run(self, call: &Call) -> Result<Output> {
        let revoked = call.api().unlink(self.local_only.unwrap_or(false)).await?;
        call.workspace.attach(None).await;
        call.workspace.watchers.cancel_all("The installation was unlinked.");
        call.workspace.engine.wake();
        Ok(json!({ "ok": true, "revoked": revoked }).into())
    }
}
