//! The command that a harness runs to start the server.

pub(crate) mod additions;
pub(crate) mod command;
mod pin;
mod trust;
pub(crate) mod variables;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::Serialize;
use zeromind_common::{HOSTED_ISSUER, redact};

use crate::error::{At, Cause};
use crate::{Error, Machine};

pub use additions::Additions;
pub(crate) use command::{Command, Starter, shared_words};
pub(crate) use pin::{PACKAGE, Pin};
pub use trust::Doubt;
pub(crate) use trust::{Addresses, is_fit_to_show};

/// The server's name in every config.
pub(crate) const SERVER: &str = "zeromind";
pub(crate) const IDE_NAME: &str = "ZEROMIND_IDE_NAME";
pub(crate) const SERVE: &str = "serve";
pub(crate) const LOCAL: &str = "--local";
pub(crate) const NPX: [&str; 3] = ["npx", "-y", PACKAGE];
pub(crate) const ISSUER: &str = "ZEROMIND_ISSUER";
const BRIDGE: &str = "ZEROMIND_BRIDGE_URL";
/// The variables of an entry that say which service it uses.
pub(crate) const SERVICE_VARIABLES: [&str; 2] = [ISSUER, BRIDGE];
/// The variables of an entry that say where its identity and its local worlds are.
pub(crate) const FOLDER_VARIABLES: [&str; 2] = ["ZEROMIND_CONFIG_DIR", "XDG_CONFIG_HOME"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Local,
    /// The hosted service, or the one that the shell's `ZEROMIND_ISSUER` names.
    Hosted,
}

/// How a project's files start the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launcher {
    Npx,
    /// `zeromind`, from each teammate's `PATH`.
    Path,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    /// Several harnesses drop their own environment, so all that the server needs is named here.
    pub env: BTreeMap<String, String>,
}

impl Launch {
    /// For a file of this user's: `program` by its absolute path.
    pub(crate) fn personal(
        machine: &Machine,
        program: &Path,
        harness: &str,
        local: bool,
    ) -> Result<Self, Error> {
        let mut launch = Self::new(machine, &unicode(program)?, &[], harness, local);
        let xdg = machine.env.xdg_config();
        if machine.env.get("ZEROMIND_CONFIG_DIR").is_some() {
            launch.env.insert("ZEROMIND_CONFIG_DIR".into(), unicode(&machine.config_dir)?);
        } else if xdg != machine.in_home(".config") && machine.config_dir.starts_with(&xdg) {
            launch.env.insert("XDG_CONFIG_HOME".into(), unicode(&xdg)?);
        }
        Ok(launch)
    }

    /// For a file that a team shares: no path and no secret of one person's.
    pub(crate) fn shared(machine: &Machine, harness: &str, local: bool) -> Self {
        Self::shared_by(&shared_words(None, false, None), machine, harness, local)
    }

    /// The same, with these words before `serve`.
    pub(crate) fn shared_by(
        words: &[String],
        machine: &Machine,
        harness: &str,
        local: bool,
    ) -> Self {
        let mut launch = Self::new(machine, &words[0], &words[1..], harness, local);
        launch.env.retain(|_, value| !redact::may_hold_credentials(value));
        launch
    }

    /// The command in a line of plain words.
    pub(crate) fn of_line(line: &str) -> Option<Self> {
        let mut words = line.split(' ').map(String::from);
        Some(Self { command: words.next()?, args: words.collect(), env: BTreeMap::new() })
    }

    /// The same, fit to be shown.
    pub fn redacted(&self) -> Self {
        let mut launch = self.clone();
        for (name, value) in &mut launch.env {
            if variables::is_secret(name, value) {
                *value = redact::HIDDEN.into();
            }
        }
        launch
    }

    pub fn is_local(&self) -> bool {
        self.args.iter().any(|word| word == LOCAL)
    }

    /// Its service, in words.
    pub fn service_name(&self) -> String {
        match self.redacted().env.remove(ISSUER) {
            _ if self.is_local() => "the local stack".into(),
            Some(issuer) => issuer,
            None => "the hosted service".into(),
        }
    }

    /// The same, on the service at this address.
    pub(crate) fn on_service(mut self, issuer: &str) -> Self {
        self.args.retain(|word| word != LOCAL);
        self.env.retain(|name, _| !SERVICE_VARIABLES.contains(&name.as_str()));
        self.env.extend((issuer != HOSTED_ISSUER).then(|| (ISSUER.into(), issuer.into())));
        self
    }

    /// The same, with these variables set or unset as `existing` has them.
    pub(crate) fn with_variables_of(mut self, existing: &Self, names: &[&str]) -> Self {
        self.env.retain(|name, _| !names.contains(&name.as_str()));
        let kept = existing.env.iter().filter(|(name, _)| names.contains(&name.as_str()));
        self.env.extend(kept.map(|(name, value)| (name.clone(), value.clone())));
        self
    }

    /// The harnesses that the entry is for. Several can share one entry in a project.
    pub(crate) fn labels(&self) -> impl Iterator<Item = &str> {
        self.env.get(IDE_NAME).into_iter().flat_map(|labels| labels.split(','))
    }

    pub(crate) fn labelled<'h>(mut self, harnesses: impl IntoIterator<Item = &'h str>) -> Self {
        let harnesses: BTreeSet<_> = harnesses.into_iter().collect();
        self.env.insert(IDE_NAME.into(), Vec::from_iter(harnesses).join(","));
        self
    }

    /// The same without the harness's label, which has no bearing on whether it starts.
    pub fn unlabelled(&self) -> Self {
        let mut launch = self.clone();
        launch.env.remove(IDE_NAME);
        launch
    }

    /// Whether it has the marks that an install leaves. The TypeScript package wrote no `serve`.
    pub(crate) fn has_install_marks(&self) -> bool {
        self.args.iter().any(|word| word == SERVE) && self.env.contains_key(IDE_NAME)
    }

    /// Whether it holds a variable that the harness fills in.
    pub(crate) fn has_placeholder(&self) -> bool {
        let settings = self.env.iter().filter(|(name, _)| name.starts_with("ZEROMIND_"));
        let words = self.args.iter().chain([&self.command]);
        words.chain(settings.map(|(_, value)| value)).any(|word| is_placeholder(word))
    }

    /// The stack and the service that it chooses, which are none for the hosted one.
    pub(crate) fn choices(&self) -> Vec<(&str, &str)> {
        let named = SERVICE_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name, self.env.get(name)?.as_str())));
        named.chain(self.is_local().then_some((LOCAL, ""))).collect()
    }

    fn new(
        machine: &Machine,
        command: &str,
        before: &[String],
        harness: &str,
        local: bool,
    ) -> Self {
        let args = before.iter().map(String::as_str).chain([SERVE]).chain(local.then_some(LOCAL));
        let mut env = BTreeMap::from([(IDE_NAME.to_owned(), harness.to_owned())]);
        for name in SERVICE_VARIABLES.into_iter().filter(|_| !local) {
            if let Some(value) = machine.env.get(name) {
                env.insert(name.into(), value.to_string_lossy().into());
            }
        }
        Self { command: command.into(), args: args.map(String::from).collect(), env }
    }
}

/// Whether a harness would fill in part of this value.
pub fn is_placeholder(value: &str) -> bool {
    ["${", "{env:", "{file:"].iter().any(|mark| value.contains(mark))
}

pub(crate) fn unicode(path: &Path) -> Result<String, Error> {
    path.to_str().map(String::from).ok_or(Cause::NotUnicode).at(path)
}
