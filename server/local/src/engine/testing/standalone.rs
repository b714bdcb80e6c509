//! Tests among some files that belong to no world.

use std::path::Path;

use super::Tests;
use crate::engine::luau::{Coverage, TestedFile};
use crate::engine::spares::Spares;
use crate::engine::wire::TestRequest;
use crate::engine::{Fault, World};
use crate::store::files::{SOURCE, StepTag};
use crate::store::worlds::{self, NewWorld};
use crate::store::{OWNER, Store};
use crate::{Error, Result};

/// A world that has only the given files, in a database that is the caller's to delete.
pub struct TestRun {
    tests: Tests,
    spares: Spares,
}

impl TestRun {
    pub fn new(empty_folder: &Path) -> Result<Self> {
        let store = Store::new(empty_folder.into(), |_| Ok(()));
        let new = NewWorld { name: "tests", owner: OWNER, ..Default::default() };
        let guid = store.write(|tx| worlds::create(tx, &new))?.guid;
        let world = World { store, user: OWNER.into(), guid, step: StepTag::new("test") };
        Ok(Self { tests: Tests { world, copy: None }, spares: Spares::default() })
    }

    /// Each path starts below `/source`. Gives the files that no world can have, with the reasons.
    pub fn add(
        &self,
        files: impl Iterator<Item = (String, Vec<u8>)>,
    ) -> Result<Vec<(String, String)>> {
        self.tests.world.write(|world| {
            let mut refused = Vec::new();
            for (path, content) in files {
                let place = crate::engine::path::resolve(SOURCE, &path);
                match place.and_then(|place| world.write(&place, &content)) {
                    Err(Error::Invalid(reason)) => refused.push((path, reason)),
                    other => other?,
                }
            }
            Ok(refused)
        })
    }

    pub async fn run(&mut self, file: &str, filter: &str, has_coverage: bool) -> TestedFile {
        let request =
            TestRequest { path: format!("{SOURCE}/{file}"), filter: filter.into(), has_coverage };
        self.tests.run(&self.spares, request).await
    }

    /// Makes the sum of the files' coverage that of the world's own code. Its paths start with `/source`.
    pub async fn complete(&mut self, coverage: &mut Coverage) -> Result<(), Fault> {
        self.tests.complete(&self.spares, coverage).await
    }
}
