//! The scripted service's `/mcp`: the same tabs and engine scripts, offered as MCP tools.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    body::Body,
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use serde_json::{Value, json};
use tokio::{sync::oneshot, time::Instant};

use super::scripted::{Answer, Scene, Scripted};

const ENGINE_TOOLS: &str = "execute guides search_tools use_tool capture read_file write_file \
                            edit_file bash luau_test instance_health wait play";
const CONNECT_PATIENCE: Duration = Duration::from_secs(30);

tokio::task_local! {
    /// Set while a test runs against a service that has no bridge.
    pub static WITHOUT_BRIDGE: ();
}

/// Runs these tests of the calling module once more, against a service that has no bridge.
macro_rules! also_hosted {
    ($($test:ident),+ $(,)?) => {
        mod hosted {
            $(#[test]
            fn $test() {
                crate::support::hosted::WITHOUT_BRIDGE.sync_scope((), super::$test)
            })+
        }
    };
}
pub(crate) use also_hosted;

pub struct Hosted {
    /// What `world.connect` calls its argument.
    pub connect_argument: &'static str,
    pub lists_sessions: bool,
    /// More tools, as `tools/list` gives them. Their calls go to the engine script.
    pub extra_tools: Vec<Value>,
    /// Replacing it makes every MCP session expire.
    pub sessions: Arc<LocalSessionManager>,
    /// The calls that have no answer yet, by id.
    pub(super) waiting: HashMap<String, oneshot::Sender<Answer>>,
    calls_taken: u64,
}

impl Default for Hosted {
    fn default() -> Self {
        Self {
            connect_argument: "guid",
            lists_sessions: true,
            extra_tools: Vec::new(),
            sessions: Arc::default(),
            waiting: HashMap::new(),
            calls_taken: 0,
        }
    }
}

pub(super) async fn serve(service: Scripted, request: Request) -> Response {
    let bearer = request.headers().get("authorization").and_then(|it| it.to_str().ok());
    if !bearer.is_some_and(|it| it.starts_with("Bearer sec_")) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    let sessions = service.scene().hosted.sessions.clone();
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX);
    let session = move || Ok(Session { service: service.clone(), pinned: Mutex::default() });
    StreamableHttpService::new(session, sessions, config).handle(request).await.map(Body::new)
}

struct Session {
    service: Scripted,
    pinned: Mutex<Option<String>>,
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(serde_json::from_value(json!(self.tools())).unwrap()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (tool, arguments) = (&*request.name, json!(request.arguments.unwrap_or_default()));
        if self.tools().iter().all(|it| it["name"] != tool) {
            return Err(ErrorData::invalid_params(format!("Unknown tool: {tool}"), None));
        }
        Ok(match tool {
            "world.connect" => self.connect(&arguments).await,
            "session.list" => result(open_tabs(&self.service.scene())),
            "wait" if arguments["taskId"].is_number() => self.wait(&arguments["taskId"]).await,
            _ if self.service.scene().hosted.extra_tools.iter().any(|it| it["name"] == tool) => {
                let call =
                    json!({ "target_session": "ses_1", "method": tool, "params": arguments });
                result(self.service.scene().take(&call))
            }
            _ => self.relay(tool, arguments).await.map_or_else(not_connected, result),
        }
        .into())
    }
}

impl Session {
    fn tools(&self) -> Vec<Value> {
        let hosted = &self.service.scene().hosted;
        let tool = |name| json!({ "name": name, "inputSchema": { "type": "object" } });
        let mut connect = tool("world.connect");
        connect["inputSchema"]["properties"][hosted.connect_argument] = json!({ "type": "string" });
        connect["inputSchema"]["required"] = json!([hosted.connect_argument]);
        let names = ENGINE_TOOLS.split(' ').chain(hosted.lists_sessions.then_some("session.list"));
        names.map(tool).chain([connect]).chain(hosted.extra_tools.clone()).collect()
    }

    /// Pins the world's newest tab, once there is one.
    async fn connect(&self, arguments: &Value) -> CallToolResult {
        let Some(world) = arguments[self.service.scene().hosted.connect_argument].as_str() else {
            return result(Answer::Error("invalid_argument", "Name a world."));
        };
        let deadline = Instant::now() + CONNECT_PATIENCE;
        while Instant::now() < deadline {
            let newest = self.service.scene().tabs.iter().rfind(|tab| tab.1 == world).cloned();
            if let Some((tab, _)) = newest {
                *self.pinned.lock().unwrap() = Some(tab.clone());
                return result(Answer::Result(json!({ "ok": true, "session_id": tab })));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        result(Answer::Result(json!({ "ok": false, "error": "no_active_session" })))
    }

    /// Answered from what the engine script says of the task in Luau.
    async fn wait(&self, task: &Value) -> CallToolResult {
        let mut reply = json!({ "taskId": task });
        for field in ["status", "result"] {
            let code = json!({ "code": format!("return tasks.{field}({task})") });
            match self.relay("execute", code).await {
                Some(Answer::Result(mut said)) => reply[field] = said["result"].take(),
                other => return other.map_or_else(not_connected, result),
            }
            if reply["status"] == "running" {
                break;
            }
        }
        result(Answer::Result(reply))
    }

    /// Nothing if no open tab is pinned.
    async fn relay(&self, method: &str, params: Value) -> Option<Answer> {
        let (sender, answer) = oneshot::channel();
        {
            let (mut scene, tab) = (self.service.scene(), self.pinned.lock().unwrap().clone()?);
            scene.tabs.iter().find(|open| open.0 == tab)?;
            scene.hosted.calls_taken += 1;
            let id = format!("hosted-{}", scene.hosted.calls_taken);
            let call =
                json!({ "id": id, "target_session": tab, "method": method, "params": params });
            scene.hosted.waiting.insert(id, sender);
            let said = scene.take(&call);
            scene.answer(&call, said);
        }
        answer.await.ok()
    }
}

fn open_tabs(scene: &Scene) -> Answer {
    let entry = |(tab, world): &(_, _)| json!({ "session_id": tab, "world_guid": world });
    Answer::Result(json!({ "sessions": scene.tabs.iter().map(entry).collect::<Vec<_>>() }))
}

/// How the real service words this is not known, so there is no code to rely on.
fn not_connected() -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text("No engine is connected. Call world.connect.")])
}

fn result(answer: Answer) -> CallToolResult {
    let text = |json: String| vec![ContentBlock::text(json)];
    match answer {
        Answer::Result(image) if image["type"] == "image" => {
            let mime_type = image["mimeType"].as_str().or(image["mime_type"].as_str());
            let data = image["data"].as_str().unwrap();
            CallToolResult::success(vec![ContentBlock::image(data, mime_type.unwrap())])
        }
        Answer::Result(blocks) if blocks[0]["type"].is_string() => {
            CallToolResult::success(serde_json::from_value(blocks).unwrap())
        }
        Answer::Result(failure) if failure["ok"] == false => {
            CallToolResult::error(text(failure.to_string()))
        }
        Answer::Result(value) => CallToolResult::success(text(value.to_string())),
        Answer::Verbatim(json) => CallToolResult::success(text(json)),
        Answer::Error(code, message) => {
            CallToolResult::error(text(json!({ "code": code, "message": message }).to_string()))
        }
        Answer::Silence => unreachable!("silence is never sent"),
    }
}
