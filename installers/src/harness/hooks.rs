//! Where each harness keeps its hooks, and how it spells them.

use std::path::PathBuf;

use serde_json::json;
use zeromind_common::{HOSTED_ISSUER, Os, redact, shell};

use crate::edit::{Format, Step};
use crate::launch::{IDE_NAME, ISSUER, LOCAL, SERVER, variables::is_managed};
use crate::locate::{Places, keys, look_up, names};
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
    /// Whether it always runs hooks in PowerShell on Windows. If not, it uses Git Bash where that is installed.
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
const NEVER_BLOCK: &str = "; exit 0";

const ISSUER_FLAG: &str = "--issuer";
/// The variables that `zeromind hook` also takes as flags.
const FLAGS: [(&str, &str); 2] = [(ISSUER, ISSUER_FLAG), ("ZEROMIND_CONFIG_DIR", "--config-dir")];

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
        let hook = format!("hook {event}{flag}");
        let line = match scope {
            Scope::User => self.personal_line(os, launch, &hook),
            // It runs in every teammate's shell, so it sets no variable and relies on `PATH`.
            Scope::Project => format!("{SERVER} {hook}{}", issuer_flag(launch)),
        };
        line + NEVER_BLOCK
    }

    /// Runs the entry's program with the arguments `hook`, on the entry's service and config folder.
    fn personal_line(&self, os: Os, launch: &Launch, hook: &str) -> String {
        let variables = launch
            .env
            .iter()
            .filter(|(name, value)| is_for_hooks(name) && !redact::may_hold_credentials(value));
        match os {
            Os::Windows if self.uses_powershell => {
                let quoted = shell::for_powershell;
                let set = variables.map(|(name, value)| format!("$env:{name}={}; ", quoted(value)));
                format!("{}& {} {hook}", set.collect::<String>(), quoted(&launch.command))
            }
            // The two shells have no common way to set a variable.
            Os::Windows => {
                let quoted = |word: &str| shell::for_sh_and_powershell(&word.replace('\\', "/"));
                let flags = variables.filter_map(|(name, value)| {
                    let (_, flag) = FLAGS.iter().find(|(variable, _)| variable == name)?;
                    Some(format!(" {flag} {}", quoted(value)))
                });
                format!("{} {hook}{}", quoted(&launch.command), flags.collect::<String>())
            }
            _ => {
                let set =
                    variables.map(|(name, value)| format!("{name}={} ", shell::for_sh(value)));
                format!("{}{} {hook}", set.collect::<String>(), shell::for_sh(&launch.command))
            }
        }
    }

    /// The item of the sandbox's list that lets a shell command reach `issuer`, if there is such a list.
    pub fn allowed_host(&self, issuer: Option<&str>) -> Option<Entry> {
        let issuer = url::Url::parse(issuer.unwrap_or(HOSTED_ISSUER)).ok()?;
        self.host_item(issuer.host_str()?)
    }

    pub fn listed_hosts(&self, text: &str) -> Vec<Entry> {
        let list = self.allowed_hosts.and_then(|list| look_up(self.format, text, list));
        names(list).iter().filter_map(|host| self.host_item(host)).collect()
    }

    fn host_item(&self, host: &str) -> Option<Entry> {
        let at = [keys(self.allowed_hosts?), vec![Step::Item(host.into())]].concat();
        Some(Entry::new(self.format, at, host.into()))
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
        .map(|url| format!(" {ISSUER_FLAG} '{url}'"))
        .unwrap_or_default()
}

/// What stands before and after `PROGRAM hook EVENT` in the hooks of each release.
const WRAPPINGS: [(&str, &str); 4] = [
    ("", NEVER_BLOCK),
    ("command -v zeromind >/dev/null && ", " || true"),
    ("if (Get-Command zeromind -ErrorAction Ignore) { ", " }"),
    ("", ""),
];

/// A hook's command as an install writes it, for whichever service and on whichever system.
#[derive(Clone, Debug, PartialEq)]
pub struct HookCommand {
    pub program: String,
    pub is_local: bool,
    pub issuer: Option<String>,
    /// Whether it sets a variable or names a config folder, as only a user's own hook does.
    pub has_personal_settings: bool,
    /// Whether a failure, such as a missing program, would block the user's prompt.
    pub can_block: bool,
    /// Whether sh can run it and PowerShell cannot.
    pub needs_sh: bool,
}

impl HookCommand {
    /// `None` for any other command, and for one of ours that the user has edited.
    pub fn parse(command: &str) -> Option<Self> {
        let unwrapped =
            |(before, after): &(&str, &str)| command.strip_prefix(before)?.strip_suffix(after);
        let words = shlex::split(WRAPPINGS.iter().find_map(unwrapped)?)?;
        let is_assignment = |word: &str| {
            let names = ["ZEROMIND_", "XDG_CONFIG_HOME=", "CODEX_HOME="];
            names.iter().any(|name| word.trim_start_matches("$env:").starts_with(name))
        };
        let sets_variable = words.first().is_some_and(|word| is_assignment(word));
        let words = words.iter().map(String::as_str);
        let words: Vec<_> = words.skip_while(|word| *word == "&" || is_assignment(word)).collect();
        let [program, "hook", _event, ref flags @ ..] = words[..] else { return None };
        let is_local = flags.first() == Some(&LOCAL);
        let (options, left_over) = flags[usize::from(is_local)..].as_chunks();
        let is_known = |[flag, _]: &[&str; 2]| FLAGS.iter().any(|(_, known)| known == flag);
        let has_known_flags = left_over.is_empty() && options.iter().all(is_known);
        let issuer =
            options.iter().find(|[flag, _]| *flag == ISSUER_FLAG).map(|[_, url]| url.to_string());
        let can_block = !command.ends_with(NEVER_BLOCK);
        // People write this one by hand, and we never did.
        let is_bare = command.starts_with("zeromind ") && can_block;
        let needs_sh =
            command.starts_with(['\'', '"']) || (sets_variable && !command.starts_with('$'));
        (is_our_program(program) && has_known_flags && !is_bare).then(|| Self {
            program: program.into(),
            is_local,
            has_personal_settings: sets_variable || options.len() > usize::from(issuer.is_some()),
            issuer,
            can_block,
            needs_sh,
        })
    }

    /// Whether this runs one of our hooks, perhaps in words of the user's own.
    pub fn is_run_by(command: &str) -> bool {
        let program = command.split_once(" hook ").map(|(before, _)| before);
        let last_word = program.and_then(|words| words.rsplit(' ').next());
        last_word.is_some_and(|word| is_our_program(word.trim_matches(['\'', '"'])))
    }
}

fn is_our_program(path: &str) -> bool {
    path.rsplit(['/', '\\']).next().is_some_and(|name| name.trim_end_matches(".exe") == SERVER)
}
