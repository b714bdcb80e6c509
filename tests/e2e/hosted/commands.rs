//! `open`, `upload`, `run`, `bash` and `call -o`.

use super::*;
use crate::support::{Home, scripted::Answer};

#[tokio::test]
async fn open_takes_a_guid_a_name_or_an_address() {
    let service = service().await;
    let url = async |args: &[&str]| {
        text(
            &shell(&service, &[&["open", "--dry-run"], args].concat()).await.exits(0).json()["url"],
        )
    };
    let issuer = &service.issuer;
    assert_eq!(url(&["wld_a"]).await, format!("{issuer}/edit/wld_a"));
    assert_eq!(url(&["https://example.com/play/wld_a?x=1"]).await, format!("{issuer}/play/wld_a"));
    assert_eq!(
        url(&["wld_a", "--native"]).await,
        "zero://launch?world=wld_a&mode=editor&profile=editor"
    );
    assert!(service.scene().requests.is_empty());
    assert_eq!(url(&["--world", "kart", "--play"]).await, format!("{issuer}/play/wld_kart"));
    assert!(
        shell(&service, &["open", "wld_a", "--headless"])
            .await
            .exits(2)
            .stderr
            .contains("does not download")
    );
}

#[cfg(unix)]
#[tokio::test]
async fn the_world_that_was_opened_takes_the_next_command() {
    let service = service().await;
    service.scene().open_tab("ses_2", "wld_kart");
    let browser = service.home.script("browser", r#"echo "$1" > "$HOME/opened""#);
    let mut open = service.command(&["open", "wld_kart"]);
    open.env("BROWSER", browser);
    open.run_beside().await.exits(0);
    assert_eq!(service.home.read("opened"), format!("{}/edit/wld_kart\n", service.issuer));
    assert_eq!(shell(&service, &["run", "return 1"]).await.exits(0).json()["result"][0], "ses_2");
}

#[tokio::test]
async fn upload_keeps_a_files_name_and_gives_a_folders_contents() {
    let service = service().await;
    for name in ["art/a.txt", "art/deep/b.txt", "art/.env"] {
        service.home.write(&format!("project/{name}"), "ab");
    }
    let folder = shell(&service, &["upload", "art", "--world", "snowboard", "--to", "/source/x"])
        .await
        .exits(0);
    let mut lines: Vec<_> = folder.stdout.lines().map(str::to_owned).collect();
    lines.sort();
    assert_eq!(
        lines,
        ["/source/x/a.txt", "/source/x/deep/b.txt", "Uploaded to snowboard. Files: 2. Bytes: 4."]
    );
    assert!(folder.stderr.contains("skipped .env"));
    shell(&service, &["upload", "art/a.txt", "--world", "wld_snow"]).await.exits(0);
    assert_eq!(
        last_call(&service, "write_file").arguments,
        json!({ "path": "/source/a.txt", "content_b64": "YWI=" })
    );
    shell(&service, &["upload", "art", "--world", "wld_snow", "--max-files", "1"]).await.exits(1);
}

#[tokio::test]
async fn call_writes_an_image_to_the_file_that_is_named() {
    let service = service().await;
    shell(&service, &["call", "capture", "-o", "shot.png"]).await.exits(1);
    service.on_call(|_| {
        Answer::Result(json!({ "type": "image", "data": "YWI=", "mimeType": "image/png" }))
    });
    assert_eq!(
        shell(&service, &["call", "capture", "--input", "{}", "-o", "shot.png"])
            .await
            .exits(0)
            .json()["path"],
        "shot.png"
    );
    assert_eq!(service.home.read("project/shot.png"), "ab");
}

#[test]
fn run_and_bash_work_on_the_local_stack_too() {
    let home = Home::new();
    let local = |args: &[&str]| home.zeromind(&[args, &["--local", "--world", "a"]].concat()).run();
    home.zeromind(&["call", "--local", "world_create", r#"{"name":"a"}"#]).run().exits(0);
    home.write("project/my game.luau", "\u{feff}local n = 6\r\nreturn n * 7\r\n");
    assert_eq!(local(&["run", "my game.luau"]).exits(0).json()["result"], 42);
    assert!(local(&["run", "typo.luau"]).exits(1).stderr.contains("cannot read typo.luau"));
    let ran = local(&["bash", "-c", "printf out; echo err >&2; exit 7"]).exits(7);
    assert_eq!((ran.stdout, ran.stderr), ("out".into(), "err\n".into()));
}
