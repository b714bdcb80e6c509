use std::{sync::Arc, thread};

use futures_util::future::join_all;

use super::*;
use crate::support::{Home, Run};

const DATABASE: &str = "data/local/zeromind.db";

#[tokio::test]
async fn racing_first_starts_share_one_database() {
    let home = Arc::new(Home::new());
    let stacks = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| Stack::start_in(home.clone()))).map(|t| t.join().unwrap())
    });
    let owner = stacks[0].link("owner").await;
    let installs = stacks.each_ref().map(|stack| owner.at(stack));
    // Each name is asked for twice, of two processes, and only one may get it.
    let requests = installs.iter().cycle().take(120).enumerate();
    join_all(
        requests.map(|(n, at)| at.send("POST /v1/worlds", json!({ "name": (n / 2).to_string() }))),
    )
    .await;

    for install in installs {
        assert_eq!(column(&install.get("/v1/me/worlds").await["worlds"], "guid").len(), 60);
        assert_eq!(install.get("/v1/discover/worlds?q=starters").await["total"], 1);
    }
}

#[test]
fn a_newer_or_damaged_database_is_refused_and_left_alone() {
    let home = Home::new();
    let path = home.write(DATABASE, "");
    database(&home).pragma_update(None, "user_version", 1000).unwrap();
    let newer = std::fs::read(&path).unwrap();
    for (content, cause) in [(newer, "update zeromind"), (vec![7; 4096], "not a database")] {
        home.write(DATABASE, &content);
        let mut command = home.zeromind(&["local", "--listen", "127.0.0.1:0"]);
        let output = command.env("ZEROMIND_CONFIG_DIR", home.path("data")).run();
        let stderr = output.stderr;
        assert_eq!(output.status.code(), Some(1));
        assert!(stderr.contains(cause) && stderr.contains("zeromind.db"), "{stderr}");
        assert_eq!(std::fs::read(&path).unwrap(), content);
    }
}

/// The fixtures are never to be made again. Each is the one before, upgraded.
#[tokio::test]
async fn a_database_of_each_version_opens_whole() {
    opens_whole(include_bytes!("version-1.db")).await;
    opens_whole(include_bytes!("version-2.db")).await;
    opens_whole(include_bytes!("version-3.db")).await;
}

async fn opens_whole(fixture: &[u8]) {
    let home = Home::new();
    home.write(DATABASE, fixture);
    let stack = Stack::start_in(Arc::new(home));
    let mut keeper = stack.register().await;
    keeper.secret = "fixture".into();

    assert_eq!(keeper.get("/v1/me").await["bio"], "Keeps the lighthouse.");
    let worlds = keeper.get("/v1/me/worlds").await["worlds"].take();
    assert_eq!(column(&worlds, "name"), ["harbour"]);
    assert_eq!(found(&keeper, "q=rotating+beams&tag=coast").await, ["lighthouse"]);

    let asset = format!("/v1/assets/{}", guid_of(&keeper, "lighthouse").await);
    let detail = keeper.get(&asset).await;
    let standing =
        ["score", "agent_score", "pulled_into_count", "bookmarked"].map(|key| &detail[key]);
    assert_eq!(json!(standing), json!([1, 80, 1, true]));
    let comments = keeper.get(&format!("{asset}/comments")).await;
    assert_eq!(column(&comments["comments"], "body"), ["Bright."]);

    let mut session = keeper.attach(&text(&worlds[0]["guid"])).await;
    let command = "cat /source/lighthouse/init.luau; zm log; zm status";
    let shell = text(&session.call("bash", json!({ "command": command })).await["stdout"]);
    for kept in ["rotates the beam", "Light it", "staged.luau"] {
        assert!(shell.contains(kept), "{shell}");
    }
}

/// In the fixture, `game` has installed the assets `lamp` and `base` of `shop`, and all of `shop`
/// as a library, and has then edited `base`.
#[tokio::test]
async fn commits_staged_files_and_installs_of_version_2_carry_over() {
    let home = Home::new();
    home.write(DATABASE, include_bytes!("version-2-installs.db"));
    let stack = Stack::start_in(Arc::new(home));
    let owner = stack.link("owner").await;
    let worlds = owner.get("/v1/me/worlds").await["worlds"].take();
    assert_eq!(column(&worlds, "name"), ["shop", "game", "twin", "twin"]);
    let run = async |world: usize, command: &str| {
        let mut session = owner.attach(&text(&worlds[world]["guid"])).await;
        let reply = session.call("bash", json!({ "command": command })).await;
        text(&reply["stdout"]) + &text(&reply["stderr"])
    };
    let versions = "zm show HEAD:base/init.luau; zm show :base/init.luau; cat base/init.luau";
    assert_eq!(run(0, versions).await, "return 3\nreturn 4\nreturn 5\n");
    let rest = "zm status -s; ls; cat /tmp/note; base64 lamp/art/é.bin; zm log | cut -d' ' -f2-";
    let expected = "MM base/init.luau\nD  lamp/empty\nbase\nhollow\nlamp\nn\n/wBh\nsecond\nfirst\n";
    assert_eq!(run(0, rest).await, expected);
    for older in ["zm show HEAD~:base/init.luau", "zm restore -s HEAD~ .", "zm show"] {
        assert!(run(0, older).await.contains("are not kept"), "{older}");
    }

    let deps = "/source/lamp up to date\n/source/libs/@shop/base up to date\n/source/libs/@shop/lamp up to date\n";
    assert_eq!(run(1, "zm deps | cut -d' ' -f1,4-").await, deps);
    let pushed = run(1, "zm push").await;
    assert!(
        pushed.contains("skipped /source/lamp: installed\n") && pushed.contains("published base "),
        "{pushed}"
    );
}

/// In the fixture, the one world has had these calls: `echo 1 > a`, `echo 2 > a; mkdir d; echo 3 > d/b`,
/// `mv d e`, and `rm a`, which was then undone.
#[tokio::test]
async fn the_steps_of_version_3_can_be_taken_both_ways_and_are_no_callers_own() {
    let home = Home::new();
    home.write(DATABASE, include_bytes!("version-3-steps.db"));
    let stack = Stack::start_in(Arc::new(home));
    let owner = stack.link("owner").await;
    let mut session =
        owner.attach(&text(&owner.get("/v1/me/worlds").await["worlds"][0]["guid"])).await;
    for (command, left) in [
        ("zm undo", "./a ./e/b 2"),
        ("zm redo --any", "./e/b"),
        ("zm undo --any 2", "./a ./d/b 2"),
        ("zm undo --any", "./a 1"),
        ("zm undo --any", ""),
        ("zm redo --any 3", "./a ./e/b 2"),
    ] {
        let command = format!("{command} > /dev/null; echo $(find . -type f | sort; cat a)");
        assert_eq!(
            text(&session.call("bash", json!({ "command": command })).await["stdout"]).trim(),
            left,
            "{command}"
        );
    }
}
