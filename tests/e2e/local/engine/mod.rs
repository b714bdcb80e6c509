//! The headless engine, driven over the bridge of `zeromind local`.

mod dependencies;
mod files;
mod format;
mod history;
mod library;
mod luau;
mod shell;
mod shell_from_luau;
mod tasks;
mod tools;
mod upkeep;
mod versions;

use serde_json::{Value, json};

use crate::support::local::{Install, Session, Stack, text};

/// A new stack with its linked owner.
struct Local {
    stack: Stack,
    owner: Install,
}

impl Local {
    async fn world(&self, name: &str) -> World {
        self.attach(&self.owner.create_world(name, false).await).await
    }

    async fn attach(&self, guid: &str) -> World {
        World { guid: guid.into(), session: self.owner.attach(guid).await }
    }
}

struct World {
    guid: String,
    session: Session,
}

impl World {
    /// The result, or the fault as `code: message`.
    async fn try_call(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let mut frame = self.session.try_call(method, params).await;
        if frame["type"] == "rpc.error" {
            return Err(format!("{}: {}", text(&frame["code"]), text(&frame["message"])));
        }
        Ok(frame["result"].take())
    }

    /// The reply of a call. On a slow machine any script that waits may become a task.
    async fn call(&mut self, method: &str, params: Value) -> Value {
        let reply = self.try_call(method, params).await.unwrap();
        if method == "wait" || reply["status"] != "running" {
            return reply;
        }
        let mut ended = self.follow(&reply["taskId"]).await;
        assert_eq!(ended["status"], "finished", "{ended}");
        if method == "execute" { ended } else { ended["result"].take() }
    }

    async fn follow(&mut self, task: &Value) -> Value {
        loop {
            let reply = self.try_call("wait", json!({"taskId": task})).await.unwrap();
            if reply["status"] != "running" {
                return reply;
            }
        }
    }

    async fn eval(&mut self, code: &str) -> Value {
        self.call("execute", json!({"code": code})).await["result"].take()
    }

    async fn write(&mut self, path: &str, content: &str) {
        self.call("write_file", json!({"path": path, "content": content})).await;
    }

    /// The output of a command that must succeed.
    async fn sh(&mut self, command: &str) -> String {
        let reply = self.call("bash", json!({"command": command})).await;
        assert_eq!(reply["exit_code"], 0, "{command}: {reply}");
        text(&reply["stdout"])
    }

    async fn sh_fails(&mut self, command: &str, cause: &str) {
        let reply = self.call("bash", json!({"command": command})).await;
        assert_ne!(reply["exit_code"], 0, "{command}: {reply}");
        assert!(reply["stderr"].as_str().unwrap().contains(cause), "{command}: {reply}");
    }

    /// Expects a failure whose `code: message` holds `cause`.
    async fn refuses(&mut self, method: &str, params: Value, cause: &str) {
        let fault = self.try_call(method, params).await.unwrap_err();
        assert!(fault.contains(cause), "{fault:?} lacks {cause:?}");
    }

    async fn raises(&mut self, code: &str, cause: &str) {
        self.refuses("execute", json!({"code": code}), cause).await;
    }
}

async fn fresh() -> (Local, World) {
    let (stack, owner) = super::owner().await;
    let local = Local { stack, owner };
    let world = local.world("home").await;
    (local, world)
}
