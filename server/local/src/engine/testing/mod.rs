//! Runs a world's test files, for `luau_test` and for `zeromind test` alike.
//!
//! Each file gets a Luau of its own and a copy of the world's files, so none sees what another has
//! done, and none changes the world.

mod standalone;

use std::time::Instant;

use serde::de::DeserializeOwned;
use serde_json::json;
use zeromind_common::layout::is_test_file;

use super::luau::{Coverage, Logs, TestedFile};
use super::params::LuauTest;
use super::spares::Spares;
use super::wire::{Request, TestRequest};
use super::{Fault, Outcome, World, path, syntax};
use crate::store::files::{SOURCE, is_within};
use crate::store::forks;

pub use self::standalone::TestRun;

struct Tests {
    world: World,
    /// It is used again for as long as no test changes it.
    copy: Option<WorldCopy>,
}

/// A hidden world, which is erased when this is dropped.
struct WorldCopy(World);

impl Drop for WorldCopy {
    fn drop(&mut self) {
        // One that stays is erased with the trash.
        self.0.store.write(|tx| forks::erase(tx, &self.0.guid)).ok();
    }
}

impl Tests {
    /// Copies outside `/source`, and libraries' own tests, run only for a filter that starts their path.
    async fn files(&self, filter: &str) -> Result<Vec<String>, Fault> {
        let (mut paths, filter) = (self.luau_files().await?, filter.to_lowercase());
        let is_named = |path: &str| {
            !"/source/".starts_with(&filter) && path.to_lowercase().starts_with(&filter)
        };
        paths.retain(|path| is_test_file(path) && (is_own(path) || is_named(path)));
        Ok(paths)
    }

    async fn luau_files(&self) -> Result<Vec<String>, Fault> {
        let entries = self.world.blocking(|world| world.read(|files| files.walk("/"))).await?;
        let files = entries.into_iter().filter(|entry| !entry.is_folder());
        Ok(files
            .map(|entry| entry.path)
            .filter(|path| syntax::is_luau(&path.to_lowercase()))
            .collect())
    }

    /// A file that meets a limit counts as one failed test.
    async fn run(&mut self, spares: &Spares, request: TestRequest) -> TestedFile {
        let tested = self.ask(spares, Request::Test(request)).await;
        tested.unwrap_or_else(|fault| TestedFile::failed(fault.message))
    }

    /// Adds the world's modules that no test has loaded, and takes out all that is not its own code.
    async fn complete(&mut self, spares: &Spares, coverage: &mut Coverage) -> Result<(), Fault> {
        let mut paths = self.luau_files().await?;
        paths.retain(|path| is_own(path) && !is_test_file(path));
        coverage.0.retain(|path, _| paths.binary_search(path).is_ok());
        paths.retain(|path| !coverage.0.contains_key(path));
        coverage.add(self.ask(spares, Request::UnusedLines { paths }).await?);
        Ok(())
    }

    async fn ask<T: DeserializeOwned>(
        &mut self,
        spares: &Spares,
        request: Request,
    ) -> Result<T, Fault> {
        let earlier = self.copy.take();
        let copy = self.world.blocking(|world| match earlier {
            Some(copy) if copy.0.read(|files| files.revision())? == 0 => Ok(copy),
            _ => {
                let guid = world.store.write(|tx| forks::hidden_copy(tx, &world.guid))?;
                Ok(WorldCopy(World { guid, ..world.clone() }))
            }
        });
        let copy = self.copy.insert(copy.await?);
        serde_json::from_value(spares.ask(&copy.0, request).await?).map_err(Fault::internal)
    }
}

fn is_own(path: &str) -> bool {
    is_within(path, SOURCE) && path::library_of(path).is_none()
}

/// The method `luau_test`.
pub async fn report(spares: &Spares, world: World, params: LuauTest) -> Outcome {
    let (started, filter) = (Instant::now(), params.filter.unwrap_or_default());
    let mut tests = Tests { world, copy: None };
    let paths = match params.file {
        Some(file) => vec![path::parse(&file)?],
        None => tests.files(&filter).await?,
    };
    let (mut listed, mut passed, mut failed, mut logs) = (Vec::new(), 0, 0, Logs::default());
    for path in paths {
        let request =
            TestRequest { path: path.clone(), filter: filter.clone(), has_coverage: false };
        let tested = tests.run(spares, request).await;
        tested.logs.iter().for_each(|line| logs.push(line.as_bytes()));
        for test in tested.tests {
            let mut entry = json!({ "file": path, "name": test.name, "ok": test.error.is_none() });
            match test.error {
                Some(error) => (failed, entry["error"]) = (failed + 1, error.into()),
                None => passed += 1,
            }
            listed.extend(
                (entry["ok"] == false || params.list_passed == Some(true)).then_some(entry),
            );
        }
    }
    let total = passed + failed;
    let mut report = json!({
        "ok": failed == 0 && total > 0, "passed": passed, "failed": failed, "total": total,
        "tests": listed, "durationMs": started.elapsed().as_millis() as u64,
    });
    if failed > 0 {
        report["message"] = format!("{failed} of {total} tests failed.").into();
    } else if total == 0 {
        let cause = if filter.is_empty() { "No test ran." } else { "No test matches the filter." };
        report["message"] = format!(
            "{cause} Tests are in files named *.test.luau under /source; see the guide 'testing'."
        )
        .into();
    }
    if !logs.lines().is_empty() {
        report["logs"] = logs.lines().into();
    }
    Ok(report)
}
