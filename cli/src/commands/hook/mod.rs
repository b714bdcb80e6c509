//! `zeromind hook`: answers a harness's event from local files. A failure decides nothing.

mod approval;
mod context;
mod words;

use std::{
    env,
    io::{self, IsTerminal},
    path::PathBuf,
    process::{self, ExitCode},
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use zeromind_common::{Environment, capped};
use zeromind_installers::{Harness, yield_to_plugin};
use zeromind_mcp::{Ambient, Project, SessionNotes, Settings};

use crate::backend::is_local_project;

const MAX_INPUT_MIB: u64 = 8;
const RUNNER: &str = "ZEROMIND_RUNNER";

#[derive(clap::Args)]
pub struct Args {
    event: Event,
    /// Report on the local stack
    #[arg(long)]
    local: bool,
    /// Report on this service, in place of the one in ZEROMIND_ISSUER
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// Read this config folder, in place of the one in ZEROMIND_CONFIG_DIR
    #[arg(long, value_name = "DIR")]
    config_dir: Option<String>,
    /// The agent whose ZeroMind plugin runs this hook
    #[arg(long, value_name = "AGENT", value_parser = crate::harnesses::parser())]
    plugin: Option<&'static Harness>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Event {
    /// Say where things stand in this project
    SessionStart,
    /// Remind the agent of the library, and report watchers that ended
    Prompt,
    /// Approve a call that only reads
    PreTool,
    /// Save a checkpoint for the next start
    SessionEnd,
}

/// What we use of the harness's JSON.
#[derive(Deserialize)]
struct Input {
    hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    source: Option<String>,
    prompt: Option<String>,
    /// Only Codex sends this.
    turn_id: Option<Value>,
    /// Cursor and Grok run Claude Code's hooks too. Each of these is sent by only one of them.
    cursor_version: Option<Value>,
    #[serde(rename = "workspaceRoot")]
    grok_workspace: Option<Value>,
    #[serde(rename = "hookEventName")]
    grok_event: Option<Value>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
}

struct Hook {
    input: Input,
    settings: Settings,
    local: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match answer(args) {
        Ok(Some(output)) => println!("{output}"),
        Ok(None) => {}
        Err(error) => eprintln!("zeromind hook: {error:#}"),
    }
    Ok(ExitCode::SUCCESS)
}

/// Ends on a usage error. From a hook, the usual status of 2 would block the user's prompt.
pub fn exit_on(error: clap::Error) -> ! {
    if env::args_os().nth(1).is_none_or(|command| command != "hook") {
        error.exit();
    }
    // With stderr closed, there is nobody to tell.
    error.print().ok();
    process::exit(0)
}

fn answer(
    Args { event, local, issuer, config_dir, plugin }: Args,
) -> anyhow::Result<Option<Value>> {
    let input = read_input()?;
    if input.is_unheard(event) {
        return Ok(None);
    }
    let local = local || is_local_project(&input.folder()).unwrap_or(false);
    let hook = Hook {
        input,
        settings: settings(
            local,
            [("ZEROMIND_ISSUER", issuer), ("ZEROMIND_CONFIG_DIR", config_dir)],
        )?,
        local,
    };
    if let (Event::SessionStart, Some(harness)) = (event, plugin)
        && let Err(error) = hook.withdraw_doubles(harness)
    {
        eprintln!("zeromind hook: {error:#}");
    }
    let as_context = |text: String| json!({ "additionalContext": text });
    let fields = match event {
        Event::SessionStart => hook.start().map(as_context),
        Event::Prompt => hook.prompt().map(as_context),
        Event::PreTool => hook.approves().then(|| {
            let reason = "This ZeroMind call only reads.";
            json!({ "permissionDecision": "allow", "permissionDecisionReason": reason })
        }),
        Event::SessionEnd => {
            hook.ambient().save_checkpoint();
            None
        }
    };
    Ok(fields.map(|mut fields| {
        fields["hookEventName"] = json!(hook.input.claudes_event_name());
        json!({ "hookSpecificOutput": fields })
    }))
}

fn read_input() -> anyhow::Result<Input> {
    ensure!(!io::stdin().is_terminal(), "an agent runs this, with the event's JSON on stdin");
    let event = capped::stdin(MAX_INPUT_MIB).and_then(|text| Ok(serde_json::from_str(&text)?));
    event.context("stdin does not hold an agent's event of at most 8 MiB")
}

/// The local stack is not started, so its settings have no real address or credential.
fn settings(local: bool, overrides: [(&str, Option<String>); 2]) -> zeromind_mcp::Result<Settings> {
    let mut env = Environment::of_process().clone();
    for (name, value) in overrides {
        env.variables.extend(value.map(|value| (name.into(), value.into())));
    }
    let settings = Settings::of(&env)?;
    if local {
        settings.embedded("http://localhost", String::new(), String::new())
    } else {
        Ok(settings)
    }
}

impl Input {
    /// Whether the harness may discard our answer, and with it the only notice of a watcher.
    fn is_unheard(&self, event: Event) -> bool {
        let is_grok = self.grok_workspace.is_some() || self.grok_event.is_some();
        is_grok || (self.cursor_version.is_some() && matches!(event, Event::Prompt))
    }

    /// Cursor sends its own names, and takes an answer only under Claude Code's.
    fn claudes_event_name(&self) -> &str {
        match self.hook_event_name.as_str() {
            "sessionStart" => "SessionStart",
            "beforeSubmitPrompt" => "UserPromptSubmit",
            other => other,
        }
    }

    /// Claude Code's `cwd` follows the agent's `cd`, while the server stays in the project.
    fn folder(&self) -> PathBuf {
        path_in("CLAUDE_PROJECT_DIR").or_else(|| self.cwd.clone()).unwrap_or(".".into())
    }
}

impl Hook {
    fn ambient(&self) -> Ambient<'_> {
        Ambient::new(&self.settings, Project::at(&self.settings, &self.input.folder()))
    }

    fn withdraw_doubles(&self, harness: &'static Harness) -> anyhow::Result<()> {
        let done = yield_to_plugin(&crate::machine::current(Some(&self.input.folder()))?, harness)?;
        done.and_then(|plan| plan.problems.into_iter().next()).map_or(Ok(()), |it| Err(it.into()))
    }

    fn notes(&self) -> Option<SessionNotes> {
        Some(SessionNotes::new(&self.settings, self.input.session_id.as_ref()?))
    }
}

/// A relative path counts as none.
fn path_in(variable: &str) -> Option<PathBuf> {
    Environment::of_process().path(variable).ok().flatten()
}
