//! `zeromind run` and `zeromind bash -c` in a synced folder.

use super::{Rig, on_every_service};
use crate::support::Run;

on_every_service!(bash_carries_bytes_whole_in_both_directions);

async fn bash_carries_bytes_whole_in_both_directions(mut rig: Rig) {
    rig.start_with(&[("f", "old")]).await;
    let mut random = fastrand::Rng::with_seed(1);
    let bytes = Vec::from_iter((0..700_000).map(|_| random.u8(..)));
    let (input, output) = (rig.home.write("in", &bytes), rig.home.path("out"));
    let run = async |line: &str| {
        let mut command = tokio::process::Command::from(rig.zeromind(&["bash", "-c", line]));
        command.stdin(std::fs::File::open(&input).unwrap());
        command.stdout(std::fs::File::create(&output).unwrap());
        assert!(command.status().await.unwrap().success(), "{line}");
    };
    run("cat > f").await;
    run("cat f").await;
    assert!(std::fs::read(output).unwrap() == bytes);
    assert!(rig.world().await["f"] == bytes);
}

#[tokio::test]
async fn a_file_runs_as_that_file() {
    let rig = Rig::local().await;
    rig.start_with(&[
        ("util.luau", "return 'at the top'"),
        ("tools/util.luau", "return 'beside it'"),
        ("tools/go.luau", "\nprint(require('./util'))\nerror('stop')"),
    ])
    .await;
    for (folder, file) in [("project", "tools/go.luau"), ("project/tools", "go.luau")] {
        let said = rig.run_in(folder, &["run", file]).await.exits(1).text();
        assert!(said.contains("beside it") && said.contains("go.luau:3: stop"), "{said}");
    }
}

#[test]
fn a_damaged_database_is_named_with_the_way_out() {
    let home = crate::support::Home::new();
    home.write("data/local/zeromind.db", [7; 20_000]);
    let mut command = home.zeromind(&["call", "--local", "world_list"]);
    let said = command.env("ZEROMIND_CONFIG_DIR", home.path("data")).run().exits(1).text();
    assert!(said.contains("is damaged") && !said.contains("Try again"), "{said}");
}

#[tokio::test]
async fn a_command_gets_stdin_or_is_refused_however_it_reads_it() {
    let mut rig = Rig::local().await;
    rig.start_with(&[]).await;
    for line in [
        "cp /dev/stdin f",
        "awk 'BEGIN { OFS = 1 } /d/' x=1 > f",
        "sort $OPTIONS > f",
        "F=-; cat $F > f",
        "echo \"$(</dev/stdin)\" > f",
        "x=${y:-$(cat)}; echo $x > f",
        "g() { h; }; h() { cat; }; g > f",
        "g() { h; }; h() { read x; }; g; echo $x > f",
        "exec 3<&0; cat <&3 > f",
    ] {
        rig.sh("rm -f f").await;
        let mut command = rig.zeromind(&["bash", "-c", line]);
        let ran = command.input("data\n").run();
        let is_refused = ran.stderr.contains("bash: refused: ");
        ran.exits(if is_refused { 2 } else { 0 });
        assert!(is_refused || rig.sh("cat f").await == "data\n", "{line}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn output_that_does_not_fit_on_the_disk_is_a_failure() {
    let rig = Rig::local().await;
    rig.start_with(&[]).await;
    let mut command = rig.zeromind(&["bash", "-c", "seq 10"]);
    command.stdout(std::fs::File::create("/dev/full").unwrap());
    let ended = command.output().unwrap();
    assert_eq!(ended.status.code(), Some(125), "{ended:?}");
}
