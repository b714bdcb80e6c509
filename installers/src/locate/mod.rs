//! The rules about places that harnesses share.

pub(crate) mod hiding;
mod settings;
pub(crate) mod traces;
pub(crate) mod vscode;

use std::path::{Path, PathBuf};

use crate::launch::SERVER;
use crate::onboarding::{RULE, SKILL, Template};
use crate::{Machine, Scope};

pub(crate) use settings::{
    existing_or_first, first_existing, item_of, keys, look_up, merged_file, names, setting, under,
};

/// The skill folders that many harnesses load, so that one copy serves them all.
pub(crate) const SHARED_SKILL: Places<Onboarding> = Places::user_first(
    |machine| vec![Onboarding::skill(machine.in_home(".agents"))],
    |machine| vec![Onboarding::skill(machine.in_project(".agents"))],
);

/// Finds places on a machine. It may look at files, and never runs or writes anything.
pub(crate) type Locator<T> = fn(&Machine) -> Vec<T>;

pub(crate) struct Places<T> {
    /// Where things go when the user names no scope, or one that the harness lacks.
    pub default: Scope,
    pub user: Option<Locator<T>>,
    pub project: Option<Locator<T>>,
}

impl<T> Places<T> {
    pub const NONE: Self = Self { default: Scope::User, user: None, project: None };

    pub const fn user_only(user: Locator<T>) -> Self {
        Self { default: Scope::User, user: Some(user), project: None }
    }

    pub const fn user_first(user: Locator<T>, project: Locator<T>) -> Self {
        Self { default: Scope::User, user: Some(user), project: Some(project) }
    }

    pub const fn project_first(project: Locator<T>, user: Locator<T>) -> Self {
        Self { default: Scope::Project, user: Some(user), project: Some(project) }
    }

    fn locator(&self, scope: Scope) -> Option<Locator<T>> {
        if scope == Scope::User { self.user } else { self.project }
    }

    pub fn has(&self, scope: Scope) -> bool {
        self.locator(scope).is_some()
    }

    /// The scope that an install uses when it is asked for this one.
    pub fn scope_for(&self, asked: Option<Scope>) -> Scope {
        asked.filter(|&scope| self.has(scope)).unwrap_or(self.default)
    }

    pub fn in_scope(&self, machine: &Machine, scope: Scope) -> Vec<T> {
        self.locator(scope).map_or_else(Vec::new, |locate| locate(machine))
    }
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

impl Onboarding {
    pub fn path(&self) -> &Path {
        match self {
            Self::Block(path, _) | Self::File(path, _) | Self::Commands(path) => path,
            Self::Listed { config, .. } => config,
        }
    }

    /// Our skill, in the `skills` folder under `base`.
    pub fn skill(base: PathBuf) -> Self {
        Self::skill_in(base.join("skills"))
    }

    pub fn skill_in(skills: PathBuf) -> Self {
        Self::File(skills.join(SERVER).join("SKILL.md"), &SKILL)
    }

    /// Our rule, as a block in each of these files of the project.
    pub fn blocks(machine: &Machine, names: &[&str]) -> Vec<Self> {
        names.iter().map(|name| Self::Block(machine.in_project(name), &RULE)).collect()
    }

    /// The same, and our skill under the project's folder `base`.
    pub fn blocks_and_skill(machine: &Machine, names: &[&str], base: &str) -> Vec<Self> {
        let mut guides = Self::blocks(machine, names);
        guides.push(Self::skill(machine.in_project(base)));
        guides
    }

    /// Our file in each of these folders of rules in the project.
    pub fn rules(machine: &Machine, folders: &[&str], template: &'static Template) -> Vec<Self> {
        folders.iter().map(|folder| Self::rule(machine.in_project(folder), template)).collect()
    }

    /// Our file in a folder of rules.
    pub fn rule(folder: PathBuf, template: &'static Template) -> Self {
        Self::File(folder.join("zeromind.md"), template)
    }
}
