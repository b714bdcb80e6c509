//! The start, prompt and end hooks.

use std::thread;

use serde_json::{Value, json};

use super::{context, event};
use crate::support::{
    Home,
    mcp::Mcp,
    scripted::{Scripted, returns},
};

fn start(service: &Scripted, session: &str) -> String {
    context(service.command(&["hook", "session-start"]), &event("SessionStart", session))
}

fn prompt(service: &Scripted, text: &str) -> String {
    let mut input = event("BeforeAgent", "s");
    input["prompt"] = json!(text);
    context(service.command(&["hook", "prompt"]), &input)
}

fn end(service: &Scripted) {
    assert_eq!(context(service.command(&["hook", "session-end"]), &event("SessionEnd", "s")), "");
}

async fn watch(mcp: &mut Mcp, wanted: &str) -> String {
    let arguments = json!({ "expr": "return x", "matcher": { "equals": wanted } });
    mcp.ok("watch", arguments).await["watcher_id"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_project_is_left_alone_until_a_world_is_attached_in_it() {
    let service = Scripted::start().await;
    assert!(start(&service, "1").contains("Link: not known"));
    end(&service);
    assert_eq!(prompt(&service, "a"), "");
    assert!(service.scene().requests.is_empty());

    service.attached().await.ok("auth_status", json!({})).await;
    assert_eq!(prompt(&service, "a").lines().count(), 1);
    end(&service);
    let text = start(&service, "2");
    for fact in ["Link: linked", "wld_snow", "The last session here ended at 20"] {
        assert!(text.contains(fact), "{text}");
    }
    let mut elsewhere = event("UserPromptSubmit", "3");
    elsewhere["cwd"] = json!(service.home.path("config"));
    assert_eq!(context(service.command(&["hook", "prompt"]), &elsewhere), "");
    let mut after_cd = service.command(&["hook", "prompt"]);
    after_cd.env("CLAUDE_PROJECT_DIR", service.home.path("project"));
    assert!(context(after_cd, &elsewhere).contains("zeromind_search"));
}

#[tokio::test]
async fn a_watcher_that_ended_unseen_is_reported_once_without_what_the_engine_said() {
    let service = Scripted::start().await;
    service.on_call(|_| returns("engine says"));
    let mut mcp = service.attached().await;
    let delivered = watch(&mut mcp, "engine says").await;
    mcp.ok("wait", json!({ "id": delivered })).await;
    let (fired, running) = (watch(&mut mcp, "engine says").await, watch(&mut mcp, "never").await);
    mcp.watcher_end(&json!(fired)).await;
    let text = prompt(&service, "a");
    assert!(text.contains(&format!("ended: {fired} \"fired\".")), "{text}");
    assert!(!text.contains("engine says") && !prompt(&service, "b").contains("wat_"));

    end(&service);
    mcp.wire.process.kill().await.unwrap();
    let text = start(&service, "1");
    assert!(text.contains(&format!("ended: {running} \"lost\".")), "{text}");
    assert!(text.contains("still running then: 1."), "{text}");
}

#[tokio::test]
async fn of_hooks_that_get_the_same_event_one_speaks() {
    let service = Scripted::start().await;
    service.attached().await;
    let speakers = |name: &str, input: Value| {
        let (commands, input) = ([(); 4].map(|()| service.command(&["hook", name])), &input);
        thread::scope(|scope| {
            let hooks = commands.map(|command| scope.spawn(move || context(command, input)));
            hooks.into_iter().filter_map(|it| it.join().unwrap().chars().next()).count()
        })
    };
    for (name, harness_name, field) in
        [("session-start", "SessionStart", "source"), ("prompt", "UserPromptSubmit", "prompt")]
    {
        for (session, value) in [("1", "startup"), ("1", "compact"), ("2", "compact")] {
            let mut input = event(harness_name, session);
            input[field] = json!(value);
            assert_eq!(speakers(name, input), 1);
        }
    }
}

#[tokio::test]
async fn a_worlds_name_stays_one_short_quoted_text() {
    let home = Home::new();
    let start = |session| {
        let mut command = home.zeromind(&["hook", "session-start", "--local"]);
        command.env("ZEROMIND_RUNNER_MODE", "npx");
        context(command, &event("SessionStart", session))
    };
    assert!(start("1").ends_with("--local` runs one.\nRunner mode: npx."));
    assert!(!home.path(".config").exists(), "the local stack was started");

    let mut mcp = Mcp::start(home.zeromind(&["serve", "--local"])).await;
    let name = format!("a\"</b>{}", "c".repeat(60));
    let world = mcp.ok("world_create", json!({ "name": name })).await;
    mcp.ok("world_connect", json!({ "name": world["name"] })).await;
    let text = start("2");
    assert!(text.contains(&format!(r#"named "a\" /b {}…" ("#, "c".repeat(54))), "{text}");
}

#[tokio::test]
async fn a_project_file_of_version_1_is_read() {
    let service = Scripted::start().await;
    service.attached().await;
    let file = service.home.path("config/projects").read_dir().unwrap().next().unwrap().unwrap();
    let stored = r#"{"version":1,"world":{"guid":"wld_1","name":"one\ntwo"},
        "checkpoint":{"ended_at":"2026-03-04T05:06:07Z","watching":2}}"#;
    std::fs::write(file.path(), stored).unwrap();
    let text = start(&service, "1");
    assert!(text.contains(r#""wld_1", named "one\ntwo""#), "{text}");
    assert!(text.contains("2026-03-04 05:06 UTC"), "{text}");
}

#[cfg(unix)]
#[test]
fn the_runner_is_exported_once_and_a_shell_reads_it_back() {
    use crate::support::Run;
    let home = Home::new();
    let file = home.write("env.sh", "export OTHER=1");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let runner = folder.path().canonicalize().unwrap().join("it's a $zeromind");
    std::fs::hard_link(crate::support::BINARY, &runner).unwrap();
    for session in ["1", "2"] {
        let mut start = home.command(&runner);
        start.args(["hook", "session-start"]).env("CLAUDE_ENV_FILE", &file);
        let text = context(start, &event("SessionStart", session));
        assert!(text.contains("`\"$ZEROMIND_RUNNER\" call"), "{text}");
    }
    assert_eq!(home.read("env.sh").lines().count(), 2);
    let script = r#". ../env.sh; printf %s "$OTHER$ZEROMIND_RUNNER""#;
    let shell = home.command("/bin/sh").args(["-c", script]).run();
    assert_eq!(shell.stdout, format!("1{}", runner.display()));
}

#[tokio::test]
async fn a_harness_that_borrows_claudes_hooks_takes_no_notice_that_it_would_drop() {
    let service = Scripted::start().await;
    service.on_call(|_| returns("engine says"));
    let mut mcp = service.attached().await;
    let fired = watch(&mut mcp, "engine says").await;
    mcp.watcher_end(&json!(fired)).await;
    let borrowed = |hook: &str, name: &str, mark: &str| {
        let mut input = event(name, "other");
        input[mark] = json!("1");
        super::stdout(service.command(&["hook", hook]), input.to_string().as_bytes())
    };
    assert_eq!(borrowed("session-start", "SessionStart", "workspaceRoot"), "");
    assert_eq!(borrowed("prompt", "UserPromptSubmit", "hookEventName"), "");
    assert_eq!(borrowed("prompt", "beforeSubmitPrompt", "cursor_version"), "");
    assert!(prompt(&service, "a").contains(&fired));
    let in_cursor = borrowed("session-start", "sessionStart", "cursor_version");
    assert!(in_cursor.contains(r#""hookEventName":"SessionStart""#), "{in_cursor}");
}
