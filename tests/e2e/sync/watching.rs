use std::process::Stdio;

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, BufReader},
    process::{Child, Command},
    sync::mpsc,
    time::timeout,
};

use super::{Rig, files, on_every_service};
use crate::support::{HANG_TIMEOUT, Run, hosted::also_hosted};

on_every_service!(changes_on_either_side_are_followed, emptying_the_folder_deletes_nothing);
also_hosted!(a_watch_outlives_a_reload_and_an_outage);

struct Watch {
    _process: Child,
    lines: mpsc::UnboundedReceiver<String>,
}

impl Watch {
    async fn start(rig: &Rig) -> Self {
        rig.save("a", "1");
        rig.save("b", "2");
        rig.first_sync(&[]).await.exits(0);
        let mut command = Command::from(rig.zeromind(&["sync", "--watch"]));
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let (sender, lines) = mpsc::unbounded_channel();
        tokio::spawn(pass_on(process.stdout.take().unwrap(), sender.clone()));
        tokio::spawn(pass_on(process.stderr.take().unwrap(), sender));
        let mut watch = Self { _process: process, lines };
        watch.says("Watching both").await;
        watch
    }

    async fn says(&mut self, start: &str) {
        let mut others = Vec::new();
        while let Ok(Some(line)) = timeout(HANG_TIMEOUT, self.lines.recv()).await {
            if line.starts_with(start) {
                return;
            }
            others.push(line);
        }
        panic!("no {start:?} among {others:?}");
    }
}

async fn pass_on(stream: impl AsyncRead + Unpin, sender: mpsc::UnboundedSender<String>) {
    let mut lines = BufReader::new(stream).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        sender.send(line).ok();
    }
}

async fn changes_on_either_side_are_followed(mut rig: Rig) {
    let mut watch = Watch::start(&rig).await;
    rig.save("new/deep/c", "3");
    watch.says("up   new/deep/c").await;
    // As editors save: another file takes its place.
    rig.save(".a.swp", "4");
    std::fs::rename(rig.home.path("project/.a.swp"), rig.home.path("project/a")).unwrap();
    watch.says("up   a").await;
    rig.write("b", "5").await;
    watch.says("down b").await;
    std::fs::rename(rig.home.path("project/new"), rig.home.path("project/old")).unwrap();
    watch.says("up   old/deep/c").await;
    rig.sync(&[]).await.exits(0);
    rig.sh("rm b").await;
    watch.says("down b (deleted)").await;
    rig.assert_both_have(&files(&[("a", "4"), ("old/deep/c", "3")])).await;
}

async fn emptying_the_folder_deletes_nothing(mut rig: Rig) {
    let mut watch = Watch::start(&rig).await;
    rig.save("c", "3");
    watch.says("up   c").await;
    for path in ["a", "b", "c"] {
        rig.delete(path);
    }
    watch.says("waiting: The folder has lost all").await;
    assert_eq!(rig.world().await.len(), 3);
    rig.sync(&["--prefer", "world"]).await.exits(0);
    watch.says("Syncing again").await;
}

#[tokio::test]
async fn a_watch_outlives_a_reload_and_an_outage() {
    let mut rig = Rig::relayed().await;
    let mut watch = Watch::start(&rig).await;
    rig.service().scene().close_tab("ses_1");
    rig.service().scene().close_sockets(1012);
    rig.save("a", "offline");
    watch.says("waiting: ").await;
    rig.service().scene().open_tab("ses_2", "wld_snow");
    watch.says("up   a").await;
    assert_eq!(rig.sh("cat a").await, "offline");
}

#[tokio::test]
async fn a_watch_goes_on_when_its_world_is_back_from_the_trash() {
    let rig = Rig::local().await;
    let mut watch = Watch::start(&rig).await;
    let call = |tool| rig.zeromind(&["call", tool, r#"{"name":"snowboard"}"#]).run().exits(0);
    call("world_delete");
    rig.save("c", "3");
    watch.says("waiting: You have no world").await;
    call("world_restore");
    watch.says("up   c").await;
}
