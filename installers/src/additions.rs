//! The flags and variables that an entry gets on request. Once written they are the user's own: no
//! receipt or diff holds their values, and later installs keep them.

use zeromind_common::{redact, secrets};

use crate::launch::{FOLDER_VARIABLES, IDE_NAME, SERVICE_VARIABLES, is_placeholder};
use crate::{Launch, Machine, Scope};

pub(crate) const READ_ONLY: &str = "--read-only";
pub(crate) const TOOLSETS: &str = "--toolsets";

/// These belong to one person's network. The proxy ones count in lower case too.
pub(crate) const NETWORK_VARIABLES: [&str; 7] = [
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
];

#[derive(Clone, Copy, Default)]
pub struct Additions<'a> {
    pub read_only: bool,
    pub toolsets: Option<&'a str>,
    pub env: &'a [(String, String)],
    /// Whether a user's own entry gets those of the shell's `NETWORK_VARIABLES` that it lacks.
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
                    "{name} may be secret or yours alone, and a project's files are committed. Leave out --project, or give a placeholder such as ${{{name}}}"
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
        names.filter_map(|name| Some((name.clone(), machine.env.text(name)?.into()))).collect()
    }
}

/// Whether an install decides this variable by rules of its own.
pub(crate) fn is_managed(name: &str) -> bool {
    name == IDE_NAME || SERVICE_VARIABLES.contains(&name) || FOLDER_VARIABLES.contains(&name)
}

pub(crate) fn is_network(name: &str) -> bool {
    NETWORK_VARIABLES.iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// Whether this has no place in a file that is committed.
pub(crate) fn is_personal(name: &str, value: &str) -> bool {
    let has_secret_name =
        ["SECRET", "TOKEN", "PASSWORD", "KEY"].iter().any(|it| name.to_uppercase().contains(it));
    redact::may_hold_credentials(value)
        || secrets::in_bytes(value.as_bytes()).is_some()
        || ((has_secret_name || is_network(name)) && !is_placeholder(value))
}

/// Whether this word of a command is one of our flags, which is no secret and does no harm.
pub(crate) fn is_flag(word: &str) -> bool {
    word == READ_ONLY || word.strip_prefix(TOOLSETS).is_some_and(|list| list.starts_with('='))
}
