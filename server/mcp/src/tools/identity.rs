//! The link between this installation and an account.

use std::{sync::atomic::Ordering, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::filled;
use crate::{
    Call, Output, Project, Result,
    inventory::{Declaration, Effect},
};

const GREETING: &str = include_str!("../../../../templates/greeting.md");

/// Call this first: says whether this installation is linked, and which world is attached.
#[derive(Deserialize, JsonSchema)]
pub(super) struct AuthStatus {}

impl Declaration for AuthStatus {
    const NAME: &str = "auth_status";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call) -> Result<Output> {
        let session = &call.session;
        let (update, mut status) = tokio::join!(session.service.update.report(), link_state(call));
        let extras = json!({
            "issuer": call.settings().issuer(),
            "credentials": call.settings().credential_source(),
            "local": call.settings().is_embedded().then_some(true),
            "engine": session.engine.status(),
            "world": call.target().ok().map(|it| json!({ "guid": it.world.guid, "name": it.world.name })),
            "last_world": call.target().err().and_then(|_| Project::current(call.settings()).last_world()),
            "notice": session.service.identity.take_notice(),
            "update": update,
            "getting_started": (!session.greeted.swap(true, Ordering::Relaxed)).then(|| GREETING.trim()),
        });
        status.extend(crate::json::given(&extras));
        Ok(Value::Object(status).into())
    }
}

async fn link_state(call: &Call) -> serde_json::Map<String, Value> {
    let mut state = serde_json::Map::new();
    let link = call.api().link_status().await;
    let credentials = call.session.service.identity.current().ok().flatten();
    state.insert("install_id".into(), json!(credentials.map(|it| it.install_id.clone())));
    match link {
        Ok(link) => {
            state.insert("linked".into(), json!(link.is_approved()));
            state.extend(crate::json::pick(&link.account, "user_id username display_name"));
        }
        Err(failure) => {
            let linked = failure.is("not_linked").then_some(false);
            state.extend([
                ("linked".into(), json!(linked)),
                ("cause".into(), json!(failure.message)),
            ]);
        }
    }
    state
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
        Ok(call.api().link(filled(&self.username).map(str::to_owned)).await?.into())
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
    fn patience(&self) -> Duration {
        Duration::from_millis(self.wait_ms.unwrap_or(0))
    }
}

impl Declaration for LinkPoll {
    const NAME: &str = "zm_link_poll";
    const EFFECT: Effect = Effect::Reads;
    const ONLY_WAITS: bool = true;

    fn deadline(&self, usual: Duration) -> Duration {
        usual + self.patience()
    }

    async fn run(self, call: &Call) -> Result<Output> {
        Ok(call.api().await_approval(self.patience()).await?.into())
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
        let session = &call.session;
        session.attach(None);
        session.watchers.cancel_all("The installation was unlinked.");
        session.engine.wake();
        Ok(json!({ "ok": true, "revoked": revoked }).into())
    }
}
