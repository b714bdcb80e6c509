//! The flags and variables that an entry gets on request. Once written they are the user's own: no
//! receipt or diff holds their values, and later installs keep them.

use super::Launch;
use super::variables::{is_managed, is_network, is_personal};
use crate::{Machine, Scope};

pub(crate) const READ_ONLY: &str = "--read-only";
pub(crate) const TOOLSETS: &str = "--toolsets";

#[derive(Clone, Copy, Default)]
pub struct Additions<'a> {
    pub read_only: bool,
    pub toolsets: Option<&'a str>,
    pub env: &'a [(String, String)],
    /// Whether a user's own entry gets the shell's proxy and certificate variables, where it lacks them.
    pub takes_network: bool,
}

impl Additions<'_> {
    /// Gives the reason if a variable may not be written in this scope.
    pub fn check(&self, scope: Option<Scope>) -> Result<(), String> {
        for (name, value) in self.env {
            if is_managed(name) {
                return Err(format!(
                    "--env cannot set {name}. Set it in your shell, and add --hosted to change an entry's service"
                ));
            }
            if scope == Some(Scope::Project) && is_personal(name, value) {
                return Err(format!(
                    "{name} may be a secret or a personal setting, and a project's files are committed. Leave out --project, or give a placeholder such as ${{{name}}}"
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn are_asked_for(&self) -> bool {
        self.read_only || self.toolsets.is_some() || !self.env.is_empty()
    }

    pub(crate) fn added_to(&self, mut launch: Launch) -> Launch {
        launch.args.extend(self.read_only.then(|| READ_ONLY.into()));
        launch.args.extend(self.toolsets.map(|list| format!("{TOOLSETS}={list}")));
        launch.env.extend(self.env.iter().cloned());
        launch
    }

    pub(crate) fn network(
        &self,
        machine: &Machine,
        scope: Scope,
        existing: Option<&Launch>,
    ) -> Vec<(String, String)> {
        let is_wanted = |name: &&String| {
            let is_set = existing.is_some_and(|it| it.env.contains_key(*name))
                || self.env.iter().any(|(asked, _)| asked == *name);
            self.takes_network && scope == Scope::User && is_network(name) && !is_set
        };
        let names = machine.env.variables.keys().filter(is_wanted);
        let variables =
            names.filter_map(|name| Some((name.clone(), machine.env.text(name)?.into())));
        variables.filter(|variable| !is_from_cargo(machine, variable)).collect()
    }
}

/// `cargo run` points these at the system's certificates, where the user has not set them.
fn is_from_cargo(machine: &Machine, (name, value): &(String, String)) -> bool {
    machine.env.get("CARGO_MANIFEST_DIR").is_some()
        && name.starts_with("SSL_CERT_")
        && ["/etc/", "/usr/"].iter().any(|system| value.starts_with(system))
}

/// Whether this word of a command is one of our flags, which is no secret and does no harm.
pub(crate) fn is_flag(word: &str) -> bool {
    word == READ_ONLY || word.strip_prefix(TOOLSETS).is_some_and(|list| list.starts_with('='))
}
