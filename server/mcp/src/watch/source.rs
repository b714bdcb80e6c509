//! What a watcher looks at, and how to ask the engine for it.

use std::time::Duration;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::base::{Kind, Result, luau};
use crate::engine::{AttachedWorld, Repetition, Reply, Request, script_value};
use crate::service::ReplyText;

const COMPILE_TIMEOUT: Duration = Duration::from_secs(1);
const UNCOMPILABLE: &str = "does not compile";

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

    pub(super) async fn read(&self, target: &AttachedWorld) -> Result<Value> {
        let path = match self {
            Self::Expr(code) => return evaluate(target, code).await,
            Self::VfsPath(path) => path,
        };
        let read = Request::new("read_file", &json!({ "path": path }));
        match ask(
            target,
            read.with_reply_text(ReplyText::File).repeating(Repetition::Harmless).needing_proof(),
        )
        .await
        {
            Ok(reply) => Ok(content(reply)),
            Err(failure) if failure.is_outage() => Err(failure),
            Err(failure) if failure.is(Kind::NotFound) => Ok(Value::Null),
            // Not every engine has a code for a missing file.
            Err(failure) => {
                match evaluate(target, &format!("return vfs.exists({})", luau::string(path))).await
                {
                    Ok(Value::Bool(false)) => Ok(Value::Null),
                    _ => Err(failure),
                }
            }
        }
    }

    /// Whether no later poll can do better. Any other error may pass, as when a table is not there yet.
    pub(super) async fn cannot_compile(&self, target: &AttachedWorld) -> bool {
        let Self::Expr(code) = self else { return false };
        let check = format!(
            "return if loadstring({}) then nil else \"{UNCOMPILABLE}\"",
            luau::string(code)
        );
        let verdict = timeout(COMPILE_TIMEOUT, evaluate(target, &check)).await;
        matches!(verdict, Ok(Ok(verdict)) if verdict == UNCOMPILABLE)
    }
}

async fn evaluate(target: &AttachedWorld, code: &str) -> Result<Value> {
    ask(target, Request::execute(code)).await.map(script_value)
}

async fn ask(target: &AttachedWorld, request: Request<'_>) -> Result<Value> {
    Reply::finished(target.call(request.for_poll()).await?.reply)
}

fn content(mut reply: Value) -> Value {
    let encoded = reply["content_b64"].as_str().and_then(|it| BASE64_STANDARD.decode(it).ok());
    match (encoded, reply.get_mut("content")) {
        (_, Some(content)) => content.take(),
        (Some(bytes), _) => json!(String::from_utf8_lossy(&bytes)),
        _ => reply,
    }
}
