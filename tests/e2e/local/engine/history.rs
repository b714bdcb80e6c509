//! Undo, and the commands of `zm` that look at commits or go back to them.

use serde_json::{Value, json};

use super::{World, fresh};
use crate::local::database;

/// Every file with its bytes, and every folder. What is in `/tmp` makes no step.
async fn snapshot(world: &mut World) -> Value {
    let code = "local all = {}
        local function visit(folder)
            for _, entry in vfs.list(folder) do
                local path = folder .. entry.name
                all[path] = entry.type == 'folder' or { string.byte(vfs.read(path), 1, -1) }
                if entry.type == 'folder' then visit(path .. '/') end
            end
        end
        visit('/source/')
        return all";
    world.eval(code).await
}

fn random_call(random: &mut fastrand::Rng) -> (&'static str, Value) {
    let mut path = || {
        let parts = (0..random.usize(1..4)).map(|_| ["a", "b", "a-é"][random.usize(..3)]);
        let parts = parts.collect::<Vec<_>>().join("/");
        format!("{}/{parts}", ["/source", "/source", "/source", "/tmp"][random.usize(..4)])
    };
    let (a, b, n) = (path(), path(), random.u8(..4));
    let commands = [
        format!("mv {a} {b}"),
        format!("cp -r {a} {b}"),
        format!("rm -rf {a}"),
        format!("rm -rf {a}; mkdir -p {b}; printf '\\xff{n}' >> {a}"),
        format!("echo {n} > {a}.new; mv {a}.new {a}; mv {b} {a}.old"),
        format!("mv {a} {b}; mv {b} {a}"),
        "zm add .; zm commit -m all".into(),
        "zm restore --source HEAD~1 .".into(),
        "zm revert HEAD".into(),
    ];
    match random.usize(..8) {
        0..3 => ("write_file", json!({ "path": a, "content": n.to_string() })),
        3 => ("edit_file", json!({ "path": a, "old_string": "1", "new_string": "12" })),
        4 => {
            let code = format!("vfs.write('{a}', '{n}') task.wait(0) vfs.remove('{b}', true)");
            ("execute", json!({ "code": code }))
        }
        _ => ("bash", json!({ "command": commands[random.usize(..commands.len())] })),
    }
}

#[tokio::test]
async fn random_calls_undos_and_redos_always_return_to_the_earlier_bytes() {
    let (local, _) = fresh().await;
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = local.world(&seed.to_string()).await;
        let (mut now, mut earlier, mut later) = (snapshot(&mut world).await, vec![], vec![]);
        for turn in 0..150 {
            let (command, from, to) = match random.usize(..16) {
                0 | 1 if !earlier.is_empty() => ("zm undo", &mut earlier, &mut later),
                2 if !later.is_empty() => ("zm redo", &mut later, &mut earlier),
                _ => {
                    let (method, params) = random_call(&mut random);
                    world.try_call(method, params).await.ok();
                    let after = snapshot(&mut world).await;
                    if after != now {
                        earlier.push(std::mem::replace(&mut now, after));
                    }
                    // Older redos stay, and may now meet later work.
                    later.clear();
                    continue;
                }
            };
            world.sh(command).await;
            to.push(std::mem::replace(&mut now, from.pop().unwrap()));
            assert_eq!(snapshot(&mut world).await, now, "seed {seed}, turn {turn}: {command}");
        }
        assert!(earlier.len() > 10, "seed {seed} changed too little");
        while let Some(expected) = earlier.pop() {
            world.sh("zm undo").await;
            assert_eq!(snapshot(&mut world).await, expected, "seed {seed}");
        }
        world.sh_fails("zm undo", "nothing to undo").await;
    }
}

#[tokio::test]
async fn undo_says_what_it_did_and_leaves_commits_alone() {
    let (_local, mut world) = fresh().await;
    world.write("a/x", "1").await;
    world.sh("echo 2 > a/x; echo 3 > y; zm add .; zm commit -m both").await;
    world.sh("rm -r /source/*").await;
    let steps = "1 bash: /source/a, /source/a/x, /source/y\n2 bash: /source/a/x, /source/y\n\
                 3 write_file: /source/a, /source/a/x\n";
    assert_eq!(world.sh("zm undo --list").await, steps);
    world.sh_fails("zm undo 4", "only 3 steps").await;
    let told = "Undid bash (files changed: 2)\n  added /source/a/x\n  added /source/y\n\
                Undid bash (files changed: 2)\n  modified /source/a/x\n  deleted /source/y\n";
    assert_eq!(world.sh("zm undo 2").await, told);
    assert_eq!(world.sh("zm status -s; zm log | wc -l").await, " M a/x\n D y\n1\n");
    assert_eq!(world.sh("zm redo > /dev/null; cat a/x y").await, "2\n3\n");
}

#[tokio::test]
async fn a_task_is_one_step_until_another_call_changes_the_same_place() {
    let (_local, mut world) = fresh().await;
    let task = "vfs.write('a', 'task') repeat task.wait() until go == 1
        vfs.write('b', 'task') go = 2 repeat task.wait() until go == 3 vfs.write('d/e', 'task') go = 4";
    world.try_call("execute", json!({ "code": task })).await.unwrap();
    world.write("d/other", "").await;
    world
        .eval("go = 1 repeat task.wait() until go == 2 go = 3 repeat task.wait() until go == 4")
        .await;
    for left in ["a b d/other", "a b", ""] {
        let listing = world.sh("zm undo > /dev/null; echo $(find . -type f | sort)").await;
        assert_eq!(listing.trim().replace("./", ""), left);
    }
}

#[tokio::test]
async fn two_hundred_steps_are_kept_and_each_content_is_stored_once_while_it_is_used() {
    let (local, mut world) = fresh().await;
    let db = database(&local.stack.home);
    let blobs =
        || db.query_row("SELECT count(*) FROM blobs", [], |row| row.get::<_, i64>(0)).unwrap();
    let starters = blobs();
    for n in 0..=250 {
        world.write("f", &n.to_string()).await;
    }
    world.sh("cp f g; zm add .; zm commit -m copy").await;
    assert_eq!(blobs() - starters, 200);
    assert_eq!(world.sh("zm undo 200 > /dev/null; cat f").await, "51");
    world.sh_fails("zm undo", "nothing to undo").await;
    for _ in 0..100 {
        world.write("f", "again").await;
        world.write("f", "and again").await;
    }
    // These two, the one that the oldest step replaced, and the committed one.
    assert_eq!(blobs() - starters, 4);
    assert_eq!(world.sh("zm show HEAD:g").await, "250");
}

#[tokio::test]
async fn old_steps_go_when_they_are_over_a_gibibyte_and_the_newest_stays() {
    let (local, mut world) = fresh().await;
    for content in ["1", "2", "3"] {
        world.write("f", content).await;
    }
    database(&local.stack.home).execute_batch("UPDATE steps SET bytes = 2 << 30").unwrap();
    world.write("f", "4").await;
    assert_eq!(world.sh("zm undo 2 > /dev/null; cat f").await, "2");
    world.sh_fails("zm undo", "nothing to undo").await;
}

async fn three_commits(world: &mut World) {
    world.sh("mkdir a; seq 9 > a/x; echo y > a/y; zm add .; zm commit -m one").await;
    world.sh("sed -i s/1/one/ a/x; rm a/y; printf '\\0' > bin; zm add .; zm commit -m two").await;
    world.sh("sed -i s/9/nine/ a/x; zm commit -am three").await;
}

#[tokio::test]
async fn log_show_and_diff_take_commits_ranges_and_paths() {
    let (_local, mut world) = fresh().await;
    world.sh_fails("zm show", "no commit \"HEAD\"").await;
    three_commits(&mut world).await;
    for (log, subjects) in [
        ("-n 2", "three two"),
        ("-1 HEAD^", "two"),
        ("--reverse HEAD~2..", "two three"),
        ("--oneline -- a/y", "two one"),
        ("bin", "two"),
    ] {
        let found = world.sh(&format!("echo $(zm log {log} | cut -d' ' -f2)")).await;
        assert_eq!(found.trim(), subjects, "{log}");
    }
    let patch = "diff --git a/a/x b/a/x\n--- a/a/x\n+++ b/a/x\n@@ -8,2 +8,2 @@\n 8\n-9\n+nine\n";
    assert_eq!(world.sh("zm diff -U1 HEAD~ HEAD").await, patch);
    assert!(world.sh("zm show -U1").await.ends_with(&format!("\n    three\n\n{patch}")));
    assert_eq!(world.sh("zm diff --name-status HEAD~2..HEAD").await, "M\ta/x\nD\ta/y\nA\tbin\n");
    assert_eq!(world.sh("cd a; zm show HEAD~2:a/y; zm show HEAD~2:./y").await, "y\ny\n");
    world.sh_fails("zm diff HEAD~3", "no commit \"HEAD~3\"").await;
    world.sh_fails("zm show HEAD:a/y", "no file /source/a/y").await;
    world.sh_fails("zm log --graph", "--graph").await;
}

#[tokio::test]
async fn restore_spares_files_that_were_never_tracked_and_can_be_undone() {
    let (_local, mut world) = fresh().await;
    three_commits(&mut world).await;
    world.sh("echo mine > a/x; echo new > new").await;
    world.sh("zm restore --source HEAD~2 .").await;
    assert_eq!(world.sh("zm status -s; head -1 a/x").await, " M a/x\n D bin\n?? a/y\n?? new\n1\n");
    assert_eq!(world.sh("zm undo > /dev/null; cat a/x").await, "mine\n");
    world.sh_fails("zm restore new", "is tracked: /source/new").await;
}

#[tokio::test]
async fn revert_merges_with_later_commits_or_changes_nothing() {
    let (_local, mut world) = fresh().await;
    three_commits(&mut world).await;
    world.sh("echo mine >> a/x").await;
    world.sh_fails("zm revert HEAD~", "a/x has changes that are not staged").await;
    world.sh("zm restore a/x").await;
    world.sh_fails("zm revert HEAD~2", "a later commit changed the same part of /source/a/x").await;
    assert!(world.sh("zm revert --no-edit HEAD~").await.contains("Revert \"two\""));
    let state = world.sh("echo $(cat a/x a/y); ls; zm status -s").await;
    assert_eq!(state, "1 2 3 4 5 6 7 8 nine y\na\n");
}

#[tokio::test]
async fn a_path_may_be_a_pattern_as_in_git() {
    let (_local, mut world) = fresh().await;
    world
        .sh("mkdir a; echo 1 | tee a/b.luau c.txt; zm add '*.luau' c.txt; zm commit -m first")
        .await;
    world.sh("echo 2 | tee a/b.luau c.txt").await;
    assert_eq!(world.sh("zm diff --name-only -- '*.luau'").await, "a/b.luau\n");
    assert!(world.sh("zm log -- 'a/?.luau'").await.contains("first"));
    assert_eq!(world.sh("zm restore '*.luau'; cat a/b.luau c.txt").await, "1\n2\n");
    world.sh_fails("zm add '*.png'", "*.png").await;
}
