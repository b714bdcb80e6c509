//! A folder, and a world in a real local engine that a test can change from the side.

use std::{
    collections::BTreeMap,
    process::Command,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use rusqlite::MAIN_DB;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::support::{
    Home, Ran, Run,
    local::{Session, Stack, text},
    scripted::{Answer, Scripted},
};

pub type Files = BTreeMap<String, Vec<u8>>;
/// May change a call's parameters, or answer in the engine's place.
type Tamper = Box<dyn FnMut(&str, &mut Value) -> Option<Answer> + Send>;

type ReplyTamper = Box<dyn Fn(&mut Value) + Send>;

pub fn files(files: &[(&str, &str)]) -> Files {
    files.iter().map(|(path, content)| (path.to_string(), content.as_bytes().into())).collect()
}

/// The paths in the lines of a sync's output that start with `kind`.
pub fn named<'o>(output: &'o str, kind: &str) -> Vec<&'o str> {
    let path = |line: &'o str| line.strip_prefix(kind)?.trim_start().split(": ").next();
    output.lines().filter_map(path).collect()
}

/// Where a sync says that it has kept what it took away.
#[track_caller]
pub fn folder_of_copies(stderr: &str) -> &str {
    let rest = stderr
        .split("copy it back from ")
        .nth(1)
        .unwrap_or_else(|| panic!("no copies in {stderr:?}"));
    rest.lines().next().unwrap()
}

pub struct Rig {
    pub home: Arc<Home>,
    pub engine: Session,
    /// Of the world that the engine runs.
    pub guid: String,
    relay: Option<Relay>,
    stack: Stack,
}

struct Relay {
    service: Scripted,
    jobs: mpsc::UnboundedSender<Job>,
    tamper: Arc<Mutex<(Tamper, ReplyTamper)>>,
}

enum Job {
    Call(Value),
    Finish(oneshot::Sender<()>),
}

impl Rig {
    /// The folder is `project`, and the world is snowboard.
    pub async fn local() -> Self {
        let stack = Stack::start();
        let owner = stack.link("owner").await;
        let guid = owner.create_world("snowboard", false).await;
        Self {
            home: stack.home.clone(),
            engine: owner.attach(&guid).await,
            guid,
            relay: None,
            stack,
        }
    }

    /// The scripted service has the world, and passes its tab's calls on to the real engine.
    pub async fn relayed() -> Self {
        let (stack, service) = (Stack::start(), Scripted::start().await);
        let owner = stack.link("owner").await;
        let world = owner.create_world("snowboard", false).await;
        let (jobs, queue) = mpsc::unbounded_channel();
        let untouched: (Tamper, ReplyTamper) = (Box::new(|_, _| None), Box::new(|_| {}));
        let tamper = Arc::new(Mutex::new(untouched));
        tokio::spawn(pass_on(queue, owner.attach(&world).await, service.clone(), tamper.clone()));
        let calls = jobs.clone();
        service.on_call(move |call| {
            calls.send(Job::Call(call.clone())).ok();
            Answer::Silence
        });
        let (home, engine) = (service.home.clone(), owner.attach(&world).await);
        Self { home, engine, guid: world, relay: Some(Relay { service, jobs, tamper }), stack }
    }

    pub fn is_local(&self) -> bool {
        self.relay.is_none()
    }

    pub fn database(&self) -> rusqlite::Connection {
        crate::local::database(&self.stack.home)
    }

    /// As `.backup` in SQLite's shell, which the manual advises.
    pub fn back_up_database(&self) {
        self.database().backup(MAIN_DB, self.home.path("backup.db"), None::<fn(_)>).unwrap();
    }

    pub fn restore_database(&self) {
        self.database().restore(MAIN_DB, self.home.path("backup.db"), None::<fn(_)>).unwrap();
    }

    /// Moves the folder, which is still empty, to the disk that `tests/exfat/run` has mounted.
    #[cfg(unix)]
    pub fn on_exfat(self) -> Self {
        let disk = std::env::var("ZEROMIND_EXFAT").expect("tests/exfat/run sets this");
        std::fs::remove_dir(self.home.path("project")).unwrap();
        let folder = tempfile::Builder::new().prefix("game").tempdir_in(disk).unwrap().keep();
        std::os::unix::fs::symlink(folder, self.home.path("project")).unwrap();
        self
    }

    pub fn service(&self) -> &Scripted {
        &self.relay.as_ref().unwrap().service
    }

    pub fn tamper(&self, tamper: impl FnMut(&str, &mut Value) -> Option<Answer> + Send + 'static) {
        self.relay.as_ref().unwrap().tamper.lock().unwrap().0 = Box::new(tamper);
    }

    pub fn tamper_with_replies(&self, tamper: impl Fn(&mut Value) + Send + 'static) {
        self.relay.as_ref().unwrap().tamper.lock().unwrap().1 = Box::new(tamper);
    }

    /// Returns once the engine has run the calls that a killed process left on their way.
    pub async fn quiet(&self) {
        if let Some(relay) = &self.relay {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            let (done, finished) = oneshot::channel();
            relay.jobs.send(Job::Finish(done)).ok();
            finished.await.unwrap();
        }
    }

    pub fn config_dir(&self) -> &'static str {
        if self.relay.is_some() { "config" } else { "data" }
    }

    /// With nothing on its command line to say which service is meant.
    pub fn zeromind(&self, args: &[&str]) -> Command {
        let mut command = self
            .relay
            .as_ref()
            .map_or_else(|| self.home.zeromind(args), |it| it.service.command(args));
        command.env("ZEROMIND_CONFIG_DIR", self.home.path(self.config_dir()));
        command
    }

    pub async fn sync(&self, args: &[&str]) -> Ran {
        self.zeromind(&[&["sync"], args].concat()).run_beside().await
    }

    /// In another folder of the home.
    pub async fn run_in(&self, folder: &str, args: &[&str]) -> Ran {
        let mut command = self.zeromind(args);
        command.current_dir(self.home.path(folder));
        command.run_beside().await
    }

    /// As the user types it in the folder. `sh` is another caller.
    pub async fn bash(&self, command: &str) -> Ran {
        self.run_in("project", &["bash", "-c", command]).await
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.run_in("", &["call", "--local", tool, &arguments.to_string()]).await.exits(0).json()
    }

    /// Saves these files, and binds the folder.
    pub async fn start_with(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, content)| self.save(path, content));
        self.first_sync(&[]).await.exits(0);
    }

    pub fn add_setting(&self, line: &str) {
        self.save("zeromind.toml", format!("{}{line}\n", self.home.read("project/zeromind.toml")));
    }

    /// Each version that a sync has kept, with its path in the folder.
    pub fn copies(&self) -> Vec<(String, Vec<u8>)> {
        let kept = ["replaced", "backups"]
            .map(|kind| self.files_in(&format!("{}/sync/{kind}", self.config_dir())));
        let without_time =
            |(path, content): (String, _)| (path.split_once('/').unwrap().1.into(), content);
        kept.into_iter().flatten().map(without_time).collect()
    }

    pub async fn first_sync(&self, args: &[&str]) -> Ran {
        let service = if self.relay.is_some() { "--hosted" } else { "--local" };
        self.sync(&[&["--world", "snowboard", service], args].concat()).await
    }

    pub fn save(&self, path: &str, content: impl AsRef<[u8]>) {
        self.home.write(&format!("project/{path}"), content);
    }

    pub fn delete(&self, path: &str) {
        std::fs::remove_file(self.home.path("project").join(path)).unwrap();
    }

    pub async fn write(&mut self, path: &str, content: impl AsRef<[u8]>) {
        let params = json!({ "path": path, "content_b64": BASE64_STANDARD.encode(content) });
        self.engine.call("write_file", params).await;
    }

    pub async fn sh(&mut self, command: &str) -> String {
        let reply = self.engine.call("bash", json!({ "command": command })).await;
        assert_eq!(reply["exit_code"], 0, "{command}: {reply}");
        text(&reply["stdout"])
    }

    pub fn folder(&self) -> Files {
        self.own_files_in("project")
    }

    /// All but `zeromind.toml` and git's.
    pub fn own_files_in(&self, folder: &str) -> Files {
        let mut files = self.files_in(folder);
        files.retain(|path, _| path != "zeromind.toml" && path.split('/').next() != Some(".git"));
        files
    }

    pub fn files_in(&self, folder: &str) -> Files {
        let root = self.home.path(folder);
        let entries = walkdir::WalkDir::new(&root).into_iter().flatten();
        let file = |entry: walkdir::DirEntry| {
            let path =
                entry.path().strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            Some((path, std::fs::read(entry.path()).ok().filter(|_| entry.file_type().is_file())?))
        };
        entries.filter_map(file).collect()
    }

    /// Read by other means than a sync uses.
    pub async fn world(&mut self) -> Files {
        let paths =
            self.engine.call("execute", json!({ "code": "return vfs.walk('/source')" })).await;
        let mut files = Files::new();
        for path in paths["result"].as_array().unwrap() {
            let reply = self.engine.call("read_file", json!({ "path": path })).await;
            let bytes = reply["content_b64"].as_str().map(|it| BASE64_STANDARD.decode(it).unwrap());
            files.insert(
                text(path).replacen("/source/", "", 1),
                bytes.unwrap_or_else(|| text(&reply["content"]).into()),
            );
        }
        files
    }

    pub async fn assert_both_have(&mut self, expected: &Files) {
        assert!(self.folder() == *expected, "the folder has {:?}", shown(&self.folder()));
        let world = self.world().await;
        assert!(world == *expected, "the world has {:?}", shown(&world));
    }
}

fn shown(files: &Files) -> Vec<String> {
    files
        .iter()
        .map(|(path, bytes)| format!("{path}: {:.40}", String::from_utf8_lossy(bytes)))
        .collect()
}

async fn pass_on(
    mut jobs: mpsc::UnboundedReceiver<Job>,
    mut engine: Session,
    service: Scripted,
    tamper: Arc<Mutex<(Tamper, ReplyTamper)>>,
) {
    while let Some(job) = jobs.recv().await {
        let mut call = match job {
            Job::Call(call) => call,
            Job::Finish(done) => {
                done.send(()).unwrap();
                continue;
            }
        };
        let method = text(&call["method"]);
        assert!(
            !method.ends_with("_files") && method != "read_file",
            "no other engine can be asked {method}"
        );
        let forged = tamper.lock().unwrap().0(&method, &mut call["params"]);
        let answer = match forged {
            Some(answer) => answer,
            None => match engine.try_call(&method, call["params"].take()).await {
                mut frame if frame["type"] == "rpc.response" => {
                    tamper.lock().unwrap().1(&mut frame["result"]);
                    Answer::Result(frame["result"].take())
                }
                frame => Answer::Error("script_error", text(&frame["message"]).leak()),
            },
        };
        service.scene().answer(&call, answer);
    }
}
