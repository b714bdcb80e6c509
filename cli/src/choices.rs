//! What `setup` and `install` are asked for.

use anyhow::{Context, anyhow, ensure};
use zeromind_installers::{Additions, Launcher, Options, Scope, Service};

#[derive(clap::Args, Default)]
pub struct Choices {
    /// Put everything in the project's files, for everyone who works on it
    #[arg(long)]
    pub project: bool,
    /// Use the local stack, which needs no account and no network
    #[arg(long)]
    local: bool,
    /// Use the hosted service, or the one in ZEROMIND_ISSUER. Without --local or --hosted, an agent keeps its current service
    #[arg(long, conflicts_with = "local")]
    hosted: bool,
    /// Add hooks. They give Claude Code, Codex and Gemini CLI your ZeroMind status at session start, let Claude Code run read-only tools without asking you, and resume OpenCode when a watcher ends
    #[arg(long)]
    pub hooks: bool,
    /// How a project's config starts the server [default: the project's current launcher, or npx if it has none]
    #[arg(long, value_enum, requires = "project")]
    launcher: Option<LauncherName>,
    /// Give the agent only the tools that change nothing
    #[arg(long)]
    read_only: bool,
    /// Give the agent only these toolsets; `zeromind serve --help` names them
    #[arg(long, value_name = "LIST", env = "ZEROMIND_TOOLSETS", value_parser = toolsets)]
    toolsets: Option<String>,
    /// Set a variable for the server; may be given several times
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// Show the changes, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LauncherName {
    /// npx, pinned to this version
    Npx,
    /// `zeromind` from each teammate's PATH, which needs no Node.js
    Path,
}

impl Choices {
    pub fn options(&self) -> Options<'_> {
        Options {
            scope: self.project.then_some(Scope::Project),
            service: self
                .local
                .then_some(Service::Local)
                .or(self.hosted.then_some(Service::Hosted)),
            hooks: self.hooks,
            launcher: self.launcher.map(|name| match name {
                LauncherName::Npx => Launcher::Npx,
                LauncherName::Path => Launcher::Path,
            }),
            additions: Additions {
                read_only: self.read_only,
                toolsets: self.toolsets.as_deref().filter(|list| !list.is_empty()),
                env: &self.env,
                takes_network: true,
            },
            ..Options::default()
        }
    }
}

/// Entries take their service from the shell, so what the server would refuse is refused now.
pub fn check(options: Options) -> anyhow::Result<()> {
    if options.service != Some(Service::Local) {
        zeromind_mcp::Settings::from_env()?;
    }
    options.additions.check(options.scope).map_err(|reason| anyhow!(reason))
}

fn toolsets(list: &str) -> zeromind_mcp::Result<String> {
    zeromind_mcp::Selection::parse(list).map(|_| list.replace(char::is_whitespace, ""))
}

fn variable(assignment: &str) -> anyhow::Result<(String, String)> {
    let (name, value) = assignment.split_once('=').context("it needs the form NAME=VALUE")?;
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(is_plain, "a name has only letters, digits and _");
    Ok((name.into(), value.into()))
}
