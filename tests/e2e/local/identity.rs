use reqwest::Method;

use super::*;
use crate::support::local::send;

async fn status(install: &Install) -> Value {
    install.get(&format!("/v1/installs/{}/link-status", install.id)).await
}

#[tokio::test]
async fn a_code_links_once_to_the_owner_and_unlinking_undoes_it() {
    let stack = Stack::start();
    let install = stack.register().await;
    assert_eq!(status(&install).await, json!({ "status": "pending" }));
    refused(&install, "GET /v1/me/worlds", NO_BODY, 401, "not linked").await;

    let replaced = install.link_code(NO_BODY).await;
    let code = install.link_code(json!({})).await;
    assert_eq!((code.len(), code.find('-')), (9, Some(4)));
    assert_eq!(stack.approve(&replaced).await.0, 404);
    assert_eq!(stack.approve(&format!(" {} ", code.to_lowercase())).await.0, 200);
    assert_eq!(stack.approve(&code).await.0, 404);
    let linked = status(&install).await;
    assert_eq!((&linked["username"], &linked["created"]), (&json!("owner"), &json!(false)));

    install.post(&format!("/v1/installs/{}/unlink", install.id), NO_BODY).await;
    refused(&install, "GET /v1/me", NO_BODY, 401, "not linked").await;
}

#[tokio::test]
async fn a_suggested_username_is_an_account_of_its_own() {
    let stack = Stack::start();
    let (first, second) = (stack.link("scout").await, stack.link("Scout").await);
    let (first, again) = (status(&first).await, status(&second).await);
    assert_eq!((&first["created"], &again["created"]), (&json!(true), &json!(false)));
    assert_eq!(first["user_id"], again["user_id"]);

    let codes = format!("POST /v1/installs/{}/link-codes", second.id);
    refused(&second, &codes, json!({ "suggested_username": "ZeroMind" }), 400, "reserved").await;
}

#[tokio::test]
async fn an_expired_code_links_nothing() {
    let stack = Stack::start();
    let install = stack.register().await;
    let code = install.link_code(NO_BODY).await;
    alter(&stack, "UPDATE link_codes SET expires = expires - 600000");
    assert_eq!(stack.approve(&code).await.0, 404);
    assert_eq!(status(&install).await["status"], "pending");
}

#[tokio::test]
async fn a_secret_is_stored_hashed_and_opens_only_its_own_install() {
    let (stack, mut owner) = owner().await;
    let other = stack.register().await;
    let line = format!("POST /v1/installs/{}/unlink", owner.id);
    refused(&other, &line, NO_BODY, 403, "another install").await;

    for entry in std::fs::read_dir(stack.home.path("data/local")).unwrap() {
        let path = entry.unwrap().path();
        if !path.to_string_lossy().ends_with("-shm") {
            assert!(
                !String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(&owner.secret)
            );
        }
    }
    owner.secret.push('0');
    refused(&owner, "GET /v1/me", NO_BODY, 401, "does not know").await;
    assert_eq!(send(stack.request(Method::GET, "/v1/discover")).await.0, 401);
}

#[tokio::test]
async fn registrations_codes_and_guesses_are_rationed() {
    let stack = Stack::start();
    let install = stack.register().await;
    // Attempts are made to last, so that a slow machine cannot outlive them.
    let hold = || alter(&stack, "UPDATE attempts SET expires = expires + 3600000");
    let register = json!({ "install_name": "a", "public_key": "b" });
    for (line, body, left) in [
        ("POST /v1/installs/register".into(), register, 9),
        (format!("POST /v1/installs/{}/link-codes", install.id), json!({}), 5),
        ("POST /v1/link/approve".into(), json!({ "user_code": "0000-0000" }), 30),
    ] {
        for _ in 0..left {
            assert_ne!(install.send(&line, body.clone()).await.0, 429, "{line}");
            hold();
        }
        refused(&install, &line, body.clone(), 429, "try again in").await;
        alter(&stack, "UPDATE attempts SET expires = 0");
        assert_ne!(install.send(&line, body).await.0, 429, "{line}");
    }
}

#[tokio::test]
async fn a_profile_changes_field_by_field() {
    let (_stack, owner) = owner().await;
    owner.ok("PATCH /v1/me", json!({ "display_name": "é".repeat(64), "bio": "Builds." })).await;
    owner.ok("PATCH /v1/me", json!({ "display_name": "", "pronouns": "it" })).await;
    refused(&owner, "PATCH /v1/me", json!({ "pronouns": "x".repeat(33) }), 400, "pronouns").await;
    refused(&owner, "PATCH /v1/me", json!({ "bio": 3 }), 400, "bio").await;
    let me = owner.get("/v1/me").await;
    assert_eq!(
        json!([me["display_name"], me["bio"], me["pronouns"]]),
        json!([null, "Builds.", "it"])
    );
}
