//! The stand-in for the service, with a home that is linked to it.

use std::{ops::Deref, path::PathBuf, process::Command, sync::Arc, time::Duration};

use serde_json::{Value, json};
use zeromind_stand_in::StandIn;
pub use zeromind_stand_in::{Answer, Fate, Http, Scene, reply, returns};

use super::{HANG_TIMEOUT, Home, hosted::DIALECT, mcp::Mcp};

pub const IDENTITY: &str = r#"{"install_id":"ins_1","install_secret":"sec_1","private_key":"k","install_name":"rig","created_at":"2026-01-01T00:00:00Z"}"#;

#[derive(Clone)]
pub struct Scripted {
    stand_in: StandIn,
    pub home: Arc<Home>,
}

impl Deref for Scripted {
    type Target = StandIn;

    fn deref(&self) -> &StandIn {
        &self.stand_in
    }
}

impl Scripted {
    pub async fn start() -> Self {
        let (dialect, home) = (DIALECT.try_with(|dialect| *dialect).ok(), Arc::new(Home::new()));
        home.write("config/install.json", IDENTITY);
        Self { stand_in: StandIn::start(dialect).await, home }
    }

    pub async fn until(&self, condition: impl Fn(&Scene) -> bool) {
        eventually(|| condition(&self.scene())).await;
    }

    /// Names the process that holds the install's socket.
    pub fn holder_file(&self) -> PathBuf {
        let files = self.home.path("config/cache").read_dir().unwrap();
        let mut paths = files.map(|file| file.unwrap().path());
        paths.find(|path| path.extension().is_some_and(|it| it == "holder")).unwrap()
    }

    pub fn holder(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.holder_file()).unwrap()).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.home.zeromind(args);
        command
            .env("ZEROMIND_ISSUER", &self.issuer)
            .env("ZEROMIND_CONFIG_DIR", self.home.path("config"));
        command
    }

    pub async fn window(&self) -> Mcp {
        self.window_with(&[]).await
    }

    pub async fn window_with(&self, variables: &[(&str, &str)]) -> Mcp {
        let mut command = self.command(&[]);
        command.envs(variables.iter().copied());
        Mcp::start(command).await
    }

    /// A window that is attached to snowboard.
    pub async fn attached(&self) -> Mcp {
        self.attached_with(&[]).await
    }

    pub async fn attached_with(&self, variables: &[(&str, &str)]) -> Mcp {
        let mut mcp = self.window_with(variables).await;
        mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
        mcp
    }
}

pub async fn eventually(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(HANG_TIMEOUT, waiting).await.expect("the condition never held");
}
