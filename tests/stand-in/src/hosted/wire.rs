//! JSON-RPC over Streamable HTTP.

use std::io::Write;

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use super::{Dialect, ToolCall, tools};
use crate::{Http, StandIn};

const PAGE_TOOLS: usize = 30;

pub async fn serve(service: &StandIn, dialect: Dialect, request: Http) -> Response {
    let header =
        |name: &str| request.headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
    if !header("authorization").starts_with("Bearer ") || !header("authorization").contains("sec_")
    {
        return (
            StatusCode::UNAUTHORIZED,
            [("www-authenticate", r#"Bearer error="invalid_token""#)],
        )
            .into_response();
    }
    if request.line == "DELETE /mcp" {
        service.scene().hosted.sessions.remove(header("mcp-session-id"));
        return StatusCode::OK.into_response();
    }
    if request.line != "POST /mcp" {
        return StatusCode::METHOD_NOT_ALLOWED.into_response();
    }
    if !["application/json", "text/event-stream"].iter().all(|kind| header("accept").contains(kind))
    {
        return StatusCode::NOT_ACCEPTABLE.into_response();
    }
    let (method, params) =
        (request.body["method"].as_str().unwrap_or_default(), &request.body["params"]);
    let mut session = header("mcp-session-id").to_owned();
    if dialect.needs_handshake
        && method != "initialize"
        && !service.scene().hosted.sessions.contains(&session)
    {
        return if session.is_empty() { StatusCode::BAD_REQUEST } else { StatusCode::NOT_FOUND }
            .into_response();
    }
    let answer = match method {
        _ if request.body["id"].is_null() || method.is_empty() => {
            return StatusCode::ACCEPTED.into_response();
        }
        "ping" => Ok("{}".into()),
        "initialize" => {
            let hosted = &mut service.scene().hosted;
            session = hosted.next_id();
            hosted.sessions.insert(session.clone());
            Ok(json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": { "name": "stand-in", "version": "1" } })
                .to_string())
        }
        "tools/list" => {
            let start = params["cursor"].as_str().map_or(0, |it| it.parse().unwrap());
            let all = &service.scene().hosted.tools;
            let (page, next) = (all.iter().skip(start).take(PAGE_TOOLS), start + PAGE_TOOLS);
            let mut listing = json!({ "tools": page.collect::<Vec<_>>() });
            if next < all.len() {
                listing["nextCursor"] = json!(next.to_string());
            }
            Ok(listing.to_string())
        }
        _ => {
            let call = ToolCall {
                tool: request.tool().unwrap().into(),
                arguments: params["arguments"].clone(),
                thread: params["_meta"]["threadId"].as_str().unwrap_or(&session).into(),
            };
            tools::call(service, dialect, call).await
        }
    };
    let (key, value) = match answer {
        Ok(result) => ("result", result),
        Err(message) => ("error", json!({ "code": -32602, "message": message }).to_string()),
    };
    let body = format!(r#"{{"jsonrpc":"2.0","id":{},"{key}":{value}}}"#, request.body["id"]);
    if dialect.streams {
        let progress =
            json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": {} });
        let events =
            format!(": open\r\n\r\ndata: {progress}\r\n\r\nevent: message\r\ndata: {body}\r\n\r\n");
        return ([("content-type", "text/event-stream"), ("mcp-session-id", &session)], events)
            .into_response();
    }
    if !dialect.gzips || !header("accept-encoding").contains("gzip") {
        return ([("content-type", "application/json")], body).into_response();
    }
    let mut packed = GzEncoder::new(Vec::new(), Compression::none());
    packed.write_all(body.as_bytes()).unwrap();
    ([("content-type", "application/json"), ("content-encoding", "gzip")], packed.finish().unwrap())
        .into_response()
}
