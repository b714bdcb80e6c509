//! Runs the tests of one project, and prints a line for each.

use std::{
    collections::BTreeMap,
    path::Path,
    time::{Duration, Instant},
};

use zeromind_common::{Environment, files::real_path, layout};
use zeromind_local::{Coverage, TestCase, TestRun, TestedFile};
use zeromind_mcp::TestFolder;

use super::{Results, Suite, verdict};
use crate::report::printable;

/// Which tests to run.
pub struct Chosen<'a> {
    /// The real path of a folder or a file.
    pub place: &'a Path,
    pub filter: &'a str,
    pub has_coverage: bool,
}

pub async fn test(
    folder: &TestFolder,
    chosen: &Chosen<'_>,
    results: &mut Results,
) -> anyhow::Result<()> {
    let root = &folder.root;
    // A library's own tests run only if they are named.
    let is_chosen = |path: &str| {
        let library = layout::library_of(path).map(|library| root.join(library));
        root.join(path).starts_with(chosen.place)
            && library.is_none_or(|library| chosen.place.starts_with(library))
    };
    let scratch = tempfile::Builder::new()
        .prefix("zeromind-test-")
        .tempdir_in(Environment::of_process().temp_dir())?;
    let (mut engine, mut unusable) = (TestRun::new(scratch.path())?, BTreeMap::new());
    let readable = folder.contents().filter_map(|(path, content)| {
        let content = content.map_err(|error| unusable.insert(path.to_owned(), error.to_string()));
        Some((path.to_owned(), content.ok()?))
    });
    let refused = engine.add(readable)?;
    unusable.extend(refused);

    let shown_root = shown_from_here(root);
    for (path, reason) in unusable.iter().filter(|(path, _)| !layout::is_test_file(path)) {
        eprintln!(
            "warning: {}",
            printable(&format!("the tests do not see {shown_root}{path}: {reason}"))
        );
    }
    unusable.extend(folder.unusable_tests.iter().cloned());
    let mut paths = folder.test_files();
    paths.extend(folder.unusable_tests.iter().map(|(path, _)| &**path));
    let mut coverage = Coverage::default();
    for path in paths.into_iter().filter(|path| is_chosen(path)) {
        let started = Instant::now();
        let mut tested = match unusable.get(path) {
            Some(reason) => TestedFile::failed(reason.clone()),
            None => engine.run(path, chosen.filter, chosen.has_coverage).await,
        };
        coverage.add(std::mem::take(&mut tested.coverage));
        if !tested.tests.is_empty() {
            results.suites.push(shown_suite(&shown_root, path, tested, started.elapsed()));
        }
    }
    if chosen.has_coverage {
        engine.complete(&mut coverage).await?;
        let shown = |(path, lines): (String, _)| (path.replacen("/source/", &shown_root, 1), lines);
        results.lines.extend(coverage.0.into_iter().map(shown));
    }
    Ok(())
}

/// The way from the working folder to `root`, with a separator at its end unless it is empty.
fn shown_from_here(root: &Path) -> String {
    let here = std::env::current_dir().and_then(|here| real_path(&here)).unwrap_or_default();
    match here.strip_prefix(root) {
        Ok(below) => "../".repeat(below.iter().count()),
        Err(_) => root.strip_prefix(&here).unwrap_or(root).join("").display().to_string(),
    }
}

fn shown_suite(shown_root: &str, path: &str, tested: TestedFile, time: Duration) -> Suite {
    let mut suite =
        Suite { path: format!("{shown_root}{path}"), tests: Vec::new(), logs: tested.logs, time };
    for TestCase { name, error } in tested.tests {
        println!(
            "test {} ... {}",
            printable(&format!("{}: {name}", suite.path)),
            verdict(error.is_none())
        );
        suite.tests.push((name, error.map(|error| with_places_shown(&error, shown_root))));
    }
    suite
}

/// Changes each `/source/FILE:LINE`, and no other text that holds a path.
fn with_places_shown(error: &str, shown_root: &str) -> String {
    let is_place = |rest: &str| {
        let (file, line) = rest.split_once(':').unwrap_or_default();
        layout::luau_stem(file).is_some()
            && !file.contains(['\n', '"'])
            && line.starts_with(|next: char| next.is_ascii_digit())
    };
    let mut parts = error.split("/source/");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |shown, rest| {
        shown + if is_place(rest) { shown_root } else { "/source/" } + rest
    })
}
