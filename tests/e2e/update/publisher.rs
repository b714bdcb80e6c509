//! GitHub's API and website, its download host and an npm registry, on one loopback port.

use std::{
    collections::HashMap,
    env::consts::{ARCH, OS},
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{BINARY, Home};

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    None,
    Altered,
    CutOff,
    NoChecksum,
    OtherPlatform,
    /// The TypeScript package, which has no archive and no binaries.
    NotOurs,
}

pub struct Publisher {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

/// The built binary, calling itself `version` and noting its other runs in `~/runs`.
pub fn program(version: &str) -> String {
    let answer = format!("[ \"$1\" = --version ] && echo zeromind {version} && exit");
    format!("#!/bin/sh\n{answer}\necho \"$@\" >> \"$HOME/runs\"\nexec '{BINARY}' \"$@\"\n")
}

impl Publisher {
    pub fn of(version: &str) -> Self {
        Self::new(version, &program(version), Flaw::None)
    }

    pub fn new(version: &str, program: &str, flaw: Flaw) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let replies = replies(&url, version, program, flaw);
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let seen = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.take_while(|it| !it.is_empty()).collect::<Vec<_>>().join("\n");
                let reply = head.split(' ').nth(1).and_then(|path| replies.get(path)).cloned();
                seen.lock().unwrap().push(head);
                let _ = stream.write_all(&reply.unwrap_or_else(|| http("404 Not Found", "")));
            }
        });
        Self { url, requests }
    }

    /// The head of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    pub fn command(&self, home: &Home, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = home.command(program);
        command.args(args).env("ZEROMIND_RELEASES_URL", &self.url);
        command
    }

    /// As by default, where no mirror of the API is named.
    pub fn as_website(&self, home: &Home, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = home.command(program);
        command.args(args).env_remove("ZEROMIND_RELEASES_URL");
        command.env("ZEROMIND_INSTALLER_GITHUB_BASE_URL", &self.url);
        command
    }
}

fn replies(url: &str, version: &str, program: &str, flaw: Flaw) -> HashMap<String, Vec<u8>> {
    let system = if OS == "linux" { "unknown-linux-musl" } else { "apple-darwin" };
    let arch = if flaw == Flaw::OtherPlatform { "m68k" } else { ARCH };
    let folder = format!("zeromind-{arch}-{system}");
    let (name, sums) = (format!("{folder}.tar.gz"), format!("{folder}.tar.gz.sha256"));
    let mut archive = pack(&folder, program);
    let checksum = hex::encode(Sha256::digest(&archive));
    if flaw == Flaw::Altered {
        archive = pack(&folder, &format!("{program}# altered\n"));
    }
    let mut download = http("200 OK", archive);
    if flaw == Flaw::CutOff {
        download.truncate(download.len() - 20);
    }
    let assets = match flaw {
        Flaw::NoChecksum => vec![&name],
        Flaw::NotOurs => Vec::new(),
        _ => vec![&sums, &name],
    };
    let assets = assets
        .iter()
        .map(|it| json!({ "name": it, "browser_download_url": format!("{url}/{it}") }));
    let release =
        json!({ "tag_name": format!("v{version}"), "assets": assets.collect::<Vec<_>>() });
    let mut manifest = json!({ "version": version });
    let mut description = http("404 Not Found", "");
    if flaw != Flaw::NotOurs {
        manifest["optionalDependencies"] = json!({ "@origozero/zeromind-linux-x64": version });
        let artifacts = json!({ &name: {}, &sums: {} });
        let dist = json!({ "announcement_tag": format!("v{version}"), "artifacts": artifacts });
        description = http("200 OK", dist.to_string());
    }
    let releases = "/OrigoZero/zeromind-plugin/releases";
    let moved = |name| {
        let reply = http(&format!("302 Found\r\nLocation: /{name}"), "");
        (format!("{releases}/download/v{version}/{name}"), reply)
    };
    HashMap::from([
        (
            "/repos/OrigoZero/zeromind-plugin/releases/latest".into(),
            http("200 OK", release.to_string()),
        ),
        ("/npm/@origozero/zeromind/latest".into(), http("200 OK", manifest.to_string())),
        (format!("/{sums}"), http("200 OK", format!("{checksum} *{name}\n\n"))),
        (format!("/{name}"), http("302 Found\r\nLocation: /storage", "")),
        ("/storage".into(), download),
        (format!("{releases}/latest/download/dist-manifest.json"), description),
        moved(&name),
        moved(&sums),
    ])
}

fn http(status: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let length = body.as_ref().len();
    let head =
        format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
    [head.as_bytes(), body.as_ref()].concat()
}

fn pack(folder: &str, program: &str) -> Vec<u8> {
    let scratch = Home::new();
    scratch.write(&format!("{folder}/zeromind"), program);
    let mut tar = Command::new("tar");
    assert!(
        tar.args(["czf", "out", folder]).current_dir(scratch.path("")).status().unwrap().success()
    );
    std::fs::read(scratch.path("out")).unwrap()
}
