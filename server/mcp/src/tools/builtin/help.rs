//! The manual.

use std::sync::Weak;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::prelude::*;
use crate::base::{Output, Result, failure, without_nulls};
use crate::tools::{Registry, instructions::instructions};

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

/// The manual, or one tool's full schema. For the engine's API, use guides.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Help {
    topic: Option<Topic>,
    tool: Option<String>,
}

impl Declaration<Weak<Registry>> for Help {
    const NAME: &str = "zeromind.help";
    const TOOLSET: Toolset = Toolset::Identity;
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call<Weak<Registry>>) -> Result<Output> {
        let registry =
            call.state.upgrade().ok_or_else(|| failure!(Cancelled, "The server is stopping."))?;
        Ok(Output::from(match (&self.tool, self.topic) {
            (Some(tool), _) => describe(call, &registry, tool).await?,
            (_, Some(topic)) => json!({ "topic": topic, "text": topic.text() }),
            _ => {
                json!({ "topics": Topic::ALL, "overview": instructions(&registry, call.settings()) })
            }
        }))
    }
}

/// The service's own words where it has such a tool: as of now, or else as last seen.
async fn describe(call: &Call<Weak<Registry>>, registry: &Registry, name: &str) -> Result<Value> {
    let service = &call.workspace.service;
    let is_current = !service.has_identity() || call.api().question_route().await.is_ok();
    let ours = registry.built_in.iter().find(|tool| tool.answers_to(name));
    let Some(theirs) = service.known_tool(name) else {
        return Ok(json!(registry.find(name)?.listing(false)));
    };
    let mut described = without_nulls(&theirs);
    described.extend(without_nulls(&json!({
        "through_this_client": ours.map(|tool| tool.listing(false).description),
        "note": (!is_current).then_some("The service could not be asked, so this is as it last said."),
    })));
    Ok(described.into())
}
