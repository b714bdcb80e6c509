//! The update check and `zeromind update`, against a release server on loopback.

mod check;
mod command;
mod publisher;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::json;

use crate::support::{BINARY, Home, Run};

const CURRENT: &str = env!("CARGO_PKG_VERSION");
const NEWER: &str = "100.0.0";
const USER_COPY: &str = ".local/share/zeromind/bin/zeromind";
const NPX_COPY: &str = ".npm/_npx/1f/node_modules/@origozero/zeromind-linux-x64/bin/zeromind";

/// Puts the built binary at `relative`.
fn place(home: &Home, relative: &str) -> PathBuf {
    let path = home.path(relative);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // A file that this process wrote could still be open in a child of another test, and not start.
    if fs::hard_link(BINARY, &path).is_err() {
        assert!(Command::new("cp").arg(BINARY).arg(&path).status().unwrap().success());
    }
    path
}

/// What the shell installer leaves.
fn from_installer(home: &Home) -> PathBuf {
    let receipt = json!({ "install_prefix": home.path(".local/bin"), "version": CURRENT });
    home.write(".config/zeromind/zeromind-receipt.json", receipt.to_string());
    place(home, ".local/bin/zeromind")
}

fn version_of(home: &Home, program: &Path) -> String {
    let (succeeded, text) = run(home.command(program).arg("--version"));
    assert!(succeeded, "{text}");
    text.trim().trim_start_matches("zeromind ").into()
}

/// Whether it succeeded, and all that it printed.
fn run(command: &mut Command) -> (bool, String) {
    let output = command.run();
    (output.status.success(), output.text())
}
