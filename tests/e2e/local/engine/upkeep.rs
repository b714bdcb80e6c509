//! What a long-running engine has to look after: threads, workers and the database.

use std::time::Duration;

use serde_json::json;

use super::fresh;
use crate::local::{column, database};

#[tokio::test]
async fn waiting_for_the_database_is_not_taken_for_a_script_that_hangs() {
    let (local, mut world) = fresh().await;
    world.eval("kept = 1").await;
    let holder = database(&local.stack.home);
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let release = async {
        tokio::time::sleep(Duration::from_secs(7)).await;
        holder.execute_batch("COMMIT").unwrap();
    };
    let (kept, ()) = tokio::join!(world.eval("vfs.write('a', '') return kept"), release);
    assert_eq!(kept, 1);
}

#[tokio::test]
async fn loops_are_listed_and_stopped_and_luau_is_restarted() {
    let (_local, mut world) = fresh().await;
    world
        .write("main.luau", "kept = 1\ntask.spawn(function() while true do task.wait(9) end end)")
        .await;
    for _ in 0..2 {
        world.eval("loadstring(vfs.read('main.luau'), '/source/main.luau')()").await;
    }
    let list = json!({"tool": "tasks.threads"});
    let threads = world.call("use_tool", list.clone()).await["value"].take();
    assert_eq!(column(&threads, "at"), ["/source/main.luau:2"; 2]);

    world.call("use_tool", json!({"tool": "tasks.cancel", "args": [threads[0]["taskId"]]})).await;
    assert_eq!(world.call("use_tool", list).await["value"], json!([threads[1]]));
    world.call("use_tool", json!({"tool": "tasks.restart"})).await;
    assert_eq!(world.eval("return { task.active(), kept == nil }").await, json!([0, true]));
}

#[tokio::test]
async fn the_workers_of_idle_worlds_end_and_one_with_a_loop_stays() {
    let (local, mut busy) = fresh().await;
    busy.eval("kept = 1 task.spawn(function() while true do task.wait(9) end end)").await;
    let mut idle = Vec::new();
    for number in 0..12 {
        let mut world = local.world(&format!("idle{number}")).await;
        world.eval("kept = 1").await;
        idle.push(world);
    }
    assert_eq!(idle[11].eval("return kept").await, 1);
    assert_eq!(local.attach(&idle[0].guid).await.eval("return kept").await, json!(null));
    assert_eq!(busy.eval("return kept").await, 1);
}

#[tokio::test]
async fn the_database_gives_back_the_space_of_what_is_gone() {
    let (local, mut world) = fresh().await;
    let size = || -> i64 {
        let bytes = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        database(&local.stack.home).query_row(bytes, [], |row| row.get(0)).unwrap()
    };
    world.sh("head -c 8M /dev/urandom > big").await;
    assert!(size() > 7 << 20);
    world.sh("rm big").await;
    world.sh("zm gc").await;
    assert!(size() < 3 << 20, "{}", size());
}

#[tokio::test]
async fn an_endless_loop_is_named_by_its_file_and_line() {
    let (_local, mut world) = fresh().await;
    world.write("spin.luau", "\nwhile true do end").await;
    world.raises("require('spin')", "/source/spin.luau:2").await;
}
