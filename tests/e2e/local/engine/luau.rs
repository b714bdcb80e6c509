use serde_json::json;

use super::fresh;

#[tokio::test]
async fn execute_gives_the_result_and_the_logs() {
    let (_local, mut world) = fresh().await;
    let reply =
        world.call("execute", json!({"code": "print('a', 1, {2}) warn(nil) return 6 * 7"})).await;
    let logs = ["a\t1\t[2]", "[warn] nil"];
    assert_eq!(reply, json!({"result": 42, "state": {"mode": "headless"}, "logs": logs}));
    let reply = world.call("execute", json!({"code": ""})).await;
    assert_eq!(reply, json!({"result": null, "state": {"mode": "headless"}}));
}

#[tokio::test]
async fn any_value_becomes_json() {
    let (_local, mut world) = fresh().await;
    for (code, expected) in [
        ("return {1, 2.5, 'é', {a = true}, {}}", json!([1, 2.5, "é", {"a": true}, []])),
        ("return {[1] = 'a', [3] = 'c', x = 1}", json!({"1": "a", "3": "c", "x": 1})),
        ("return 1, 'two'", json!([1, "two"])),
        ("return 2^53", json!(9_007_199_254_740_992_u64)),
        ("return {0/0, 1/0, -1/0}", json!(["NaN", "Infinity", "-Infinity"])),
        ("return {print, '\\xff', vector.one}", json!(["<function>", "\u{fffd}", [1.0, 1.0, 1.0]])),
        (
            "local t, s = {}, {1} t.t, t.a, t.b = t, s, s return t",
            json!({"a": [1], "b": [1], "t": "<cycle>"}),
        ),
        ("return json.decode(json.encode({a = {1, 2}}))", json!({"a": [1, 2]})),
    ] {
        assert_eq!(world.eval(code).await, expected, "{code}");
    }
    let deep = world.eval("local t = {} for _ = 1, 1000 do t = {t} end return t").await;
    assert_eq!(deep.pointer(&"/0".repeat(64)).unwrap(), "<too deep>");
    let shared = "local t = {string.rep('x', 1e4)} for _ = 1, 50 do t = {t, t} end return t";
    world.raises(shared, "too large").await;
}

#[tokio::test]
async fn errors_name_their_line_and_keep_the_logs() {
    let (_local, mut world) = fresh().await;
    world
        .raises("print('before')\nerror('boom')", "script_error: execute:2: boom\nlogs:\nbefore")
        .await;
    world.raises("\nreturn +", "execute:2:").await;
    world.raises("error({code = 7})", "{\"code\":7}\n  at execute:1").await;
    world.raises("local function f() return 1 + f() end return f()", "stack overflow").await;
    world.raises(&format!("return {}1", "(".repeat(5000)), "recursion").await;
    let caught = world.eval("return select(2, pcall(vfs.read, 'gone'))").await;
    assert_eq!(caught, "execute:1: no such file or folder: /source/gone");
    world.refuses("execute", json!({}), "invalid_params: give either code").await;
}

#[tokio::test]
async fn globals_last_within_one_world_and_built_ins_stay_whole() {
    let (local, mut world) = fresh().await;
    world.eval("score = 1 _G.lives = 3").await;
    assert_eq!(world.eval("return score + lives + loadstring('return _G.score')()").await, 5);
    assert_eq!(local.world("other").await.eval("return score").await, json!(null));
    world.raises("tasks = {}", "'tasks' is built in").await;
    world.raises("task.wait = nil", "readonly").await;
    assert_eq!(world.eval("return io or os.execute or os.getenv or 'none'").await, "none");
}

#[tokio::test]
async fn pcall_does_not_outlast_the_time_limit() {
    let (_local, mut world) = fresh().await;
    world.raises("while true do pcall(function() while true do end end) end", "time limit").await;
    assert_eq!(world.eval("return 1").await, 1);
}

#[tokio::test]
async fn a_busy_script_holds_up_neither_other_worlds_nor_the_service() {
    let (local, mut busy) = fresh().await;
    let (mut beside, mut other) = (local.attach(&busy.guid).await, local.world("other").await);
    let spin = "vfs.write('started', '') repeat until vfs.exists('stop') return 'released'";
    let (result, ()) = tokio::join!(busy.eval(spin), async {
        while beside.try_call("read_file", json!({"path": "started"})).await.is_err() {}
        assert_eq!(other.eval("return 1").await, 1);
        local.owner.get("/v1/me").await;
        beside.write("stop", "").await;
    });
    assert_eq!(result, "released");
}

#[tokio::test]
async fn memory_and_logs_are_bounded() {
    let (_local, mut world) = fresh().await;
    let hoard = "local t = {} while true do table.insert(t, buffer.create(2^24)) end";
    world.eval("kept = 1").await;
    world.raises(hoard, "not enough memory").await;
    assert_eq!(world.eval("return kept + buffer.len(buffer.create(2^26))").await, (1 << 26) + 1);

    let fill = "all = {} for power = 24, 10, -1 do
        pcall(function() while true do all = {all, buffer.create(2^power)} end end) end";
    world.raises(fill, "Luau was restarted").await;
    assert_eq!(world.eval("return all == nil").await, true);

    let reply = world.call("execute", json!({"code": "for i = 1, 1500 do print(i) end"})).await;
    assert_eq!(reply["logs"][0], "[500 earlier lines dropped]");
    assert_eq!(reply["logs"][1000], "1500");
}

#[tokio::test]
async fn require_follows_edits_and_finds_cycles() {
    let (_local, mut world) = fresh().await;
    world.write("/source/a/init.luau", "\u{feff}return { n = require('@self/b') }\r\n").await;
    world.write("/source/a/b.luau", "return require('../c') + 1").await;
    world.write("/zero/source/c.luau", "task.wait() return 1").await;
    let same = "local a = require('/source/a')
        return { a.n, a == require('/zero/source/a/init.luau'), a == require('a') }";
    assert_eq!(world.eval(same).await, json!([2, true, true]));

    world.write("/source/c.luau", "return 10").await;
    assert_eq!(world.eval("return require('a').n").await, 11);
    world.write("/source/c.luau", "return require('a')").await;
    let cycle =
        "cycle: /source/a/init.luau -> /source/a/b.luau -> /source/c.luau -> /source/a/init";
    world.raises("require('a')", cycle).await;
    world.write("/source/c.luau", "\nerror('bad')").await;
    world.raises("require('a')", "/source/c.luau:2: bad").await;

    let host = tempfile::tempdir().unwrap();
    let module = host.path().join("host.luau");
    std::fs::write(&module, "return 1").unwrap();
    world.raises(&format!("return require({})", json!(module)), "no module").await;
}

#[tokio::test]
async fn decoded_json_keeps_its_shape() {
    let (_local, mut world) = fresh().await;
    for text in [r#"{"a":[],"b":{},"c":null,"d":[1,null,2]}"#, r#"[null,{"1":0.5},[null],null]"#] {
        assert_eq!(world.eval(&format!("return json.encode(json.decode('{text}'))")).await, text);
    }
    let edits = r#"local t = json.decode('{"a":[1,2],"b":{"x":1},"c":null,"d":[null]}')
        table.remove(t.a) t.b.x = nil t.c = t.c == nil t.d[3] = 3 return t"#;
    assert_eq!(
        world.eval(edits).await,
        json!({"a": [1], "b": {}, "c": true, "d": [null, null, 3]})
    );
    world.raises("local t = json.decode('[]') t[2^30] = 1 return t", "too large").await;
}

#[tokio::test]
async fn a_deferred_function_runs_once_its_caller_pauses() {
    let (_local, mut world) = fresh().await;
    let code =
        "local t = {} task.defer(table.insert, t, 2) table.insert(t, 1) task.wait() return t";
    assert_eq!(world.eval(code).await, json!([1, 2]));
}
