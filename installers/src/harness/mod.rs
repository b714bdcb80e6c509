//! What we know of each harness. One is a file here and a line in [`HARNESSES`].

mod aider;
mod amp;
mod antigravity;
mod auggie;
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
mod grok;
mod hermes;
mod hooks;
mod junie;
mod kilo;
mod kimi;
mod kiro;
mod off_switch;
mod openclaw;
mod opencode;
mod pi;
mod plugin;
mod qoder;
mod qwen;
mod roo;
pub(crate) mod shape;
mod trae;
mod vibe;
mod warp;
mod windsurf;
mod zed;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::expansion::Expansion;
use crate::edit::{Format, Step};
use crate::error::Cause;
use crate::launch::{NPX, unicode};
use crate::legacy::Repair;
use crate::locate::{Locator, Onboarding, Places, traces, under};
use crate::{Error, Launch, Machine, Scope};

pub use generic::{GENERIC, snippets};
pub(crate) use hooks::{HookCommand, HookFile};
pub(crate) use off_switch::OffSwitch;
pub(crate) use plugin::Plugin;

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
    &pi::PI,
    &grok::GROK,
    &kimi::KIMI,
    &auggie::AUGGIE,
    &vibe::VIBE,
    &qoder::QODER,
    &warp::WARP,
    &trae::TRAE,
    &roo::ZOO,
    &GENERIC,
];

pub struct Harness {
    /// Its name on the command line and in `ZEROMIND_IDE_NAME`.
    pub id: &'static str,
    pub name: &'static str,
    /// What the user does for it to pick up the change.
    pub restart: &'static str,
    /// It is installed if one of these is on `PATH`, or one of its `traces` exists.
    pub(crate) programs: &'static [&'static str],
    pub(crate) traces: Locator<PathBuf>,
    pub(crate) configs: &'static [Config],
    /// Whether it starts a server of the user's own in the open project, or names that project to it.
    pub(crate) names_project: bool,
    pub(crate) onboarding: Places<Onboarding>,
    /// Where else in a project its guide may be, since the place depends on the project's other files.
    pub(crate) other_guides: Locator<Onboarding>,
    /// What the TypeScript package may have left wrong.
    pub(crate) repairs: Locator<Repair>,
    pub(crate) hooks: Option<&'static HookFile>,
    /// The script that starts a turn when a watcher ends. It lies in the scope of the entry.
    pub(crate) waker: Option<Waker>,
    /// Finds our plugin, if the harness's own plugin manager has it enabled.
    pub(crate) plugin: fn(&Machine) -> Option<Plugin>,
    pub(crate) safeguard: Option<Safeguard>,
    /// Finds a setting outside the entry that keeps the harness from loading a server of this name.
    pub(crate) off_switch: fn(&Machine, &Site, &str) -> Option<OffSwitch>,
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
    pub configs: Locator<PathBuf>,
    /// Whether a config has no setting of the user's.
    pub is_unused: fn(&str) -> bool,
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
#[derive(Clone)]
pub(crate) struct Site {
    pub config: &'static Config,
    pub scope: Scope,
    pub path: PathBuf,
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
        names_project: true,
        onboarding: Places::NONE,
        other_guides: nothing,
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

    /// The files that list its servers in one scope.
    pub(crate) fn sites(&self, machine: &Machine, scope: Scope) -> Vec<Site> {
        let sites_of = |config: &'static Config| {
            let paths = config.files.in_scope(machine, scope).into_iter();
            paths.map(move |path| Site { config, scope, path })
        };
        self.configs.iter().flat_map(sites_of).collect()
    }

    pub fn has_project_config(&self) -> bool {
        self.configs.iter().any(|config| config.files.has(Scope::Project))
    }

    /// The command for a file of this user's, with the folders that the harness would not pass on.
    pub(crate) fn personal_launch(
        &self,
        machine: &Machine,
        program: &Path,
        local: bool,
        config: Option<&Path>,
    ) -> Result<Launch, Error> {
        let mut launch = Launch::personal(machine, program, self.id, local)?;
        if config.is_some_and(|config| machine.is_in_flatpak(config)) {
            launch.env.insert("XDG_CONFIG_HOME".into(), unicode(&machine.env.xdg_config())?);
        }
        let dropped = self.configs.iter().flat_map(|config| config.dropped_folders);
        for &name in dropped.filter(|name| machine.env.get(name).is_some()) {
            launch.env.insert(name.into(), unicode(&machine.folder(name, ""))?);
        }
        Ok(launch)
    }

    /// The folder by which it locks the user's config, if it does.
    pub(crate) fn lock(&self, machine: &Machine) -> Option<PathBuf> {
        let config = self.configs.iter().find(|config| config.lock_suffix.is_some())?;
        config.lock_of(config.files.in_scope(machine, Scope::User).first()?)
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

/// The entry that most harnesses take.
fn plain_entry(launch: &Launch) -> Value {
    serde_json::json!(launch)
}

/// The same, for those that want the transport named.
fn stdio_entry(launch: &Launch) -> Value {
    serde_json::json!({"type": "stdio", "command": launch.command, "args": launch.args, "env": launch.env})
}

/// For a harness that gives a server ten seconds, which is too little for npx's first download.
fn with_time_to_fetch(mut entry: Value, seconds_key: &str, launch: &Launch) -> Value {
    if launch.command == NPX[0] {
        entry[seconds_key] = 120.into();
    }
    entry
}

fn nothing<T>(_: &Machine) -> Vec<T> {
    Vec::new()
}
