//! `zeromind test`.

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
    home.write("project/old/a.test.luau", "error('ignored')");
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
        ("c", "task.wait(1.2)"),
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
