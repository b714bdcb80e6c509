//! The local stack, driven through `zeromind local`.

mod bridge;
mod engage;
mod engine;
mod identity;
mod library;
mod privacy;
mod server;
mod storage;
mod worlds;

use serde_json::{Value, json};

use crate::support::local::{Install, Session, Stack, text};

const NO_BODY: Value = Value::Null;

async fn owner() -> (Stack, Install) {
    let stack = Stack::start();
    let owner = stack.link("owner").await;
    (stack, owner)
}

/// One text field of each item of a list.
#[track_caller]
fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

/// The names that an asset search finds, in order.
async fn found(install: &Install, query: &str) -> Vec<String> {
    column(&install.get(&format!("/v1/discover?{query}")).await["hits"], "display_name")
}

async fn guid_of(install: &Install, name: &str) -> String {
    text(&install.get(&format!("/v1/discover?q={name}")).await["hits"][0]["asset_guid"])
}

/// Writes files under `/source` and publishes them.
async fn push(session: &mut Session, files: &[(&str, &str)]) {
    for (path, content) in files {
        let file = json!({ "path": format!("/source/{path}"), "content": content });
        session.call("write_file", file).await;
    }
    let command = "cd /source && zm add . && zm commit -m change && zm push";
    let shell = session.call("bash", json!({ "command": command })).await;
    assert_eq!(shell["exit_code"], 0, "{shell}");
}

/// Makes a world that has published `files`, and returns its guid.
async fn publish(install: &Install, name: &str, public: bool, files: &[(&str, &str)]) -> String {
    let world = install.create_world(name, public).await;
    push(&mut install.attach(&world).await, files).await;
    world
}

/// Expects a refusal with that status, whose message holds `cause`.
async fn refused(install: &Install, line: &str, body: Value, status: u16, cause: &str) {
    let (actual, reply) = install.send(line, body).await;
    assert_eq!(actual, status, "{line}: {reply}");
    assert!(
        reply["error"].is_string() && text(&reply["message"]).contains(cause),
        "{line}: {reply}"
    );
}

/// Changes the stack's database from outside, to stand in for the passing of time.
fn alter(stack: &Stack, sql: &str) {
    database(&stack.home).execute_batch(sql).unwrap();
}

pub fn database(home: &crate::support::Home) -> rusqlite::Connection {
    rusqlite::Connection::open(home.path("data/local/zeromind.db")).unwrap()
}
