//! The engines that the service has open, and the connecting of a conversation to one.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::{Destination, Failure, Json, Ran, Result, failure, without_nulls};
use crate::engine::{AskedConnect, EngineSearch, TabId};
use crate::service::{Api, shaped};

/// An engine that takes calls, and what it has open.
#[derive(Clone)]
pub(crate) struct OpenEngine {
    pub tab: TabId,
    pub destination: Destination,
    /// Whether no other conversation holds it.
    pub(super) is_free: bool,
}

/// As one conversation sees them.
#[derive(Clone, Default)]
pub(super) struct OpenEngines {
    pub all: Vec<OpenEngine>,
    pub pinned_tab: Option<TabId>,
}

#[derive(Deserialize)]
struct ListedSession {
    session_id: TabId,
    world_guid: Option<String>,
    branch: Option<String>,
    drivable: Option<bool>,
    claimed_by_another: Option<bool>,
}

#[derive(Deserialize)]
struct SessionList {
    #[serde(default)]
    sessions: Vec<ListedSession>,
    #[serde(default)]
    pinned: Value,
}

impl OpenEngine {
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.tab == other.tab && self.destination.is_same_as(&other.destination)
    }
}

impl OpenEngines {
    /// Players are left out, since they take no calls.
    pub async fn list(api: Api<'_>) -> Result<Self> {
        let SessionList { sessions, pinned } = shaped(&api.read_tool("session.list").await?)?;
        let editors = sessions.into_iter().filter(|session| session.drivable != Some(false));
        let engine = |session: ListedSession| {
            let destination = Destination::new(session.world_guid?, session.branch);
            Some(OpenEngine {
                tab: session.session_id,
                destination,
                is_free: session.claimed_by_another != Some(true),
            })
        };
        let pinned_tab = pinned.as_str().or(pinned["session_id"].as_str()).map(TabId::from);
        Ok(Self { all: editors.filter_map(engine).collect(), pinned_tab })
    }

    /// These with the pin on `engine`, or on none.
    pub fn pinning(&self, engine: Option<OpenEngine>) -> Self {
        let pinned_tab = engine.as_ref().map(|engine| engine.tab.clone());
        let others = self.all.iter().filter(|other| Some(&other.tab) != pinned_tab.as_ref());
        Self { all: others.cloned().chain(engine).collect(), pinned_tab }
    }

    pub fn find(&self, tab: &str) -> Option<&OpenEngine> {
        self.all.iter().find(|engine| *engine.tab == *tab)
    }

    pub fn pinned(&self) -> Option<&OpenEngine> {
        self.find(self.pinned_tab.as_ref()?).filter(|engine| engine.is_free)
    }

    pub fn only_free(&self) -> Option<&OpenEngine> {
        let mut free = self.all.iter().filter(|engine| engine.is_free);
        free.next().filter(|_| free.next().is_none())
    }

    /// With no destination, all of them.
    pub fn at(&self, wanted: Option<&Destination>) -> Vec<&OpenEngine> {
        let fits =
            |engine: &&OpenEngine| wanted.is_none_or(|wanted| wanted.admits(&engine.destination));
        self.all.iter().filter(fits).collect()
    }

    /// Pins one of those at `wanted`, and gives the engine that the service says it pinned. `None`
    /// if there is none, or the service took one that is not listed yet.
    pub async fn connect(
        &self,
        api: Api<'_>,
        wanted: &Destination,
        search: EngineSearch<'_>,
    ) -> Result<Option<OpenEngine>> {
        let open = self.at(Some(wanted));
        let Some(first) = open.first() else { return Ok(None) };
        let free: Vec<_> = open.iter().copied().filter(|engine| engine.is_free).collect();
        if free.is_empty() && search.asked.is_none() {
            return Err(claimed());
        }
        let has_one_branch =
            open.iter().all(|engine| engine.destination.is_same_as(&first.destination));
        let service_chooses =
            !has_one_branch || (search.asked.is_some() && free.len() == open.len());
        let preferred = free.iter().find(|engine| Some(&engine.tab) == search.preferred);
        let chosen = preferred.or(free.last().filter(|_| !service_chooses)).copied();
        let may_be_claimed = chosen.is_some() || free.is_empty();
        let said = connect(api, wanted, chosen, search.asked).await;
        let said =
            said.map_err(|refusal| if may_be_claimed { as_claimed(refusal) } else { refusal })?;
        let listed = said["session_id"].as_str().map_or(chosen, |tab| self.find(tab));
        Ok(listed.map(|listed| as_said(&said, listed.tab.clone(), &listed.destination)))
    }

    /// For a service that lists no engines, where connecting again is the only way to be sure of the pin.
    pub async fn connect_blindly(
        api: Api<'_>,
        wanted: &Destination,
        asked: Option<&AskedConnect>,
    ) -> Result<Self> {
        let said = connect(api, wanted, None, asked).await?;
        let tab = said["session_id"].as_str().unwrap_or(&wanted.guid).into();
        Ok(Self::default().pinning(Some(as_said(&said, tab, wanted))))
    }
}

/// The engine as a connect's reply describes it, which is newer than what was `expected`.
fn as_said(said: &Value, tab: TabId, expected: &Destination) -> OpenEngine {
    let guid = said["world_guid"].as_str().unwrap_or(&expected.guid);
    let branch = said["branch"].as_str().map(String::from).or(expected.branch.clone());
    OpenEngine { tab, destination: Destination::new(guid, branch), is_free: true }
}

/// Connects to `engine` and to no other. With none, the service chooses among those at `wanted`.
async fn connect(
    api: Api<'_>,
    wanted: &Destination,
    engine: Option<&OpenEngine>,
    asked: Option<&AskedConnect>,
) -> Result<Value> {
    let (tool, arguments) = match engine
        .filter(|_| api.service.known_tool("session.connect").is_some())
    {
        Some(engine) => ("session.connect", without_nulls(&json!({ "session": engine.tab }))),
        None => {
            let mut arguments = asked.map(|asked| asked.arguments.clone()).unwrap_or_default();
            arguments
                .extend(without_nulls(&json!({ "world": wanted.guid, "branch": wanted.branch })));
            ("world.connect", arguments)
        }
    };
    let connected = api.call_tool(tool, Json::of(&arguments).into_text(), true).await?;
    let said = connected.data.parse().unwrap_or_default();
    if let Some(asked) = asked {
        *asked.reply.lock() = Some(connected);
    }
    Ok(said)
}

/// How the service words that refusal is not known, so its own words go along.
fn as_claimed(refusal: Failure) -> Failure {
    if refusal.ran == Ran::Yes && !refusal.is_outage() {
        claimed().advise(format!("The service said: {}", refusal.cause))
    } else {
        refusal
    }
}

fn claimed() -> Failure {
    failure!(
        EngineClaimed,
        "Another conversation, such as another window, holds this world's engine.",
        "Have it stop its watchers and call world_disconnect, or open a second tab with world_launch. Then call world_connect."
    )
}
