//! `zeromind tools` and `zeromind call`.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{
    Home, Ran, Run,
    local::{Stack, text},
    mcp::{Mcp, assert_failure},
    scripted::{Answer, Scripted},
};

/// The exit status, stdout and stderr.
async fn run(command: Command) -> (i32, String, String) {
    let Ran { status, stdout, stderr } = command.run_beside().await;
    (status.code().unwrap(), stdout, stderr)
}

async fn printed(command: Command, expected_status: i32) -> Value {
    command.run_beside().await.exits(expected_status).json()
}

async fn local(home: &Home, args: &[&str], expected_status: i32) -> Value {
    printed(home.zeromind(&[&["call", "--local"], args].concat()), expected_status).await
}

async fn home_with_world() -> Home {
    let home = Home::new();
    local(&home, &["world_create", r#"{"name":"a"}"#], 0).await;
    local(&home, &["world.connect", r#"{"name":"a"}"#], 0).await;
    home
}

#[tokio::test]
async fn the_tools_are_those_that_an_mcp_client_is_given() {
    let home = Home::new();
    let served = Mcp::start(home.zeromind(&[])).await.tools().await;
    assert_eq!(printed(home.zeromind(&["tools", "--json"]), 0).await, json!(served));
    assert_eq!(run(home.zeromind(&["tools"])).await.1.lines().count(), served.len());
    let (_, described, _) = run(home.zeromind(&["tools", "world.create"])).await;
    assert!(described.contains("\n  name (string, required)\n"), "{described}");
}

#[tokio::test]
async fn bad_usage_exits_2_and_a_failure_exits_1_with_its_json() {
    let home = Home::new();
    for (args, phrase) in [
        (&["call", "exeute"][..], "The nearest is execute"),
        (&["call", "nope"], "from the list of tools"),
        (&["tools", "exeute"], "The nearest is execute"),
        (&["call", "execute", "{code:1}"], "line 1 column 2"),
        (&["call", "execute", "[]"], "one JSON object"),
        (&["call", "execute", "-"], "one JSON object"),
    ] {
        let (status, stdout, stderr) = run(home.zeromind(args)).await;
        assert!(status == 2 && stdout.is_empty() && stderr.contains(phrase), "{args:?}: {stderr}");
    }
    let failure = printed(home.zeromind(&["call", "execute", r#"{"code":"x"}"#]), 1).await;
    assert_failure(&failure, "not_connected", &["--world"]);
    let delete = ["call", "--read-only", "world_delete", r#"{"name":"a"}"#];
    assert_failure(&printed(home.zeromind(&delete), 1).await, "read_only", &[]);
}

#[tokio::test]
async fn a_folder_remembers_its_world_until_it_disconnects() {
    let home = home_with_world().await;
    let content = "é".repeat(40_000);
    let write = json!({ "path": "/source/a.txt", "content": content });
    let input = home.write("input.json", format!("\u{feff}{write}\r\n"));
    let mut command = home.zeromind(&["call", "write_file", "-", "--local"]);
    command.stdin(fs::File::open(input).unwrap());
    printed(command, 0).await;
    let read = ["read_file", r#"{"path":"/source/a.txt"}"#];
    assert_eq!(local(&home, &read, 0).await["content"], content);

    let mut elsewhere = home.zeromind(&["call", "--local", read[0], read[1]]);
    elsewhere.current_dir(home.path(""));
    assert_failure(&printed(elsewhere, 1).await, "not_connected", &[]);
    local(&home, &["world_disconnect"], 0).await;
    assert_failure(&local(&home, &read, 1).await, "not_connected", &[]);
    assert_eq!(local(&home, &[read[0], read[1], "--world", "a"], 0).await["content"], content);
    assert_failure(&local(&home, &read, 1).await, "not_connected", &[]);
    let missing = local(&home, &[read[0], read[1], "--world", "b"], 1).await;
    assert_failure(&missing, "world_not_found", &[]);
}

#[tokio::test]
async fn a_folder_forgets_its_world_when_that_one_is_deleted() {
    let home = home_with_world().await;
    let execute = ["execute", r#"{"code":"return 1"}"#];
    local(&home, &["world_create", r#"{"name":"b"}"#], 0).await;
    local(&home, &["world_delete", r#"{"name":"b"}"#], 0).await;
    local(&home, &execute, 0).await;
    local(&home, &["world_delete", r#"{"name":"a"}"#], 0).await;
    assert_failure(&local(&home, &execute, 1).await, "not_connected", &["No world is attached"]);
}

#[tokio::test]
async fn a_task_that_fails_and_a_watcher_that_times_out_exit_1() {
    let home = home_with_world().await;
    let failed = local(&home, &["execute", r#"{"code":"task.wait(2) error('late')"}"#], 1).await;
    assert!(failed.to_string().contains("late"), "{failed}");
    let watch = r#"{"expr":"return 1","matcher":{"equals":2},"timeout_ms":300}"#;
    let failure = local(&home, &["watch", watch], 1).await;
    assert_eq!([&failure["error"], &failure["state"]], ["not_fired", "timeout"]);
}

#[tokio::test]
async fn an_image_is_saved_to_a_file() {
    let service = Scripted::start().await;
    service.on_call(|_| Answer::Result(json!({ "type": "image", "data": "AAEC" })));
    let mut command = service.command(&["call", "capture", "--world", "snowboard"]);
    command.envs(["TMPDIR", "TMP"].map(|name| (name, service.home.path(""))));
    let path = text(&printed(command, 0).await["path"]);
    assert!(path.ends_with(".png"));
    assert_eq!(fs::read(path).unwrap(), [0, 1, 2]);
}

#[tokio::test]
async fn a_link_begun_in_one_call_is_finished_in_another() {
    let stack = Stack::start();
    let call = async |tool| {
        let mut command = stack.home.zeromind(&["call", tool]);
        command.env("ZEROMIND_ISSUER", &stack.issuer);
        printed(command, 0).await
    };
    let code = text(&call("zm_link").await["user_code"]);
    assert_eq!(call("zm_link_poll").await, json!({ "status": "pending" }));
    stack.approve(&code).await;
    assert_eq!(call("zm_link_poll").await["status"], "approved");
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_cancels_the_call_and_its_watcher() {
    let home = home_with_world().await;
    let watch = r#"{"expr":"return 1","matcher":{"equals":2}}"#;
    let command = home.zeromind(&["call", "--local", "watch", watch]);
    let mut child = tokio::process::Command::from(command).kill_on_drop(true).spawn().unwrap();
    let record = || {
        let files = fs::read_dir(home.path(".zeromind/watch")).ok()?.flatten().map(|it| it.path());
        let mut files = files.filter(|it| it.extension().is_some_and(|it| it == "json"));
        serde_json::from_slice::<Value>(&fs::read(files.next()?).ok()?).ok()
    };
    crate::support::scripted::eventually(|| record().is_some()).await;
    let kill = format!("kill -INT {}", child.id().unwrap());
    home.command("/bin/sh").args(["-c", &kill]).status().unwrap();
    assert_eq!(child.wait().await.unwrap().code(), Some(130));
    assert_eq!(record().unwrap()["state"], "cancelled");
}

#[cfg(unix)]
#[tokio::test]
async fn a_shell_script_searches_attaches_installs_executes_and_waits() {
    let home = Home::new();
    let mut script = home.command("/bin/sh");
    script.args(["-c", include_str!("call.sh"), crate::support::BINARY]);
    let (status, stdout, stderr) = run(script).await;
    assert_eq!(status, 0, "{stdout}{stderr}");
    let lines: Vec<Value> = stdout.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let [at_once, task, watched, waited] = &lines[..] else { panic!("{stdout}") };
    assert_eq!([&at_once["result"], &task["result"]], [42, 100]);
    assert_eq!([&watched["state"], &waited["state"]], ["fired", "fired"]);
    assert_eq!(waited["watcher_id"], watched["watcher_id"]);
}

#[tokio::test]
async fn a_subfolder_of_a_git_project_has_its_world() {
    let home = home_with_world().await;
    home.write("project/.git/HEAD", "");
    home.write("project/deep/er/file", "");
    let mut status = home.zeromind(&["call", "--local", "auth_status"]);
    status.current_dir(home.path("project/deep/er"));
    assert_eq!(printed(status, 0).await["last_world"]["name"], "a");
}

#[tokio::test]
async fn a_world_tool_refuses_the_flag_that_it_would_ignore() {
    let home = home_with_world().await;
    assert_eq!(
        run(home.zeromind(&["call", "--local", "--world", "b", "world_disconnect"])).await.0,
        2
    );
    assert_eq!(local(&home, &["execute", r#"{"code":"return 1"}"#], 0).await["result"], 1);
}

#[tokio::test]
async fn a_broken_tools_file_is_named_with_its_line() {
    let home = Home::new();
    home.write("config/tools.toml", "[tools.a]\ncommand = [");
    for args in [&["tools"][..], &["call", "a"]] {
        let mut command = home.zeromind(args);
        command.env("ZEROMIND_CONFIG_DIR", home.path("config"));
        assert!(run(command).await.2.contains("tools.toml line 2"));
    }
}
