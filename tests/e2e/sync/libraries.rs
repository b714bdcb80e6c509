//! Libraries come down read-only, and never go up.

use super::{Rig, on_every_service};

on_every_service!(
    a_library_comes_down_read_only_and_no_change_to_it_goes_up,
    the_built_in_library_comes_only_on_request,
);

async fn a_library_comes_down_read_only_and_no_change_to_it_goes_up(mut rig: Rig) {
    let (sword, shield) = ("libs/@kit/Sword.module/init.luau", "libs/@kit/shield.luau");
    rig.write(sword, "return 9").await;
    rig.write(shield, "return 1").await;
    rig.start_with(&[]).await;
    let file = rig.home.path("project").join(sword);
    assert!(file.metadata().unwrap().permissions().readonly());
    rig.save("a.test.luau", "return function() assertEqual(require('@kit::Sword'), 9) end");
    rig.run_in("project", &["test"]).await.exits(0);

    rig.delete(shield);
    rig.save("libs/@kit/mine.luau", "return 0");
    rig.write(sword, "return 10").await;
    rig.sync(&[]).await;
    assert_eq!(rig.sh("cd libs/@kit; echo *").await, "Sword.module shield.luau\n");
    let folder = rig.folder();
    assert_eq!(folder[sword], b"return 10");
    assert_eq!(folder[shield], b"return 1");
    assert_eq!(folder["libs/@kit/mine.luau"], b"return 0");
}

async fn the_built_in_library_comes_only_on_request(mut rig: Rig) {
    rig.write("libs/@builtin/a.luau", "return 1").await;
    rig.start_with(&[]).await;
    assert!(rig.folder().is_empty());
    rig.add_setting("include = ['/libs/@builtin/']");
    rig.sync(&[]).await.exits(0);
    assert_eq!(Vec::from_iter(rig.folder().keys()), ["libs/@builtin/a.luau"]);
}

#[tokio::test]
async fn a_library_that_the_world_has_lost_stays_in_a_folder_that_is_preferred() {
    let mut rig = Rig::local().await;
    rig.sh("mkdir -p libs/@kit; echo 1 | tee libs/@kit/{1..12}.txt").await;
    rig.start_with(&[("a.txt", "1")]).await;
    rig.sh("rm -r libs").await;
    rig.sync(&[]).await.exits(1);
    assert!(rig.sync(&["--prefer", "folder"]).await.exits(0).text().contains("zeromind_install"));
    rig.sync(&[]).await.exits(0);
    assert_eq!(rig.folder().len(), 13);
}
