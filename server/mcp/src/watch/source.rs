//! What a watcher looks at, and how to ask the engine for it.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Failure, Result,
    engine::{
        Request, Target,
        reply::{Reply, script_value},
    },
};

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    Expr(String),
    VfsPath(String),
}

impl Source {
    pub fn is_file(&self) -> bool {
        matches!(self, Self::VfsPath(_))
    }

    pub(super) async fn read(&self, target: &Target) -> Result<Value> {
        let request = match self {
            Self::Expr(code) => Request::execute(code),
            Self::VfsPath(path) => Request::new("read_file", &json!({ "path": path })),
        };
        let reply =
            target.call(request.in_background()).await.and_then(|it| Reply::finished(it.reply));
        match (self, reply) {
            (Self::Expr(_), reply) => reply.map(script_value),
            (Self::VfsPath(_), Ok(reply)) => Ok(content(reply)),
            (Self::VfsPath(_), Err(failure)) if mentions(&failure, MISSING) => Ok(Value::Null),
            (Self::VfsPath(_), Err(failure)) => Err(failure),
        }
    }
}

const MISSING: &[&str] = &["not_found", "not found", "no such", "does not exist", "enoent"];

/// Whether no later poll can do better. Other errors may pass, as when a table is not there yet.
pub(super) fn is_hopeless(failure: &Failure) -> bool {
    mentions(failure, &["syntax", "compile", "parse error", "when parsing", "incomplete statement"])
}

/// Engines have no fixed error codes, so their wording has to do.
pub(super) fn mentions(failure: &Failure, phrases: &[&str]) -> bool {
    let said = format!("{} {}", failure.code, failure.message).to_lowercase();
    failure.http_status().is_none() && phrases.iter().any(|phrase| said.contains(phrase))
}

fn content(mut reply: Value) -> Value {
    let encoded = reply["content_b64"].as_str().and_then(|it| BASE64_STANDARD.decode(it).ok());
    match (encoded, reply.get_mut("content")) {
        (_, Some(content)) => content.take(),
        (Some(bytes), _) => json!(String::from_utf8_lossy(&bytes)),
        _ => reply,
    }
}
