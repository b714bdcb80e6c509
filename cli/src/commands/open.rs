//! `zeromind open`: hands a world's address to the browser, or to an installed desktop engine.

use std::process::ExitCode;

use anyhow::Context;
use reqwest::Url;
use serde_json::json;
use zeromind_mcp::{Destination, Project, ProjectFile, open_in_browser};

use crate::backend::Backend;
use crate::report::{bad_usage, print_data, printable};

const NO_DOWNLOAD: &str = "ZeroMind does not download or run a native engine.";

#[derive(clap::Args)]
pub struct Args {
    /// The world's guid, name or address; by default the one in zeromind.toml
    #[arg(value_name = "WORLD")]
    target: Option<String>,
    /// The same, as a flag
    #[arg(long, value_name = "WORLD", conflicts_with = "target")]
    world: Option<String>,
    /// Open it to play
    #[arg(long, conflicts_with = "edit")]
    play: bool,
    /// Open it to edit, which is the default
    #[arg(long)]
    edit: bool,
    /// Open it in the desktop engine, which has to be installed
    #[arg(long, conflicts_with = "browser")]
    native: bool,
    /// Open it in the browser, which is the default
    #[arg(long)]
    browser: bool,
    /// Print the address, and open nothing
    #[arg(long)]
    dry_run: bool,
    /// Open a hosted world, even if zeromind.toml says that this folder's world is local
    #[arg(long)]
    hosted: bool,
    #[arg(long, hide = true)]
    branch: Option<String>,
    #[command(flatten)]
    managed: ManagedEngine,
}

/// The TypeScript package's flags for an engine that it downloads and runs. They get an answer.
#[derive(clap::Args, Default, PartialEq)]
struct ManagedEngine {
    #[arg(long, hide = true)]
    headless: bool,
    #[arg(long, hide = true)]
    software_rendering: bool,
    #[arg(long, hide = true)]
    new: bool,
    #[arg(long, hide = true)]
    bin: Option<String>,
    #[arg(long, hide = true)]
    session: Option<String>,
    #[arg(long, hide = true)]
    width: Option<String>,
    #[arg(long, hide = true)]
    height: Option<String>,
    #[arg(long, hide = true)]
    idle_minutes: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.managed != ManagedEngine::default() {
        let flags = "--headless, --bin, --new, --session and the flags that go with them";
        return Ok(bad_usage(format!(
            "{NO_DOWNLOAD} Leave out {flags}, and the world opens in the browser."
        )));
    }
    if args.branch.is_some() {
        return Ok(bad_usage(
            "--branch is not part of a world's address. Open the world, switch to the branch in the editor, and give `branch` to world_connect.",
        ));
    }
    let named = args.target.or(args.world);
    let project = match ProjectFile::nearest(".".as_ref()) {
        // A world that is named does not depend on the file.
        Err(_) if named.is_some() => None,
        project => project?,
    };
    if let Some(file) = project.as_ref().filter(|file| file.local) {
        anyhow::ensure!(
            named.as_ref().is_some_and(|name| args.hosted || !file.is_called(name)),
            "This folder's world is on the local stack, which has no 3D view. To open a hosted world, name it and add --hosted."
        );
    }
    let Some(target) = named.or(project.map(|file| file.world)) else {
        return Ok(bad_usage("Name the world to open."));
    };
    let (in_address, is_play_address) = world_in_address(&target).unzip();
    let plays = args.play || (is_play_address == Some(true) && !args.edit);
    Backend::default().run(async |server| {
        let guid = match in_address {
            Some(guid) => guid,
            None => server.world_guid(&target).await?,
        };
        let page = server.settings().world_page(if plays { "play" } else { "edit" }, &guid)?;
        let (mode, profile) = if plays { ("ref", "runtime") } else { ("editor", "editor") };
        let link = [("world", &*guid), ("mode", mode), ("profile", profile)];
        let url = if args.native { Url::parse_with_params("zero://launch", link)? } else { page };
        if !args.dry_run {
            let opened = open_in_browser(url.as_str()).await.map_err(anyhow::Error::from);
            if args.native {
                opened.with_context(|| {
                    format!(
                        "{NO_DOWNLOAD} Install the desktop engine yourself, or leave out --native"
                    )
                })?
            } else {
                opened?
            }
        }
        // A player takes no calls, so only an editor becomes the folder's world.
        if !args.dry_run && !plays {
            let project = Project::at(server.settings(), ".".as_ref());
            let world = Destination::new(&guid, project.remembered_branch(&guid));
            project
                .notice_of_other_world(&world)
                .inspect(|notice| eprintln!("note: {}", printable(notice)));
            project.remember_world(Some(world));
        }
        print_data(
            json!({ "ok": true, "guid": guid, "url": url.as_str(), "opened": !args.dry_run }),
        );
        Ok(ExitCode::SUCCESS)
    })
}

/// The guid in a world's address, and whether that address is for playing.
fn world_in_address(text: &str) -> Option<(String, bool)> {
    let url = Url::parse(text).ok()?;
    let query = |name: &str| Some(url.query_pairs().find(|(key, _)| key == name)?.1.into_owned());
    if url.scheme() == "zero" {
        return Some((query("world")?, query("mode").is_some_and(|it| it == "ref")));
    }
    let mut parts = url.path_segments()?.skip_while(|part| !["edit", "play"].contains(part));
    let (page, guid) = (parts.next()?, parts.next()?);
    Some((guid.into(), page == "play"))
}
