//! All that the server keeps is bounded, and one client's excess is no other's trouble.

use std::time::Duration;

use serde_json::json;

use crate::support::{
    Home, Run,
    hosted::also_hosted,
    mcp::Mcp,
    scripted::{Answer, Scripted, eventually, returns},
};

#[tokio::test]
async fn a_saved_result_is_gone_after_its_day_with_no_further_spill() {
    let home = Home::new();
    let stale = || {
        let path = home.write(".zeromind/results/old.txt", "");
        std::fs::File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
        path
    };
    let (old, recent) = (stale(), home.write(".zeromind/results/new.txt", ""));
    home.zeromind(&["call", "zeromind_help"]).run();
    assert!(!old.exists() && recent.exists());
    let (old, _server) = (stale(), Mcp::start(home.zeromind(&[])).await);
    eventually(|| !old.exists()).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_thousand_calls_at_once_queue_within_256_descriptors() {
    let home = Home::new();
    home.write(
        ".config/zeromind/tools.toml",
        "[tools.nap]\ndescription = 'A'\ncommand = ['/bin/sh', '-c', '/bin/sleep 0.1']",
    );
    let mut command = home.command("/bin/sh");
    command.args(["-c", r#"ulimit -n 256 && exec "$0" serve --local"#, crate::support::BINARY]);
    let mut mcp = Mcp::start(command).await;
    let mut calls = Vec::new();
    for tool in [["zeromind_search"; 1000].as_slice(), &["nap"; 100]].concat() {
        calls.push(mcp.begin(tool, json!({ "q": "noise" })).await);
    }
    for call in calls {
        let reply = mcp.response(call).await;
        assert_eq!(reply["result"]["isError"], false, "{reply}");
    }
}

#[tokio::test]
async fn no_more_calls_start_while_a_client_reads_no_replies() {
    let service = Scripted::start().await;
    service.on_call(|_| Answer::Result(json!({ "type": "image", "data": "A".repeat(256 << 10) })));
    let mut mcp = service.attached().await;
    let mut calls = Vec::new();
    for _ in 0..300 {
        calls.push(mcp.begin("capture", json!({})).await);
    }
    service.until(|scene| scene.calls.len() >= 32).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    let started = service.scene().calls.len();
    assert!(started < 150, "{started}");
    for call in calls {
        mcp.finish(call).await.unwrap();
    }
}

#[tokio::test]
async fn a_reply_over_the_limit_fails_its_own_call_alone() {
    let service = Scripted::start().await;
    let limit = [("ZEROMIND_MAX_MESSAGE_BYTES", "5000")];
    let mut first = service.attached_with(&limit).await;
    service.scene().open_tab("ses_2", "wld_snow");
    let mut second = service.attached_with(&limit).await;
    service.on_call(|call| {
        if call["params"]["code"] == "large()" {
            returns("a".repeat(6000))
        } else {
            Answer::Silence
        }
    });
    let slow = second.begin("execute", json!({ "code": "slow()" })).await;
    service.until(|scene| scene.calls.len() == 1).await;
    first.fails("execute", json!({ "code": "large()" }), "too_large", &["The call ran"]).await;
    let waiting = service.scene().calls[0].clone();
    service.scene().answer(&waiting, returns(1));
    assert_eq!(second.finish(slow).await.unwrap()["result"], 1);
}

also_hosted!(a_reply_over_the_limit_fails_its_own_call_alone);
