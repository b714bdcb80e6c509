//! `zeromind test`: runs a folder's Luau tests on a local engine that is then thrown away.

mod junit;
mod lcov;
mod project;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use console::style;
use zeromind_common::{
    files::{folder_of, real_path},
    signal,
};
use zeromind_mcp::{ProjectFile, TestFolder, TestWatch};

use self::project::Chosen;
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
    /// Also write how often each line ran to this file, as lcov
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Run the tests again whenever a file changes, until Ctrl-C
    #[arg(long)]
    watch: bool,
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

#[derive(Default)]
struct Results {
    suites: Vec<Suite>,
    lines: lcov::Lines,
}

impl Args {
    fn reports(&self) -> impl Iterator<Item = &PathBuf> {
        self.junit.iter().chain(&self.coverage)
    }

    /// A report replaces only an earlier report. Other runners' `--coverage` takes no file, so the
    /// word after it may be a test's.
    fn check_reports(&self) -> anyhow::Result<()> {
        if let (Some(junit), Some(coverage)) = (&self.junit, &self.coverage) {
            ensure!(
                real(junit)? != real(coverage)?,
                "--junit and --coverage name one file; give each its own"
            );
        }
        for file in self.reports().filter(|file| file.is_file()) {
            let old =
                std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
            let old = String::from_utf8_lossy(&old);
            let is_junit = old.starts_with('<') && old.contains("<testsuite");
            let is_lcov = old.starts_with("SF:") || old.starts_with("TN:");
            ensure!(
                old.is_empty() || is_junit || is_lcov,
                "{} is no report, and would be replaced; name another file",
                file.display()
            );
        }
        Ok(())
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.check_reports()?;
    block_on(async {
        tokio::select! {
            biased;
            () = signal::stop() => Ok(INTERRUPTED.into()),
            ended = run_until_done(&args) => ended,
        }
    })
}

async fn run_until_done(args: &Args) -> anyhow::Result<ExitCode> {
    if !args.watch {
        let has_passed = run_and_report(args, None).await?;
        return Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let mut watch =
        TestWatch::new(args.reports().map(|file| real(file)).collect::<Result<_, _>>()?);
    loop {
        match run_and_report(args, Some(&mut watch)).await {
            Err(error) if !watch.is_listening() => return Err(error),
            Err(error) => eprintln!("error: {}", printable(&format!("{error:#}"))),
            Ok(_) => {}
        }
        eprintln!("Waiting for a change. Ctrl-C stops.");
        watch.next_change().await;
        println!();
    }
}

/// True if all tests passed. Whatever happens, no report of an earlier run is left.
async fn run_and_report(args: &Args, watch: Option<&mut TestWatch>) -> anyhow::Result<bool> {
    let (started, mut results) = (Instant::now(), Results::default());
    let write = |file: &Path, text: String| {
        let written =
            std::fs::create_dir_all(folder_of(file)).and_then(|()| std::fs::write(file, text));
        written.with_context(|| format!("cannot write {}", file.display()))
    };
    for file in args.reports().filter(|file| file.is_file()) {
        write(file, String::new())?;
    }
    let outcome = run_projects(args, watch, &mut results).await;
    let has_passed = outcome.is_ok() && summarize(&results.suites, started.elapsed());
    if let Err(error) = &outcome {
        let tests = vec![("(the run itself)".into(), Some(format!("{error:#}")))];
        results.suites.push(Suite {
            path: args.dir.display().to_string(),
            tests,
            logs: Vec::new(),
            time: started.elapsed(),
        });
    }
    args.junit.iter().try_for_each(|file| write(file, junit::render(&results.suites)))?;
    outcome?;
    args.coverage.iter().try_for_each(|file| write(file, lcov::render(&results.lines)))?;
    Ok(has_passed)
}

async fn run_projects(
    args: &Args,
    watch: Option<&mut TestWatch>,
    results: &mut Results,
) -> anyhow::Result<()> {
    ensure!(
        args.dir.exists(),
        "{} does not exist; name a folder or a test file",
        args.dir.display()
    );
    let place = real(&args.dir)?;
    let folder = if place.is_dir() { &place } else { folder_of(&place) };
    let root = ProjectFile::nearest(folder)?.map_or(folder.into(), |file| file.folder);
    let (mut unread, mut projects) = (vec![root.clone()], Vec::new());
    while let Some(root) = unread.pop() {
        let project = TestFolder::read(&root)?;
        unread.extend(
            project.inner_projects.iter().rev().filter(|inner| inner.starts_with(&place)).cloned(),
        );
        projects.push(project);
    }
    if let Some(watch) = watch {
        watch.listen_to(&root, &projects);
    }
    let filter = args.filter.as_deref().unwrap_or_default();
    let chosen = Chosen { place: &place, filter, has_coverage: args.coverage.is_some() };
    for project in &projects {
        project::test(project, &chosen, results).await?;
    }
    match (results.suites.is_empty(), &args.filter) {
        (true, Some(_)) => anyhow::bail!("No test matches the filter."),
        (true, None) => anyhow::bail!("No test ran. Tests are in files named *.test.luau."),
        _ => Ok(()),
    }
}

fn real(path: &Path) -> std::io::Result<PathBuf> {
    real_path(&std::path::absolute(path)?)
}

/// True if all passed.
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
    let (has_passed, passed, seconds) = (failed == 0, total - failed, time.as_secs_f64());
    println!(
        "\ntest result: {}. {passed} passed; {failed} failed; finished in {seconds:.2}s",
        verdict(has_passed)
    );
    has_passed
}

fn verdict(has_passed: bool) -> impl std::fmt::Display {
    if has_passed { style("ok").green() } else { style("FAILED").red() }
}
