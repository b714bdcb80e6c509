//! Declared tools that are WebAssembly modules.

use serde_json::{Value, json};

use super::{home_with, said, zeromind};
use crate::support::{
    Home,
    mcp::{Mcp, assert_failure},
};

/// What every module here starts with. The first 16 bytes of memory are `$print`'s.
const PRELUDE: &str = r#"
    (import "wasi" "args_get" (func $args (param i32 i32) (result i32)))
    (import "wasi" "args_sizes_get" (func $args_sizes (param i32 i32) (result i32)))
    (import "wasi" "clock_time_get" (func $time (param i32 i64 i32) (result i32)))
    (import "wasi" "environ_sizes_get" (func $environ_sizes (param i32 i32) (result i32)))
    (import "wasi" "fd_prestat_get" (func $prestat (param i32 i32) (result i32)))
    (import "wasi" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
    (import "wasi" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
    (import "wasi" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
    (import "wasi" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
    (import "wasi" "proc_exit" (func $exit (param i32)))
    (import "wasi" "proc_raise" (func $raise (param i32) (result i32)))
    (import "wasi" "random_get" (func $random (param i32 i32) (result i32)))
    (import "wasi" "sock_accept" (func $accept (param i32 i32 i32) (result i32)))
    (memory (export "memory") 1)
    (table 1 funcref)
    (data (i32.const 16) "oops")
    (func $print (param $fd i32) (param $at i32) (param $length i32)
        (i32.store (i32.const 0) (local.get $at))
        (i32.store (i32.const 4) (local.get $length))
        (drop (call $write (local.get $fd) (i32.const 0) (i32.const 1) (i32.const 8))))
    (func $sleep (param $nanoseconds i64)
        (i32.store (i32.const 216) (i32.const 1))
        (i64.store (i32.const 224) (local.get $nanoseconds))
        (drop (call $poll (i32.const 200) (i32.const 300) (i32.const 1) (i32.const 8))))
"#;
const OOPS: &str = "(call $print (i32.const 2) (i32.const 16) (i32.const 4))";
const MODULE_FILE: &str = "config/it.wasm";
const LONG_ENOUGH_MS: u32 = 80_000;

fn module(fields: &str) -> Vec<u8> {
    let prelude = PRELUDE.replace(r#""wasi""#, r#""wasi_snapshot_preview1""#);
    wat::parse_str(format!("(module {prelude} {fields})")).unwrap()
}

fn program(body: &str) -> Vec<u8> {
    module(&format!(r#"(func $start (export "_start") {body})"#))
}

/// A server whose tool `it` is a module that each call replaces.
struct Bench {
    mcp: Mcp,
    home: Home,
}

impl Bench {
    async fn start(timeout_ms: u32) -> Self {
        let home = home_with(&[("it", &format!("wasm = 'it.wasm'\ntimeout_ms = {timeout_ms}"))]);
        Self { mcp: Mcp::start(zeromind(&home, &[])).await, home }
    }

    async fn stdout(&mut self, module: &[u8], arguments: Value) -> String {
        self.home.write(MODULE_FILE, module);
        said(&mut self.mcp, "it", arguments).await
    }

    async fn failure(&mut self, module: &[u8], code: &str) -> Value {
        self.home.write(MODULE_FILE, module);
        self.mcp.fails("it", json!({}), code, &[]).await
    }

    /// The value of an i32 expression, which comes back as a status.
    async fn value(&mut self, expression: &str) -> i64 {
        let module = program(&format!("(call $exit (i32.add (i32.const 100) {expression}))"));
        let failure = self.failure(&module, "execution_failed").await;
        failure["exit_code"].as_i64().unwrap_or_else(|| panic!("{expression}: {failure}")) - 100
    }
}

#[tokio::test]
async fn the_json_is_the_first_argument_and_stdin() {
    let mut bench = Bench::start(LONG_ENOUGH_MS).await;
    let arguments = json!({ "name": "tür \"1\"\0", "sizes": [1, 2] });
    let by_argv = program(
        "(drop (call $args_sizes (i32.const 32) (i32.const 36)))
         (drop (call $args (i32.const 40) (i32.const 100)))
         (call $print (i32.const 1) (i32.load (i32.const 44))
            (i32.sub (i32.add (i32.const 99) (i32.load (i32.const 36))) (i32.load (i32.const 44))))",
    );
    let by_stdin = program(
        "(i32.store (i32.const 32) (i32.const 100)) (i32.store (i32.const 36) (i32.const 5))
         (loop $more
            (drop (call $read (i32.const 0) (i32.const 32) (i32.const 1) (i32.const 40)))
            (call $print (i32.const 1) (i32.const 100) (i32.load (i32.const 40)))
            (br_if $more (i32.load (i32.const 40))))
         (call $exit (i32.const 0))",
    );
    for echo in [by_argv, by_stdin] {
        assert_eq!(bench.stdout(&echo, arguments.clone()).await, arguments.to_string());
    }
}

#[tokio::test]
async fn a_status_comes_from_proc_exit_or_from_main() {
    let mut bench = Bench::start(LONG_ENOUGH_MS).await;
    let main = |body: &str| module(&format!(r#"(func (export "main") (result i32) {body})"#));
    let exits = program(&format!("{OOPS} (call $exit (i32.const 3))"));
    for module in [exits, main(&format!("{OOPS} (i32.const 3)"))] {
        let failure = bench.failure(&module, "execution_failed").await;
        assert_eq!((&failure["exit_code"], &failure["stderr"]), (&json!(3), &json!("oops")));
    }
    let succeeds = main("(call $print (i32.const 1) (i32.const 16) (i32.const 4)) (i32.const 0)");
    assert_eq!(bench.stdout(&succeeds, json!({})).await, "oops");
}

#[tokio::test]
async fn a_trap_or_a_spent_limit_is_reported_with_its_cause() {
    let mut bench = Bench::start(LONG_ENOUGH_MS).await;
    // Fuel is charged for a whole block, also for the part that a branch skips.
    let skipped = "i32.const 0 drop ".repeat(200_000);
    let burns_fuel = format!("(loop (br_if 0 (i32.load (i32.const 16))) {skipped})");
    for (module, cause) in [
        (program(&format!("{OOPS} unreachable")), "oops\nThe WebAssembly module was stopped"),
        (program("unreachable"), "unreachable"),
        (program("(drop (i32.load (i32.const -1)))"), "out of bounds"),
        (program("(call $start)"), "call stack exhausted"),
        (program(&burns_fuel), "it ran out of fuel"),
        (module("(func $spin (loop (br 0))) (start $spin)"), "start section ran out of fuel"),
        (module(""), "neither `_start` nor"),
        (wat::parse_str("(module (memory 4097))").unwrap(), "limit"),
    ] {
        let failure = bench.failure(&module, "execution_failed").await;
        assert!(failure["stderr"].as_str().unwrap().contains(cause), "no {cause:?} in {failure}");
    }
}

#[tokio::test]
async fn a_flood_on_either_stream_is_stopped() {
    let mut bench = Bench::start(LONG_ENOUGH_MS).await;
    for fd in [1, 2] {
        let print = format!("(call $print (i32.const {fd}) (i32.const 0) (i32.const 65536))");
        bench.failure(&program(&format!("(loop {print} (br 0))")), "output_too_large").await;
    }
}

#[tokio::test]
async fn an_endless_loop_or_sleep_ends_at_the_deadline() {
    let mut bench = Bench::start(200).await;
    for body in ["(loop (br 0))", "(call $sleep (i64.const -1))"] {
        bench.failure(&program(body), "timeout").await;
    }
    assert!(bench.mcp.close_input().await.success());
}

#[tokio::test]
async fn memory_and_tables_grow_up_to_their_limits() {
    let mut bench = Bench::start(LONG_ENOUGH_MS).await;
    // The first of these costs more than one slice of fuel.
    assert_eq!(bench.value("(memory.grow (i32.const 1100))").await, 1);
    assert_eq!(bench.value("(memory.grow (i32.const 4096))").await, -1);
    assert_eq!(bench.value("(table.grow (ref.null func) (i32.const 999999))").await, 1);
    assert_eq!(bench.value("(table.grow (ref.null func) (i32.const 1000000))").await, -1);
}

#[tokio::test]
async fn there_are_clocks_and_random_bytes() {
    let mut bench = Bench::start(LONG_ENOUGH_MS).await;
    let is_above = |call: &str, floor: u64| {
        format!(
            "(block (result i32) {call} (i64.gt_u (i64.load (i32.const 32)) (i64.const {floor})))"
        )
    };
    let time =
        |clock| format!("(drop (call $time (i32.const {clock}) (i64.const 0) (i32.const 32)))");
    for check in [
        is_above(&time(0), 1_700_000_000_000_000_000),
        is_above(&format!("(call $sleep (i64.const 50000000)) {}", time(1)), 50_000_000),
        is_above("(drop (call $random (i32.const 32) (i32.const 8)))", 0),
    ] {
        assert_eq!(bench.value(&check).await, 1, "{check}");
    }
}

#[tokio::test]
async fn files_sockets_the_environment_and_memory_out_of_bounds_are_unavailable() {
    let mut bench = Bench::start(LONG_ENOUGH_MS).await;
    let (bad_descriptor, bad_address, invalid, unsupported) = (8, 21, 28, 52);
    let variables = "(block (result i32) (drop (call $environ_sizes (i32.const 16) (i32.const 20)))
                        (i32.load (i32.const 16)))";
    assert_eq!(bench.value(variables).await, 0);
    let open = "(call $open (i32.const 3) (i32.const 0) (i32.const 16) (i32.const 4) (i32.const 0)
                    (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 32))";
    assert_eq!(bench.value(open).await, bad_descriptor);
    for (function, params, errno) in [
        ("prestat", &[3, 32][..], bad_descriptor),
        ("accept", &[3, 0, 32], bad_descriptor),
        ("write", &[3, 0, 1, 8], bad_descriptor),
        ("raise", &[9], unsupported),
        ("args", &[32, -1], bad_address),
        ("random", &[65_535, 2], bad_address),
        ("write", &[1, 16, 1, 8], bad_address),
        ("write", &[1, 0, -1, 8], invalid),
        ("poll", &[200, 300, 0, 8], invalid),
    ] {
        let params: Vec<_> = params.iter().map(|it| format!("(i32.const {it})")).collect();
        let call = format!("(call ${function} {})", params.join(" "));
        assert_eq!(bench.value(&call).await, errno, "{call}");
    }
}

#[tokio::test]
async fn a_file_that_cannot_run_is_named_with_the_reason() {
    let mut bench = Bench::start(LONG_ENOUGH_MS).await;
    bench.mcp.fails("it", json!({}), "not_found", &["it.wasm"]).await;
    let foreign = wat::parse_str(r#"(module (import "env" "fetch" (func)))"#).unwrap();
    for (file, cause) in [
        (&b"(module)"[..], "not a binary WebAssembly module"),
        (&program("")[..40], "unexpected end"),
        (&foreign, "imports env.fetch"),
    ] {
        let failure = bench.failure(file, "execution_failed").await;
        assert_failure(&failure, "execution_failed", &["it.wasm", cause]);
    }
    let file = std::fs::File::create(bench.home.path(MODULE_FILE)).unwrap();
    file.set_len((64 << 20) + 1).unwrap();
    bench.mcp.fails("it", json!({}), "execution_failed", &["larger than 64 MiB"]).await;
}
