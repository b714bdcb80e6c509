//! The `url` mode, with a real HTTP server.

use std::{convert::Infallible, future::pending, io};

use axum::{
    Json, Router,
    body::Body,
    http::{HeaderMap, StatusCode},
    response::Redirect,
    routing::post,
};
use futures_util::stream;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{home_with, zeromind};
use crate::support::{Home, mcp::Mcp};

const TOKEN: &str = "studio-token-1234";
const HEADERS: &str =
    "headers = { X-Team = 'art', Authorization = { env = 'STUDIO', prefix = 'Bearer ' } }";

async fn echo(headers: HeaderMap, Json(body): Json<Value>) -> Json<Value> {
    let header = |name| headers.get(name).map(|it| it.to_str().unwrap());
    let is_known = header("authorization") == Some(&format!("Bearer {TOKEN}"));
    Json(json!([body, header("x-team"), header("authorization"), is_known]))
}

/// A server with one tool, `remote`, which posts to `route`.
async fn serving(route: &str, fields: &str) -> (Mcp, Home) {
    let flood = || stream::repeat(Ok::<_, Infallible>("x".repeat(4096)));
    let router = Router::new()
        .route("/echo", post(echo))
        .route("/refuse", post(async || (StatusCode::FORBIDDEN, format!("{TOKEN} has expired"))))
        .route("/move", post(async || Redirect::temporary("/echo")))
        .route("/hang", post(pending::<()>))
        .route("/stall", post(async || Body::from_stream(stream::pending::<io::Result<String>>())))
        .route("/flood", post(async move || Body::from_stream(flood())))
        .route(
            "/crash",
            post(async || Body::from_stream(stream::iter([Ok("half"), Err(io::Error::other(""))]))),
        );
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}{route}?key=in-the-address", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    let home = home_with(&[("remote", &format!("url = '{url}'\n{fields}"))]);
    let mut command = zeromind(&home, &[]);
    command.envs([
        ("STUDIO", TOKEN),
        ("ZEROMIND_INSTALL_ID", "a"),
        ("ZEROMIND_INSTALL_SECRET", "b"),
    ]);
    (Mcp::start(command).await, home)
}

#[tokio::test]
async fn the_json_is_posted_with_the_declared_headers_and_never_our_bearer() {
    let (mut mcp, _home) = serving("/echo", HEADERS).await;
    let answer = mcp.ok("remote", json!({ "a": "é" })).await;
    assert_eq!(answer, json!([{ "a": "é" }, "art", "Bearer [hidden]", true]));

    let (mut mcp, _home) = serving("/echo", "").await;
    assert_eq!(mcp.ok("remote", json!({})).await, json!([{}, null, null, false]));

    let (mut mcp, _home) = serving("/echo", "headers.X-Key.env = 'UNSET'").await;
    mcp.fails("remote", json!({}), "invalid_setting", &["UNSET"]).await;
}

#[tokio::test]
async fn each_kind_of_failure_has_its_code_and_shows_no_secret() {
    for (route, limit, code, detail) in [
        ("/refuse", "", "http_error", r#""status":403,"body":"[hidden] has expired""#),
        ("/move", "", "http_error", r#""status":307"#),
        ("/crash", "", "http_error", "failed"),
        ("/flood", "", "output_too_large", "1048576 bytes"),
        ("/hang", "timeout_ms = 100", "timeout", "100 ms"),
        ("/stall", "timeout_ms = 100", "timeout", "100 ms"),
    ] {
        let (mut mcp, _home) = serving(route, &format!("{HEADERS}\n{limit}")).await;
        let failure = mcp.fails("remote", json!({}), code, &[]).await.to_string();
        assert!(failure.contains(detail), "{failure}");
        assert!(!failure.contains(TOKEN) && !failure.contains("in-the-address"), "{failure}");
    }
}
