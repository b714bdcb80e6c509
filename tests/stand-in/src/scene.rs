//! The service's state, which a test reads and changes.

use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::hosted::{Dialect, Hosted};
use crate::{Answer, Fate, Http, returns};

type NetworkScript = Box<dyn FnMut(&mut Scene, &Http) -> Fate + Send>;
type EngineScript = Box<dyn FnMut(&Value) -> Answer + Send>;

#[derive(Default)]
pub struct Scene {
    pub requests: Vec<Http>,
    /// The requests for a `/mcp` that is not there. They are not among the others.
    pub questions_for_mcp: usize,
    /// The `rpc.call` frames that reached an open tab, probes left out.
    pub calls: Vec<Value>,
    /// Each open tab's id and world.
    pub tabs: Vec<(String, String)>,
    /// Whether a new socket is told of the tabs that are already open.
    pub replays_tabs: bool,
    /// Every new socket is closed at once with this code.
    pub refusal: Option<u16>,
    /// The bridge answers every upgrade with this status.
    pub upgrade_refusal: Option<u16>,
    /// Without them, REST has only the routes for installs and `me`.
    pub has_library_routes: bool,
    pub hosted: Hosted,
    pub sockets: Vec<mpsc::UnboundedSender<Message>>,
    /// The time for a request and its reply, or for a call on the bridge and its answer.
    pub latency: Duration,
    pub(crate) network: Option<NetworkScript>,
    pub(crate) engine: Option<EngineScript>,
}

impl Scene {
    pub(crate) fn new(dialect: Option<Dialect>) -> Self {
        Self {
            tabs: vec![("ses_1".into(), "wld_snow".into())],
            replays_tabs: true,
            upgrade_refusal: dialect.map(|_| 404),
            has_library_routes: dialect.is_none(),
            hosted: Hosted::new(dialect),
            ..Self::default()
        }
    }

    pub(crate) fn receive(&mut self, request: &Http) -> Fate {
        self.requests.push(request.clone());
        let Some(mut script) = self.network.take() else { return Fate::Served };
        let fate = script(self, request);
        self.network = Some(script);
        fate
    }

    /// Like the real service, it sends by install: the newest socket gets everything.
    pub fn send(&mut self, frame: impl ToString) {
        self.sockets.retain(|socket| !socket.is_closed());
        self.sockets.last().map(|socket| socket.send(Message::text(frame.to_string())));
    }

    pub fn open_tab(&mut self, tab: &str, world: &str) {
        self.tabs.push((tab.into(), world.into()));
        self.announce(tab, world);
    }

    /// Has a tab, open or new, load a world's branch.
    pub fn load(&mut self, tab: &str, world: &str, branch: &str) {
        match self.tabs.iter_mut().find(|(open, _)| open == tab) {
            Some((_, loaded)) => *loaded = world.into(),
            None => self.open_tab(tab, world),
        }
        self.hosted.tab_fields.entry(tab.into()).or_default()["branch"] = json!(branch);
    }

    pub fn close_tab(&mut self, tab: &str) {
        self.tabs.retain(|(open, _)| open != tab);
        self.hosted.waiting.retain(|_, (asked, _)| asked != tab);
        self.send(json!({ "type": "session.closed", "session_id": tab, "reason": "closed" }));
    }

    pub fn open_sockets(&self) -> usize {
        self.sockets.iter().filter(|socket| !socket.is_closed()).count()
    }

    pub fn close_sockets(&mut self, code: u16) {
        for socket in self.sockets.drain(..) {
            socket.send(Message::Close(Some(CloseFrame { code, reason: "".into() }))).ok();
        }
    }

    pub(crate) fn announce(&mut self, tab: &str, world: &str) {
        self.send(json!({ "type": "session.opened", "world_guid": world, "session_id": tab, "user_id": "usr_1" }));
    }

    pub fn answer(&mut self, call: &Value, answer: Answer) {
        let id = &call["id"];
        if !matches!(answer, Answer::Silence)
            && let Some((_, caller)) = self.hosted.waiting.remove(id.as_str().unwrap())
        {
            return drop(caller.send(answer));
        }
        match answer {
            Answer::Verbatim(json) => {
                self.send(format!(r#"{{"type":"rpc.response","id":{id},"result":{json}}}"#));
            }
            Answer::Result(result) => {
                self.send(json!({ "type": "rpc.response", "id": id, "result": result }))
            }
            Answer::Error(code, message) => {
                self.send(
                    json!({ "type": "rpc.error", "id": id, "code": code, "message": message }),
                );
            }
            Answer::Silence => {}
        }
    }

    pub(crate) fn take(&mut self, call: &Value) -> Answer {
        if self.tabs.iter().all(|(tab, _)| call["target_session"] != **tab) {
            return Answer::Error("forbidden", "no such session");
        }
        if call["params"]["code"] == "return true" {
            return returns(true);
        }
        self.calls.push(call.clone());
        match &mut self.engine {
            Some(script) => script(call),
            None => returns(json!([call["target_session"], call["params"]])),
        }
    }
}
