//! Where each harness keeps its hooks, and how it spells them.

use std::path::PathBuf;

use serde_json::json;
use zeromind_common::{Os, redact, shell};

use crate::edit::{Format, Step};
use crate::launch::{IDE_NAME, ISSUER, LOCAL, variables::is_managed};
use crate::locate::Places;
use crate::receipt::Entry;
use crate::{Launch, Scope};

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

/// Ends every hook, in sh and PowerShell alike. Harnesses take some statuses, such as that of a
/// missing program, for an order to block the user's prompt.
pub const NEVER_BLOCK: &str = "; exit 0";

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

    fn command(&self, os: Os, scope: Scope, launch: &Launch, event: &str) -> String {
        let flag = if launch.is_local() { format!(" {LOCAL}") } else { String::new() };
        match scope {
            Scope::User => format!("{} hook {event}{flag}{NEVER_BLOCK}", self.program(os, launch)),
            // It runs in every teammate's shell, so it sets no variable and relies on `PATH`.
            Scope::Project => {
                format!("zeromind hook {event}{flag}{}{NEVER_BLOCK}", issuer_flag(launch))
            }
        }
    }

    /// The entry's program, after its variables.
    fn program(&self, os: Os, launch: &Launch) -> String {
        let variables = launch
            .env
            .iter()
            .filter(|(name, it)| is_for_hooks(name) && !redact::may_hold_credentials(it));
        if os == Os::Windows && self.uses_powershell {
            let set =
                variables.map(|(name, it)| format!("$env:{name}={}; ", shell::for_powershell(it)));
            return format!(
                "{}& {}",
                set.collect::<String>(),
                shell::for_powershell(&launch.command)
            );
        }
        let set: String =
            variables.map(|(name, it)| format!("{name}={} ", shell::for_sh(it))).collect();
        match os {
            Os::Windows => set + &shell::for_sh(&launch.command.replace('\\', "/")),
            _ => set + &shell::for_sh(&launch.command),
        }
    }
}

/// A hook reads only local files, so it needs to know only whose they are.
fn is_for_hooks(variable: &str) -> bool {
    variable == "CODEX_HOME" || (is_managed(variable) && variable != IDE_NAME)
}

/// Left out for an address that sh and PowerShell would not both read as it is.
fn issuer_flag(launch: &Launch) -> String {
    let is_plain =
        |url: &&String| url.chars().all(|c| c.is_ascii_alphanumeric() || ":/._-[]%~".contains(c));
    launch
        .env
        .get(ISSUER)
        .filter(is_plain)
        .map(|url| format!(" --issuer '{url}'"))
        .unwrap_or_default()
}

/// What stands before and after `PROGRAM hook EVENT` in the hooks of each release.
const WRAPPINGS: [(&str, &str); 4] = [
    ("", NEVER_BLOCK),
    ("command -v zeromind >/dev/null && ", " || true"),
    ("if (Get-Command zeromind -ErrorAction Ignore) { ", " }"),
    ("", ""),
];

/// Whether an install wrote this command, for whichever service and on whichever system.
pub fn is_our_hook(command: &str) -> bool {
    let unwrapped =
        |(before, after): &(&str, &str)| command.strip_prefix(before)?.strip_suffix(after);
    let Some(words) = WRAPPINGS.iter().find_map(unwrapped).and_then(shlex::split) else {
        return false;
    };
    let is_assignment = |word: &&str| {
        let word = word.trim_start_matches("$env:");
        word == "&"
            || ["ZEROMIND_", "XDG_CONFIG_HOME=", "CODEX_HOME="]
                .iter()
                .any(|it| word.starts_with(it))
    };
    let words: Vec<_> = words.iter().map(String::as_str).skip_while(is_assignment).collect();
    let [program, "hook", _event, ref flags @ ..] = words[..] else { return false };
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
    // People write this one by hand, and we never did.
    let is_bare = command.starts_with("zeromind ") && !command.ends_with(NEVER_BLOCK);
    name.trim_end_matches(".exe") == "zeromind"
        && !is_bare
        && matches!(flags, [] | [LOCAL] | ["--issuer", _])
}
