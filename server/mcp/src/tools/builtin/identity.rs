//! The link between this installation and an account.

use std::{
    sync::{Weak, atomic::Ordering},
    time::Duration,
};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, json};

use super::prelude::*;
use crate::base::{Json, Output, Result, without_nulls};
use crate::service::Linking;
use crate::tools::{Registry, Workspace, instructions::greeting};

const LEARNING_TIMEOUT: Duration = Duration::from_secs(3);

/// Call this first: shows the account's link and the attached world.
#[derive(Deserialize, JsonSchema)]
pub(super) struct AuthStatus {}

impl Declaration<Weak<Registry>> for AuthStatus {
    const NAME: &str = "auth_status";
    const TOOLSET: Toolset = Toolset::Identity;
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call<Weak<Registry>>) -> Result<Output> {
        let Workspace { service, links, greeted, .. } = &*call.workspace;
        let (update, link) = tokio::join!(service.update.report(), call.api().link_state());
        if link.linked == Some(true) {
            learn_tools(call).await;
        }
        let registry = call.state.upgrade().filter(|_| !greeted.swap(true, Ordering::Relaxed));
        let world = call.workspace.attached().map(|world| world.destination());
        let mut status = Map::new();
        status.insert("install_id".into(), json!(link.install_id));
        status.insert("linked".into(), json!(link.linked));
        let extras = json!({
            "cause": link.failure.map(|it| it.to_string()),
            "issuer": call.settings().issuer(),
            "credentials": service.identity.source(),
            "local": call.settings().service().is_local.then_some(true),
            "engine": links.status(link.linked == Some(true)),
            "world": world,
            "last_world": world.is_none().then(|| call.workspace.project().last_world()),
            "notice": service.identity.take_notice(),
            "update": update,
            "getting_started": registry.map(|it| greeting(&it, call.settings())),
        });
        status.extend(without_nulls(&link.account).into_iter().chain(without_nulls(&extras)));
        Ok(Json::of(&status).into())
    }
}

/// Starts linking. Show the user the code and the address, then call zm_link_poll.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Link {
    /// A handle to suggest
    username: Option<String>,
}

impl Declaration for Link {
    const NAME: &str = "zm_link";
    const TOOLSET: Toolset = Toolset::Identity;
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        Ok(progress(call, call.api().link(self.username).await?).await)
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
    const TOOLSET: Toolset = Toolset::Identity;
    const EFFECT: Effect = Effect::Reads;
    const ONLY_WAITS: bool = true;

    fn deadline(&self, usual: Duration) -> Duration {
        usual + self.timeout()
    }

    async fn run(self, call: &Call) -> Result<Output> {
        Ok(progress(call, call.api().await_approval(self.timeout()).await?).await)
    }
}

/// Unlinks this machine, for every agent. Only when the user asks.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Unlink {
    /// Skip revoking, when offline
    local_only: Option<bool>,
}

impl Declaration for Unlink {
    const NAME: &str = "zm_unlink";
    const TOOLSET: Toolset = Toolset::Identity;
    const EFFECT: Effect = Effect::Destroys;

    async fn run(self, call: &Call) -> Result<Output> {
        let workspace = &call.workspace;
        if workspace.attached().is_some() {
            // Afterwards there is no identity to free the engine with. The next call takes it again.
            workspace.links.release().await.ok();
        }
        let revoked = call.api().unlink(self.local_only.unwrap_or(false)).await?;
        workspace.detach().await;
        workspace.watchers.cancel_all("The installation was unlinked.");
        workspace.links.bridge.wake();
        Ok(json!({ "ok": true, "revoked": revoked }).into())
    }
}

async fn progress(call: &Call, linking: Linking) -> Output {
    if matches!(&linking, Linking::Status(status) if status.is_approved()) {
        learn_tools(call).await;
    }
    Json::of(&linking).into()
}

/// The listing then fits the service before the agent's first piece of work, which asks again.
async fn learn_tools<State>(call: &Call<State>) {
    tokio::time::timeout(LEARNING_TIMEOUT, call.api().catalogue()).await.ok();
}
