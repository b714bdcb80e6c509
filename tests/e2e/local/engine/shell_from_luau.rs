//! `shell.runAsync` and `task.await`.

use serde_json::json;

use super::fresh;

#[tokio::test]
async fn a_command_gives_its_streams_and_status_and_shares_the_scripts_files() {
    let (_local, mut world) = fresh().await;
    let code = "vfs.write('a.txt', 'one')
        local run = task.await(shell.runAsync('cat /source/a.txt; echo two > /source/b.txt; echo no >&2; exit 3'))
        return { run = run, written = vfs.read('b.txt') }";
    let run = json!({ "stdout": "one", "stderr": "no\n", "exitCode": 3 });
    assert_eq!(world.eval(code).await, json!({ "run": run, "written": "two\n" }));
}

#[tokio::test]
async fn commands_run_side_by_side_and_a_promise_can_be_awaited_twice() {
    let (_local, mut world) = fresh().await;
    let code = "local promises, printed = {}, {}
        for n = 1, 20 do promises[n] = shell.runAsync(`printf {n}`) end
        for n = 20, 1, -1 do printed[n] = task.await(promises[n]).stdout end
        return table.concat(printed, ' ') .. task.await(promises[1]).stdout";
    let numbers: Vec<_> = (1..=20).map(|n| n.to_string()).collect();
    assert_eq!(world.eval(code).await, numbers.join(" ") + "1");
}

#[tokio::test]
async fn misuse_is_an_error_that_leaves_the_engine_working() {
    let (_local, mut world) = fresh().await;
    for (code, cause) in [
        ("shell.runAsync({})", "as a string"),
        ("task.await({})", "takes a promise"),
        (
            "table.sort({ 1, 2 }, function() return task.await(shell.runAsync('true')) end)",
            "cannot pause",
        ),
        ("for _ = 1, 1000 do shell.runAsync('sleep 1') end", "await some of them"),
    ] {
        world.raises(code, cause).await;
    }
    assert_eq!(world.eval("return 6 * 7").await, 42);
}

#[tokio::test]
async fn shells_that_append_to_a_new_file_at_once_lose_no_line() {
    let (_local, mut world) = fresh().await;
    for round in 0..20 {
        let code = format!(
            "local promises = {{}}
            for n = 1, 8 do promises[n] = shell.runAsync('echo >> {round}.log') end
            for _, promise in promises do task.await(promise) end
            return #vfs.read('{round}.log')"
        );
        assert_eq!(world.eval(&code).await, 8);
    }
}
