//! `zeromind test`: runs a folder's Luau tests on a local engine that is then thrown away.

mod junit;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use console::style;
use zeromind_common::{
    Environment,
    files::{folder_of, real_path},
    signal,
};
use zeromind_local::TestRun;
use zeromind_mcp::{ProjectFile, source_files};

use crate::one_call::INTERRUPTED;
use crate::report::{escaped, printable};
use crate::runtime::block_on;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of *.test.luau files, or one such file. Inside a synced folder, tests can `require` any module in that synced folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Run only the tests whose path or name contains this text, ignoring case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

/// One test file's results. Its path, and those in its messages, can be opened from here.
struct Suite {
    path: String,
    /// Each test's name, and its error if it failed.
    tests: Vec<(String, Option<String>)>,
    logs: Vec<String>,
    time: Duration,
}

impl Suite {
    fn failures(&self) -> impl Iterator<Item = (&String, &String)> {
        self.tests.iter().filter_map(|(name, error)| Some((name, error.as_ref()?)))
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    ensure!(
        args.dir.exists(),
        "{} does not exist; name a folder or a test file",
        args.dir.display()
    );
    let scratch = tempfile::Builder::new()
        .prefix("zeromind-test-")
        .tempdir_in(Environment::of_process().temp_dir())?;
    let suites = block_on(async {
        tokio::select! {
            biased;
            () = signal::stop() => Ok(None),
            suites = run_files(&args, scratch.path()) => suites.map(Some),
        }
    })?;
    let Some(suites) = suites else { return Ok(INTERRUPTED.into()) };
    let has_passed = summarize(&suites, started.elapsed());
    if let Some(file) = &args.junit {
        std::fs::create_dir_all(folder_of(file))
            .and_then(|()| std::fs::write(file, junit::render(&suites)))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    match (suites.is_empty(), &args.filter) {
        (true, Some(_)) => anyhow::bail!("No test matches the filter."),
        (true, None) => anyhow::bail!("No test ran. Tests are in files named *.test.luau."),
        _ => Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}

async fn run_files(args: &Args, scratch: &Path) -> anyhow::Result<Vec<Suite>> {
    let dir = real_path(&std::path::absolute(&args.dir)?)?;
    let folder = if dir.is_dir() { &dir } else { folder_of(&dir) };
    let root = ProjectFile::nearest(folder)?.map_or(folder.into(), |file| file.folder);
    let engine = TestRun::new(scratch)?;
    engine.add(source_files(&root)?)?;

    let here = std::env::current_dir().and_then(|it| real_path(&it)).unwrap_or_default();
    let shown_root = match here.strip_prefix(&root) {
        Ok(below) => "../".repeat(below.iter().count()),
        Err(_) => root.strip_prefix(&here).unwrap_or(&root).join("").display().to_string(),
    };
    let shown = |text: &str| text.replace("/source/", &shown_root);
    let mut suites = Vec::new();
    for file in engine.test_files()?.into_iter().filter(|file| root.join(file).starts_with(&dir)) {
        let started = Instant::now();
        let tested = engine.run(&file, args.filter.as_deref().unwrap_or_default()).await;
        let mut suite = Suite {
            path: format!("{shown_root}{file}"),
            tests: Vec::new(),
            logs: tested.logs,
            time: started.elapsed(),
        };
        for test in tested.tests {
            let name = test.name.as_str().map_or_else(|| test.name.to_string(), str::to_owned);
            println!(
                "test {} ... {}",
                printable(&format!("{}: {name}", suite.path)),
                verdict(test.error.is_none())
            );
            suite.tests.push((name, test.error.as_deref().map(shown)));
        }
        suites.extend((!suite.tests.is_empty()).then_some(suite));
    }
    Ok(suites)
}

/// True if tests ran, and all passed.
fn summarize(suites: &[Suite], time: Duration) -> bool {
    let total: usize = suites.iter().map(|suite| suite.tests.len()).sum();
    let failed = suites.iter().flat_map(Suite::failures).count();
    if failed > 0 {
        println!("\nfailures:");
    }
    for suite in suites.iter().filter(|suite| suite.failures().next().is_some()) {
        let path = printable(&suite.path);
        for (name, error) in suite.failures() {
            println!("\n---- {path}: {} ----\n{}", printable(name), escaped(error));
        }
        if !suite.logs.is_empty() {
            println!("\n---- {path} printed ----\n{}", escaped(&suite.logs.join("\n")));
        }
    }
    let (has_passed, passed, seconds) =
        (failed == 0 && total > 0, total - failed, time.as_secs_f64());
    println!(
        "\ntest result: {}. {passed} passed; {failed} failed; finished in {seconds:.2}s",
        verdict(has_passed)
    );
    has_passed
}

fn verdict(has_passed: bool) -> impl std::fmt::Display {
    if has_passed { style("ok").green() } else { style("FAILED").red() }
}
