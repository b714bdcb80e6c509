use super::*;

#[tokio::test]
async fn a_fork_has_its_own_copy_of_the_files_and_the_same_visibility() {
    let (stack, owner) = owner().await;
    let source = publish(&owner, "quarry", true, &[("granite/init.luau", "return 1")]).await;
    let other = stack.link("scout").await;

    let (status, fork) = other.send(&format!("POST /v1/worlds/{source}/fork"), NO_BODY).await;
    assert_eq!(status, 201);
    let fork = text(&fork["world_guid"]);
    push(&mut owner.attach(&source).await, &[("granite/init.luau", "return 2")]).await;

    let path = json!({ "path": "/source/granite/init.luau" });
    assert_eq!(other.attach(&fork).await.call("read_file", path).await["content"], "return 1");
    let detail = other.get(&format!("/v1/worlds/{fork}")).await;
    assert_eq!(
        json!([detail["name"], detail["is_public"], detail["forked_from"], detail["owner"]]),
        json!(["quarry-fork", true, source, "scout"])
    );
    let summary = other.get(&format!("/v1/worlds/{source}/summary")).await;
    assert_eq!(json!([summary["fork_count"], summary["kinds"]]), json!([1, { "module": 1 }]));
    refused(&other, &format!("DELETE /v1/worlds/{source}"), NO_BODY, 404, &source).await;
}

#[tokio::test]
async fn the_trash_hides_a_world_and_gives_it_back_whole() {
    let (_stack, owner) = owner().await;
    let world = publish(&owner, "quarry", true, &[("granite/init.luau", "return 1")]).await;
    let delete = format!("DELETE /v1/worlds/{world}");

    let deleted = owner.ok(&delete, NO_BODY).await;
    assert!(deleted["deleted_at"].is_string());
    assert_eq!(owner.ok(&delete, NO_BODY).await, deleted);
    assert_eq!(owner.get("/v1/me/worlds").await, json!({ "worlds": [] }));
    let trash = json!({ "retention_days": 30, "worlds": [deleted] });
    assert_eq!(owner.get("/v1/me/worlds/trash").await, trash);
    assert!(found(&owner, "q=granite").await.is_empty());

    let restored = owner.post(&format!("/v1/worlds/{world}/restore"), json!({})).await;
    assert_eq!(owner.get("/v1/me/worlds").await["worlds"], json!([restored]));
    assert_eq!(found(&owner, "q=granite").await, ["granite"]);
}

#[tokio::test]
async fn a_world_is_erased_after_thirty_days_in_the_trash() {
    let (stack, owner) = owner().await;
    let world = publish(&owner, "quarry", false, &[("granite/init.luau", "return 1")]).await;
    let (asset, easing) = (guid_of(&owner, "granite").await, guid_of(&owner, "easing").await);
    let comment =
        owner.post(&format!("/v1/assets/{asset}/comments"), json!({ "body": "Hm." })).await;
    owner.post(&format!("/v1/comments/{}/vote", text(&comment["guid"])), NO_BODY).await;
    owner.post(&format!("/v1/worlds/{world}/pulls"), json!({ "asset_guid": easing })).await;
    owner.ok(&format!("DELETE /v1/worlds/{world}"), NO_BODY).await;

    for (days, left) in [(29, 1), (2, 0)] {
        alter(&stack, &format!("UPDATE worlds SET deleted = deleted - {days} * 86400000"));
        assert_eq!(column(&owner.get("/v1/me/worlds/trash").await["worlds"], "guid").len(), left);
    }
    refused(&owner, &format!("POST /v1/worlds/{world}/restore"), NO_BODY, 404, &world).await;
    assert_eq!(owner.get(&format!("/v1/assets/{easing}")).await["pulled_into_count"], 0);
    let db = database(&stack.home);
    for rows in [
        "entries WHERE path LIKE '%granite%'",
        "blobs WHERE content = CAST('return 1' AS BLOB)",
        "asset_text('granite')",
        "world_text('quarry')",
        "commit_files",
        "commits",
        "comments",
        "marks",
    ] {
        let count = db.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0));
        assert_eq!(count, Ok(0), "{rows}");
    }
}

#[tokio::test]
async fn a_bad_world_is_refused_by_field() {
    let (_stack, owner) = owner().await;
    for (body, field) in [
        (json!({}), "name"),
        (json!({ "name": " " }), "name"),
        (json!({ "name": "a", "template": "castle" }), "template"),
        (json!({ "name": "a", "public": "yes" }), "public"),
    ] {
        refused(&owner, "POST /v1/worlds", body, 400, field).await;
    }
    let made = owner.post("/v1/worlds", json!({ "name": "a", "template": "empty" })).await;
    assert_eq!(made["world"]["is_public"], false);
    assert_eq!(made["world"]["created_by_install_id"], *owner.id);
}

#[tokio::test]
async fn another_accounts_fork_gets_nothing_of_tmp_and_still_knows_what_is_installed() {
    let (stack, owner) = owner().await;
    let source = publish(&owner, "quarry", true, &[("granite/init.luau", "return 1")]).await;
    let code = format!(
        "vfs.write('/tmp/a/plan', '') vfs.write('/tmp2', '') world.installAsset({{ guid = '{}' }})",
        guid_of(&owner, "easing").await
    );
    owner.attach(&source).await.call("execute", json!({ "code": code })).await;
    for (install, expected) in [(stack.link("scout").await, "1\n/tmp2\n"), (owner, "1\n/tmp2\na\n")]
    {
        let fork = install.post(&format!("/v1/worlds/{source}/fork"), NO_BODY).await;
        let command = json!({ "command": "zm deps | grep -c easing; ls /tmp2; ls /tmp" });
        let seen = install.attach(&text(&fork["world_guid"])).await.call("bash", command).await;
        assert_eq!(seen["stdout"], expected);
    }
}

#[tokio::test]
async fn names_stay_unique_for_an_account_through_renames_forks_and_the_trash() {
    let (stack, owner) = owner().await;
    let (first, second) =
        (owner.create_world("a", true).await, owner.create_world("b", true).await);
    let named = |name: &str| json!({ "name": name });
    let [first, second] = [first, second].map(|guid| format!("/v1/worlds/{guid}"));
    for line in ["POST /v1/worlds".into(), format!("PATCH {second}"), format!("POST {second}/fork")]
    {
        refused(&owner, &line, named("a"), 400, "already have a world named \"a\"").await;
    }
    let scout = stack.link("scout").await;
    scout.create_world("a", false).await;
    refused(&scout, &format!("PATCH {first}"), named("mine"), 404, "that you can use").await;

    owner.ok(&format!("DELETE {first}"), NO_BODY).await;
    owner.ok(&format!("PATCH {second}"), named("a")).await;
    for action in ["restore", "restore", "fork", "fork"] {
        owner.post(&format!("{first}/{action}"), NO_BODY).await;
    }
    let names = column(&owner.get("/v1/me/worlds").await["worlds"], "name");
    assert_eq!(names, ["a-2", "a", "a-2-fork", "a-2-fork-2"]);
    owner.ok(&format!("PATCH {second}"), named("quarry")).await;
    assert_eq!(
        column(&owner.get("/v1/discover/worlds?q=quarry").await["worlds"], "name"),
        ["quarry"]
    );
}
