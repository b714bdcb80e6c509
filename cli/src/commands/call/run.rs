//! What a one-shot process does that a server need not: attach again, and stay to the end.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::{Value, json};
use zeromind_mcp::{Failure, Output, Result, Session};

use super::progress::Progress;

/// For a tab that is open already. `world_connect` is there to wait for one that is not.
const ATTACH_PATIENCE_MS: u64 = 10_000;

pub struct Run {
    pub session: Arc<Session>,
    pub progress: Arc<Progress>,
}

impl Run {
    pub async fn complete(
        mut self,
        tool: &str,
        arguments: JsonObject,
        world: Option<String>,
    ) -> Result<Output> {
        let has_own_limit =
            ["timeout_ms", "timeout_secs"].iter().any(|it| arguments.contains_key(*it));
        // A tool that needs a world says so before it does anything.
        let output = match self.call(tool, arguments.clone()).await {
            Err(failure) if failure.code == "not_connected" => {
                self.attach(world, failure).await?;
                self.call(tool, arguments).await?
            }
            output => output?,
        };
        let result = value(&output);
        let watcher = match tool {
            "watch" => &result["watcher_id"],
            "wait" if !has_own_limit => &result["watcher_id"],
            _ if result["status"] == "running" && result["handoff"].is_string() => {
                let watcher = &result["_meta"]["watcher_id"];
                return if watcher.is_string() {
                    self.follow(watcher).await
                } else {
                    Err(not_followed(result))
                };
            }
            _ => return Ok(output),
        };
        if watcher.is_string() { self.follow(watcher).await } else { Ok(output) }
    }

    async fn call(&self, tool: &str, arguments: JsonObject) -> Result<Output> {
        self.session.call(tool, arguments, self.progress.clone()).await
    }

    async fn attach(&mut self, world: Option<String>, mut unattached: Failure) -> Result<()> {
        let is_remembered = world.is_none();
        let which = match world.map(|it| ("name", it)) {
            Some(named) => named,
            None => (
                "guid",
                self.session.last_world().ok_or_else(|| {
                    unattached.message = "No world is attached in this folder. Pass --world NAME, \
                                      or call world_connect; world_list shows the choices."
                        .into();
                    unattached
                })?,
            ),
        };
        // What a sibling attaches is not the folder's world.
        self.session = self.session.sibling();
        let arguments =
            object([(which.0, json!(which.1)), ("timeout_ms", json!(ATTACH_PATIENCE_MS))]);
        self.call("world.connect", arguments).await.map(drop).map_err(|mut failure| {
            if is_remembered {
                failure.message +=
                    " It is the world last attached in this folder; --world picks another.";
            }
            failure
        })
    }

    /// A watcher ends with its process, so the process stays for it.
    async fn follow(&self, watcher: &Value) -> Result<Output> {
        loop {
            let output = self.call("wait", object([("id", watcher.clone())])).await?;
            let record = value(&output);
            match record["state"].as_str() {
                Some("watching") => {}
                Some("fired") => return Ok(output),
                Some(_) => return Err(not_fired(record)),
                None => return Ok(output),
            }
        }
    }
}

fn not_fired(record: Value) -> Failure {
    let reason = record["reason"].as_str().unwrap_or("The watcher's time ran out before it fired.");
    let failure = json!({ "code": "not_fired", "message": reason, "details": record });
    serde_json::from_value(failure).expect("a record is an object")
}

fn not_followed(reply: Value) -> Failure {
    let failure =
        json!({ "code": "outcome_unknown", "message": reply["handoff"], "details": reply });
    serde_json::from_value(failure).expect("a handoff is an object")
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> JsonObject {
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn value(output: &Output) -> Value {
    match output {
        Output::Json(json) => json.parse().unwrap_or_default(),
        Output::Blocks(_) => Value::Null,
    }
}
