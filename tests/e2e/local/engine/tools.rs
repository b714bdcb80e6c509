use serde_json::json;

use super::fresh;

#[tokio::test]
async fn luau_test_reports_each_test_and_each_broken_file() {
    let (_local, mut world) = fresh().await;
    world
        .write("a.test.luau", "return { good = task.wait, bad = function() error('no') end }")
        .await;
    world.write("b.test.luau", "return +").await;
    let report = world.call("luau_test", json!({})).await;
    assert_eq!(
        (&report["ok"], &report["passed"], &report["failed"]),
        (&json!(false), &json!(1), &json!(2))
    );
    assert_eq!(report["tests"][0]["error"], "/source/a.test.luau:1: no");
    for (filter, passed, failed) in [("GOOD", 1, 1), ("a.test.luau GOOD", 1, 0)] {
        let report = world.call("luau_test", json!({ "filter": filter })).await;
        assert_eq!(
            json!([report["passed"], report["failed"]]),
            json!([passed, failed]),
            "{filter}"
        );
    }
}

#[tokio::test]
async fn each_test_file_gets_the_current_files_and_a_fresh_state_and_changes_nothing() {
    let (_local, mut world) = fresh().await;
    world.write("data.luau", "return { speed = vfs.read('speed.json'), uses = 0 }").await;
    let test = "return function()
        local data = require('./data')
        data.uses += 1
        assert(data.speed == '1' and data.uses == 1 and not leaked and not vfs.exists('made'))
        leaked = true
        vfs.write('made', '')
    end";
    world.write("a.test.luau", test).await;
    world.write("b.test.luau", test).await;
    for (speed, passed) in [("1", 2), ("1", 2), ("2", 0)] {
        world.write("speed.json", speed).await;
        let report = world.call("luau_test", json!({})).await;
        assert_eq!(json!([report["passed"], report["total"]]), json!([passed, 2]), "{report}");
    }
}

#[tokio::test]
async fn toolboxes_of_the_world_are_found_and_used() {
    let (_local, mut world) = fresh().await;
    let calc = "return { tools = { pick = { description = 'Choose a number', run = select } } }";
    world.write("lib/calc.toolbox.luau", calc).await;
    world.write("broken.toolbox.luau", "return +").await;
    let overview = world.call("search_tools", json!({})).await;
    assert_eq!(overview["toolboxes"][0], json!({"name": "calc", "tools": ["pick"]}));
    assert!(
        overview["problems"][0].as_str().unwrap().starts_with("/source/broken.toolbox.luau:1:")
    );
    let found = world.call("search_tools", json!({"query": "choose number", "limit": 1})).await;
    assert_eq!(
        found["tools"],
        json!([{"toolbox": "calc", "tool": "pick", "description": "Choose a number"}])
    );
    world.refuses("search_tools", json!({"toolbox": "sc"}), "calc, files, modules, tasks").await;

    let pick = json!({"tool": "pick", "args": [2, null, {"x": 2}]});
    assert_eq!(world.call("use_tool", pick.clone()).await["value"], json!({"x": 2}));
    let grep = world
        .call("use_tool", json!({"toolbox": "files", "tool": "grep", "args": ["Choose"]}))
        .await;
    assert_eq!(grep["value"]["matches"][0]["path"], "/source/lib/calc.toolbox.luau");
    let check = world.call("use_tool", json!({"tool": "modules.check"})).await;
    assert_eq!(check["value"], json!({"checked": 2, "errors": overview["problems"]}));

    for (mode, ran) in [("sequential", 2), ("parallel", 3)] {
        let calls = json!([pick, {"tool": "absent"}, pick]);
        let batch = world.call("use_tool", json!({"calls": calls, "mode": mode})).await;
        assert_eq!((&batch["ok"], &batch["ran"]), (&json!(false), &json!(ran)), "{batch}");
    }
}

#[tokio::test]
async fn guides_are_listed_read_and_searched() {
    let (_local, mut world) = fresh().await;
    let readme = world.call("guides", json!({})).await;
    let list = world.call("guides", json!({"list": true})).await;
    for guide in &list["guides"].as_array().unwrap()[1..] {
        let path = guide["path"].as_str().unwrap();
        assert!(readme["content"].as_str().unwrap().contains(&format!("| {path} |")));
        assert_eq!(world.call("guides", json!({"path": path})).await["path"], path);
    }
    let found = world.call("guides", json!({"query": "vfs.mkdir", "context_lines": 1})).await;
    assert_eq!(found["matches"][0]["path"], "files");
    assert_eq!(found["matches"][0]["text"].as_str().unwrap().lines().count(), 3);
    world.refuses("guides", json!({"path": "physics"}), "the guides are README, luau").await;
}

#[tokio::test]
async fn the_engine_says_what_it_has_and_lacks() {
    let (_local, mut world) = fresh().await;
    world.write("a/b", "12345").await;
    let health = world.call("instance_health", json!({})).await;
    assert_eq!((&health["files"], &health["file_bytes"]), (&json!(1), &json!(5)));
    world.refuses("capture", json!({}), "no 3D renderer").await;
    world.refuses("play", json!({}), "no method \"play\"; it has execute").await;
}

#[tokio::test]
async fn copies_outside_source_neither_shadow_a_toolbox_nor_run_as_tests() {
    let (_local, mut world) = fresh().await;
    for folder in ["/source/libs/@a", "/source", "/tmp"] {
        let toolbox = format!(
            "return {{ tools = {{ where = {{ run = function() return '{folder}' end }} }} }}"
        );
        world.write(&format!("{folder}/box.toolbox.luau"), &toolbox).await;
        world.write(&format!("{folder}/a.test.luau"), "return function() end").await;
    }
    let call = json!({"tool": "box.where"});
    assert_eq!(world.call("use_tool", call.clone()).await["value"], "/source");
    assert_eq!(world.call("luau_test", json!({})).await["tests"], json!([]));
    for (filter, file) in
        [("", "/source"), ("a.test", "/source"), ("/source/libs", "/source/libs/@a")]
    {
        let report = world.call("luau_test", json!({"filter": filter, "list_passed": true})).await;
        assert_eq!(
            json!([report["total"], report["tests"][0]["file"]]),
            json!([1, format!("{file}/a.test.luau")])
        );
    }
    world.write("box.toolbox.luau", "return +").await;
    assert_eq!(world.call("use_tool", call.clone()).await["ok"], false);
    world.sh("rm box.toolbox.luau").await;
    assert_eq!(world.call("use_tool", call).await["value"], "/source/libs/@a");
}

#[tokio::test]
async fn a_batch_of_tools_runs_in_a_world_of_many_files() {
    let (local, mut world) = fresh().await;
    world.write("a/f", "").await;
    let copies = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
        INSERT INTO entries SELECT world, path || i, blob, size, modified FROM entries, n
        WHERE path = '/source/a/f'";
    crate::local::alter(&local.stack, copies);
    let calls = vec![json!({"tool": "tasks.list"}); 400];
    let batch = world.call("use_tool", json!({"calls": calls})).await;
    assert_eq!(json!([batch["ok"], batch["ran"]]), json!([true, 400]));
}
