use super::*;

async fn two_users() -> (Stack, Install, Install, String) {
    let (stack, owner) = owner().await;
    let (scout, asset) = (stack.link("scout").await, guid_of(&owner, "easing").await);
    (stack, owner, scout, format!("/v1/assets/{asset}"))
}

#[tokio::test]
async fn each_user_has_one_vote() {
    let (_stack, owner, scout, asset) = two_users().await;
    let world = text(&owner.get(&asset).await["owning_world"]);
    let comment = owner.post(&format!("{asset}/comments"), json!({ "body": "Smooth." })).await;
    let comment = format!("/v1/comments/{}", text(&comment["guid"]));
    for target in [&asset, &format!("/v1/worlds/{world}"), &comment] {
        for (voter, value, score) in
            [(&owner, 1, 1), (&owner, 1, 1), (&scout, -1, 0), (&owner, 0, -1)]
        {
            let reply = voter.post(&format!("{target}/vote"), json!({ "value": value })).await;
            assert_eq!(reply["score"], score, "{target}");
        }
    }
    assert_eq!(scout.get(&asset).await["my_vote"], -1);
    refused(&owner, &format!("POST {asset}/vote"), json!({ "value": 2 }), 400, "value").await;
}

#[tokio::test]
async fn comments_form_threads() {
    let (_stack, owner, scout, asset) = two_users().await;
    let path = format!("{asset}/comments");
    let first = owner.post(&path, json!({ "body": "Smooth." })).await;
    let second = scout.post(&path, json!({ "body": "Agreed.", "parent": first["guid"] })).await;
    assert_eq!(json!([second["author"], second["parent"]]), json!(["scout", first["guid"]]));
    assert_eq!(owner.get(&path).await, json!({ "comments": [first, second] }));

    let line = format!("POST {path}");
    refused(&owner, &line, json!({ "body": "" }), 400, "body").await;
    refused(&owner, &line, json!({ "body": "Hm.", "parent": "cmt_0" }), 404, "parent").await;
}

#[tokio::test]
async fn reviews_set_the_tier_and_the_agent_score() {
    let (_stack, owner, scout, asset) = two_users().await;
    assert!(owner.get(&asset).await["agent_score"].is_null());
    let path = format!("{asset}/agent-review");
    owner.post(&path, json!({ "compat_tier": "incompatible", "usability": 0 })).await;
    scout
        .post(&path, json!({ "compat_tier": "compatible", "usability": 90, "performance": 80 }))
        .await;
    owner.post(&path, json!({ "compat_tier": "shim", "code_quality": 40 })).await;
    let hit = owner.get("/v1/discover?q=easing").await["hits"][0].take();
    assert_eq!(json!([hit["compat_tier"], hit["agent_score"]]), json!(["shim", 70]));
    assert_eq!(column(&owner.get(&asset).await["reviews"], "reviewer"), ["owner", "scout"]);

    let line = format!("POST {path}");
    refused(&owner, &line, json!({ "compat_tier": "fine" }), 400, "compat_tier").await;
    refused(&owner, &line, json!({ "compat_tier": "shim", "usability": 101 }), 400, "usability")
        .await;
}

#[tokio::test]
async fn bookmarks_follows_and_pulls_count_once() {
    let (_stack, owner, scout, asset) = two_users().await;
    let world = owner.create_world("home", true).await;
    let guid = owner.get(&asset).await["asset_guid"].take();
    for on in [true, true, false] {
        scout.post(&format!("{asset}/bookmark"), json!({ "on": on })).await;
        scout.post(&format!("/v1/worlds/{world}/follow"), json!({ "on": on })).await;
        owner.post(&format!("/v1/worlds/{world}/pulls"), json!({ "asset_guid": guid })).await;
        let detail = scout.get(&asset).await;
        assert_eq!(json!([detail["bookmarked"], detail["pulled_into_count"]]), json!([on, 1]));
        assert_eq!(owner.get(&format!("/v1/worlds/{world}")).await["follower_count"], u8::from(on));
    }
    assert_eq!(
        column(&scout.get(&format!("{asset}/pulls")).await["pulls"], "world_guid"),
        [&*world]
    );
    let pull = format!("POST /v1/worlds/{world}/pulls");
    refused(&scout, &pull, json!({ "asset_guid": guid }), 404, &world).await;
    assert_eq!(scout.send("POST /v1/users/usr_owner/follow", NO_BODY).await.0, 204);
    refused(&scout, "POST /v1/users/usr_0/follow", NO_BODY, 404, "usr_0").await;
    refused(&scout, &format!("POST {asset}/follow"), NO_BODY, 404, "takes no follow").await;
}

#[tokio::test]
async fn reports_and_issues_are_kept() {
    let (stack, owner, _, asset) = two_users().await;
    owner.post(&format!("{asset}/report"), json!({ "reason": "broken" })).await;
    let (status, issue) = owner.send("POST /v1/issues", json!({ "body": "Too slow." })).await;
    assert_eq!(status, 202);
    let kept = "SELECT reason || ', ' || body FROM reports, issues WHERE id = ?";
    let kept = database(&stack.home).query_row(kept, [text(&issue["id"])], |row| row.get(0));
    assert_eq!(kept, Ok("broken, Too slow.".to_owned()));
    refused(&owner, "POST /v1/issues", json!({ "body": "x".repeat(16_385) }), 400, "body").await;
}
