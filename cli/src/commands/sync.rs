//! `zeromind sync`: keeps a folder and a world the same.

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use zeromind_common::signal;
use zeromind_mcp::{PROJECT_FILE, ProjectFile, Side, SyncJob, SyncOptions, SyncReport};

use crate::backend::Selection;
use crate::one_call::{DestinationFlags, INTERRUPTED, Progress};
use crate::report::{on_branch, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The folder; by default the nearest with a zeromind.toml, or else this one
    dir: Option<PathBuf>,
    /// Keep running, and sync each change as it is made
    #[arg(long, conflicts_with = "dry_run")]
    watch: bool,
    /// Change only the world (up), or only the folder (down)
    #[arg(long, value_enum)]
    only: Option<Only>,
    /// The side that wins where both have changed a file, or where one has lost many. The other version is kept as a backup
    #[arg(long, value_enum)]
    prefer: Option<Prefer>,
    /// Create the world that --world names, as a new clone or worktree needs
    #[arg(long, requires = "world", conflicts_with = "dry_run")]
    create: bool,
    /// Show what would be copied or deleted, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    destination: DestinationFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Only {
    Up,
    Down,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Prefer {
    Folder,
    World,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (destination, env) = (&args.destination, args.destination.environment());
    let nearest = ProjectFile::nearest(args.dir.as_deref().unwrap_or(".".as_ref()))?;
    let folder = match (args.dir, nearest) {
        // A folder and a world, named together, start a sync of their own even inside another.
        (Some(dir), _) if destination.world.is_some() => dir,
        (Some(dir), _) if !dir.exists() => anyhow::bail!(
            "{} does not exist. To start a sync there, add --world NAME.",
            dir.display()
        ),
        (_, Some(file)) => file.folder,
        (dir, None) => dir.unwrap_or(".".into()),
    };
    let options = SyncOptions {
        only_change: args.only.map(|only| match only {
            Only::Up => Side::World,
            Only::Down => Side::Folder,
        }),
        prefer: args.prefer.map(|side| match side {
            Prefer::Folder => Side::Folder,
            Prefer::World => Side::World,
        }),
        dry_run: args.dry_run,
        names_world: destination.world.is_some(),
        is_by_tool: false,
    };
    let job = SyncJob { folder: &folder, options, watch: args.watch };
    destination.service.run_in(&folder, &env, &Selection::DEFAULT, async |server| {
        let progress = Arc::new(Progress::new(false));
        let mut invocation = destination.invocation(progress.clone());
        if args.create {
            invocation.world = Some(server.create_world(&folder, invocation.clone()).await?);
        }
        let mut printer = Printer {
            progress: progress.clone(),
            options,
            is_watching: args.watch,
            is_local: server.settings().service().is_local,
            ..Printer::default()
        };
        let ended = tokio::select! {
            biased;
            () = signal::stop() => None,
            ended = server.sync(job, invocation, |outcome| printer.tell(outcome)) => Some(ended),
        };
        progress.clear();
        match ended {
            Some(ended) => Ok(ended.and(printer.failure.map_or(Ok(ExitCode::SUCCESS), Err))?),
            None if args.watch => Ok(ExitCode::SUCCESS),
            None => {
                let has_begun = folder.join(PROJECT_FILE).exists();
                let next = if has_begun {
                    "the next sync goes on from here"
                } else {
                    "the next sync needs --world again"
                };
                eprintln!("Cancelled. Nothing is lost, and {next}.");
                Ok(INTERRUPTED.into())
            }
        }
    })
}

#[derive(Default)]
struct Printer {
    progress: Arc<Progress>,
    options: SyncOptions,
    is_watching: bool,
    is_local: bool,
    has_reported: bool,
    is_in_trouble: bool,
    failure: Option<zeromind_mcp::Failure>,
}

impl Printer {
    fn tell(&mut self, outcome: zeromind_mcp::Result<SyncReport>) {
        self.progress.clear();
        let was_in_trouble = std::mem::replace(&mut self.is_in_trouble, true);
        let report = match outcome {
            Ok(report) => report,
            Err(failure) => return eprintln!("waiting: {}", printable(&failure.to_string())),
        };
        self.is_in_trouble = report.interruption.is_some();
        print_files(&report);
        if !std::mem::replace(&mut self.has_reported, true) {
            self.print_summary(&report);
        } else if was_in_trouble && !self.is_in_trouble {
            eprintln!("Syncing again.");
        }
        self.failure = report.failure();
        if let Some(failure) = self.failure.as_ref().filter(|_| self.is_watching) {
            eprintln!("{}", printable(&failure.to_string()));
        }
    }

    fn print_summary(&self, report: &SyncReport) {
        let count = |side| report.travelled.iter().filter(|it| it.to == side).count();
        let (folder, world) = (
            report.folder.display(),
            printable(&report.world) + &on_branch(report.branch.as_deref()),
        );
        let verb = match report.failure() {
            _ if self.options.dry_run => "Would sync",
            Some(_) => "Partly synced",
            None => "Synced",
        };
        let service = if self.is_local { "local" } else { "hosted" };
        println!(
            "{verb} {folder} with the {service} world {world}. Up: {}. Down: {}.",
            count(Side::World),
            count(Side::Folder)
        );
        if self.is_watching {
            eprintln!("Watching both. Press Ctrl-C to stop.");
        }
    }
}

fn print_files(report: &SyncReport) {
    let line = |file: &zeromind_mcp::Travelled| {
        let direction = if file.to == Side::World { "up  " } else { "down" };
        format!(
            "{direction} {}{}\n",
            printable(&file.path),
            if file.is_deletion { " (deleted)" } else { "" }
        )
    };
    print!("{}", report.travelled.iter().map(line).collect::<String>());
    for (kind, notes) in
        [("skipped", &report.skipped), ("warning", &report.remarked), ("failed", &report.failed)]
    {
        for note in notes {
            eprintln!("{kind} {}: {}", printable(&note.path), printable(&note.reason));
        }
    }
    for path in &report.conflicts {
        eprintln!("conflict {}: both sides have changed it", printable(path));
    }
    report.notes_of_copies().iter().for_each(|note| eprintln!("{note}"));
}
