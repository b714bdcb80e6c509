//! One module a command.

mod ask_service;
mod bash;
mod call;
mod completions;
mod doctor;
mod engine_worker;
mod help;
mod hook;
mod install;
mod link;
mod local;
mod man_pages;
mod open;
mod run;
mod serve;
mod setup;
mod status;
mod sync;
mod test;
mod tools;
mod uninstall;
mod unlink;
mod update;
mod upload;
mod wait;
mod whoami;

use std::{
    env,
    io::{self, IsTerminal},
    process::ExitCode,
};

use clap::Parser;

use crate::log;

/// Connects coding agents to the Zero 3D engine and its library of worlds and assets.
#[derive(Parser)]
#[command(name = "zeromind", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Log each request on stderr, as ZEROMIND_LOG=1 does
    #[arg(long, global = true)]
    verbose: bool,
    // The commands that call a tool declare it too, and so get it from either place.
    #[arg(long, global = true, hide = true)]
    context: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run the MCP server, as your agents do
    Serve(serve::Args),
    /// Run the local stack on a port, for several clients to share
    Local(local::Args),
    /// Find your agents, ask what you want, set them up and check the result
    Setup(setup::Args),
    /// Set up the agents that you name, with no questions or checks
    Install(install::Args),
    /// Undo what setup and install did
    Uninstall(uninstall::Args),
    /// Link this machine to your account (also: login)
    #[command(visible_alias = "login")]
    Link(link::Args),
    /// Unlink this machine, and delete its identity (also: logout)
    #[command(visible_alias = "logout")]
    Unlink(unlink::Args),
    /// Print the linked account as JSON
    Whoami,
    /// Show the service, the account and the agents that are set up
    Status(status::Args),
    /// List the tools, or describe one
    Tools(tools::Args),
    /// Call a tool, and print its result as JSON
    Call(call::Args),
    /// Open a world in the browser
    Open(open::Args),
    /// Run Luau code in a world
    Run(run::Args),
    /// Run a command, such as `zm push`, in a world's shell
    Bash(bash::Args),
    /// Copy a file or a folder into a world
    Upload(upload::Args),
    /// Keep a folder and a world the same, both ways
    Sync(sync::Args),
    /// Run a folder's Luau tests, with no account
    Test(test::Args),
    /// Wait until a watcher ends, and print its record
    Wait(wait::Args),
    /// Answer an agent's hook event, given as JSON on stdin
    Hook(hook::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Check each agent and the service, and say how to fix what fails
    Doctor(doctor::Args),
    /// Update this program, and the guides that it wrote for your agents
    Update(update::Args),
    #[command(hide = true)]
    ManPages(man_pages::Args),
    #[command(hide = true)]
    AskService(ask_service::Args),
    #[command(hide = true, name = zeromind_local::WORKER_COMMAND)]
    EngineWorker(engine_worker::Args),
}

fn parse() -> Cli {
    // Agents start us in the first two ways, which skip building every other command's parser.
    let command = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => None,
        [only] if only == "serve" => Some(Command::Serve(serve::Args::default())),
        // The help is put together only when something is to be shown.
        _ => {
            return Cli::try_parse().unwrap_or_else(|error| {
                hook::exit_on(help::command().try_get_matches().err().unwrap_or(error))
            });
        }
    };
    Cli { command, verbose: false, context: None }
}

pub fn run() -> anyhow::Result<ExitCode> {
    let Cli { command, verbose, .. } = parse();
    log::start(verbose);
    let has_terminal = || io::stdin().is_terminal() && io::stdout().is_terminal();
    match command {
        Some(Command::Local(args)) => local::run(args),
        Some(Command::Setup(args)) => setup::run(args),
        Some(Command::Install(args)) => install::run(args),
        Some(Command::Doctor(args)) => doctor::run(args),
        Some(Command::Uninstall(args)) => uninstall::run(args),
        Some(Command::Serve(args)) => serve::run(args),
        Some(Command::Link(args)) => link::run(args),
        Some(Command::Unlink(args)) => unlink::run(args),
        Some(Command::Status(args)) => status::run(args),
        Some(Command::Update(args)) => update::run(args),
        Some(Command::Hook(args)) => hook::run(args),
        Some(Command::Tools(args)) => tools::run(args),
        Some(Command::Call(args)) => call::run(args),
        Some(Command::Open(args)) => open::run(args),
        Some(Command::Run(args)) => run::run(args),
        Some(Command::Bash(args)) => bash::run(args),
        Some(Command::Upload(args)) => upload::run(args),
        Some(Command::Sync(args)) => sync::run(args),
        Some(Command::Test(args)) => test::run(args),
        Some(Command::Whoami) => whoami::run(),
        Some(Command::Wait(args)) => wait::run(args),
        Some(Command::Completions(args)) => completions::run(args),
        Some(Command::ManPages(args)) => man_pages::run(args),
        Some(Command::AskService(args)) => ask_service::run(args),
        Some(Command::EngineWorker(args)) => engine_worker::run(args),
        None if has_terminal() => setup::run(setup::Args::default()),
        None => serve::run(serve::Args::default()),
    }
}
