use serde_json::{Value, json};

use super::{Session, World, fresh};

/// Starts a script that waits for the global `go`, and gives its task's id.
async fn start(world: &mut World, then: &str) -> Value {
    let code = format!("print('started') while not go do task.wait() end {then}");
    let mut reply = world.try_call("execute", json!({"code": code})).await.unwrap();
    assert_eq!((&reply["status"], &reply["logs"]), (&json!("running"), &json!(["started"])));
    assert!(reply["location"].is_string());
    reply["taskId"].take()
}

#[tokio::test]
async fn a_waiting_script_becomes_a_task_that_finishes_fails_or_is_cancelled() {
    let (_local, mut world) = fresh().await;
    world.eval("go = false").await;
    let good = start(&mut world, "print('done') return {n = 7}").await;
    let bad = start(&mut world, "error('late')").await;
    let dropped = start(&mut world, "leaked = true").await;
    let peek = world.call("wait", json!({"taskId": good, "timeout_secs": 0})).await;
    assert_eq!(peek["status"], "running");
    assert_eq!(world.eval(&format!("return tasks.status({good})")).await, "running");
    assert_eq!(world.eval(&format!("return tasks.cancel({dropped})")).await, true);

    world.eval("go = true").await;
    assert_eq!(
        world.follow(&good).await,
        json!({"status": "finished", "taskId": good, "result": {"n": 7}, "logs": ["started", "done"]})
    );
    assert_eq!(world.follow(&bad).await["error"], "execute:1: late");
    for (id, expected) in [
        (good, json!(["finished", {"n": 7}])),
        (bad, json!(["failed", "execute:1: late"])),
        (dropped, json!(["cancelled"])),
    ] {
        let code = format!("return {{ tasks.status({id}), tasks.result('{id}') }}");
        assert_eq!(world.eval(&code).await, expected);
    }
    assert_eq!(world.eval("task.wait(0.05) return leaked").await, json!(null));
    world.refuses("wait", json!({"taskId": 0}), "not_found").await;
    world.raises("return tasks.status(0)", "no task 0").await;
}

#[tokio::test]
async fn threads_run_in_order_and_may_outlive_their_call() {
    let (_local, mut world) = fresh().await;
    let code = "local order = {}
        task.delay(0, table.insert, order, 'delayed')
        task.cancel(task.delay(0, table.insert, order, 'cancelled'))
        task.spawn(table.insert, order, 'spawned')
        task.spawn(function() repeat task.wait() until go done = true error('orphan') end)
        task.wait(0.01)
        return order";
    assert_eq!(world.eval(code).await, json!(["spawned", "delayed"]));
    world.eval("go = true repeat task.wait() until done").await;
    let health = world.call("instance_health", json!({})).await;
    assert_eq!(health["background_logs"], json!(["[error] execute:5: orphan"]));
    world
        .raises("for _ = 1, 10001 do task.delay(1/0, print) end", "threads are already waiting")
        .await;
}

#[tokio::test]
async fn running_tasks_are_capped_and_can_still_be_cancelled() {
    let (_local, mut world) = fresh().await;
    let Session { id, bridge } = &mut world.session;
    for _ in 0..64 {
        bridge.ask("many", id, "execute", json!({"code": "task.wait(1/0)"})).await;
    }
    for _ in 0..64 {
        assert_eq!(bridge.frame("id", "many").await["result"]["status"], "running");
    }
    world.raises("task.wait(1/0)", "64 tasks are running").await;
    world.eval("tasks.cancel(tasks.list()[1].taskId)").await;
    start(&mut world, "").await;
}
