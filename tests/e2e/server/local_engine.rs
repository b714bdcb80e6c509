//! The local engine as an agent meets it: its worker processes, cancelling, and undo.

use serde_json::json;
use tokio::time::timeout;

use crate::support::{HANG_TIMEOUT, Home, local::text, mcp::Mcp};

async fn sh(mcp: &mut Mcp, command: &str) -> String {
    text(&mcp.ok("bash", json!({ "command": command })).await["stdout"])
}

async fn await_file(mcp: &mut Mcp, path: &str) {
    let appears = async { while mcp.call("read_file", json!({ "path": path })).await.is_err() {} };
    timeout(HANG_TIMEOUT, appears).await.unwrap();
}

#[tokio::test]
async fn a_cancelled_call_stops_and_the_globals_stay() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    mcp.execute("kept = 1 vfs.write('keep', '')").await;
    let spin = "vfs.write('started', '') repeat pcall(vfs.list, '.') until vfs.exists('go') vfs.remove('keep')";
    for (tool, arguments) in [
        (
            "bash",
            json!({ "command": "touch started; until [ -e go ]; do sleep 0.01; done; rm keep" }),
        ),
        ("execute", json!({ "code": spin })),
        (
            "execute",
            json!({ "code": format!("task.spawn(function() task.wait(0) {spin} end) task.wait(9)") }),
        ),
    ] {
        let call = mcp.begin(tool, arguments).await;
        await_file(&mut mcp, "started").await;
        mcp.notify("notifications/cancelled", json!({ "requestId": call })).await;
        // A script that was still running would hold this one up, until its time limit.
        assert_eq!(mcp.execute("return kept").await, 1);
        let health = mcp.ok("instance_health", json!({})).await;
        assert!(!health.to_string().contains("time limit"), "{health}");
        assert_eq!(
            sh(&mut mcp, "touch go; sleep 0.3; rm go started; ls").await,
            "keep\n",
            "{tool}"
        );
    }
}

#[tokio::test]
async fn work_that_luau_cannot_interrupt_is_stopped_at_the_time_limit() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    let wait = "until [ -e go ]; do sleep 0.05; done; echo survived";
    let shell = mcp.begin("bash", json!({ "command": wait })).await;
    let find = "lost = 1 vfs.write('kept', '') local text = string.rep('a', 2e7)
        return string.find(text, string.rep('a', 1e7) .. 'b', 1, true)";
    mcp.fails("execute", json!({ "code": find }), "limit", &["time limit", "globals"]).await;

    let reply =
        mcp.ok("execute", json!({ "code": "return { lost == nil, vfs.exists('kept') }" })).await;
    assert_eq!(reply["result"], json!([true, true]));
    assert!(text(&reply["notice"]).contains("restarted"), "{reply}");
    mcp.execute("task.wait(0.6) vfs.write('go', '')").await;
    assert_eq!(mcp.finish(shell).await.unwrap()["stdout"], "survived\n");
}

#[tokio::test]
async fn sorting_decoding_and_compiling_huge_texts_end_at_a_limit() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    for code in [
        "local a, t = string.rep('a', 5e7), {} local b, c = a .. 'b', a .. 'c'
         for i = 1, 1e6 do t[i] = if i % 2 == 0 then b else c end table.sort(t)",
        "json.decode('[' .. string.rep('1,', 3e7) .. '1]')",
        "assert(loadstring('return {' .. string.rep('a,', 3e7) .. '}'))",
    ] {
        mcp.fails("execute", json!({ "code": code }), "limit", &["restarted"]).await;
        assert_eq!(mcp.execute("return 1").await, 1);
    }
}

#[tokio::test]
async fn a_running_task_shows_what_it_has_printed() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    let code = "repeat task.wait() until go print('half way') go = false task.wait(600)";
    let task = mcp.ok("execute", json!({ "code": code })).await["_meta"].take();
    mcp.execute("go = true repeat task.wait() until not go").await;
    let peek = mcp.ok("wait", json!({ "id": task["watcher_id"], "timeout_ms": 0 })).await;
    assert_eq!(json!([peek["state"], peek["logs"]]), json!(["watching", ["half way"]]));
    let logs = mcp.execute(&format!("return tasks.logs({})", task["taskId"])).await;
    assert_eq!(logs, json!(["half way"]));
}

#[tokio::test]
async fn an_upload_is_one_step_and_names_luau_that_does_not_parse() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    for n in 0..40 {
        home.write(&format!("game/{n}.luau"), if n == 7 { ")" } else { "return 1" });
    }
    sh(&mut mcp, "touch mine").await;
    let upload = json!({ "local_path": home.path("game"), "vfs_path": "/source/game" });
    let summary = mcp.ok("upload_file", upload).await;
    assert_eq!(
        json!([summary["remarked_count"], summary["remarked"][0]["path"]]),
        json!([1, "/source/game/7.luau"])
    );
    assert_eq!(
        sh(&mut mcp, "zm undo | head -1; ls").await,
        "Undid an upload (files changed: 40)\nmine\n"
    );
}

#[tokio::test]
async fn the_install_tool_takes_an_assets_commit() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    let push = "zm add . && zm commit -m a > /dev/null && zm push";
    let first = sh(&mut mcp, &format!("mkdir a.map; echo 1 > a.map/x; {push}")).await;
    let words: Vec<_> = first.split_whitespace().collect();
    sh(&mut mcp, &format!("echo 2 > a.map/x; {push}")).await;
    mcp.ok("zeromind_install", json!({ "guid": words[2], "commit": words[4], "at": "/tmp" })).await;
    assert_eq!(sh(&mut mcp, "cat /tmp/a.map/x").await, "1\n");
}

#[tokio::test]
async fn a_renamed_world_stays_attached_under_its_new_name() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    mcp.execute("kept = 1").await;
    assert_eq!(
        mcp.ok("world_rename", json!({ "name": "a", "new_name": "harbour" })).await["name"],
        "harbour"
    );
    assert_eq!(mcp.execute("return kept").await, 1);
    let status = mcp.ok("auth_status", json!({})).await;
    assert!(status.to_string().contains("harbour"), "{status}");
}

#[cfg(target_os = "linux")]
mod processes {
    use std::{fs, time::Duration};

    use tokio::time::sleep;

    use super::*;
    use crate::support::Run;

    /// The process ids of the workers that use this home.
    fn workers(home: &Home) -> Vec<String> {
        let is_ours = |pid: &String| {
            let command = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            let command = String::from_utf8_lossy(&command);
            command.contains("engine-worker") && command.contains(home.path("").to_str().unwrap())
        };
        let names = fs::read_dir("/proc").unwrap().map(|it| it.unwrap().file_name());
        names.map(|name| name.into_string().unwrap()).filter(is_ours).collect()
    }

    async fn await_no_workers(home: &Home) {
        let gone = async {
            while !workers(home).is_empty() {
                sleep(Duration::from_millis(10)).await;
            }
        };
        timeout(HANG_TIMEOUT, gone).await.expect("a worker is left");
    }

    #[tokio::test]
    async fn workers_start_on_first_need_and_none_outlives_a_killed_server() {
        let home = Home::new();
        let mut mcp = Mcp::in_new_world(&home).await;
        mcp.ok("write_file", json!({ "path": "a.txt", "content": "" })).await;
        assert_eq!(workers(&home), [""; 0]);
        let stuck = "vfs.write('a', '') string.find(string.rep('a', 2e7), string.rep('a', 1e7) .. 'b', 1, true)";
        mcp.begin("execute", json!({ "code": stuck })).await;
        mcp.begin("bash", json!({ "command": "touch b; sleep 25" })).await;
        await_file(&mut mcp, "a").await;
        await_file(&mut mcp, "b").await;
        assert_eq!(workers(&home).len(), 2);
        mcp.signal("KILL");
        await_no_workers(&home).await;
    }

    #[tokio::test]
    async fn a_shell_call_that_is_killed_advises_undo_only_if_it_made_a_step() {
        let home = Home::new();
        let mut mcp = Mcp::in_new_world(&home).await;
        mcp.ok("write_file", json!({ "path": "earlier.txt", "content": "" })).await;
        for (file, advises_undo) in [("/tmp/a", false), ("/source/a", true)] {
            let call =
                mcp.begin("bash", json!({ "command": format!("touch {file}; sleep 25") })).await;
            await_file(&mut mcp, file).await;
            let kill = format!("kill -KILL {}", workers(&home).join(" "));
            home.command("/bin/sh").args(["-c", &kill]).run().exits(0);
            let message = text(&mcp.finish(call).await.unwrap_err()["message"]);
            assert_eq!(message.contains("zm undo"), advises_undo, "{message}");
        }
    }

    #[tokio::test]
    async fn a_crash_between_calls_costs_one_worlds_globals_and_is_told() {
        let home = Home::new();
        let mut mcp = Mcp::in_new_world(&home).await;
        mcp.execute("lost = 1").await;
        let victim = workers(&home).remove(0);
        mcp.ok("world_create", json!({ "name": "b" })).await;
        mcp.ok("world_connect", json!({ "name": "b" })).await;
        mcp.execute("kept = 1").await;
        mcp.ok("world_connect", json!({ "name": "a" })).await;
        home.command("/bin/sh").args(["-c", &format!("kill -ABRT {victim}")]).run().exits(0);
        while fs::exists(format!("/proc/{victim}")).unwrap() {
            sleep(Duration::from_millis(10)).await;
        }

        let reply = mcp.ok("execute", json!({ "code": "return lost == nil" })).await;
        assert!(reply["result"] == true && text(&reply["notice"]).contains("restarted"), "{reply}");
        assert!(
            text(&mcp.ok("instance_health", json!({})).await["last_restart"]).contains("SIGABRT")
        );
        mcp.ok("world_connect", json!({ "name": "b" })).await;
        assert_eq!(mcp.execute("return kept").await, 1);
        mcp.ok("world_delete", json!({ "name": "a" })).await;
        mcp.ok("world_delete", json!({ "name": "b" })).await;
        await_no_workers(&home).await;
    }
}
