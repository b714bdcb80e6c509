//! A service on loopback that answers as a test tells it to, and notes what it is sent.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    process::Command,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{
        FromRequestParts, Query, Request, State, WebSocketUpgrade,
        ws::{CloseFrame, Message},
    },
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc};

use super::{
    HANG_TIMEOUT, Home,
    hosted::{self, DIALECT, Hosted, ToolCall},
    mcp::Mcp,
};

pub const IDENTITY: &str = r#"{"install_id":"ins_1","install_secret":"sec_1","private_key":"k","install_name":"rig","created_at":"2026-01-01T00:00:00Z"}"#;

#[derive(Clone)]
pub struct Http {
    /// Such as `GET /v1/me`.
    pub line: String,
    pub query: BTreeMap<String, String>,
    pub headers: HeaderMap,
    pub body: Value,
}

pub enum Answer {
    Result(Value),
    /// A result, as JSON spelled exactly so.
    Verbatim(String),
    Error(&'static str, &'static str),
    Silence,
}

type RestScript = Box<dyn FnMut(&Http) -> Option<Response> + Send>;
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
    rest: Option<RestScript>,
    engine: Option<EngineScript>,
}

#[derive(Clone)]
pub struct Scripted {
    pub issuer: String,
    pub home: Arc<Home>,
    scene: Arc<Mutex<Scene>>,
}

impl Scripted {
    /// It has the worlds snowboard and kart, and the tab `ses_1` on the first. The home is linked.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = format!("http://{}", listener.local_addr().unwrap());
        let dialect = DIALECT.try_with(|it| *it).ok();
        let scene = Scene {
            tabs: vec![("ses_1".into(), "wld_snow".into())],
            replays_tabs: true,
            upgrade_refusal: dialect.map(|_| 404),
            has_library_routes: dialect.is_none(),
            hosted: Hosted::new(dialect),
            ..Scene::default()
        };
        let service =
            Self { issuer, home: Arc::new(Home::new()), scene: Arc::new(Mutex::new(scene)) };
        service.home.write("config/install.json", IDENTITY);
        let router = Router::new().fallback(serve).with_state(service.clone());
        let listener =
            axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
        tokio::spawn(async { axum::serve(listener, router).await });
        service
    }

    pub fn scene(&self) -> MutexGuard<'_, Scene> {
        // A test has one thread, so waiting for this lock would be waiting for ever.
        self.scene.try_lock().unwrap()
    }

    /// A script that gives nothing leaves the request to the usual answers.
    pub fn on_request(&self, script: impl FnMut(&Http) -> Option<Response> + Send + 'static) {
        self.scene().rest = Some(Box::new(script));
    }

    pub fn on_call(&self, script: impl FnMut(&Value) -> Answer + Send + 'static) {
        self.scene().engine = Some(Box::new(script));
    }

    pub fn on_tool(&self, script: impl FnMut(&ToolCall) -> Option<Value> + Send + 'static) {
        self.scene().hosted.script = Some(Box::new(script));
    }

    pub fn count(&self, line: &str) -> usize {
        self.scene().requests.iter().filter(|request| request.line == line).count()
    }

    pub async fn until(&self, condition: impl Fn(&Scene) -> bool) {
        eventually(|| condition(&self.scene())).await;
    }

    /// Names the process that holds the install's socket.
    pub fn holder_file(&self) -> PathBuf {
        let files = self.home.path("config/cache").read_dir().unwrap();
        let mut paths = files.map(|file| file.unwrap().path());
        paths.find(|path| path.extension().is_some_and(|it| it == "holder")).unwrap()
    }

    pub fn holder(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.holder_file()).unwrap()).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.home.zeromind(args);
        command
            .env("ZEROMIND_ISSUER", &self.issuer)
            .env("ZEROMIND_CONFIG_DIR", self.home.path("config"));
        command
    }

    pub async fn window(&self) -> Mcp {
        self.window_with(&[]).await
    }

    pub async fn window_with(&self, variables: &[(&str, &str)]) -> Mcp {
        let mut command = self.command(&[]);
        command.envs(variables.iter().copied());
        Mcp::start(command).await
    }

    /// A window that is attached to snowboard.
    pub async fn attached(&self) -> Mcp {
        self.attached_with(&[]).await
    }

    pub async fn attached_with(&self, variables: &[(&str, &str)]) -> Mcp {
        let mut mcp = self.window_with(variables).await;
        mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
        mcp
    }
}

impl Scene {
    /// Like the real service, it sends by install: the newest socket gets everything.
    pub fn send(&mut self, frame: impl ToString) {
        self.sockets.retain(|socket| !socket.is_closed());
        self.sockets.last().map(|socket| socket.send(Message::text(frame.to_string())));
    }

    pub fn open_tab(&mut self, tab: &str, world: &str) {
        self.tabs.push((tab.into(), world.into()));
        self.announce(tab, world);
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

    fn announce(&mut self, tab: &str, world: &str) {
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

    pub(super) fn take(&mut self, call: &Value) -> Answer {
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

    fn usual_reply(&self, request: &Http) -> Response {
        if !self.has_library_routes
            && !request.line.contains("/v1/installs/")
            && request.line != "GET /v1/me"
        {
            return StatusCode::NOT_FOUND.into_response();
        }
        let world = |guid, name| json!({ "guid": guid, "name": name, "is_public": false, "owner_user_id": "usr_1" });
        let registered = self.requests.iter().filter(|it| it.line.ends_with("/register")).count();
        Json(match request.line.rsplit('/').next().unwrap() {
            "register" => json!({ "install_id": format!("ins_new{registered}"), "install_secret": format!("sec_new{registered}") }),
            "link-status" => json!({ "status": "approved", "user_id": "usr_1" }),
            "trash" => json!({ "retention_days": 30, "worlds": [] }),
            _ if request.line == "GET /v1/me/worlds" => {
                json!({ "worlds": [world("wld_snow", "snowboard"), world("wld_kart", "kart")] })
            }
            _ => json!({ "from": request.line }),
        })
        .into_response()
    }
}

/// The answer of an `execute` whose script returned `value`.
pub fn returns(value: impl Into<Value>) -> Answer {
    Answer::Result(json!({ "result": value.into(), "state": { "mode": "edit" } }))
}

pub fn reply(status: u16, body: Value) -> Option<Response> {
    let status = StatusCode::from_u16(status).unwrap();
    Some(if body.is_null() { status.into_response() } else { (status, Json(body)).into_response() })
}

pub async fn eventually(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(HANG_TIMEOUT, waiting).await.expect("the condition never held");
}

async fn serve(State(service): State<Scripted>, request: Request) -> Response {
    let (mut parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let request = Http {
        line: format!("{} {}", parts.method, parts.uri.path()),
        query: Query::try_from_uri(&parts.uri).unwrap().0,
        headers: parts.headers.clone(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    let upgrade = WebSocketUpgrade::from_request_parts(&mut parts, &()).await;
    let (is_mcp, dialect) = (parts.uri.path() == "/mcp", service.scene().hosted.dialect);
    if is_mcp && dialect.is_none() {
        service.scene().questions_for_mcp += 1;
        return StatusCode::NOT_FOUND.into_response();
    }
    service.scene().requests.push(request.clone());
    if let Some(response) = service.scene().rest.as_mut().and_then(|script| script(&request)) {
        return response;
    }
    if let Some(dialect) = dialect.filter(|_| is_mcp) {
        return hosted::serve(service, dialect, request).await;
    }
    let scene = service.scene();
    match (upgrade, scene.upgrade_refusal) {
        (Ok(_), Some(status)) => reply(status, Value::Null).unwrap(),
        (Ok(upgrade), None) => bridge(service.clone(), upgrade),
        (Err(_), _) => scene.usual_reply(&request),
    }
}

fn bridge(service: Scripted, upgrade: WebSocketUpgrade) -> Response {
    upgrade.max_message_size(usize::MAX).on_upgrade(async move |socket| {
        let (sender, mut outgoing) = mpsc::unbounded_channel();
        {
            let mut scene = service.scene();
            scene.sockets.push(sender);
            if let Some(code) = scene.refusal {
                scene.close_sockets(code);
            }
            let replayed = if scene.replays_tabs { scene.tabs.clone() } else { Vec::new() };
            replayed.iter().for_each(|(tab, world)| scene.announce(tab, world));
        }
        let (mut sink, mut stream) = socket.split();
        let reading = async {
            while let Some(Ok(message)) = stream.next().await {
                if let Message::Text(text) = message {
                    let call: Value = serde_json::from_str(&text).unwrap();
                    let mut scene = service.scene();
                    let answer = scene.take(&call);
                    scene.answer(&call, answer);
                }
            }
        };
        let writing = async {
            while let Some(message) = outgoing.recv().await
                && sink.send(message).await.is_ok()
            {}
        };
        tokio::select! { () = reading => {}, () = writing => {} }
    })
}
