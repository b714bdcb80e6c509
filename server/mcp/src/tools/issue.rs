//! Reports to the platform's makers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Call, Failure, Output, Result, VERSION,
    inventory::{Declaration, Effect},
    json::given,
    service::was_not_taken,
};

const MAX_BODY_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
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
    kind: Option<Kind>,
}

impl Declaration for Issue {
    const NAME: &str = "zeromind.issue";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        if self.body.trim().is_empty() || self.body.len() > MAX_BODY_BYTES {
            return Err(Failure::argument(
                "`body` takes a text that is not empty, of at most 16 KB.",
            ));
        }
        let mut report = given(&self);
        report.extend(given(&json!({ "plugin_version": VERSION, "harness": call.harness })));
        let api = call.api();
        // A registration that fails has sent no report, whatever became of it.
        let (sent, may_have_arrived) = match api.credentials().await {
            Ok(_) => (api.post(&["issues"], report.clone()).await, true),
            Err(failure) => (Err(failure), false),
        };
        match sent {
            Err(failure)
                if was_not_taken(&failure)
                    || (failure.is("outcome_unknown") && !may_have_arrived) =>
            {
                let path = api.keep_report(report)?.display().to_string();
                let note = "The service is out of reach. The report is kept, and goes when it answers again.";
                Ok(json!({ "status": "queued", "path": path, "note": note }).into())
            }
            Err(failure) if failure.http_status() == Some(404) => Err(Failure::new(
                "unsupported",
                "This service takes no reports. Tell the user what you found.",
            )),
            reply => Ok(reply?.into()),
        }
    }
}
