//! The manual.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::{Output, Result};
use crate::tools::{Call, Declaration, Effect};

pub(crate) const INSTRUCTIONS: &str = include_str!("../../../../../templates/instructions.md");

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Topic {
    GettingStarted,
    Library,
    Linking,
    Workflow,
    Tools,
}

impl Topic {
    pub const ALL: [Self; 5] =
        [Self::GettingStarted, Self::Library, Self::Linking, Self::Workflow, Self::Tools];

    pub fn text(self) -> &'static str {
        match self {
            Self::GettingStarted => include_str!("../../../../../templates/manual.md"),
            Self::Library => include_str!("../../../../../templates/help/library.md"),
            Self::Linking => include_str!("../../../../../templates/help/linking.md"),
            Self::Workflow => include_str!("../../../../../templates/help/workflow.md"),
            Self::Tools => include_str!("../../../../../templates/help/tools.md"),
        }
    }
}

/// The manual of these tools. For the engine's API, use guides.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Help {
    topic: Option<Topic>,
}

impl Declaration for Help {
    const NAME: &str = "zeromind.help";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, _: &Call) -> Result<Output> {
        Ok(Output::from(match self.topic {
            Some(topic) => json!({ "topic": topic, "text": topic.text() }),
            None => json!({ "topics": Topic::ALL, "overview": INSTRUCTIONS }),
        }))
    }
}
