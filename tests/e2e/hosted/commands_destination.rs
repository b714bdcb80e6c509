//! What a project remembers of its destination, from one command to the next.

use super::*;
use crate::support::scripted::returns;

const REMOVAL: [&str; 3] = ["bash", "-c", "rm -r /source/old"];

async fn service_with_shell() -> Scripted {
    let service = service_with_two_worlds(PLAIN).await;
    service.on_call(|_| returns(json!({ "exitCode": 0 })));
    service
}

async fn assert_removal_is_refused(service: &Scripted) -> Ran {
    service.scene().calls.clear();
    let ran = shell(service, &REMOVAL).await.exits(1);
    assert_eq!(places_reached(service), [""; 0]);
    ran
}

#[tokio::test]
async fn commands_keep_to_the_branch_that_the_first_one_found() {
    let service = service_with_shell().await;
    service.home.write("project/zeromind.toml", "version = 1\nworld = 'wld_snow'\n");
    shell(&service, &["bash", "-c", "ls"]).await.exits(0);
    service.scene().load("ses_1", "wld_snow", "night");
    shell(&service, &["bash", "-c", "ls", "--branch", "night"]).await.exits(0);
    shell(&service, &["call", "world_connect", r#"{"name":"kart"}"#]).await.exits(0);
    shell(&service, &["call", "world_disconnect"]).await.exits(0);
    assert!(assert_removal_is_refused(&service).await.stderr.contains("--branch"));
}

#[tokio::test]
async fn a_windows_guess_is_not_the_projects_world() {
    let service = service_with_shell().await;
    shell(&service, &["call", "world_connect", r#"{"name":"kart"}"#]).await.exits(0);
    service.scene().close_tab("ses_2");
    let mut window = service.window().await;
    window.execute("a()").await;
    assert_removal_is_refused(&service).await;
}

#[tokio::test]
async fn once_a_command_has_named_a_world_none_is_guessed() {
    let service = service_with_shell().await;
    shell(&service, &["bash", "-c", "ls", "--world", "kart"]).await.exits(0);
    service.scene().close_tab("ses_2");
    assert_removal_is_refused(&service).await;
}

#[tokio::test]
async fn after_a_connect_that_was_killed_none_is_guessed() {
    let service = service_with_shell().await;
    service.scene().close_tab("ses_2");
    let mut connect =
        service.command(&["call", "world_connect", r#"{"name":"kart"}"#]).spawn().unwrap();
    service.until(|scene| !scene.hosted.calls_of("session.list").is_empty()).await;
    connect.kill().and_then(|()| connect.wait()).unwrap();
    assert_removal_is_refused(&service).await;
}

#[tokio::test]
async fn a_command_says_when_it_has_guessed_or_when_the_folders_file_outranks_it() {
    let service = service_with_shell().await;
    service.scene().close_tab("ses_2");
    assert!(shell(&service, &REMOVAL).await.exits(0).stderr.contains("ran in \"wld_snow\""));
    service.home.write("project/zeromind.toml", "version = 1\nworld = 'wld_kart'\n");
    let connected = shell(&service, &["call", "world_connect", r#"{"name":"snowboard"}"#]).await;
    assert!(
        text(&connected.json()["notice"]).contains("still go to \"wld_kart\""),
        "{connected:?}"
    );
}
