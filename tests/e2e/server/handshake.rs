//! Starting, stopping, and input that is not MCP.

use serde_json::{Value, json};

use crate::support::{
    Home, Run,
    mcp::{Mcp, outcome},
    scripted::Scripted,
};

#[tokio::test]
async fn both_handshakes_and_the_listing_need_no_network_and_no_files() {
    let service = Scripted::start().await;
    std::fs::remove_dir_all(service.home.path("config")).unwrap();
    let mut older = Mcp::spawn(service.command(&[]));
    let server = older.initialize("tests").await;
    assert_eq!(server["serverInfo"]["version"], env!("CARGO_PKG_VERSION"));
    let tools = older.tools().await;
    older.ok("zeromind_help", json!({})).await;

    let mut newer = Mcp::spawn(service.command(&["serve"]));
    let params = json!({ "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "tests", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    } });
    let discovered = newer.request("server/discover", params.clone()).await["result"].take();
    assert!(discovered["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")));
    assert_eq!(discovered["instructions"], server["instructions"]);
    assert_eq!(newer.request("tools/list", params).await["result"]["tools"], json!(tools));

    assert!(service.scene().requests.is_empty());
    assert!(!service.home.path("config").exists());
}

#[tokio::test]
async fn the_end_of_input_ends_the_server_and_its_watchers() {
    let service = Scripted::start().await;
    assert!(Mcp::spawn(service.command(&[])).close_input().await.success());
    let mut mcp = service.attached().await;
    let watcher = mcp.ok("watch", json!({ "expr": "return 1", "matcher": { "equals": 2 } })).await;
    mcp.begin("world_connect", json!({ "name": "kart", "timeout_ms": 1_000_000 })).await;
    let last = mcp.begin("zeromind_help", json!({})).await;
    assert!(mcp.close_input().await.success());
    assert!(mcp.finish(last).await.is_ok());
    let state = std::fs::read_to_string(watcher["fire_path"].as_str().unwrap()).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&state).unwrap()["state"], "cancelled");
}

#[tokio::test]
async fn help_and_version_print_and_exit() {
    let service = Scripted::start().await;
    for (flag, expected) in [("--version", env!("CARGO_PKG_VERSION")), ("--help", "serve")] {
        let output = service.command(&[flag]).run();
        assert!(output.status.success() && output.stdout.contains(expected));
    }
    assert!(service.scene().requests.is_empty());
}

#[test]
fn a_bad_setting_is_named() {
    let settings = [
        ("ZEROMIND_ISSUER", "origozero.ai"),
        ("ZEROMIND_BRIDGE_URL", "wss://user:hunter2@example.com"),
        ("ZEROMIND_TOOL_TIMEOUT_MS", "3s"),
        ("ZEROMIND_TOOL_NAMES", "dots"),
        ("ZEROMIND_ENGINE_ROUTE", "both"),
    ];
    for (name, value) in settings {
        let output = Home::new().zeromind(&[]).env(name, value).run();
        let said = output.stderr;
        assert!(
            output.status.code() == Some(1) && said.contains(name) && !said.contains("hunter2"),
            "{said}"
        );
    }
}

#[tokio::test]
async fn every_bad_line_gets_an_answer() {
    let home = Home::new();
    let mut mcp = Mcp::start(home.zeromind(&[])).await;
    let lines: [(&[u8], i64, Value); 8] = [
        (b"{nonsense", -32700, Value::Null),
        (b"\xff\xfe", -32700, Value::Null),
        (
            br#"{"jsonrpc":"2.0","method":"ping","params":{"a":"\ud83d"},"id":70}"#,
            -32700,
            json!(70),
        ),
        (b"[]", -32600, Value::Null),
        (br#"[{"jsonrpc":"2.0","id":71,"method":"ping"}]"#, -32600, Value::Null),
        (br#"{"id":72,"method":"ping"}"#, -32600, json!(72)),
        (br#"{"jsonrpc":"2.0","id":"x"}"#, -32600, json!("x")),
        (br#"{"jsonrpc":"2.0","id":73,"method":"tools/call"}"#, -32602, json!(73)),
    ];
    for (line, code, id) in lines {
        mcp.write(line).await;
        let answer = mcp.receive(|_| true).await;
        assert_eq!((&answer["error"]["code"], &answer["id"]), (&json!(code), &id), "{answer}");
    }
    mcp.write("\n\u{feff}{\"jsonrpc\":\"2.0\",\"id\":74,\"method\":\"ping\"}\r").await;
    assert_eq!(mcp.receive(|_| true).await["result"], json!({}));
}

#[tokio::test]
async fn a_request_over_the_limit_is_refused_by_its_id() {
    let home = Home::new();
    let mut mcp = Mcp::start(home.zeromind(&[])).await;
    let head = br#"{"jsonrpc":"2.0","method":"tools/call","params":{"name":"execute","arguments":{"code":""#;
    mcp.write([head, &vec![b' '; 129 << 20][..], br#""}},"id":900}"#].concat()).await;
    assert!(mcp.response(900).await["error"]["message"].as_str().unwrap().contains("128 MiB"));
    mcp.ok("zeromind_help", json!({})).await;
}

#[tokio::test]
async fn arguments_may_be_null_or_spelled_as_a_string() {
    let home = Home::new();
    let mut mcp = Mcp::start(home.zeromind(&[])).await;
    let mut help = async |arguments: Value| {
        mcp.request("tools/call", json!({ "name": "zeromind_help", "arguments": arguments })).await
    };
    assert!(outcome(help(Value::Null).await).unwrap()["topics"].is_array());
    assert_eq!(outcome(help(json!(r#"{"topic":"linking"}"#)).await).unwrap()["topic"], "linking");
    assert_eq!(help(json!("linking")).await["error"]["code"], -32602);
}

#[tokio::test]
async fn output_is_only_answers_even_with_the_log_on() {
    let service = Scripted::start().await;
    let mut command = service.command(&["--verbose"]);
    command.stderr(std::process::Stdio::null());
    let mut mcp = Mcp::start(command).await;
    mcp.ok("auth_status", json!({})).await;
    mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
    mcp.execute("a()").await;
    assert!(mcp.unread.iter().all(|it| it["method"] == "notifications/progress"));
    let unasked = service.command(&[]).run();
    assert!(unasked.status.success() && unasked.stdout.is_empty());
}
