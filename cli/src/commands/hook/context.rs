//! What the start and prompt hooks tell the agent.

use std::{
    env,
    fs::File,
    io::{self, Write},
    path::Path,
};

use zeromind_common::{OrLog, shell};
use zeromind_mcp::{SessionNotes, tidy};

use super::{Hook, RUNNER, path_in};

impl Hook {
    pub(super) fn start(&self) -> Option<String> {
        tidy(&self.settings);
        let shell = self.runner_word().map(|runner| {
            let local = if self.local { " --local" } else { "" };
            format!(
                "From a shell, `{runner} tools{local}` lists the same tools \
                 and `{runner} call TOOL 'JSON'{local}` runs one."
            )
        });
        let ambient = self.is_first().then(|| self.ambient().introduce())?;
        lines([Some(ambient), shell, runner_mode()])
    }

    pub(super) fn prompt(&self) -> Option<String> {
        let ambient = self.ambient();
        let reminder = ambient.reminder()?;
        lines([self.is_first().then(|| reminder.to_owned()), ambient.take_news()])
    }

    /// A plugin's hook and a direct install's get the same event. If the note of who was first is
    /// unreadable, answer anyway: a repeat is better than silence.
    fn is_first(&self) -> bool {
        let input = &self.input;
        let content = format!("{:?}", (&input.source, &input.prompt, &input.turn_id));
        let claim = |it: SessionNotes| it.claim(&input.hook_event_name, &content).ok();
        self.notes().and_then(claim).unwrap_or(true)
    }

    /// How the agent's shell names this program: by the variable, if that can be exported.
    fn runner_word(&self) -> Option<String> {
        let runner = env::current_exe().ok()?;
        let quoted = shell::for_sh(runner.to_str()?);
        let export = format!("export {RUNNER}={quoted}\n");
        if path_in("CLAUDE_ENV_FILE").is_none_or(|file| append_once(&file, &export).is_err()) {
            return Some(quoted);
        }
        // Without the note the variable still works; its commands are only not approved.
        self.notes().map(|it| it.note_export(&runner).or_log("note the exported variable"));
        Some(format!("\"${RUNNER}\""))
    }
}

fn lines(lines: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    lines.into_iter().flatten().reduce(|text, line| text + "\n" + &line)
}

fn append_once(path: &Path, line: &str) -> io::Result<()> {
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    file.lock()?;
    let text = io::read_to_string(&file)?;
    if text.contains(line) {
        return Ok(());
    }
    let separator = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    file.write_all([separator, line].concat().as_bytes())
}

/// Where the plugin's script found this program.
fn runner_mode() -> Option<String> {
    let mode = env::var("ZEROMIND_RUNNER_MODE").ok().filter(|mode| !mode.is_empty())?;
    Some(format!("Runner mode: {:.40}.", crate::report::printable(&mode)))
}
