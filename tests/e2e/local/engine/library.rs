use serde_json::json;

use super::{World, fresh};

pub const PUBLISH: &str = "zm add . && zm commit -m x && zm push";

/// Publishes everything, and gives the guid of the asset in `folder`.
pub async fn publish(world: &mut World, folder: &str) -> String {
    let output = world.sh(PUBLISH).await;
    let prefix = format!("published {folder} ");
    output.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap().to_owned()
}

pub fn install(guid: &str, options: &str) -> String {
    format!("return world.installAsset({{ guid = '{guid}', {options} }})")
}

#[tokio::test]
async fn zm_tracks_what_is_changed_staged_and_pushed() {
    let (_local, mut world) = fresh().await;
    world.sh_fails("zm push", "nothing is committed").await;
    world.sh_fails("zm add typo", "no such file").await;
    world.sh_fails("zm add /tmp", "outside /source").await;
    world.sh("mkdir a b; echo 1 > a/x; echo 2 > b/y; zm add a").await;
    let status = "Staged:\n  added /source/a/x\nNot staged:\n  added /source/b/y\n";
    assert_eq!(world.sh("zm status").await, status);

    world.sh("zm add -A; zm commit -m first; rm -r a; echo 3 > b/y").await;
    let status =
        "Not staged:\n  deleted /source/a/x\n  modified /source/b/y\nCommits not pushed: 1\n";
    assert_eq!(world.sh("zm status").await, status);
    assert!(world.sh("zm log").await.ends_with(" first (not pushed)\n"));
    assert!(!world.sh(PUBLISH).await.contains("published a "));
    assert_eq!(world.sh("zm status").await, "Nothing to commit.\n");
    world.sh_fails("zm commit -m again", "nothing is staged").await;

    world.write("b/asset.json", r#"{"kind": "gadget"}"#).await;
    assert!(world.sh(PUBLISH).await.contains("rename it with mv b b.gadget"));
}

#[tokio::test]
async fn an_installed_asset_is_the_pushed_one_and_spares_the_users_files() {
    let (local, mut author) = fresh().await;
    let mut user = local.world("user").await;
    author.write("base/init.luau", "return 40").await;
    let base = publish(&mut author, "base").await;
    author.write("lamp/init.luau", "return require('./base') + 2").await;
    author.write("lamp/asset.json", &format!("\u{feff}{}", json!({"dependencies": [base]}))).await;
    let lamp = publish(&mut author, "lamp").await;
    author.write("lamp/init.luau", "return 'not pushed'").await;

    user.write("base/init.luau", "return 'mine'").await;
    user.raises(&install(&lamp, ""), "/source/base/init.luau exists with other content").await;
    assert_eq!(
        user.eval("return { require('base'), vfs.exists('lamp') }").await,
        json!(["mine", false])
    );

    for options in ["at = '/source/vendor', ref = 'main'", "at = 'vendor'", "overwrite = true"] {
        let report = user.eval(&install(&lamp, options)).await;
        assert_eq!(user.eval(&format!("return {}", report["require"].as_str().unwrap())).await, 42);
    }
    assert_eq!(local.owner.get(&format!("/v1/assets/{base}")).await["pulled_into_count"], 1);
    user.raises(&install(&lamp, "ref = 'v9'"), "no version \"v9\"").await;
    user.raises(&install("ast_none", ""), "no asset").await;
}

#[tokio::test]
async fn a_library_mounts_under_its_name() {
    let (local, mut author) = fresh().await;
    let mut user = local.world("user").await;
    let guid = author.guid.clone();
    let mount = |rest| format!("return world.installLibrary({{ world = '{guid}', {rest} }})");
    user.raises(&mount(""), "published nothing").await;
    author.write("sword/init.luau", "return 9").await;
    author.sh(PUBLISH).await;

    let report = user.eval(&mount("as = 'combat'")).await;
    assert_eq!(report["assets"][0]["require"], "require(\"@combat::sword\")");
    assert_eq!(user.eval(&mount("")).await["library"], "@home");
    assert_eq!(user.eval("return require('@combat/sword') + require('@home::sword')").await, 18);
    user.raises(&mount("as = '../source'"), "cannot be named").await;
}

#[tokio::test]
async fn each_starter_installs_and_passes_its_tests() {
    let (local, mut world) = fresh().await;
    let found = local.owner.get("/v1/discover").await;
    let starters = found["hits"].as_array().unwrap();
    let shipped = concat!(env!("CARGO_MANIFEST_DIR"), "/../server/local/starters");
    assert_eq!(starters.len(), std::fs::read_dir(shipped).unwrap().count());
    for hit in starters {
        let installed = world.eval(&install(hit["asset_guid"].as_str().unwrap(), "")).await;
        let report = world.call("luau_test", json!({"filter": installed["path"]})).await;
        assert!(report["failed"] == 0 && report["passed"] != 0, "{report}");

        let readme = format!("{}/README.md", installed["path"].as_str().unwrap());
        let readme = world.call("read_file", json!({"path": readme})).await;
        let example = readme["content"].as_str().unwrap().split("```").nth(1).unwrap();
        world.eval(example.trim_start_matches("luau")).await;
    }
}

#[tokio::test]
async fn zm_takes_the_usual_forms_of_git() {
    let (_local, mut world) = fresh().await;
    world.sh("mkdir a; echo 1 > a/x; echo 1 > a/y; zm add .; zm commit -m one -m body").await;
    world.sh("echo 2 > a/x; rm a/y; echo 1 > a/z; zm add a/z; echo 2 > a/z; echo 1 > a/new").await;
    assert_eq!(world.sh("zm status --short").await, " M a/x\n D a/y\nAM a/z\n?? a/new\n");
    assert_eq!(world.sh("zm commit -am two > /dev/null; zm status -s").await, "?? a/new\n");
    assert!(world.sh("zm push -u origin main").await.contains("\npushed "));
    assert!(world.sh("zm log --oneline").await.ends_with(" one\n"));
    world.sh_fails("zm push origin draft", "possible values: main").await;
}
