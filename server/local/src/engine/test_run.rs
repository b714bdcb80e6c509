//! Runs the tests among some files, on an engine of their own.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Engines, Fault, World};
use crate::store::files::{SOURCE, StepTag};
use crate::store::worlds::{self, NewWorld};
use crate::store::{OWNER, Store};
use crate::{Error, Result};

/// Luau's own limit stops only a test that never pauses.
const FILE_TIME_LIMIT: Duration = Duration::from_secs(60);

/// A world that has only the given files, in a database that is the caller's to delete.
pub struct TestRun {
    engines: Engines,
    world: World,
}

#[derive(Deserialize)]
pub struct TestCase {
    pub name: Value,
    /// Nothing for a test that passed.
    pub error: Option<String>,
}

#[derive(Deserialize)]
pub struct TestedFile {
    pub tests: Vec<TestCase>,
    /// What its tests printed.
    #[serde(default)]
    pub logs: Vec<String>,
}

impl TestRun {
    pub fn new(empty_folder: &Path) -> Result<Self> {
        let store = Store::new(empty_folder.into(), |_| Ok(()));
        let new = NewWorld { name: "tests", owner: OWNER, ..Default::default() };
        let guid = store.write(|tx| worlds::create(tx, &new))?.guid;
        let world =
            World { store: store.clone(), user: OWNER.into(), guid, step: StepTag::new("test") };
        Ok(Self { engines: Engines::new(store, || ()), world })
    }

    /// Each path starts at `/source`.
    pub fn add<E: std::fmt::Display>(
        &self,
        files: impl Iterator<Item = Result<(String, Vec<u8>), E>>,
    ) -> Result<()> {
        self.world.write(|world| {
            for file in files {
                let (path, content) = file.map_err(|cause| Error::Invalid(cause.to_string()))?;
                world.write(&format!("{SOURCE}/{path}"), &content)?;
            }
            Ok(())
        })
    }

    /// In the order of their paths, which start at `/source`.
    pub fn test_files(&self) -> Result<Vec<String>> {
        let paths = self.world.read(|files| files.ending_in(".test.luau"))?;
        Ok(paths.iter().map(|path| path[SOURCE.len() + 1..].into()).collect())
    }

    /// A file that meets a limit counts as one failed test, and the next file still runs.
    pub async fn run(&self, file: &str, filter: &str) -> TestedFile {
        let params =
            json!({ "file": format!("{SOURCE}/{file}"), "filter": filter, "list_passed": true });
        self.run_to_end(params).await.unwrap_or_else(|fault| {
            self.engines.close(&self.world.guid);
            let whole = TestCase { name: "(the file itself)".into(), error: Some(fault.message) };
            TestedFile { tests: vec![whole], logs: Vec::new() }
        })
    }

    async fn run_to_end(&self, params: Value) -> Result<TestedFile, Fault> {
        let call = |method, params| self.engines.call(OWNER, &self.world.guid, method, params);
        let (started, mut reply) = (Instant::now(), call("luau_test", params).await?);
        while reply["status"] == "running" {
            if started.elapsed() > FILE_TIME_LIMIT {
                let limit = FILE_TIME_LIMIT.as_secs();
                return Err(Fault::new(
                    "limit",
                    format!("its tests were still waiting after {limit} s"),
                ));
            }
            reply = call("wait", json!({ "taskId": reply["taskId"], "timeout_secs": 1 })).await?;
        }
        if let Some(error) = reply["error"].as_str() {
            return Err(Fault::new("script_error", error));
        }
        if reply["status"] == "finished" {
            reply["tests"] = reply["result"]["tests"].take();
        }
        serde_json::from_value(reply).map_err(Fault::internal)
    }
}
