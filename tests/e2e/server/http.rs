//! `zeromind serve --transport http`.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{
    HANG_TIMEOUT, Home, Run,
    local::text,
    mcp::{Mcp, Wire, assert_failure, stateless_meta},
    scripted::{Scripted, eventually},
};

const SERVE: [&str; 5] = ["serve", "--transport", "http", "--listen", "127.0.0.1:0"];
const TOKEN: &str = "open-sesame";
const STATELESS: &str = "2026-07-28";

struct Server {
    process: Child,
    url: String,
    http: reqwest::Client,
}

impl Server {
    fn start(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        #[allow(deprecated, reason = "ring is the one TLS provider that we build")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(HANG_TIMEOUT);
        Self { process, url, http: http.build().unwrap() }
    }

    fn of(service: &Scripted, variables: &[(&str, &str)]) -> Self {
        service.scene().open_tab("ses_kart", "wld_kart");
        let mut command = service.command(&SERVE);
        command.env("ZEROMIND_HTTP_TOKEN", TOKEN).envs(variables.iter().copied());
        Self::start(command)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, self.url.replace("/mcp", path));
        request.header("accept", "application/json, text/event-stream")
    }

    fn initialize(&self) -> RequestBuilder {
        let client = json!({ "name": "tests", "version": "1" });
        let params =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        self.request(Method::POST, "/mcp").json(&rpc("initialize", params))
    }

    fn client(&self, path: &'static str) -> Client<'_> {
        Mcp::over(Posts { server: self, path, session: None, status: 0, replies: VecDeque::new() })
    }

    async fn session(&self) -> Client<'_> {
        let mut client = self.client("/mcp");
        client.initialize("tests").await;
        assert_eq!(client.wire.status, 202);
        client
    }

    fn stateless(&self, program: &str, path: &'static str) -> Client<'_> {
        let mut client = self.client(path);
        client.meta = stateless_meta(program, json!({}));
        client
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

type Client<'a> = Mcp<Posts<'a>>;

/// Each message is a request, whose whole answer is read at once.
struct Posts<'a> {
    server: &'a Server,
    path: &'static str,
    session: Option<String>,
    /// That of the last answer.
    status: u16,
    replies: VecDeque<String>,
}

impl Wire for Posts<'_> {
    async fn write_line(&mut self, line: &[u8]) {
        let message: Value = serde_json::from_slice(line).unwrap();
        let mut request = self.server.request(Method::POST, self.path).bearer_auth(TOKEN);
        if let Some(id) = &self.session {
            request = request.header("mcp-session-id", id);
        } else if message["method"] == "tools/call" {
            request = request
                .header("mcp-protocol-version", STATELESS)
                .header("mcp-method", "tools/call");
            request = request.header("mcp-name", text(&message["params"]["name"]));
        }
        let response = request.json(&message).send().await.unwrap();
        if let Some(id) = response.headers().get("mcp-session-id") {
            self.session = Some(id.to_str().unwrap().into());
        }
        self.status = response.status().as_u16();
        let events = response.text().await.unwrap();
        let replies = events.lines().filter_map(|line| line.strip_prefix("data:"));
        self.replies.extend(replies.filter(|it| !it.trim().is_empty()).map(String::from));
    }

    async fn read_line(&mut self) -> Option<String> {
        self.replies.pop_front()
    }
}

impl Client<'_> {
    async fn status_of_a_call(&mut self) -> u16 {
        self.begin("world_list", json!({})).await;
        self.wire.status
    }

    async fn attach(&mut self, world: &str) {
        self.call("world_connect", json!({ "name": world })).await.unwrap();
    }

    /// The tab that a call goes to.
    async fn tab(&mut self) -> Result<String, Value> {
        Ok(text(&self.call("execute", json!({ "code": "x" })).await?["result"][0]))
    }

    /// Starts a watcher that never fires, and gives a way to read its state.
    async fn watch(&mut self) -> impl Fn() -> Value + use<> {
        self.attach("snowboard").await;
        let watch = json!({ "expr": "return 1", "matcher": { "equals": 2 } });
        let path = text(&self.call("watch", watch).await.unwrap()["fire_path"]);
        move || {
            serde_json::from_slice::<Value>(&std::fs::read(&path).unwrap()).unwrap()["state"].take()
        }
    }
}

fn rpc(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[test]
fn an_address_that_is_not_a_loopback_ip_is_bad_usage() {
    let home = Home::new();
    for address in ["0.0.0.0:0", "[::]:0", "127.example.test:0", "127.0.0.1"] {
        // An unusable token keeps a server that took the address from ever binding it.
        let mut command = home.zeromind(&[&SERVE[..4], &[address]].concat());
        let output = command.env("ZEROMIND_HTTP_TOKEN", "two words").run();
        assert_eq!(output.status.code(), Some(2), "{address}");
    }
    let on_stdio = home.zeromind(&["serve", "--listen", "127.0.0.1:0"]).run();
    assert_eq!(on_stdio.status.code(), Some(2));
}

#[tokio::test]
async fn the_token_is_generated_once_kept_private_and_required() {
    let service = Scripted::start().await;
    let mut first = Server::start(service.command(&SERVE));
    let token = service.home.read("config/http-token");
    assert_eq!(token.len(), 64);
    #[cfg(unix)]
    {
        let file = service.home.path("config/http-token").metadata().unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file) & 0o777, 0o600);
    }
    let second = Server::start(service.command(&SERVE));
    for server in [&first, &second] {
        assert_eq!(status(server.initialize()).await, 401);
        assert_eq!(status(server.initialize().bearer_auth(&token[1..])).await, 401);
        assert_eq!(status(server.initialize().bearer_auth(&token)).await, 200);
        assert_eq!(status(server.request(Method::GET, "/healthz")).await, 200);
    }
    first.process.kill().unwrap();
    let log = std::io::read_to_string(first.process.stderr.take().unwrap()).unwrap();
    assert!(log.contains("http-token") && !log.contains(&token), "{log}");
}

#[tokio::test]
async fn a_foreign_origin_or_host_is_refused_on_every_route() {
    let service = Scripted::start().await;
    let server = Server::of(&service, &[]);
    for path in ["/mcp", "/healthz", "/other"] {
        for (header, value) in [
            ("origin", "https://example.test"),
            ("origin", "null"),
            ("origin", "http://127.0.0.1:1"),
            ("host", "example.test"),
            ("host", "127.0.0.1.example.test"),
        ] {
            let request = server.request(Method::GET, path).bearer_auth(TOKEN);
            assert_eq!(status(request.header(header, value)).await, 403, "{path} {value}");
        }
    }
    let own = server.initialize().header("origin", server.url.replace("/mcp", ""));
    assert_eq!(status(own.bearer_auth(TOKEN)).await, 200);
}

#[tokio::test]
async fn each_client_has_its_own_world() {
    let service = Scripted::start().await;
    let server = Server::of(&service, &[]);
    for [mut a, mut b] in [
        [server.session().await, server.session().await],
        [server.stateless("one", "/mcp"), server.stateless("other", "/mcp")],
        [server.stateless("one", "/mcp?client=a"), server.stateless("one", "/mcp?client=b")],
    ] {
        a.attach("snowboard").await;
        assert_failure(&b.tab().await.unwrap_err(), "not_connected", &[]);
        b.attach("kart").await;
        assert_eq!([a.tab().await.unwrap(), b.tab().await.unwrap()], ["ses_1", "ses_kart"]);
    }
}

#[tokio::test]
async fn stateless_windows_of_one_program_never_reach_each_others_world_unawares() {
    let service = Scripted::start().await;
    let server = Server::of(&service, &[]);
    let [mut a, mut b] = [(); 2].map(|()| server.stateless("one", "/mcp"));
    a.attach("snowboard").await;
    let result = b.call("execute", json!({ "code": "x" })).await.unwrap();
    assert_eq!(result["attached_world"], "snowboard");

    b.attach("kart").await;
    service.scene().calls.clear();
    let meant_for = |world| json!({ "code": "x", "attached_world": world });
    assert_failure(&a.tab().await.unwrap_err(), "ambiguous_world", &["kart", "?client="]);
    a.call("execute", meant_for("snowboard")).await.unwrap_err();
    assert!(service.scene().calls.is_empty());
    let result = b.call("execute", meant_for("kart")).await.unwrap();
    assert_eq!(result["result"], json!(["ses_kart", { "code": "x" }]));
}

#[tokio::test]
async fn a_large_file_fits_in_a_request() {
    let service = Scripted::start().await;
    service
        .on_call(|call| crate::support::scripted::returns(text(&call["params"]["content"]).len()));
    let server = Server::of(&service, &[]);
    let mut client = server.session().await;
    client.attach("snowboard").await;
    let write = json!({ "path": "/source/a", "content": "a".repeat(5 << 20) });
    assert_eq!(client.call("write_file", write).await.unwrap()["result"], 5 << 20);
}

#[tokio::test]
async fn an_idle_client_loses_its_world_and_its_watchers() {
    let service = Scripted::start().await;
    let server = Server::of(&service, &[("ZEROMIND_HTTP_IDLE_MS", "5000")]);
    let mut session = server.session().await;
    let first = session.watch().await;
    let mut stateless = server.stateless("one", "/mcp");
    let second = stateless.watch().await;
    eventually(|| first() == "cancelled" && second() == "cancelled").await;
    assert_eq!(session.status_of_a_call().await, 404);
    assert_failure(&stateless.tab().await.unwrap_err(), "not_connected", &[]);
}

#[tokio::test]
async fn a_full_server_refuses_new_clients_and_keeps_serving_the_others() {
    let service = Scripted::start().await;
    let server = Server::of(&service, &[]);
    let mut known = server.stateless("one", "/mcp");
    known.attach("snowboard").await;
    for _ in 1..256 {
        assert_eq!(status(server.initialize().bearer_auth(TOKEN)).await, 200);
    }
    assert_eq!(status(server.initialize().bearer_auth(TOKEN)).await, 503);
    assert_eq!(server.stateless("new", "/mcp").status_of_a_call().await, 503);
    assert_eq!(known.tab().await.unwrap(), "ses_1");
}

#[cfg(unix)]
#[tokio::test]
async fn a_signal_stops_the_server_and_its_watchers() {
    let service = Scripted::start().await;
    let mut server = Server::of(&service, &[]);
    let state = server.session().await.watch().await;
    let kill = format!("kill -TERM {}", server.process.id());
    service.home.command("/bin/sh").args(["-c", &kill]).status().unwrap();
    assert!(server.process.wait().unwrap().success());
    assert_eq!(state(), "cancelled");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn closed_sessions_leave_no_memory_behind() {
    let service = Scripted::start().await;
    let server = Server::of(&service, &[]);
    let kib_after = async |sessions: usize| {
        for _ in 0..sessions {
            let id = server.session().await.wire.session.unwrap();
            status(
                server
                    .request(Method::DELETE, "/mcp")
                    .header("mcp-session-id", id)
                    .bearer_auth(TOKEN),
            )
            .await;
        }
        let state =
            std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
        let line = state.lines().find(|line| line.starts_with("RssAnon")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<i64>().unwrap()
    };
    let (warm, later) = (kib_after(200).await, kib_after(1000).await);
    assert!(later - warm < 2000, "{warm} KiB grew to {later}");
}

#[cfg(unix)]
#[tokio::test]
async fn stalled_connections_are_closed_and_others_are_answered() {
    let home = Home::new();
    let mut command = home.command("/bin/sh");
    command.args(["-c", r#"ulimit -n 64 && exec "$0" "$@""#, crate::support::BINARY]).args(SERVE);
    let server = Server::start(command);
    let stall = |_| {
        let address = server.url.trim_start_matches("http://").trim_end_matches("/mcp");
        let mut connection = std::net::TcpStream::connect(address).unwrap();
        std::io::Write::write_all(&mut connection, b"POST /mcp HTTP/1.1\r\nHost").unwrap();
        connection
    };
    let _stalled: Vec<_> = (0..70).map(stall).collect();
    assert_eq!(status(server.request(Method::GET, "/healthz")).await, 200);
}
