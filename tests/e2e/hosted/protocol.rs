//! What MCP's specification asks of a client.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};

use super::*;
use crate::support::scripted::{Answer, Fate, Http, reply};

const SEARCH: &str = "zeromind.search";

fn events(body: String) -> Response {
    ([("content-type", "text/event-stream")], body).into_response()
}

fn answer_to(id: &Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": { "content": [text_block("7")] } })
}

/// Has each search answered by the stream that `stream` makes of its request.
fn stream_searches(service: &Scripted, stream: impl Fn(&Value) -> String + Send + 'static) {
    service.on_request(move |request| {
        (request.tool() == Some(SEARCH)).then(|| events(stream(&request.body)))
    });
}

async fn search(mcp: &mut Mcp) -> Value {
    mcp.ok(SEARCH, json!({ "q": "a" })).await
}

fn last_request(service: &Scripted, fits: impl Fn(&Http) -> bool) -> Http {
    service.scene().requests.iter().rfind(|request| fits(request)).unwrap().clone()
}

#[tokio::test]
async fn each_request_names_its_conversation_and_the_revision_that_the_service_chose() {
    let service = service_in(CONTRARY).await;
    service.on_arrival(|scene, request| {
        if request.body["method"] != "initialize" {
            return Fate::Served;
        }
        scene.hosted.sessions.insert("old".into());
        let hello =
            json!({ "id": request.body["id"], "result": { "protocolVersion": "2025-03-26" } });
        Fate::Refused(([("mcp-session-id", "old")], axum::Json(hello)).into_response())
    });
    service.attached().await.execute("a()").await;
    let requests = service.scene().requests.clone();
    let revision = |request: &Http| request.headers["mcp-protocol-version"].clone();
    assert_eq!(
        [&requests[0], requests.last().unwrap()].map(revision),
        ["2025-06-18", "2025-03-26"]
    );
    let mut asking = requests.iter().filter(|request| !request.body["id"].is_null());
    assert!(asking.all(|request| request.body["params"]["_meta"]["threadId"].is_string()));
}

#[tokio::test]
async fn a_service_of_another_revision_is_not_taken_for_one_with_no_endpoint() {
    let refusal = json!({ "id": null, "error": { "code": -32602, "message": "Unsupported protocol version" } });
    let newer = json!({ "id": null, "result": { "protocolVersion": "2031-01-01" } });
    for (status, body) in [(400, refusal.clone()), (200, refusal), (200, newer)] {
        let service = service_in(CONTRARY).await;
        service.scene().has_library_routes = true;
        service.on_request(move |request| {
            reply(status, body.clone()).filter(|_| request.body["method"] == "initialize")
        });
        service
            .window()
            .await
            .fails("world_list", json!({}), "unsupported", &["Update zeromind"])
            .await;
    }
}

#[tokio::test]
async fn an_event_stream_is_read_in_every_form_that_its_standard_allows() {
    let service = service().await;
    let mut mcp = service.window().await;
    for form in [
        "\u{feff}data:{head}{tail}\n\n",
        "data: {head}{tail}\r\r",
        "data: {head}\ndata: {tail}\n\n",
        "unknown: field\nretry: soon\nid\ndata\n\n: comment\ndata: {head}{tail}\n\n",
        "event: a\nevent: message\nid: 1\nid: 2\ndata: {head}{tail}\r\n\r\n",
    ] {
        stream_searches(&service, move |request| {
            let answer = answer_to(&request["id"]).to_string();
            let (head, tail) = answer.split_at(answer.find(',').unwrap());
            form.replace("{head}", head).replace("{tail}", tail)
        });
        assert_eq!(search(&mut mcp).await, 7, "{form:?}");
    }
}

#[tokio::test]
async fn a_stream_that_is_cut_is_resumed_and_its_write_is_not_repeated() {
    let service = service().await;
    let (mut mcp, mut id) = (service.attached().await, Value::Null);
    service.on_arrival(move |_, request| match (request.tool(), &*request.line) {
        (Some("execute"), _) => {
            id = request.body["id"].clone();
            Fate::Garbled(events("id: e1\nretry: 10\ndata:\n\n".into()))
        }
        (_, "GET /mcp") => Fate::Refused(events(format!("data: {}\n\n", answer_to(&id)))),
        _ => Fate::Served,
    });
    assert_eq!(mcp.ok("execute", json!({ "code": "a()" })).await, 7);
    let resumed = last_request(&service, |request| request.line == "GET /mcp");
    assert!(resumed.headers["last-event-id"] == "e1" && service.scene().calls.len() == 1);
}

#[tokio::test]
async fn a_ping_is_answered_progress_is_passed_on_and_new_tools_are_listed() {
    let service = service().await;
    let mut mcp = service.attached().await;
    service.scene().hosted.tools.insert(0, json!({ "name": "bake", "inputSchema": {} }));
    stream_searches(&service, |request| {
        let token = &request["params"]["_meta"]["progressToken"];
        let progress = json!({ "progressToken": token, "progress": 0.5, "message": "Half." });
        let messages = [
            json!({ "id": "p", "method": "ping" }),
            json!({ "method": "notifications/progress", "params": progress }),
            json!({ "method": "notifications/tools/list_changed" }),
            answer_to(&request["id"]),
        ];
        messages.map(|message| format!("data: {message}\n\n")).concat()
    });
    assert_eq!(search(&mut mcp).await, 7);
    let progress = mcp.receive(|message| message["params"]["message"] == "Half.").await;
    assert_eq!(progress["params"]["progress"], 0.5);
    let pong = json!({ "jsonrpc": "2.0", "id": "p", "result": {} });
    service.until(|scene| scene.requests.iter().any(|request| request.body == pong)).await;
    while !names(&mut mcp).await.contains(&"bake".into()) {
        mcp.receive(|message| message["method"] == "notifications/tools/list_changed").await;
    }
}

#[tokio::test]
async fn a_cancellation_is_passed_on_and_the_session_is_ended_at_exit() {
    let service = service_in(CONTRARY).await;
    let mut mcp = service.attached().await;
    service.on_call(|_| Answer::Silence);
    let call = mcp.begin("execute", json!({ "code": "a()" })).await;
    service.until(|scene| scene.calls.len() == 1).await;
    let sent =
        last_request(&service, |request| request.tool() == Some("execute")).body["id"].take();
    mcp.notify("notifications/cancelled", json!({ "requestId": call })).await;
    let cancels_it = |request: &Http| {
        request.body["method"] == "notifications/cancelled"
            && request.body["params"]["requestId"] == sent
    };
    service.until(|scene| scene.requests.iter().any(cancels_it)).await;
    assert!(mcp.close_input().await.success());
    shell(&service, &["call", "world_list"]).await.exits(0);
    assert!(service.scene().hosted.sessions.is_empty());
}

#[tokio::test]
async fn a_refusals_headers_are_heeded() {
    let service = service().await;
    let mut mcp = service.attached().await;
    let challenge = r#"Bearer error="insufficient_scope", scope="publish""#;
    for (status, header, code, phrase) in [
        (StatusCode::SERVICE_UNAVAILABLE, ("retry-after", "300"), "http_503", "in 300 s"),
        (
            StatusCode::FORBIDDEN,
            ("www-authenticate", challenge),
            "insufficient_scope",
            "\"publish\"",
        ),
    ] {
        service.on_request(move |_| Some((status, [header]).into_response()));
        service.scene().requests.clear();
        mcp.fails(SEARCH, json!({ "q": "a" }), code, &[phrase]).await;
        assert_eq!(service.count(POST), 1);
    }
}

#[tokio::test]
async fn an_empty_cursor_leads_to_the_next_page() {
    let service = service().await;
    service.on_request(|request| {
        let tool = |name| json!([{ "name": name, "inputSchema": {} }]);
        let page = match request.body["params"]["cursor"].as_str() {
            None => json!({ "tools": tool("first"), "nextCursor": "" }),
            Some(_) => json!({ "tools": tool("second") }),
        };
        let is_listing = request.body["method"] == "tools/list";
        reply(200, json!({ "id": request.body["id"], "result": page })).filter(|_| is_listing)
    });
    assert!(shell(&service, &["tools"]).await.exits(0).stdout.contains("second"));
}
