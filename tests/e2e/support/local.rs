//! `zeromind local` on a free port, and clients of its REST routes and its bridge.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    sync::Arc,
};

use futures_util::{SinkExt, StreamExt};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    WebSocketStream, client_async_with_config,
    tungstenite::{Message, client::IntoClientRequest, protocol::WebSocketConfig},
};

use super::{HANG_TIMEOUT, Home};

pub struct Stack {
    pub issuer: String,
    pub process: Child,
    pub home: Arc<Home>,
    http: reqwest::Client,
}

impl Stack {
    pub fn start() -> Self {
        Self::start_in(Arc::new(Home::new()))
    }

    /// Stacks of one home share their data, which is in its `data/local`.
    pub fn start_in(home: Arc<Home>) -> Self {
        let mut process = home
            .zeromind(&["local", "--listen", "127.0.0.1:0"])
            .env("ZEROMIND_CONFIG_DIR", home.path("data"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let Some(issuer) = BufReader::new(process.stdout.take().unwrap()).lines().next() else {
            panic!("{}", String::from_utf8_lossy(&process.wait_with_output().unwrap().stderr));
        };
        #[allow(deprecated, reason = "ring is the one TLS provider that we build")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(HANG_TIMEOUT);
        Self { issuer: issuer.unwrap(), process, home, http: http.build().unwrap() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.issuer))
    }

    /// An install that is not linked yet.
    pub async fn register(&self) -> Install {
        let body = json!({ "install_name": "tests", "public_key": "a key" });
        let (_, reply) =
            send(self.request(Method::POST, "/v1/installs/register").json(&body)).await;
        let [id, secret] = ["install_id", "install_secret"].map(|field| text(&reply[field]));
        Install { id, secret, issuer: self.issuer.clone(), http: self.http.clone() }
    }

    pub async fn approve(&self, user_code: &str) -> (u16, Value) {
        let body = json!({ "user_code": user_code });
        send(self.request(Method::POST, "/v1/link/approve").json(&body)).await
    }

    /// A new install, linked to the account of that name. The machine's is `owner`.
    pub async fn link(&self, username: &str) -> Install {
        let install = self.register().await;
        let code = install.link_code(json!({ "suggested_username": username })).await;
        assert_eq!(self.approve(&code).await.0, 200);
        install
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// The status, and the JSON body or null.
pub async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).into()
}

#[derive(Clone)]
pub struct Install {
    pub id: String,
    pub secret: String,
    issuer: String,
    http: reqwest::Client,
}

impl Install {
    /// The same install, at another stack over the same data.
    pub fn at(&self, stack: &Stack) -> Self {
        Self { issuer: stack.issuer.clone(), ..self.clone() }
    }

    /// Sends a request such as `"GET /v1/me"`, with no body if that is null.
    pub async fn send(&self, line: &str, body: Value) -> (u16, Value) {
        let (method, path) = line.split_once(' ').unwrap();
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.issuer));
        let request = request.bearer_auth(&self.secret);
        send(if body.is_null() { request } else { request.json(&body) }).await
    }

    /// The reply to a request that must succeed.
    pub async fn ok(&self, line: &str, body: Value) -> Value {
        let (status, reply) = self.send(line, body).await;
        assert!(status < 300, "{line}: {status} {reply}");
        reply
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.ok(&format!("POST {path}"), body).await
    }

    pub async fn link_code(&self, body: Value) -> String {
        text(&self.post(&format!("/v1/installs/{}/link-codes", self.id), body).await["user_code"])
    }

    /// Returns the guid.
    pub async fn create_world(&self, name: &str, public: bool) -> String {
        let reply = self.post("/v1/worlds", json!({ "name": name, "public": public })).await;
        text(&reply["world"]["guid"])
    }

    /// Joins the bridge with a query such as `role=ide`.
    pub async fn bridge(&self, query: &str) -> Bridge {
        let address = self.issuer.trim_start_matches("http://");
        let mut request =
            format!("ws://{address}/v1/bridge?{query}").into_client_request().unwrap();
        let bearer = format!("Bearer {}", self.secret).parse().unwrap();
        request.headers_mut().insert("authorization", bearer);
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let (socket, _) = client_async_with_config(request, stream, Some(config)).await.unwrap();
        Bridge { socket, unread: VecDeque::new() }
    }

    /// A socket of its own to a world's headless engine.
    pub async fn attach(&self, world: &str) -> Session {
        let mut bridge = self.bridge("role=ide").await;
        Session { id: bridge.opened(world).await, bridge }
    }
}

pub struct Bridge {
    pub socket: WebSocketStream<TcpStream>,
    unread: VecDeque<Value>,
}

impl Bridge {
    pub async fn send(&mut self, frame: Value) {
        self.socket.send(Message::text(frame.to_string())).await.unwrap();
    }

    /// The first frame whose `field` has that value; others stay for later. The socket's end
    /// arrives as `{"type": "close", "code": …}`.
    pub async fn frame(&mut self, field: &str, value: &str) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(|frame| frame[field] == value) {
                return self.unread.remove(at).unwrap();
            }
            let Ok(Some(Ok(message))) =
                tokio::time::timeout(HANG_TIMEOUT, self.socket.next()).await
            else {
                panic!("no frame with {field} {value} among {:?}", self.unread);
            };
            self.unread.extend(match message {
                Message::Text(text) => Some(serde_json::from_str(&text).unwrap()),
                Message::Close(end) => {
                    Some(json!({ "type": "close", "code": end.map(|end| u16::from(end.code)) }))
                }
                _ => None,
            });
        }
    }

    /// The id of the next session that is announced for a world.
    pub async fn opened(&mut self, world: &str) -> String {
        text(&self.frame("world_guid", world).await["session_id"])
    }

    /// Sends a call, whose answer is the frame with that `id`.
    pub async fn ask(&mut self, id: &str, session: &str, method: &str, params: Value) {
        self.send(json!({
            "type": "rpc.call",
            "id": id,
            "target_session": session,
            "method": method,
            "params": params,
        }))
        .await;
    }
}

pub struct Session {
    pub id: String,
    pub bridge: Bridge,
}

impl Session {
    /// The whole `rpc.response` or `rpc.error` frame.
    pub async fn try_call(&mut self, method: &str, params: Value) -> Value {
        self.bridge.ask("call", &self.id, method, params).await;
        self.bridge.frame("id", "call").await
    }

    /// The result of a call that must succeed.
    pub async fn call(&mut self, method: &str, params: Value) -> Value {
        let mut frame = self.try_call(method, params).await;
        assert_eq!(frame["type"], "rpc.response", "{frame}");
        frame["result"].take()
    }
}
