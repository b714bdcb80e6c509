//! What we know of each harness. One is a file here and a line in [`HARNESSES`].

mod claude;
mod codex;
mod generic;

use std::path::PathBuf;

pub use generic::{GENERIC, snippets};
use serde_json::Value;

use crate::{
    Launch, Machine,
    edit::{Format, Step},
    onboarding::{SKILL, Template},
};

pub static HARNESSES: &[&Harness] = &[&claude::CLAUDE, &codex::CODEX, &GENERIC];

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
    pub at: fn() -> Vec<Step>,
    pub entry: fn(&Launch) -> Value,
    /// The harness locks the user's file by creating a folder of its name plus this.
    pub lock_suffix: Option<&'static str>,
}

pub(crate) enum Onboarding {
    /// A marked block in a file that the user writes in too.
    Block(PathBuf, &'static Template),
    /// A file of our own.
    File(PathBuf, &'static Template),
}

impl Harness {
    pub fn find(id: &str) -> Option<&'static Self> {
        HARNESSES.iter().copied().find(|harness| harness.id == id)
    }

    pub fn is_detected(&self, machine: &Machine) -> bool {
        (self.traces)(machine).iter().any(|trace| trace.exists())
            || self.programs.iter().any(|program| machine.has_program(program))
    }
}

impl<T> Places<T> {
    const NONE: Self = Self { default: Scope::User, user: None, project: None };

    /// The scope that applies, and its places.
    pub fn locate(&self, machine: &Machine, asked: Option<Scope>) -> (Scope, Vec<T>) {
        let locator = |scope| if scope == Scope::User { self.user } else { self.project };
        let scope = asked.filter(|&scope| locator(scope).is_some()).unwrap_or(self.default);
        (scope, locator(scope).map_or_else(Vec::new, |locate| locate(machine)))
    }
}

impl Onboarding {
    /// Our skill, in the `skills` folder under `base`.
    fn skill(base: PathBuf) -> Self {
        Self::File(base.join("skills").join(SERVER).join("SKILL.md"), &SKILL)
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
