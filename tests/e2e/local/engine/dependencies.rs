//! What a push refuses, and how installed assets are updated.

use serde_json::json;

use super::library::{PUBLISH, install, publish};
use super::{World, fresh};

async fn head(world: &mut World) -> String {
    world.sh("zm log -1").await[..12].into()
}

#[tokio::test]
async fn a_push_refuses_a_broken_asset_by_file_and_line_and_the_good_version_stays() {
    let (local, mut author) = fresh().await;
    author.write("lamp/init.luau", "return 1").await;
    author.write("x/init.luau", "return 2").await;
    author.sh("echo 'return 3' | tee loose.luau /tmp/x.luau").await;
    let lamp = publish(&mut author, "lamp").await;
    for (file, content, problem) in [
        ("init.luau", "\nretrun {", "/source/lamp/init.luau:2: Expected"),
        ("init.luau", "\n\nreturn require('../x')", "init.luau:3: no module '../x'"),
        (
            "init.luau",
            "return require('loose')",
            "it requires /source/loose.luau, which is in no asset",
        ),
        ("a.test.luau", "require './gone'", "a.test.luau:1: no module './gone'"),
        ("init.luau", "require('./gone') -- TODO pcall(…)", "init.luau:1: no module './gone'"),
        ("init.luau", "require('@lib/x')", "init.luau:1: no module '@lib/x'"),
        ("init.luau", "require('/tmp/x')", "init.luau:1: no module '/tmp/x'"),
        ("asset.json", "{\n\"dependencies\": [\n\"rng\"]}", "asset.json:3: the dependency \"rng\""),
        ("asset.json", "{\n\"tags\": 7}", "asset.json: invalid type"),
    ] {
        author.write(&format!("lamp/{file}"), content).await;
        author.sh_fails(PUBLISH, problem).await;
        author.sh("zm revert HEAD").await;
    }
    let mut user = local.world("user").await;
    user.eval(&install(&lamp, "")).await;
    assert_eq!(user.eval("return require('lamp')").await, 1);

    // What an asset requires is its dependency, whether or not a manifest lists it.
    author.write("lamp/init.luau", "return require('x')").await;
    user.eval(&install(&publish(&mut author, "lamp").await, "")).await;
    assert_eq!(user.eval("return require('lamp')").await, 2);
}

#[tokio::test]
async fn dependencies_are_named_by_folder_by_library_name_or_by_guid() {
    let (local, mut author) = fresh().await;
    let manifest = "\u{feff}{\r\n\t// Ours, and a starter.\r\n\t\"dependencies\": [\"base\", \"easing\",],\r\n\t\"version\": \"1.0\"\r\n}";
    author.write("lamp/asset.json", manifest).await;
    author.write("lamp/init.luau", "require('./easing.module') return require('./base')").await;
    author.write("base/init.luau", "return 40").await;
    let lamp = publish(&mut author, "lamp").await;
    assert!(author.sh("zm push").await.contains("ignored the key \"version\""));
    let mut user = local.world("user").await;
    user.eval(&install(&lamp, "")).await;
    assert_eq!(user.eval("return require('lamp')").await, 40);
    author.sh_fails(&format!("rm -r base; {PUBLISH}"), "the dependency \"base\"").await;

    let mut rival = local.world("rival").await;
    rival.write("base/init.luau", "return 0").await;
    let other = publish(&mut rival, "base").await;
    let mut third = local.world("third").await;
    third.write("top/asset.json", r#"{"dependencies": ["base"]}"#).await;
    third.sh_fails(PUBLISH, "several assets are named \"base\"").await;
    third.eval(&install(&other, "")).await;
    let top = publish(&mut third, "top").await;
    let children = local.owner.get(&format!("/v1/assets/{top}/children")).await;
    assert_eq!(children["children"][0]["asset_guid"], other);
}

#[tokio::test]
async fn installing_again_updates_what_is_unchanged_and_keeps_edits() {
    let (local, mut author) = fresh().await;
    let mut user = local.world("user").await;
    author.sh("mkdir -p lamp/old base; echo 1 | tee lamp/{a,b,old/c} base/a").await;
    author.write("lamp/asset.json", r#"{"dependencies": ["base"]}"#).await;
    author.write("base/asset.json", "{}").await;
    let lamp = publish(&mut author, "lamp").await;
    user.eval(&install(&lamp, "")).await;
    user.sh("echo mine | tee lamp/b lamp/added base/a").await;
    author.sh(&format!("echo 2 > lamp/a; mv lamp/old lamp/new; {PUBLISH}")).await;

    let deps = user.sh("zm deps | cut -d' ' -f1,4-").await;
    let newest = head(&mut author).await;
    let expected = format!(
        "/source/base up to date; you changed a\n\
         /source/lamp outdated: install it again for {newest}; you changed b\n"
    );
    assert_eq!(deps, expected);
    assert_eq!(user.eval(&install(&lamp, "")).await["kept_your_edits"], json!(["b"]));
    let state = "echo $(ls lamp) $(cat lamp/{a,b} base/a)";
    assert_eq!(user.sh(state).await, "a added asset.json asset.lock b new 2 mine mine\n");
    assert!(user.sh("zm undo; zm deps").await.contains("outdated"));

    author.sh(&format!("echo 3 | tee lamp/a lamp/b; {PUBLISH}")).await;
    user.raises(&install(&lamp, ""), "you changed /source/lamp/b, and so did").await;
    assert_eq!(user.sh(state).await, "a added asset.json asset.lock b old 1 mine mine\n");
    user.eval(&install(&lamp, "overwrite = true")).await;
    assert_eq!(user.sh(state).await, "a added asset.json asset.lock b new 3 3 mine\n");
}

#[tokio::test]
async fn a_library_is_updated_too_and_loses_what_was_withdrawn() {
    let (local, mut author) = fresh().await;
    let mut user = local.world("user").await;
    let mount = format!("world.installLibrary({{ world = '{}' }})", author.guid);
    author.sh(&format!("mkdir a.map b.map; echo 1 | tee a.map/x b.map/x; {PUBLISH}")).await;
    user.eval(&mount).await;
    let pushed = author.sh(&format!("rm -r b.map; echo 2 > a.map/x; {PUBLISH}")).await;
    assert!(pushed.contains("\nwithdrew b.map ast_"), "{pushed}");
    user.eval(&mount).await;
    assert_eq!(user.sh("cd libs/@home; ls; cat a.map/x").await, "a.map\nasset.lock\n2\n");
}

#[tokio::test]
async fn every_pushed_version_installs_by_its_commit_with_the_dependencies_that_it_had() {
    let (local, mut author) = fresh().await;
    let mut user = local.world("user").await;
    author.write("lamp/asset.json", r#"{"dependencies": ["base"]}"#).await;
    author.write("lamp/init.luau", "return require('./base')").await;
    author.write("base/init.luau", "return 0").await;
    let lamp = publish(&mut author, "lamp").await;
    let mut commits = vec![head(&mut author).await];
    for version in 1..3 {
        author.write("base/init.luau", &format!("return {version}")).await;
        let pushed = author.sh(super::library::PUBLISH).await;
        assert!(
            pushed.contains("published base ") && !pushed.contains("published lamp"),
            "{pushed}"
        );
        commits.push(head(&mut author).await);
    }
    author.sh("rm -r lamp; zm commit -am gone").await;
    let unpushed = head(&mut author).await;
    user.raises(&install(&lamp, &format!("commit = '{unpushed}'")), "no version").await;
    author.sh("zm push").await;
    user.raises(&install(&lamp, ""), "no asset").await;
    user.raises(&install(&lamp, &format!("commit = '{unpushed}'")), "did not publish").await;
    for version in [1, 0, 2] {
        let report =
            user.eval(&install(&lamp, &format!("ref = '{}'", &commits[version][..7]))).await;
        assert_eq!(report["commit"], commits[version]);
        assert_eq!(user.eval("return require('lamp')").await, version);
    }
}

#[tokio::test]
async fn an_installed_asset_is_published_only_once_its_record_is_deleted() {
    let (local, mut author) = fresh().await;
    let mut user = local.world("user").await;
    author.write("lamp/init.luau", "return 1").await;
    let lamp = publish(&mut author, "lamp").await;
    author.eval(&install(&lamp, "")).await;
    assert!(author.sh("zm push").await.ends_with("(assets: 1)\n"));

    for options in ["", "at = 'vendor'"] {
        user.eval(&install(&lamp, options)).await;
    }
    user.sh("echo 'return 3' > lamp/init.luau; cp -r lamp copy").await;
    let output = user.sh("zm add lamp/init.luau copy vendor; zm commit -m a; zm push").await;
    assert!(output.contains("skipped /source/lamp: installed, so your edits"), "{output}");
    assert!(output.contains("assets: 0"), "{output}");
    user.sh("rm lamp/asset.lock; touch lamp/README.md").await;
    assert_ne!(publish(&mut user, "lamp").await, lamp);

    user.eval(&install(&lamp, "overwrite = true")).await;
    user.sh_fails(PUBLISH, "/source/lamp holds the installed asset").await;
}

#[tokio::test]
async fn an_edited_record_cannot_make_an_update_touch_other_files() {
    let (local, mut author) = fresh().await;
    let mut user = local.world("user").await;
    author.write("lamp/x", "1").await;
    author.write("lamp/asset.json", "{}").await;
    let lamp = publish(&mut author, "lamp").await;
    user.eval(&install(&lamp, "")).await;
    user.sh(r#"cp lamp/x mine; sed -i 's|"x"|"../mine"|' lamp/asset.lock"#).await;
    user.eval(&install(&lamp, "overwrite = true")).await;
    assert_eq!(user.sh("cat mine").await, "1");
    user.write("lamp/asset.lock", "{").await;
    user.raises(&install(&lamp, ""), "cannot read /source/lamp/asset.lock").await;
}

#[tokio::test]
async fn a_write_of_luau_that_does_not_parse_says_so() {
    let (_local, mut world) = fresh().await;
    let written =
        world.call("write_file", json!({"path": "a.luau", "content": "\u{feff}return 1"})).await;
    assert_eq!(written, json!({"ok": true, "path": "/source/a.luau", "bytes": 11}));
    for (method, params) in [
        ("edit_file", json!({"path": "a.luau", "old_string": "1", "new_string": "1\n)"})),
        ("write_file", json!({"path": "a.luau", "content": "\r\nretrun {"})),
        ("bash", json!({"command": "printf '\\n)' | tee a.txt gone.luau > a.luau; rm gone.luau"})),
    ] {
        let found = world.call(method, params).await["diagnostics"].take();
        assert_eq!(
            json!([found[0]["path"], found[0]["line"], found[1]]),
            json!(["/source/a.luau", 2, null])
        );
    }
}
