//! The engines that the service has open, and the connecting of a conversation to one.

use parking_lot::Mutex;
use rmcp::model::JsonObject;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{Json, Result, without_nulls};
use crate::engine::TabId;
use crate::service::{Api, ToolResult, shaped};

/// What an engine has open.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub world: String,
    pub branch: Option<String>,
}

impl Place {
    /// With no branch of its own, it covers every branch of its world.
    pub fn covers(&self, other: &Self) -> bool {
        self.world == other.world && (self.branch.is_none() || self.branch == other.branch)
    }
}

#[derive(Deserialize)]
pub(super) struct OpenEngine {
    pub session_id: TabId,
    world_guid: Option<String>,
    branch: Option<String>,
    drivable: Option<bool>,
    claimed_by_another: Option<bool>,
}

impl OpenEngine {
    pub fn place(&self) -> Place {
        Place { world: self.world_guid.clone().unwrap_or_default(), branch: self.branch.clone() }
    }

    pub fn is_free(&self) -> bool {
        self.claimed_by_another != Some(true)
    }
}

/// As one conversation sees them. Players are left out, since they take no calls.
#[derive(Deserialize)]
pub(super) struct OpenEngines {
    #[serde(default)]
    pub sessions: Vec<OpenEngine>,
    #[serde(default)]
    pinned: Value,
}

impl OpenEngines {
    pub async fn list(api: Api<'_>) -> Result<Self> {
        let mut engines: Self = shaped(&api.read_tool("session.list").await?)?;
        engines.sessions.retain(|it| it.drivable != Some(false) && it.world_guid.is_some());
        Ok(engines)
    }

    pub fn find(&self, tab: &str) -> Option<&OpenEngine> {
        self.sessions.iter().find(|it| *it.session_id == *tab)
    }

    pub fn pinned(&self) -> Option<&OpenEngine> {
        let id = self.pinned.as_str().or(self.pinned["session_id"].as_str())?;
        self.find(id).filter(|it| it.is_free())
    }

    pub fn at(&self, place: &Place) -> Vec<&OpenEngine> {
        self.sessions.iter().filter(|it| place.covers(&it.place())).collect()
    }

    /// Whether the service could give another engine to a conversation that lost `tab`.
    pub fn has_rival_of(&self, tab: &TabId) -> bool {
        self.sessions.iter().any(|it| it.session_id != *tab && it.is_free())
    }
}

/// A `world_connect` of the agent's. Only that may take an engine from another conversation, if the
/// service lets it.
#[derive(Default)]
pub(crate) struct AskedConnect {
    /// What else the service's tool is given, such as a branch.
    pub arguments: JsonObject,
    /// What the service said, if it had to be asked.
    pub reply: Mutex<Option<ToolResult>>,
}

/// Connects to `engine` and to no other. With none, the service chooses among those of `place`.
pub(super) async fn connect(
    api: Api<'_>,
    place: &Place,
    engine: Option<&OpenEngine>,
    asked: Option<&AskedConnect>,
) -> Result<Option<TabId>> {
    let engine = engine.filter(|_| api.service.known_tool("session.connect").is_some());
    let (tool, arguments) = match engine {
        Some(engine) => {
            ("session.connect", without_nulls(&json!({ "session": engine.session_id })))
        }
        None => {
            let more = asked.map(|it| it.arguments.clone()).unwrap_or_default();
            ("world.connect", more.into_iter().chain(without_nulls(place)).collect())
        }
    };
    let connected = api.call_tool(tool, Json::of(&arguments).into_text(), true).await?;
    let said: Value = connected.data.parse().unwrap_or_default();
    if let Some(asked) = asked {
        *asked.reply.lock() = Some(connected);
    }
    Ok(said["session_id"].as_str().map(TabId::from).or(engine.map(|it| it.session_id.clone())))
}
