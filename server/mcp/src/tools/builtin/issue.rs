//! Reports to the platform's makers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::{Kind, Output, Result, VERSION, fail, without_nulls};
use crate::service::was_not_taken;
use crate::tools::{Call, Declaration, Effect};

const MAX_BODY_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ReportKind {
    Bug,
    Feedback,
    Report,
}

/// Sends a bug or feedback about ZeroMind or the engine to its makers. Leave out secrets.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Issue {
    body: String,
    #[schemars(length(max = 200))]
    title: Option<String>,
    kind: Option<ReportKind>,
}

impl Declaration for Issue {
    const NAME: &str = "zeromind.issue";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        if self.body.trim().is_empty() || self.body.len() > MAX_BODY_BYTES {
            fail!(InvalidArgument, "`body` takes a text that is not empty, of at most 16 KB.");
        }
        let mut report = without_nulls(&self);
        report
            .extend(without_nulls(&json!({ "plugin_version": VERSION, "harness": call.harness })));
        let api = call.api();
        // A registration that fails has sent no report, whatever became of it.
        let (sent, may_have_arrived) = match api.credentials().await {
            Ok(_) => (api.post(&["issues"], report.clone()).await, true),
            Err(failure) => (Err(failure), false),
        };
        match sent {
            Err(failure)
                if was_not_taken(&failure)
                    || (failure.is(Kind::OutcomeUnknown) && !may_have_arrived) =>
            {
                let path = api.keep_report(report).await?.display().to_string();
                let note = "The service is out of reach. The report is kept, and goes when it answers again.";
                Ok(json!({ "status": "queued", "path": path, "note": note }).into())
            }
            Err(failure) if failure.status == Some(404) => fail!(
                Unsupported,
                "This service takes no reports.",
                "Tell the user what you found."
            ),
            reply => Ok(reply?.into()),
        }
    }
}
