//! Where each harness keeps its hooks, and how it spells them.

use std::path::PathBuf;

use serde_json::json;

use super::{Harness, Places, claude, codex, gemini};
use crate::{
    Launch, Os, Scope,
    edit::{Format, Step},
    launch::{IDE_NAME, LOCAL, may_hold_credentials},
    receipt::Entry,
};

pub struct HookFile {
    pub files: Places<PathBuf>,
    pub format: Format,
    /// Its name for the event before a prompt.
    pub prompt: &'static str,
    /// The matcher of the tools to approve, if a hook can approve one.
    pub approvable: Option<&'static str>,
    /// How many units of its timeouts make a second.
    pub second: u32,
    /// Whether it runs hooks in PowerShell on Windows, and not in Git Bash.
    pub uses_powershell: bool,
    /// The path to the hosts that its sandbox lets a shell command reach.
    pub allowed_hosts: Option<&'static [&'static str]>,
    /// What the user must do before a new or changed hook runs.
    pub consent: Option<&'static str>,
}

const SECONDS: u32 = 10;
/// Codex warns at every start of a longer one.
const SECONDS_TO_END: u32 = 3;

impl Harness {
    pub fn has_hooks(&self) -> bool {
        self.hook_file().is_some()
    }

    pub(crate) fn hook_file(&self) -> Option<&'static HookFile> {
        match self.id {
            "claude" => Some(&claude::HOOKS),
            "codex" => Some(&codex::HOOKS),
            "gemini" => Some(&gemini::HOOKS),
            _ => None,
        }
    }
}

impl HookFile {
    /// A group of our own for each event, on the stack and service of the entry that has `launch`.
    pub fn groups(&self, os: Os, scope: Scope, launch: &Launch) -> Vec<Entry> {
        let events = [
            Some(("SessionStart", "session-start", None, SECONDS)),
            Some((self.prompt, "prompt", None, SECONDS)),
            self.approvable.map(|tools| ("PreToolUse", "pre-tool", Some(tools), SECONDS)),
            Some(("SessionEnd", "session-end", None, SECONDS_TO_END)),
        ];
        let group = |(event, ours, matcher, seconds): (&str, &str, Option<&str>, u32)| {
            let command = self.command(os, scope, launch, ours);
            let hooks =
                json!([{"type": "command", "command": command, "timeout": seconds * self.second}]);
            let group = match matcher {
                Some(matcher) => json!({"matcher": matcher, "hooks": hooks}),
                None => json!({"hooks": hooks}),
            };
            let at = vec!["hooks".into(), event.into(), Step::Item(group.clone())];
            Entry::new(self.format, at, group)
        };
        events.into_iter().flatten().map(group).collect()
    }

    /// A shared file can name no path, and npx would use the network, so it relies on `PATH`.
    fn command(&self, os: Os, scope: Scope, launch: &Launch, event: &str) -> String {
        let flag = if launch.is_local() { format!(" {LOCAL}") } else { String::new() };
        let words = format!("hook {event}{flag}");
        let variables =
            launch.env.iter().filter(|(name, it)| *name != IDE_NAME && !may_hold_credentials(it));
        if os == Os::Windows && self.uses_powershell {
            let set = variables.map(|(name, it)| format!("$env:{name}={}; ", for_powershell(it)));
            let set: String = set.collect();
            return match scope {
                Scope::User => format!("{set}& {} {words}", for_powershell(&launch.command)),
                Scope::Project => format!(
                    "if (Get-Command zeromind -ErrorAction Ignore) {{ {set}zeromind {words} }}"
                ),
            };
        }
        let set: String = variables.map(|(name, it)| format!("{name}={} ", for_sh(it))).collect();
        match (scope, os) {
            (Scope::Project, _) => {
                format!("command -v zeromind >/dev/null && {set}zeromind {words} || true")
            }
            (_, Os::Windows) => {
                format!("{set}{} {words}", for_sh(&launch.command.replace('\\', "/")))
            }
            _ => format!("{set}{} {words}", for_sh(&launch.command)),
        }
    }
}

fn for_sh(word: &str) -> String {
    // Only a NUL cannot be quoted, and no path or variable holds one.
    shlex::try_quote(word).unwrap_or_default().into()
}

/// PowerShell takes the typographic single quotes for plain ones.
fn for_powershell(word: &str) -> String {
    let doubled = |text: String, mark: char| text.replace(mark, &format!("{mark}{mark}"));
    format!("'{}'", "'‘’‚‛".chars().fold(word.into(), doubled))
}
