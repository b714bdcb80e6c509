//! Calls that get no answer.

use serde_json::json;

use crate::support::{
    hosted::also_hosted,
    mcp::assert_failure,
    scripted::{Answer, Scripted, returns},
};

#[tokio::test]
async fn a_silent_engine_times_out_and_a_late_answer_goes_to_nobody() {
    let service = Scripted::start().await;
    let mut mcp = service.attached_with(&[("ZEROMIND_TOOL_TIMEOUT_MS", "3000")]).await;
    service.on_call(|_| Answer::Silence);
    let (write, read) = (
        mcp.begin("execute", json!({ "code": "a()" })).await,
        mcp.begin("guides", json!({})).await,
    );
    service.until(|scene| scene.calls.len() == 2).await;
    assert_failure(
        &mcp.finish(write).await.unwrap_err(),
        "outcome_unknown",
        &["3000 ms", "may have run"],
    );
    assert_failure(&mcp.finish(read).await.unwrap_err(), "timeout", &["Try again"]);

    let late = service.scene().calls[0].clone();
    service.scene().answer(&late, returns("late"));
    service.on_call(|_| returns("mine"));
    assert_eq!(mcp.execute("b()").await, "mine");
}

also_hosted!(a_silent_engine_times_out_and_a_late_answer_goes_to_nobody);
