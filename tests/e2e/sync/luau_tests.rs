//! `zeromind test`.

use serde_json::json;

use super::{Rig, Watch};
use crate::support::{Home, Ran, Run};

fn test(home: &Home, args: &[&str]) -> Ran {
    std::fs::create_dir_all(home.path("tmp")).unwrap();
    let mut command = home.zeromind(&[&["test"], args].concat());
    command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, home.path("tmp")))).run()
}

fn game() -> Home {
    let home = Home::new();
    home.write("project/zeromind.toml", "version = 1\nworld = 'wld_hosted'\nignore = ['old/']");
    home.write("project/base/init.luau", "\u{feff}return function(n)\r\n\treturn n.x\r\nend\r\n");
    home.write("project/old/a.luau", "error('ignored')");
    let tests = "local base = require('../base')
        return {
            passes = function() vfs.write('made', '') task.wait(0.01) end,
            ['<fails> & \\0'] = function() print('said') base(nil) end,
        }";
    home.write("project/lamp/init.test.luau", tests);
    home
}

#[test]
fn failures_name_their_file_and_line_and_nothing_is_left_behind() {
    let home = game();
    let everything = || {
        walkdir::WalkDir::new(home.path(""))
            .into_iter()
            .flatten()
            .filter(|it| it.file_type().is_file())
            .count()
    };
    let before = everything();
    let printed = test(&home, &[]).exits(1).stdout.replace('\\', "/");
    for said in [
        "test lamp/init.test.luau: passes ... ok\n",
        "\nbase/init.luau:2: attempt to index nil with 'x'\n  at lamp/init.test.luau:4\n",
        "printed ----\nsaid\n",
        "\ntest result: FAILED. 1 passed; 1 failed;",
    ] {
        assert!(printed.contains(said), "{said}: {printed}");
    }
    assert_eq!(everything(), before);
    assert_eq!(home.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn a_folder_or_a_filter_chooses_tests_and_choosing_none_fails() {
    let home = game();
    assert!(
        test(&home, &["lamp", "--filter", "PASS"])
            .exits(0)
            .stdout
            .contains("ok. 1 passed; 0 failed;")
    );
    assert!(test(&home, &["--filter", "absent"]).exits(1).stderr.contains("No test matches"));
    assert!(test(&home, &["base"]).exits(1).stderr.contains("No test ran"));
    assert!(test(&home, &["nowhere"]).exits(1).stderr.contains("nowhere does not exist"));
}

#[test]
fn junit_has_every_test_with_its_text_escaped() {
    let home = game();
    test(&home, &["--junit", "../new/out.xml"]).exits(1);
    let xml = home.read("new/out.xml");
    for part in [
        r#"tests="2" failures="1""#,
        r#"name="&lt;fails&gt; &amp; \u0000"><failure message="#,
        r#"name="passes"></testcase>"#,
    ] {
        assert!(xml.contains(part), "{part}: {xml}");
    }
}

#[test]
fn a_file_that_is_broken_or_never_ends_fails_and_the_others_still_run() {
    let home = Home::new();
    for (name, code) in [
        ("a", "\nretrun {"),
        ("b", "return { spins = function() while true do end end }"),
        ("c", "return function() task.wait(1.2) end"),
    ] {
        home.write(&format!("project/{name}.test.luau"), code);
    }
    let printed = test(&home, &[]).exits(1).stdout;
    for said in [
        "a.test.luau:2: ",
        "time limit",
        "c.test.luau: (the file itself) ... ok",
        "1 passed; 2 failed",
    ] {
        assert!(printed.contains(said), "{said}: {printed}");
    }
}

#[test]
fn no_way_of_failing_passes_unseen() {
    for code in [
        "return { wanted = function() task.spawn(error, 'boom') end }",
        "return { wanted = function() task.delay(0, error, 'boom') task.wait(0.05) end }",
        "return { wanted = function() end, error('boom') }",
    ] {
        let home = Home::new();
        home.write("project/a.test.luau", code);
        home.write("project/b.test.luau", "return { wanted = function() end }");
        let printed = test(&home, &["--filter", "wanted"]).exits(1).stdout;
        assert!(printed.contains("boom") && printed.contains("1 passed; 1 failed"), "{printed}");
    }
    let home = game();
    home.write("project/only.test.luau", "return function() error('boom') end");
    assert!(test(&home, &["only.test.luau"]).exits(1).stdout.contains("0 passed; 1 failed"));
}

const FAILS: &str = "return function() error('boom') end";
const PASSES: &str = "return function() end";

#[track_caller]
fn assert_fails_by_name(home: &Home, file: &str) {
    home.write("project/zeromind.toml", "version = 1\nworld = 'wld_hosted'\nignore = ['old/']");
    home.write("project/good.test.luau", PASSES);
    let printed = test(home, &[]).exits(1).stdout.replace('\\', "/");
    let is_named = printed.contains(&format!("---- {file}: "));
    assert!(is_named && printed.contains("1 passed; 1 failed"), "{file}: {printed}");
}

#[test]
fn a_failing_file_is_reported_wherever_it_lies_and_whatever_it_holds() {
    let with_key = format!("local key = 'ghp_{}' {FAILS}", "aB3".repeat(12));
    for (file, code) in [
        ("old/a.test.luau", FAILS),
        ("inner/a.test.luau", FAILS),
        ("client_secret.test.luau", FAILS),
        ("key.test.luau", &with_key),
        ("a.spec.luau", FAILS),
        ("a.test.lua", FAILS),
        ("empty.test.luau", ""),
        ("no_return.test.luau", "local tests = { a = function() end }"),
        ("wrapped.test.luau", "return function() return { a = function() end } end"),
        ("problem.test.luau", "return function() return nil, 'bad' end"),
        ("half.test.luau", "return function() assertEqual(nil) end"),
        ("none.test.luau", "return {}"),
        ("false.test.luau", "return { a = function() return false end }"),
    ] {
        let home = Home::new();
        home.write("project/inner/zeromind.toml", "version = 1\nworld = 'wld_other'");
        home.write(&format!("project/{file}"), code);
        assert_fails_by_name(&home, file);
    }
}

#[cfg(unix)]
#[test]
fn a_test_file_behind_a_link_is_a_failure() {
    let home = Home::new();
    home.write("elsewhere/a.test.luau", PASSES);
    std::os::unix::fs::symlink(home.path("elsewhere"), home.path("project/linked")).unwrap();
    assert_fails_by_name(&home, "linked/a.test.luau");
}

#[tokio::test]
async fn a_late_error_fails_the_test_that_started_its_thread_through_either_interface() {
    let rig = Rig::local().await;
    let tests = "return {
        a = function() task.delay(5, error, 'from a') end,
        b = function() task.wait(10) end,
        c = function() task.defer(error, 'from c') end,
        d = function() task.delay(3600, error, 'from d') end,
    }";
    rig.start_with(&[("a.test.luau", tests)]).await;
    let printed = rig.run_in("project", &["test"]).await.exits(1).stdout;
    let report = rig.run_in("project", &["call", "luau_test"]).await.json();
    assert!(printed.contains("b ... ok") && printed.contains("1 passed; 3 failed"), "{printed}");
    assert_eq!(json!([report["passed"], report["failed"]]), json!([1, 3]));
    for (place, name) in ["a", "c", "d"].into_iter().enumerate() {
        let (failure, said) = (&report["tests"][place], format!("from {name}"));
        let error = failure["error"].as_str().unwrap();
        assert!(failure["name"] == name && error.ends_with(&said), "{failure}");
        assert!(printed.contains(&format!("{name} ----\n{error}")), "{printed}");
    }
}

#[test]
fn a_file_too_large_for_a_world_is_named_and_the_tests_run() {
    let home = Home::new();
    home.write("project/a.test.luau", PASSES);
    std::fs::File::create(home.path("project/film.mp4")).unwrap().set_len(70 << 20).unwrap();
    let ran = test(&home, &[]).exits(0);
    assert!(ran.stdout.contains("1 passed") && ran.stderr.contains("film.mp4"), "{}", ran.text());
}

#[test]
fn a_run_that_cannot_start_leaves_no_passing_report() {
    let home = Home::new();
    home.write("project/a.test.luau", PASSES);
    let reports = ["--junit", "../out.xml", "--coverage", "../lcov.info"];
    home.write("project/a.luau", "return 1");
    test(&home, &reports).exits(0);
    home.write("project/zeromind.toml", "version = ");
    test(&home, &reports).exits(1);
    assert!(home.read("out.xml").contains(r#"tests="1" failures="1""#));
    assert_eq!(home.read("lcov.info"), "");
}

#[test]
fn time_is_simulated_and_threads_wake_in_its_order() {
    let home = Home::new();
    let code = "return function()
        local started, order = os.time(), {}
        task.delay(7200, table.insert, order, 'late')
        task.delay(60, table.insert, order, 'early')
        task.wait(86400)
        assertEqual(order, { 'early', 'late' })
        assert(os.time() - started >= 86400)
    end";
    home.write("project/a.test.luau", code);
    test(&home, &[]).exits(0);
}

#[test]
fn a_failed_comparison_shows_both_values_and_where_they_differ() {
    let home = Home::new();
    home.write(
        "project/a.test.luau",
        "return function()\nassertEqual({ a = { 1, 2 } }, { a = { 1, '2' } }) end",
    );
    let printed = test(&home, &[]).exits(1).stdout;
    let shown = "a.test.luau:2: the values differ\n  actual:   {a = {1, 2}}\n  \
                 expected: {a = {1, \"2\"}}\n  at .a[2]: 2 is not \"2\"";
    assert!(printed.contains(shown), "{printed}");

    let bytes = r"local of = buffer.fromstring
        return function() assertEqual(of('a'), of('a')) assertEqual(of('\xff'), '\xfe') end";
    home.write("project/a.test.luau", bytes);
    let printed = test(&home, &[]).exits(1).stdout;
    assert!(
        printed.contains(r#"buffer.fromstring("\xff")"#) && printed.contains(r#""\xfe""#),
        "{printed}"
    );
}

#[test]
fn coverage_counts_each_line_and_has_the_modules_that_no_test_loads() {
    let home = Home::new();
    let sign = "return function(n)\n\tif n < 0 then\n\t\treturn -1\n\tend\n\treturn 1\nend";
    home.write("project/sign.luau", sign);
    home.write("project/unused.luau", "return 1");
    for name in ["a", "b"] {
        home.write(
            &format!("project/{name}.test.luau"),
            "return function() require('./sign')(1) end",
        );
    }
    test(&home, &["--coverage", "../lcov.info"]).exits(0);
    let expected = "SF:sign.luau\nDA:1,2\nDA:2,2\nDA:3,0\nDA:5,2\nLF:4\nLH:3\nend_of_record\n\
                    SF:unused.luau\nDA:1,0\nLF:1\nLH:0\nend_of_record\n";
    assert_eq!(home.read("lcov.info"), expected);
}

#[tokio::test]
async fn a_watch_runs_the_tests_again_after_a_save() {
    let home = Home::new();
    home.write("project/deep/a.test.luau", FAILS);
    let mut watch = Watch::of(home.zeromind(&["test", "--watch", "--junit", "out.xml"]));
    watch.says("test result: FAILED").await;
    home.write("project/deep/a.test.luau", PASSES);
    watch.says("test result: ok").await;
}

#[test]
fn an_error_comes_to_light_after_a_long_loop_and_beside_many() {
    for code in [
        "task.spawn(function() for _ = 1, 1500 do task.wait() end error('boom') end)",
        "for _ = 1, 25 do task.spawn(function() while true do task.wait() end end) end
         task.delay(60, function() task.wait(1) error('boom') end)",
    ] {
        let home = Home::new();
        home.write("project/a.test.luau", format!("return function() {code} end"));
        assert_fails_by_name(&home, "a.test.luau");
    }
}

#[test]
fn a_report_replaces_only_a_report() {
    let home = Home::new();
    home.write("project/a.test.luau", PASSES);
    home.write("project/README.md", PASSES);
    for (flag, file) in [("--coverage", "a.test.luau"), ("--junit", "README.md")] {
        assert!(test(&home, &[flag, file]).exits(1).stderr.contains("is no report"));
        assert_eq!(home.read(&format!("project/{file}")), PASSES);
    }
    let about_reports = "return function() return [[<testsuite>\nend_of_record]] end";
    home.write("project/b.test.luau", about_reports);
    assert!(test(&home, &["--coverage", "b.test.luau"]).exits(1).stderr.contains("is no report"));
    assert_eq!(home.read("project/b.test.luau"), about_reports);
    let twice = test(&home, &["--junit", "out", "--coverage", "./out"]).exits(1);
    assert!(twice.stderr.contains("name one file"), "{}", twice.stderr);
}
