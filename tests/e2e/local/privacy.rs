use super::*;

#[tokio::test]
async fn a_private_world_shows_through_no_route() {
    let (stack, owner) = owner().await;
    let easing = guid_of(&owner, "easing").await;
    let manifest = json!({
        "kind": "preset",
        "description": "Hushed easing.",
        "capabilities": ["hush"],
        "provides_schema": ["hush/v1"],
        "dependencies": [easing],
    });
    let world = publish(&owner, "hush", false, &[("hush/asset.json", &manifest.to_string())]).await;
    let asset = guid_of(&owner, "hush").await;
    let needs = json!({ "dependencies": [asset] }).to_string();
    publish(&owner, "open", true, &[("front/asset.json", &needs)]).await;
    let front = guid_of(&owner, "front").await;
    owner.post(&format!("/v1/worlds/{world}/pulls"), json!({ "asset_guid": easing })).await;
    let review = json!({ "compat_tier": "shim", "shim_asset_guid": asset });
    owner.post(&format!("/v1/assets/{easing}/agent-review"), review).await;
    let comment = owner.post(&format!("/v1/assets/{asset}/comments"), json!({ "body": "a" })).await;
    let scout = stack.link("scout").await;

    let telling = ["hush", "preset\",\"count", &world, &asset, &owner.id];
    let tells = |reply: Value| telling.iter().any(|text| reply.to_string().contains(text));
    for path in [
        "discover",
        "discover?q=hush",
        "discover?capability=hush",
        "discover/worlds",
        "discover/worlds?q=hush",
        "discover/top-by-kind?kind=preset",
        "discover/kinds",
        "discover/capabilities?prefix=h",
        "schemas?prefix=h",
        "search?q=hush",
        "feed",
        "me/worlds",
        &format!("discover/similar/{easing}"),
        &format!("assets/{easing}"),
        &format!("assets/{easing}/dependents"),
        &format!("assets/{easing}/pulls"),
        &format!("assets/{front}/closure"),
        &format!("assets/{front}/children"),
    ] {
        let path = format!("/v1/{path}");
        assert!(tells(owner.get(&path).await), "{path} hides it from its owner");
        assert!(!tells(scout.get(&path).await), "{path} shows it to another");
    }

    let (world, asset) = (format!("/v1/worlds/{world}"), format!("/v1/assets/{asset}"));
    let body = json!({ "body": "a", "reason": "a", "compat_tier": "shim", "asset_guid": easing });
    for (method, target, views) in [
        ("GET", &world, " /summary /contents /published /comments"),
        ("GET", &asset, " /comments /dependents /closure /children /pulls"),
        ("GET", &asset.replace("assets", "discover/similar"), ""),
        ("POST", &world, "/fork /restore /vote /comments /bookmark /follow /report /pulls"),
        ("POST", &asset, "/vote /comments /bookmark /report /agent-review"),
        ("POST", &format!("/v1/comments/{}", text(&comment["guid"])), "/vote"),
        ("DELETE", &world, ""),
    ] {
        for view in views.split(' ') {
            let line = format!("{method} {target}{view}");
            refused(&scout, &line, body.clone(), 404, "that you can use").await;
            owner.ok(&line, body.clone()).await;
        }
    }
}
