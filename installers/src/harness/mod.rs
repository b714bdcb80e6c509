//! What we know of each harness. One is a file here and a line in [`HARNESSES`].

mod aider;
mod amp;
mod antigravity;
mod claude;
mod claude_desktop;
mod cline;
mod codex;
mod continue_dev;
mod copilot;
mod crush;
mod cursor;
mod droid;
mod expansion;
mod gemini;
mod generic;
mod goose;
mod hermes;
pub(crate) mod hiding;
mod hooks;
mod junie;
mod kilo;
mod kiro;
mod openclaw;
mod opencode;
mod plugin;
mod qwen;
mod repair;
mod roo;
pub(crate) mod shape;
mod traces;
mod vscode;
mod windsurf;
mod zed;

use std::path::{Path, PathBuf};

use expansion::Expansion;
pub use generic::{GENERIC, snippets};
pub(crate) use hooks::{HookFile, NEVER_BLOCK, is_our_hook};
pub(crate) use plugin::Plugin;
pub(crate) use repair::{Repair, old_skills};
use serde_json::Value;

use crate::{
    Launch, Machine,
    edit::{Format, Step},
    error::Cause,
    files,
    onboarding::{SKILL, Template},
};

pub static HARNESSES: &[&Harness] = &[
    &claude::CLAUDE,
    &cursor::CURSOR,
    &codex::CODEX,
    &gemini::GEMINI,
    &opencode::OPENCODE,
    &cline::CLINE,
    &continue_dev::CONTINUE,
    &windsurf::WINDSURF,
    &zed::ZED,
    &openclaw::OPENCLAW,
    &junie::JUNIE,
    &amp::AMP,
    &copilot::COPILOT,
    &goose::GOOSE,
    &aider::AIDER,
    &hermes::HERMES,
    &claude_desktop::CLAUDE_DESKTOP,
    &kiro::KIRO,
    &roo::ROO,
    &kilo::KILO,
    &qwen::QWEN,
    &antigravity::ANTIGRAVITY,
    &droid::DROID,
    &crush::CRUSH,
    &GENERIC,
];

/// The server's name in every config.
const SERVER: &str = "zeromind";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
}

pub struct Harness {
    /// Its name on the command line and in `ZEROMIND_IDE_NAME`.
    pub id: &'static str,
    pub name: &'static str,
    /// What the user does for it to pick up the change.
    pub restart: &'static str,
    /// It is installed if one of these is on `PATH`, or one of its `traces` exists.
    pub(crate) programs: &'static [&'static str],
    pub(crate) traces: Locate<PathBuf>,
    pub(crate) configs: &'static [Config],
    pub(crate) onboarding: Places<Onboarding>,
    /// What the TypeScript package may have left wrong.
    pub(crate) repairs: Locate<Repair>,
    pub(crate) hooks: Option<&'static HookFile>,
    /// The script that starts a turn when a watcher ends. It lies in the scope of the entry.
    pub(crate) waker: Option<Waker>,
    /// Finds our plugin, if the harness's own plugin manager has it enabled.
    pub(crate) plugin: fn(&Machine) -> Option<Plugin>,
    pub(crate) safeguard: Option<Safeguard>,
    /// Finds a setting outside the entry that keeps the harness from loading a server of this name.
    pub(crate) off_switch: fn(&Machine, Scope, &str) -> Option<OffSwitch>,
}

pub(crate) struct Waker {
    pub script: fn(&Machine, Scope) -> Onboarding,
    /// What the user pays for it, which is why it comes only with `--hooks`.
    pub cost: &'static str,
}

/// An empty file that has to be there before our entry is, or the harness becomes less safe.
pub(crate) struct Safeguard {
    pub marker: fn(&Machine) -> PathBuf,
    /// The harness is as safe without the marker while each of these is missing or `is_unused`.
    pub configs: Locate<PathBuf>,
    /// Whether a config has no setting of the user's.
    pub is_unused: fn(&str) -> bool,
}

pub(crate) struct OffSwitch {
    pub file: PathBuf,
    pub setting: &'static str,
}

/// Finds places on a machine. It may look at files, and never runs or writes anything.
pub(crate) type Locate<T> = fn(&Machine) -> Vec<T>;

pub(crate) struct Places<T> {
    /// Where things go when the user names no scope, or one that the harness lacks.
    pub default: Scope,
    pub user: Option<Locate<T>>,
    pub project: Option<Locate<T>>,
}

/// A kind of file that lists a harness's servers.
pub(crate) struct Config {
    pub files: Places<PathBuf>,
    pub format: Format,
    /// The path to our entry.
    pub at: fn(&Machine) -> Vec<Step>,
    pub entry: fn(&Launch) -> Value,
    /// The harness locks the user's file by creating a folder of its name plus this.
    pub lock_suffix: Option<&'static str>,
    pub expansion: Expansion,
    /// What the harness requires of a new file.
    pub skeleton: &'static str,
    /// Set only where the harness is known to fail on a byte order mark.
    pub refuses_bom: bool,
    /// Variables that name the harness's folders, which it does not pass on to the server.
    pub dropped_folders: &'static [&'static str],
}

/// A file in which a harness looks for its servers.
pub(crate) struct Site {
    pub config: &'static Config,
    pub scope: Scope,
    pub path: PathBuf,
}

pub(crate) enum Onboarding {
    /// A marked block in a file that the user writes in too.
    Block(PathBuf, &'static Template),
    /// A file of our own.
    File(PathBuf, &'static Template),
    /// A block that teaches our command line, for a harness with no MCP.
    Commands(PathBuf),
    /// A guide's name in the list of files to load, under `key` in a YAML file.
    Listed { config: PathBuf, key: &'static str, name: &'static str, is_there: bool },
}

impl Harness {
    /// A harness that has nothing but what its own file adds.
    const USUAL: Self = Self {
        id: "",
        name: "",
        restart: "",
        programs: &[],
        traces: nothing,
        configs: &[],
        onboarding: Places::NONE,
        repairs: nothing,
        hooks: None,
        waker: None,
        plugin: |_| None,
        safeguard: None,
        off_switch: |_, _, _| None,
    };

    pub fn find(id: &str) -> Option<&'static Self> {
        HARNESSES.iter().copied().find(|harness| harness.id == id)
    }

    /// Whether `--hooks` adds anything.
    pub fn has_hooks(&self) -> bool {
        self.hooks.is_some() || self.waker.is_some()
    }

    /// The files that list its servers. A config that lacks the scope gives the one that it has.
    pub(crate) fn sites(&self, machine: &Machine, asked: Option<Scope>) -> Vec<Site> {
        let sites_of = |config: &'static Config| {
            let (scope, paths) = config.files.locate(machine, asked);
            paths.into_iter().map(move |path| Site { config, scope, path })
        };
        self.configs.iter().flat_map(sites_of).collect()
    }

    pub(crate) fn hook_files(&self, machine: &Machine, scope: Scope) -> Vec<PathBuf> {
        self.hooks.map(|it| it.files.locate(machine, Some(scope)).1).unwrap_or_default()
    }

    /// The folder by which it locks the user's config, if it does.
    pub(crate) fn lock(&self, machine: &Machine) -> Option<PathBuf> {
        let config = self.configs.iter().find(|config| config.lock_suffix.is_some())?;
        config.lock_of(config.files.locate(machine, Some(Scope::User)).1.first()?)
    }

    pub fn is_detected(&self, machine: &Machine) -> bool {
        (self.traces)(machine).iter().any(|trace| traces::proves_use(trace))
            || self.programs.iter().any(|program| machine.has_program(program))
    }
}

impl Config {
    /// What most harnesses have.
    const USUAL: Self = Self {
        files: Places::NONE,
        format: Format::Json,
        at: |_| under("mcpServers"),
        entry: plain_entry,
        lock_suffix: None,
        expansion: Expansion::Braces,
        skeleton: "",
        refuses_bom: false,
        dropped_folders: &[],
    };

    pub fn lock_of(&self, file: &Path) -> Option<PathBuf> {
        let mut name = file.as_os_str().to_owned();
        name.push(self.lock_suffix?);
        Some(name.into())
    }

    pub fn check_readable(&self, text: &str) -> Result<(), Cause> {
        if self.refuses_bom && text.starts_with('\u{feff}') { Err(Cause::Bom) } else { Ok(()) }
    }
}

impl<T> Places<T> {
    const NONE: Self = Self { default: Scope::User, user: None, project: None };

    const fn user_only(user: Locate<T>) -> Self {
        Self { default: Scope::User, user: Some(user), project: None }
    }

    const fn user_first(user: Locate<T>, project: Locate<T>) -> Self {
        Self { default: Scope::User, user: Some(user), project: Some(project) }
    }

    const fn project_first(project: Locate<T>, user: Locate<T>) -> Self {
        Self { default: Scope::Project, user: Some(user), project: Some(project) }
    }

    /// The scope that applies, and its places.
    pub fn locate(&self, machine: &Machine, asked: Option<Scope>) -> (Scope, Vec<T>) {
        let locator = |scope| if scope == Scope::User { self.user } else { self.project };
        let scope = asked.filter(|&scope| locator(scope).is_some()).unwrap_or(self.default);
        (scope, locator(scope).map_or_else(Vec::new, |locate| locate(machine)))
    }
}

impl Onboarding {
    pub fn path(&self) -> &Path {
        match self {
            Self::Block(path, _) | Self::File(path, _) | Self::Commands(path) => path,
            Self::Listed { config, .. } => config,
        }
    }

    /// Our skill, in the `skills` folder under `base`.
    fn skill(base: PathBuf) -> Self {
        Self::File(base.join("skills").join(SERVER).join("SKILL.md"), &SKILL)
    }

    /// Our file in a folder of rules.
    fn rule(folder: PathBuf, template: &'static Template) -> Self {
        Self::File(folder.join("zeromind.md"), template)
    }
}

/// Our entry in the map under `key`.
fn under(key: &str) -> Vec<Step> {
    vec![key.into(), SERVER.into()]
}

/// The entry that most harnesses take.
fn plain_entry(launch: &Launch) -> Value {
    serde_json::json!(launch)
}

/// The same, for those that want the transport named.
fn stdio_entry(launch: &Launch) -> Value {
    serde_json::json!({"type": "stdio", "command": launch.command, "args": launch.args, "env": launch.env})
}

fn nothing<T>(_: &Machine) -> Vec<T> {
    Vec::new()
}

pub(crate) fn keys(path: &[&str]) -> Vec<Step> {
    path.iter().map(|&key| key.into()).collect()
}

/// A value in a config, if it can be read.
fn setting(file: &Path, format: Format, path: &[&str]) -> Option<Value> {
    look_up(format, &files::text_or_empty(file), path)
}

/// The value at `path`. A config can be huge, so one without the last key is not parsed.
fn look_up(format: Format, text: &str, path: &[&str]) -> Option<Value> {
    path.last().is_none_or(|key| text.contains(key)).then_some(())?;
    format.get(text, &keys(path)).ok()?.value
}

/// A setting that is one name or a list of names.
fn names(setting: Option<Value>) -> Vec<String> {
    match setting {
        Some(Value::String(name)) => vec![name],
        list => list.and_then(|list| serde_json::from_value(list).ok()).unwrap_or_default(),
    }
}

/// Of files that stand in for each other, the first that exists, else the first.
fn first_existing(folder: &Path, names: &[&str]) -> PathBuf {
    let mut paths = names.iter().map(|name| crate::machine::below(folder, name));
    let existing = paths.clone().find(|path| path.exists());
    existing.or_else(|| paths.next()).unwrap_or_default()
}

/// Of files that a harness merges, the one that has our entry under `key`, so that it stands once.
fn merged_file(folder: &Path, names: &[&str], key: &str) -> PathBuf {
    let has_entry =
        |name: &&str| setting(&folder.join(name), Format::Jsonc, &[key, SERVER]).is_some();
    match names.iter().copied().find(has_entry) {
        Some(name) => first_existing(folder, &[name]),
        None => first_existing(folder, names),
    }
}
