//! Reports to the platform's makers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::prelude::*;
use crate::base::{Output, Result, fail, without_nulls};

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
    const TOOLSET: Toolset = Toolset::Library;
    const EFFECT: Effect = Effect::Adds;
    // A report is kept in an outage, so it does not wait for the route.
    const NEEDS: Needs = Needs::Nothing;
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["body"])];

    async fn run(self, call: &Call) -> Result<Output> {
        if self.body.len() > MAX_BODY_BYTES {
            fail!(InvalidArgument, "`body` takes a text of at most 16 KB.");
        }
        call.api().file_report(without_nulls(&self)).await
    }

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        call.api().file_report(given).await
    }
}
