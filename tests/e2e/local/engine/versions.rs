//! An asset installs with the versions that it was built with.

use super::library::{install, publish};
use super::{Local, World, fresh};

/// Publishes `name`, which gives what the installed `health` does. Gives its guid.
async fn publish_user_of(local: &Local, health: &str, name: &str) -> String {
    let mut author = local.world(name).await;
    author.eval(&install(health, "")).await;
    author.write(&format!("{name}.module/init.luau"), "return require('./health.module')").await;
    let manifest = format!(r#"{{"dependencies": ["{health}"]}}"#);
    author.write(&format!("{name}.module/asset.json"), &manifest).await;
    publish(&mut author, &format!("{name}.module")).await
}

async fn publish_health(author: &mut World, value: u32) -> String {
    author.write("health.module/init.luau", &format!("return {value}")).await;
    publish(author, "health.module").await
}

#[tokio::test]
async fn a_later_version_of_a_dependency_does_not_change_an_asset() {
    let (local, mut author) = fresh().await;
    let health = publish_health(&mut author, 100).await;
    let boss = publish_user_of(&local, &health, "boss").await;
    publish_health(&mut author, 200).await;
    let mut user = local.world("user").await;
    user.eval(&install(&boss, "")).await;
    assert_eq!(user.eval("return require('boss.module')").await, 100);
}

#[tokio::test]
async fn a_dependency_that_others_use_moves_only_when_asked_in_either_direction() {
    let (local, mut author) = fresh().await;
    let mut users = Vec::new();
    for (name, value) in [("boss", 100), ("hero", 200)] {
        let health = publish_health(&mut author, value).await;
        let commit = author.sh("zm log -1").await[..12].to_owned();
        users.push((name, value, commit, publish_user_of(&local, &health, name).await));
    }
    for (first, second) in [(&users[0], &users[1]), (&users[1], &users[0])] {
        let ((name, _, from, there), (_, value, to, wanted)) = (first, second);
        let mut user = local.world(&format!("had-{name}")).await;
        user.eval(&install(there, "")).await;
        let state = "find . -type f | sort | xargs cat";
        let before = user.sh(state).await;
        let said = format!("/source/health.module from {from} to {to}, for /source/{name}.module");
        user.raises(&install(wanted, ""), &said).await;
        assert_eq!(user.sh(state).await, before);

        let report = user.eval(&install(wanted, "move_dependencies = true")).await;
        assert_eq!(report["dependencies"][0]["moved_from"], **from);
        assert_eq!(user.eval("return require('health.module')").await, *value);
    }
}

#[tokio::test]
async fn a_library_has_what_its_loose_files_need_as_it_was_published() {
    let (local, mut author) = fresh().await;
    let health = publish_health(&mut author, 100).await;
    let mut game = local.world("game").await;
    game.eval(&install(&health, "")).await;
    game.eval(&install("ast_e4b83af0d2c95716a1d0", "")).await;
    game.write("easing.module/init.luau", "an edit that stays here").await;
    game.write(
        "main.luau",
        "pcall(function() require('./optional') end)\nreturn require('./health.module')",
    )
    .await;
    game.sh("zm add main.luau easing.module; zm commit -m a; zm push").await;
    publish_health(&mut author, 200).await;

    let mut user = local.world("user").await;
    user.eval(&format!("world.installLibrary({{ world = '{}' }})", game.guid)).await;
    assert_eq!(user.eval("return require('@game::main')").await, 100);
    assert_eq!(user.sh("ls libs/@game").await, "asset.lock\nhealth.module\nmain.luau\n");
}

#[tokio::test]
async fn a_dependency_never_replaces_the_worlds_own_source() {
    let (local, mut author) = fresh().await;
    let health = publish_health(&mut author, 100).await;
    let boss = publish_user_of(&local, &health, "boss").await;
    publish_health(&mut author, 200).await;
    author.raises(&install(&boss, "overwrite = true"), "exists with other content").await;
    assert_eq!(author.sh("cat health.module/init.luau").await, "return 200");
}
