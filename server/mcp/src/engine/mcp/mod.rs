//! A channel to the engines through the service's MCP endpoint, for a service that has no bridge.
//!
//! The endpoint has one pinned world, and engine methods are its tools. So a call holds the pin
//! while it runs, and a call for another world waits for its turn to move it.

mod results;

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use rmcp::model::Tool;
use serde_json::{Value, json};
use tokio::{
    sync::{RwLock, RwLockReadGuard, mpsc::UnboundedSender},
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::TabId;
use super::channel::{Channel, ChannelEnd, Event, LOCATE, Rpc, tab_closed};
use crate::base::{Credentials, Failure, Json, Result, Route, failure, without_nulls};
use crate::service::{
    Service,
    mcp::{CallError, McpEndpoint},
};

const HEARTBEAT: Duration = Duration::from_secs(5);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(15);

type Attempt<T> = std::result::Result<T, CallError>;

struct Adapter {
    service: McpEndpoint,
    /// The tool that pins a world, and its argument: both have changed their names.
    connect: (String, &'static str),
    list_sessions: Option<String>,
    /// A call that its caller has given up on must not hold the pin for ever.
    call_deadline: Duration,
    pinned: RwLock<Option<TabId>>,
    pin_is_stale: AtomicBool,
    /// The tabs that we have announced.
    tabs: Mutex<HashMap<TabId, AnnouncedTab>>,
    events: UnboundedSender<Event>,
}

#[derive(Clone)]
struct AnnouncedTab {
    world: String,
    closed: CancellationToken,
}

pub(super) async fn dial(service: &Service, credentials: &Credentials) -> Result<Channel> {
    let (endpoint, tools) = McpEndpoint::connect(service, credentials).await?;
    let find = |name: &str| tools.iter().find(|tool: &&Tool| tool.name.replace('_', ".") == name);
    let connect = find("world.connect").ok_or_else(|| {
        failure!(
            Unsupported,
            "The service's MCP endpoint has no world.connect.",
            "Update ZeroMind."
        )
    })?;
    let takes_guid =
        connect.input_schema.get("properties").is_some_and(|it| it.get("guid").is_some());
    let (channel, ChannelEnd { mut calls, events }) = Channel::pair(Route::Mcp);
    let adapter = Arc::new(Adapter {
        connect: (connect.name.to_string(), if takes_guid { "guid" } else { "world" }),
        list_sessions: find("session.list").map(|tool| tool.name.to_string()),
        call_deadline: service.settings.tool_timeout.max(Duration::from_secs(45)),
        service: endpoint,
        pinned: RwLock::default(),
        pin_is_stale: AtomicBool::new(false),
        tabs: Mutex::default(),
        events,
    });
    tokio::spawn(async move {
        let mut running = JoinSet::new();
        running.spawn(adapter.clone().monitor());
        while let Some(call) = calls.recv().await {
            while running.try_join_next().is_some() {}
            running.spawn(adapter.clone().serve(call));
        }
    });
    Ok(channel)
}

impl Adapter {
    async fn serve(self: Arc<Self>, call: Rpc) {
        let id = call.id.clone();
        let outcome = match timeout(self.call_deadline, self.attempt(&call)).await {
            Ok(Ok(Some(outcome))) => outcome,
            Ok(Err(CallError::Refused(failure))) => Err(failure),
            Err(_) => Err(Failure::outcome_unknown("The service did not answer")),
            Ok(Ok(None)) => {
                self.tell(Event::NotSent { id });
                return self.close(&call.tab);
            }
            Ok(Err(error)) => {
                if matches!(error, CallError::Expired) {
                    self.tell(Event::NotSent { id });
                }
                return self.tell(Event::Closed(error.into_failure()));
            }
        };
        self.tell(Event::Reply { id, outcome });
    }

    /// Nothing if the call's tab is gone.
    async fn attempt(&self, call: &Rpc) -> Attempt<Option<Result<Json>>> {
        if call.method == LOCATE {
            return self.locate(&call.tab).await.map(|()| Some(Ok(Json::default())));
        }
        let Some(tab) = self.tab(&call.tab).await? else { return Ok(None) };
        let Some(_pin) = self.pin(&call.tab, &tab.world).await? else { return Ok(None) };
        if tab.closed.is_cancelled() {
            return Ok(None);
        }
        let arguments = serde_json::from_slice(&call.params).unwrap_or_default();
        // A tab that has closed will not answer, and waiting for it would keep the pin.
        let calling = tab.closed.run_until_cancelled(self.service.call(&call.method, arguments));
        let Some(result) = calling.await else { return Ok(Some(Err(tab_closed()))) };
        if !result.as_ref().is_ok_and(|it| it.is_error != Some(true)) {
            // The error may mean that the tab has gone. The next call pins it again, which tells.
            self.pin_is_stale.store(true, Ordering::Relaxed);
        }
        Ok(Some(results::reply(result?)))
    }

    /// A window may know a tab from an earlier channel, and have tasks that are still running in it.
    async fn tab(&self, id: &TabId) -> Attempt<Option<AnnouncedTab>> {
        if !self.tabs.lock().contains_key(id) {
            let open = self.sessions().await?.unwrap_or_default();
            if let Some((_, world)) = open.iter().find(|(open, _)| **open == **id) {
                self.open(id, world);
            }
        }
        Ok(self.tabs.lock().get(id).cloned())
    }

    async fn pin(
        &self,
        tab: &TabId,
        world: &str,
    ) -> Attempt<Option<RwLockReadGuard<'_, Option<TabId>>>> {
        let pinned = self.pinned.read().await;
        if pinned.as_ref() == Some(tab) && !self.pin_is_stale.load(Ordering::Relaxed) {
            return Ok(Some(pinned));
        }
        drop(pinned);
        let mut pinned = self.pinned.write().await;
        pinned.take_if(|_| self.pin_is_stale.swap(false, Ordering::Relaxed));
        if pinned.as_ref() != Some(tab) {
            self.connect(world, &mut pinned).await?;
        }
        Ok((pinned.as_ref() == Some(tab)).then(|| pinned.downgrade()))
    }

    async fn locate(&self, world: &str) -> Attempt<()> {
        if self.tabs.lock().values().all(|known| known.world != world)
            && self.may_be_open(world).await?
        {
            self.connect(world, &mut *self.pinned.write().await).await?;
        }
        Ok(())
    }

    /// Connecting to a world that is not open blocks every other call for half a minute.
    async fn may_be_open(&self, world: &str) -> Attempt<bool> {
        Ok(self.sessions().await?.is_none_or(|open| open.iter().any(|(_, it)| it == world)))
    }

    /// Moves the pin to `world` and announces its tab, if it has one.
    async fn connect(&self, world: &str, pinned: &mut Option<TabId>) -> Attempt<()> {
        if !self.may_be_open(world).await? {
            return Ok(());
        }
        *pinned = None;
        let (tool, argument) = &self.connect;
        let result = self.service.call(tool, without_nulls(&json!({ *argument: world }))).await?;
        let Ok(reply) = results::reply(result) else { return Ok(()) };
        let reply: Value = reply.parse().unwrap_or_default();
        if reply["ok"] != false {
            let tab = TabId::from(reply["session_id"].as_str().unwrap_or(world));
            self.open(&tab, world);
            *pinned = Some(tab);
        }
        Ok(())
    }

    async fn sessions(&self) -> Attempt<Option<Vec<(String, String)>>> {
        let Some(tool) = &self.list_sessions else { return Ok(None) };
        match self.service.call(tool, Default::default()).await {
            Err(CallError::Refused(_)) => Ok(None),
            result => result.map(results::sessions),
        }
    }

    /// Notices tabs that have closed, and a service that has gone silent.
    async fn monitor(self: Arc<Self>) {
        let failure = loop {
            sleep(HEARTBEAT).await;
            let known = self.tabs.lock().clone();
            let look = async {
                match self.list_sessions {
                    Some(_) => self.sessions().await,
                    None => self.service.tools().await.map(|_| None),
                }
            };
            match timeout(SILENCE_TIMEOUT, look).await {
                Ok(Ok(Some(open))) => {
                    // A tab whose id we never learnt goes by its world's.
                    let is_open =
                        |tab: &str| open.iter().any(|(id, world)| id == tab || world == tab);
                    known.keys().filter(|tab| !is_open(tab)).for_each(|tab| self.close(tab));
                }
                Ok(Ok(None) | Err(CallError::Refused(_))) => {}
                Ok(Err(error)) => break error.into_failure(),
                Err(_) => break Failure::connection_lost("the service fell silent"),
            }
        };
        self.tell(Event::Closed(failure));
    }

    fn open(&self, tab: &TabId, world: &str) {
        self.tabs.lock().entry(tab.clone()).or_insert_with(|| {
            self.tell(Event::TabOpened { world: world.to_owned(), tab: tab.clone() });
            AnnouncedTab { world: world.to_owned(), closed: CancellationToken::new() }
        });
    }

    fn close(&self, tab: &TabId) {
        self.pin_is_stale.store(true, Ordering::Relaxed);
        self.tell(Event::TabClosed { tab: tab.clone() });
        self.tabs.lock().remove(tab).inspect(|it| it.closed.cancel());
    }

    fn tell(&self, event: Event) {
        self.events.send(event).ok();
    }
}
