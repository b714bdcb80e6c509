//! Whose step `zm undo` takes back.

use serde_json::json;

use super::{Rig, Watch, files};
use crate::support::mcp::Mcp;

async fn sh(agent: &mut Mcp, command: &str) -> String {
    let reply =
        agent.ok("bash", json!({ "command": format!("{{ {command}; }} 2>&1; true") })).await;
    reply["stdout"].as_str().unwrap().into()
}

async fn two_agents() -> (Rig, Mcp, Mcp) {
    let rig = Rig::local().await;
    rig.start_with(&[]).await;
    let (first, second) =
        tokio::join!(Mcp::start(rig.zeromind(&[])), Mcp::start(rig.zeromind(&[])));
    (rig, first, second)
}

#[tokio::test]
async fn undo_takes_back_the_callers_own_step_whichever_tool_made_it() {
    let (mut rig, mut first, mut second) = two_agents().await;
    first.execute("vfs.write('m/script', 'first')").await;
    first.ok("write_file", json!({ "path": "m/tool", "content": "first" })).await;
    second.ok("write_file", json!({ "path": "m/second", "content": "second" })).await;
    second.execute("vfs.write('m/second script', 'second')").await;
    rig.bash("echo -n user > m/typed").await.exits(0);

    sh(&mut first, "zm undo 2").await;
    assert_eq!(rig.sh("ls m").await, "second\nsecond script\ntyped\n");
    assert!(sh(&mut first, "zm undo").await.contains("nothing to undo of your own"));
    rig.home.write("project/below/.keep", "");
    rig.run_in("project/below", &["bash", "-c", "zm undo"]).await.exits(0);
    assert_eq!(rig.sh("ls m").await, "second\nsecond script\n");
}

#[tokio::test]
async fn later_work_goes_only_by_force_and_can_be_had_back_after_other_changes() {
    let (mut rig, mut first, mut second) = two_agents().await;
    sh(&mut first, "echo -n first > a.txt").await;
    sh(&mut second, "echo -n second > a.txt").await;
    assert!(sh(&mut first, "zm undo").await.contains("later work in /source/a.txt"));
    assert_eq!(rig.world().await, files(&[("a.txt", "second")]));

    sh(&mut first, "zm undo --force").await;
    sh(&mut first, "echo scratch > /tmp/note").await;
    assert_eq!(sh(&mut first, "zm undo --list; ls").await, "");
    sh(&mut first, "echo -n other > b.txt").await;
    sh(&mut first, "zm redo").await;
    assert_eq!(rig.world().await, files(&[("a.txt", "second"), ("b.txt", "other")]));
}

#[tokio::test]
async fn a_watchs_run_of_saves_to_one_file_is_one_step_and_no_agents() {
    let rig = Rig::local().await;
    let (mut watch, mut agent) = (Watch::start(&rig).await, Mcp::start(rig.zeromind(&[])).await);
    sh(&mut agent, "echo -n agent > c.txt").await;
    watch.says("down c.txt").await;
    for save in 0..5 {
        rig.save("a.txt", format!("save {save}"));
        watch.says("up   a.txt").await;
    }
    assert_eq!(sh(&mut agent, "zm undo > /dev/null; ls; cat a.txt").await, "a.txt\nb.txt\nsave 4");
    assert_eq!(rig.bash("zm undo > /dev/null; cat a.txt").await.stdout, "1");
}
