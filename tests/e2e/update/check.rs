//! The check that `auth_status`, `setup` and `doctor` make.

use std::{net::TcpListener, time::Duration};

use serde_json::Value;

use super::{publisher::Publisher, *};
use crate::support::{BINARY, HANG_TIMEOUT, mcp::Mcp};

async fn update(mcp: &mut Mcp) -> Value {
    mcp.ok("auth_status", json!({})).await["update"].take()
}

/// On a busy machine the answer may be too late for the first call.
async fn answer(mcp: &mut Mcp) -> Value {
    let answered = async {
        loop {
            match update(mcp).await {
                update if update["latest"].is_string() => return update,
                _ => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    };
    tokio::time::timeout(HANG_TIMEOUT, answered).await.unwrap()
}

#[tokio::test]
async fn auth_status_starts_the_one_check_of_a_process() {
    let (home, publisher) = (Home::new(), Publisher::of(NEWER));
    let mut mcp = Mcp::start(publisher.command(&home, place(&home, NPX_COPY), &["serve"])).await;
    mcp.tools().await;
    assert_eq!(publisher.requests().len(), 0);

    let advice = "Run `npx -y @origozero/zeromind@latest update`.";
    let expected = json!({
        "current": CURRENT, "latest": NEWER, "update_available": true, "how_to_update": advice,
    });
    assert_eq!(answer(&mut mcp).await, expected);
    assert_eq!(update(&mut mcp).await, expected);
    assert_eq!(publisher.requests().len(), 1);
}

#[tokio::test]
async fn a_named_registry_is_asked_even_in_local_use() {
    let (home, publisher) = (Home::new(), Publisher::of(CURRENT));
    let mut command = home.zeromind(&["serve", "--local"]);
    command.env("ZEROMIND_NPM_REGISTRY", format!("{}/npm/", publisher.url));
    let expected = json!({ "current": CURRENT, "latest": CURRENT, "update_available": false });
    assert_eq!(answer(&mut Mcp::start(command).await).await, expected);
}

#[tokio::test]
async fn a_check_that_is_off_or_gets_no_answer_says_nothing() {
    let (home, publisher) = (Home::new(), Publisher::of(NEWER));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let hanging = format!("http://{}", silent.local_addr().unwrap());
    let switches = ["0", "off", "False"].map(|value| ("ZEROMIND_UPDATE_CHECK", value));
    let sources = [&hanging, "no address"].map(|value| ("ZEROMIND_NPM_REGISTRY", value));
    for (name, value) in switches.into_iter().chain(sources) {
        let mut command = publisher.command(&home, BINARY, &["serve"]);
        command.env(name, value);
        let mut mcp = Mcp::start(command).await;
        assert_eq!(
            update(&mut mcp).await,
            json!({ "current": CURRENT, "update_available": false })
        );
        assert!(mcp.close_input().await.success());
    }
    assert_eq!(publisher.requests().len(), 0);
}

#[tokio::test]
async fn local_use_leaves_the_configured_registry_alone() {
    let (home, publisher) = (Home::new(), Publisher::of(NEWER));
    home.write(".npmrc", format!("registry={}/npm", publisher.url));
    let mut command = home.command(place(&home, NPX_COPY));
    command.args(["serve", "--local"]).env_remove("ZEROMIND_RELEASES_URL");
    command.env("HTTPS_PROXY", &publisher.url);
    assert_eq!(update(&mut Mcp::start(command).await).await["latest"], Value::Null);
    assert_eq!(publisher.requests().len(), 0);
}

#[test]
fn a_copy_from_npm_asks_the_configured_registry_without_credentials() {
    let (home, publisher) = (Home::new(), Publisher::of(NEWER));
    let copy = place(&home, NPX_COPY);
    let right = format!("{}/npm/", publisher.url.replace("//", "//me:secret@"));
    let wrong = format!("{}/wrong", publisher.url);
    let saved =
        format!("\u{feff}registry = \"{right}\" ; ours\r\n#registry={wrong}\r\n_auth=secret\r\n");
    let plain = |address: &str| format!("registry={address}");
    let projects_own = place(&home, "project/node_modules/@origozero/zeromind/zeromind");
    for (copy, variable, project, user) in [
        (&copy, "", String::new(), saved),
        (&copy, "", plain(&wrong), plain(&right)),
        (&projects_own, "", plain(&right), plain(&wrong)),
        (&copy, &right, plain(&wrong), String::new()),
        (&copy, &wrong, plain(&wrong), format!("@origozero:registry={right}")),
    ] {
        home.write("project/.npmrc", project);
        home.write(".npmrc", user);
        home.write("project/package.json", "{}");
        let mut command = home.command(copy);
        let (_, text) =
            run(command.args(["update", "--check"]).env("NPM_CONFIG_REGISTRY", variable));
        assert!(text.contains(NEWER), "{text}");
    }
    assert!(!publisher.requests().concat().to_lowercase().contains("authorization"));

    let (_, text) = run(&mut home.zeromind(&["update", "--check"]));
    assert!(text.contains("127.0.0.1:9"), "another copy asks for releases: {text}");
}

#[test]
fn setup_and_doctor_tell_of_a_newer_version_and_still_succeed() {
    let (home, publisher) = (Home::new(), Publisher::of(NEWER));
    for args in [&["setup", "--yes", "--local", "--harness", "cursor"][..], &["doctor"]] {
        // On a busy machine a run may give up on the answer.
        let mut runs = (0..10).map(|_| run(&mut publisher.command(&home, BINARY, args)));
        let (succeeded, text) = runs.find(|(_, text)| text.contains(NEWER)).unwrap();
        assert!(succeeded && text.contains("/releases"), "{text}");
    }
}

#[tokio::test]
async fn an_answer_is_kept_for_a_day() {
    let (home, publisher) = (Home::new(), Publisher::of(NEWER));
    for (age_in_hours, requests) in [(0, 1), (23, 1), (25, 2)] {
        let then = std::time::SystemTime::now() - Duration::from_secs(age_in_hours * 3600);
        for file in home.path(".config/zeromind/cache").read_dir().into_iter().flatten().flatten() {
            fs::File::open(file.path()).unwrap().set_modified(then).unwrap();
        }
        let mut mcp = Mcp::start(publisher.command(&home, BINARY, &["serve", "--local"])).await;
        assert_eq!(answer(&mut mcp).await["latest"], NEWER);
        assert_eq!(publisher.requests().len(), requests);
    }
}
