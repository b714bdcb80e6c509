//! Reports to the platform's makers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{Output, Result, fail, without_nulls};
use crate::tools::{Call, Declaration, Effect};

const MAX_BODY_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ReportKind {
    Bug,
    Feedback,
    Report,
}

/// Reports a bug or feedback to ZeroMind's makers. Leave out secrets.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Issue {
    body: String,
    #[schemars(length(max = 200))]
    title: Option<String>,
    kind: Option<ReportKind>,
    asset_guid: Option<String>,
    world_guid: Option<String>,
}

impl Declaration for Issue {
    const NAME: &str = "zeromind.issue";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        if self.body.trim().is_empty() || self.body.len() > MAX_BODY_BYTES {
            fail!(InvalidArgument, "`body` takes a text that is not empty, of at most 16 KB.");
        }
        call.api().file_report(without_nulls(&self)).await
    }
}
