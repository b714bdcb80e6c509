//! Pins, claims and branches, over the scene's tabs.

use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{Dialect, ToolCall};
use crate::{Answer, Scene, StandIn};

pub const NO_ENGINE: &str = "no_active_session";

fn sessions(scene: &Scene, thread: &str) -> Vec<Value> {
    let describe = |(tab, world): &(String, String)| {
        let is_claimed =
            scene.hosted.pins.iter().any(|(other, pinned)| other != thread && pinned == tab);
        let mut session = json!({ "session_id": tab, "world_guid": world, "branch": "main", "kind": "browser", "drivable": true, "claimed_by_another": is_claimed });
        for (key, value) in
            scene.hosted.tab_fields.get(tab).and_then(Value::as_object).into_iter().flatten()
        {
            session[key] = value.clone();
        }
        session
    };
    scene.tabs.iter().map(describe).collect()
}

fn pinned(scene: &Scene, thread: &str) -> Option<String> {
    scene.hosted.pins.get(thread).filter(|pin| scene.tabs.iter().any(|tab| tab.0 == **pin)).cloned()
}

pub fn list(scene: &Scene, dialect: Dialect, thread: &str) -> Value {
    let pinned = pinned(scene, thread)
        .map(|id| if dialect.is_wordy { json!({ "session_id": id }) } else { json!(id) });
    json!({ "sessions": sessions(scene, thread), "pinned": pinned })
}

pub fn connect(scene: &mut Scene, dialect: Dialect, call: &ToolCall) -> Answer {
    let fits = |session: &&Value| {
        let pairs = [
            ("session", "session_id"),
            ("world", "world_guid"),
            ("guid", "world_guid"),
            ("branch", "branch"),
        ];
        session["drivable"] == true
            && pairs.iter().all(|(given, field)| {
                call.arguments.get(given).is_none_or(|it| *it == session[field])
            })
    };
    let sessions = sessions(scene, &call.thread);
    let fitting: Vec<_> = sessions.iter().filter(fits).collect();
    let Some(newest) = fitting.last() else {
        return Answer::Result(
            json!({ "connected": false, "waited_ms": 30_000, "editor": { "state": "closed" } }),
        );
    };
    if fitting.iter().any(|it| it["branch"] != newest["branch"]) {
        return Answer::Error("ambiguous_branch", "Several branches are open. Name one.");
    }
    if newest["claimed_by_another"] == true && !dialect.takes_over {
        return Answer::Error("session_claimed", "Another conversation holds that engine.");
    }
    let tab = newest["session_id"].as_str().unwrap();
    scene.hosted.pins.retain(|_, pinned| pinned != tab);
    scene.hosted.pins.insert(call.thread.clone(), tab.into());
    Answer::Result(
        json!({ "connected": true, "session_id": tab, "world_guid": newest["world_guid"], "branch": newest["branch"] }),
    )
}

pub fn open(scene: &mut Scene, call: &ToolCall) -> Answer {
    let (world, Some(tab)) =
        (call.arguments["world"].as_str().unwrap(), pinned(scene, &call.thread))
    else {
        return Answer::Result(json!({ "next": "Start an engine." }));
    };
    let branch = call.arguments["branch"].as_str().unwrap_or("main");
    scene.load(&tab, world, branch);
    Answer::Result(json!({ "switched": true, "session_id": tab, "world": world, "branch": branch }))
}

/// A conversation with no engine gets the only free one, whichever world that has open.
pub fn is_any_usable(scene: &mut Scene, thread: &str) -> bool {
    let mut free = sessions(scene, thread);
    free.retain(|it| it["drivable"] == true && it["claimed_by_another"] == false);
    if let (None, [only]) = (pinned(scene, thread), &free[..]) {
        scene.hosted.pins.insert(thread.into(), only["session_id"].as_str().unwrap().into());
    }
    pinned(scene, thread).is_some()
}

pub async fn relay(service: &StandIn, thread: &str, method: &str, params: Value) -> Answer {
    let (sender, answer) = oneshot::channel();
    {
        let mut scene = service.scene();
        if !is_any_usable(&mut scene, thread) {
            return Answer::Error(NO_ENGINE, "No engine is connected.");
        }
        let (id, tab) = (scene.hosted.next_id(), pinned(&scene, thread).unwrap());
        let session =
            sessions(&scene, thread).into_iter().find(|it| it["session_id"] == tab).unwrap();
        let mut call = json!({ "id": id, "target_session": tab, "world": session["world_guid"], "branch": session["branch"], "method": method });
        call["params"] = params;
        scene.hosted.waiting.insert(id, (tab, sender));
        let said = scene.take(&call);
        scene.answer(&call, said);
    }
    answer.await.unwrap_or(Answer::Error("engine_gone", "The engine went away."))
}

/// Answered from what the engine script says of the task in Luau.
pub async fn wait(service: &StandIn, call: &ToolCall) -> Answer {
    let task = &call.arguments["taskId"];
    let mut reply = json!({ "taskId": task });
    for field in ["status", "result"] {
        let code = json!({ "code": format!("return tasks.{field}({task})") });
        match relay(service, &call.thread, "execute", code).await {
            Answer::Result(mut said) => reply[field] = said["result"].take(),
            other => return other,
        }
        if reply["status"] == "running" {
            break;
        }
    }
    Answer::Result(reply)
}
