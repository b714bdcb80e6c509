use futures_util::SinkExt;
use tokio_tungstenite::tungstenite::Message;

use super::*;

#[tokio::test]
async fn a_socket_lasts_only_while_its_install_is_linked() {
    let (stack, owner) = owner().await;
    let mut unlinked = stack.register().await.bridge("role=ide").await;
    assert_eq!(unlinked.frame("type", "close").await["code"], 4401);

    let mut session = owner.attach(&owner.create_world("home", false).await).await;
    owner.post(&format!("/v1/installs/{}/unlink", owner.id), NO_BODY).await;
    assert_eq!(session.bridge.frame("type", "close").await["code"], 4401);
}

#[tokio::test]
async fn sessions_come_and_go_with_their_worlds() {
    let (stack, owner) = owner().await;
    let world = owner.create_world("home", false).await;
    let mut session = owner.attach(&world).await;
    let fork = owner.post(&format!("/v1/worlds/{world}/fork"), NO_BODY).await;
    assert_ne!(session.bridge.opened(&text(&fork["world_guid"])).await, session.id);

    let mut stranger = stack.link("scout").await.bridge("role=ide").await;
    stranger.ask("1", &session.id, "execute", json!({ "code": "return 1" })).await;
    assert_eq!(stranger.frame("id", "1").await["code"], "forbidden");

    owner.ok(&format!("DELETE /v1/worlds/{world}"), NO_BODY).await;
    assert_eq!(session.bridge.frame("type", "session.closed").await["session_id"], *session.id);
    assert_eq!(session.try_call("guides", json!({})).await["code"], "forbidden");
    owner.post(&format!("/v1/worlds/{world}/restore"), NO_BODY).await;
    assert_ne!(session.bridge.opened(&world).await, session.id);
    assert_eq!(session.try_call("guides", json!({})).await["code"], "forbidden");
}

#[tokio::test]
async fn a_session_belongs_to_one_process() {
    let (stack, owner) = owner().await;
    let world = owner.create_world("home", false).await;
    let first = owner.attach(&world).await.id;
    assert_eq!(owner.attach(&world).await.id, first);
    let second = Stack::start_in(stack.home.clone());
    let mut session = owner.at(&second).attach(&world).await;
    session.id = first;
    assert_eq!(session.try_call("wait", json!({ "taskId": 1 })).await["code"], "forbidden");
}

#[tokio::test]
async fn listing_worlds_announces_those_of_another_process() {
    let (stack, owner) = owner().await;
    let mut session = owner.attach(&owner.create_world("home", false).await).await;
    let second = Stack::start_in(stack.home.clone());
    let world = owner.at(&second).create_world("away", false).await;
    owner.get("/v1/me/worlds").await;
    session.id = session.bridge.opened(&world).await;
    assert_eq!(session.call("instance_health", json!({})).await["world"], *world);
}

#[tokio::test]
async fn a_tab_answers_the_socket_that_asked() {
    let (stack, owner) = owner().await;
    let world = owner.create_world("home", true).await;
    let (mut one, mut two) = (owner.bridge("role=ide").await, owner.bridge("role=ide").await);
    let join = format!("role=browser&world_guid={world}&session_id=ses_tab");
    let mut tab = owner.bridge(&join).await;
    for (ide, method) in [(&mut one, "first"), (&mut two, "second")] {
        assert_eq!(ide.frame("session_id", "ses_tab").await["world_guid"], *world);
        ide.ask("same", "ses_tab", method, json!([method])).await;
    }
    for method in ["second", "first"] {
        let call = tab.frame("method", method).await;
        tab.send(json!({ "type": "rpc.response", "id": call["id"], "result": call["params"] }))
            .await;
    }
    assert_eq!(one.frame("id", "same").await["result"], json!(["first"]));
    assert_eq!(two.frame("id", "same").await["result"], json!(["second"]));

    let scout = stack.link("scout").await;
    assert_eq!(scout.bridge(&join).await.frame("type", "close").await["code"], 4403);
    let mut stranger = scout.bridge("role=ide").await;
    stranger.ask("1", "ses_tab", "first", json!({})).await;
    assert_eq!(stranger.frame("id", "1").await["code"], "forbidden");

    one.ask("unanswered", "ses_tab", "third", json!({})).await;
    tab.frame("method", "third").await;
    drop(tab);
    assert_eq!(one.frame("id", "unanswered").await["code"], "outcome_unknown");
    assert_eq!(one.frame("type", "session.closed").await["session_id"], "ses_tab");
}

#[tokio::test]
async fn every_call_of_a_burst_is_answered_even_a_bad_one() {
    let (_stack, owner) = owner().await;
    let Session { id, mut bridge } = owner.attach(&owner.create_world("home", false).await).await;
    bridge.socket.send(Message::text("not JSON")).await.unwrap();
    bridge.send(json!({ "type": "rpc.call", "id": "bad" })).await;
    for n in 0..200 {
        let file = json!({ "path": format!("/source/{n}"), "content": "" });
        bridge.ask(&n.to_string(), &id, "write_file", file).await;
    }
    for n in 0..200 {
        assert_eq!(bridge.frame("id", &n.to_string()).await["result"]["ok"], true);
    }
    assert_eq!(bridge.frame("id", "bad").await["code"], "bad_request");
}

#[tokio::test]
async fn messages_may_be_large_but_not_over_128_mib() {
    use tokio::io::AsyncWriteExt;

    let (_stack, owner) = owner().await;
    let mut session = owner.attach(&owner.create_world("home", false).await).await;
    // Past the 16 MiB that the websocket library allows a frame by default.
    let file = json!({ "path": "/source/large", "content": "x".repeat(17 << 20) });
    assert_eq!(session.call("write_file", file).await["ok"], true);

    // Only the header of a masked text frame, which is enough to be refused.
    let header = [&[0x81, 0xff][..], &((128_u64 << 20) + 1).to_be_bytes(), &[0; 4]].concat();
    session.bridge.socket.get_mut().write_all(&header).await.unwrap();
    assert_eq!(session.bridge.frame("type", "close").await["code"], 1009);
}
