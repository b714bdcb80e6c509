//! Worlds in Zero's own layout, and the functions that this engine shares with Zero's.

use serde_json::json;

use super::library::{PUBLISH, install, publish};
use super::{World, fresh};
use crate::local::{column, found};

/// Publishes a component that needs a module from another folder. Gives the component's guid.
async fn publish_spin(author: &mut World) -> String {
    author.write("math/Angles.module/init.luau", "return { turn = 360 }").await;
    author.write("parts/Spin.component/speed.luau", "return 2").await;
    let spin = "return require('@self/speed') * require('../math/Angles.module').turn";
    author.write("parts/Spin.component/init.luau", spin).await;
    author.write("looks/Glow.somethingNew/data.json", "{}").await;
    publish(author, "parts/Spin.component").await
}

#[tokio::test]
async fn a_world_in_zeros_layout_is_published_found_by_type_read_mounted_and_required() {
    let (local, mut author) = fresh().await;
    let spin = publish_spin(&mut author).await;
    assert_eq!(found(&local.owner, "kind=component").await, ["Spin"]);
    assert_eq!(found(&local.owner, "kind=somethingNew").await, ["Glow"]);

    let mut user = local.world("user").await;
    assert_eq!(user.sh(&format!("zm ls-tree @{spin}")).await, "init.luau\nspeed.luau\n");
    assert_eq!(user.sh(&format!("zm show @{spin}:speed.luau")).await, "return 2");
    assert_eq!(user.sh(&format!("zm grep -n 'n [0-9]' @{spin}")).await, "speed.luau:1:return 2\n");
    let preview = local.owner.get(&format!("/v1/assets/{spin}/preview")).await;
    assert_eq!(user.sh("ls").await, "");
    user.eval(&install(&spin, "")).await;
    let mut previewed = column(&preview["files"], "dest_path");
    previewed.sort();
    let installed = user.sh("find /source -type f ! -name asset.lock | sort").await;
    assert_eq!(previewed, Vec::from_iter(installed.lines()));

    user.eval(&format!("world.installLibrary({{ world = '{}', as = 'kit' }})", author.guid)).await;
    assert_eq!(user.sh("ls /source/libs").await, "@kit\n");
    let required = "return { require('@kit::parts.Spin'), require('@kit::math.Angles').turn }";
    assert_eq!(user.eval(required).await, json!([720, 360]));
}

#[tokio::test]
async fn another_users_private_asset_cannot_be_read() {
    let (local, mut author) = fresh().await;
    let spin = publish_spin(&mut author).await;
    let other = local.stack.link("other").await;
    let guid = other.create_world("theirs", false).await;
    let mut theirs = World { session: other.attach(&guid).await, guid };
    for command in ["ls-tree", "show", "grep return"] {
        theirs.sh_fails(&format!("zm {command} @{spin}"), "no asset").await;
        theirs.sh_fails(&format!("zm {command} @{}", author.guid), &author.guid).await;
    }
    assert_eq!(other.send(&format!("GET /v1/assets/{spin}/preview"), json!(null)).await.0, 404);
}

#[tokio::test]
async fn a_push_says_how_to_give_a_plain_folder_a_type_and_the_asset_keeps_its_guid() {
    let (_local, mut author) = fresh().await;
    author.write("lamp/init.luau", "return 1").await;
    let lamp = publish(&mut author, "lamp").await;
    assert!(author.sh("zm push").await.contains("lamp.module"));
    author.sh("mv lamp lamp.module; echo 'return 2' > lamp.module/init.luau").await;
    assert_eq!(publish(&mut author, "lamp.module").await, lamp);
}

#[tokio::test]
async fn require_is_standard_luaus() {
    let (_local, mut world) = fresh().await;
    world.write(".luaurc", "\u{feff}{\r\n\t\"aliases\": { \"kit\": \"./kit\" }\r\n}").await;
    world.write("kit/inner.luau", "return 'inside'").await;
    world.write("inner.luau", "return 'beside'").await;
    world.write("kit/init.luau", "return { require('@self/inner'), require('./inner') }").await;
    world.write("kit/all.luau", "return require('./init')").await;
    for spelling in ["kit", "/source/kit", "@kit", "@kit/all"] {
        let value = world.eval(&format!("return require('{spelling}')")).await;
        assert_eq!(value, json!(["inside", "beside"]), "{spelling}");
    }

    world.write("old/wick.luau", "return 1").await;
    world.write("old/init.luau", "return require('./wick')").await;
    world.raises("require('old')", "@self/wick").await;
}

#[tokio::test]
async fn vfs_follows_its_options_and_refuses_those_that_it_does_not_know() {
    let (_local, mut world) = fresh().await;
    world.write("d/f", "kept").await;
    for (code, cause) in [
        ("vfs.remove('d', { recursive = false })", "recursive"),
        ("vfs.write('d/f', 'lost', { overwrite = false })", "exists"),
        ("vfs.write('d/f', 'lost', { append = true })", "append"),
        ("vfs.remove('d', { dryRun = true })", "dryRun"),
    ] {
        world.raises(code, cause).await;
        assert_eq!(world.sh("cat d/f").await, "kept", "{code}");
    }
    assert_eq!(
        world.eval("vfs.remove('d', { recursive = true }) return vfs.exists('d')").await,
        false
    );
}

#[tokio::test]
async fn the_small_functions_of_zeros_reference_are_there() {
    let (_local, mut world) = fresh().await;
    world.write("box.toolbox.luau", "return { tools = { add = { run = math.max } } }").await;
    let code = "return { tools.use('box', 'add', 1, 2), base64.decode(base64.encode('a\\0')), \
                world.name(), task.status(task.delay(9, print)) }";
    assert_eq!(world.eval(code).await, json!([2, "a\0", "home", "suspended"]));
}

#[tokio::test]
async fn a_push_refuses_json_that_does_not_parse_and_what_a_merge_has_left() {
    let (_local, mut author) = fresh().await;
    for (file, content) in [
        ("data.json", "<<<<<<< HEAD\n{\"a\": 1}\n=======\n{\"a\": 2}\n>>>>>>> theirs\n"),
        ("data.json", "{\"a\": "),
    ] {
        author.write(&format!("Table.bundle/{file}"), content).await;
        author.sh_fails(PUBLISH, &format!("/source/Table.bundle/{file}")).await;
    }
}

#[tokio::test]
async fn a_path_from_source_leads_into_its_own_world_when_that_is_a_library() {
    let (local, mut author) = fresh().await;
    author.write("x.module/init.luau", "return 'theirs'").await;
    author.write("y.module/init.luau", "return require('/source/x.module')").await;
    author.sh(PUBLISH).await;
    let mut user = local.world("user").await;
    user.write("x.module/init.luau", "return 'mine'").await;
    user.eval(&format!("world.installLibrary({{ world = '{}' }})", author.guid)).await;
    assert_eq!(user.eval("return require('@home::y')").await, "theirs");
}
