//! The command that a harness runs to start the server.

use std::{collections::BTreeMap, path::Path};

use serde::Serialize;

use crate::{
    Error, Machine, Os,
    error::{At, Cause},
};

pub(crate) const IDE_NAME: &str = "ZEROMIND_IDE_NAME";
pub(crate) const SERVE: &str = "serve";
pub(crate) const LOCAL: &str = "--local";
pub(crate) const NPX: [&str; 3] = ["npx", "-y", "@origozero/zeromind"];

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
        let xdg = machine.folder("XDG_CONFIG_HOME", ".config");
        if machine.variable("ZEROMIND_CONFIG_DIR").is_some() {
            launch.env.insert("ZEROMIND_CONFIG_DIR".into(), unicode(&machine.config_dir)?);
        } else if xdg != machine.in_home(".config") && machine.config_dir.starts_with(&xdg) {
            launch.env.insert("XDG_CONFIG_HOME".into(), unicode(&xdg)?);
        }
        Ok(launch)
    }

    /// For a file that a team shares: no path and no secret of one person's.
    pub(crate) fn shared(machine: &Machine, harness: &str, local: bool) -> Self {
        let mut launch = match machine.os {
            // There npx is a batch file, which only a shell can start.
            Os::Windows => Self::new(machine, "cmd", &[&["/c"][..], &NPX].concat(), harness, local),
            _ => Self::new(machine, NPX[0], &NPX[1..], harness, local),
        };
        launch.env.retain(|_, value| !may_hold_credentials(value));
        launch
    }

    /// The same, fit to be shown.
    pub fn redacted(&self) -> Self {
        let mut launch = self.clone();
        for value in launch.env.values_mut().filter(|value| may_hold_credentials(value)) {
            *value = HIDDEN.into();
        }
        launch
    }

    fn new(machine: &Machine, command: &str, before: &[&str], harness: &str, local: bool) -> Self {
        let args = before.iter().copied().chain([SERVE]).chain(local.then_some(LOCAL));
        let mut env = BTreeMap::from([(IDE_NAME.to_owned(), harness.to_owned())]);
        for name in ["ZEROMIND_ISSUER", "ZEROMIND_BRIDGE_URL"].into_iter().filter(|_| !local) {
            if let Some(value) = machine.variable(name) {
                env.insert(name.into(), value.to_string_lossy().into());
            }
        }
        Self { command: command.into(), args: args.map(String::from).collect(), env }
    }
}

pub(crate) const HIDDEN: &str = "(hidden)";

/// Whether this is a URL with a user's name or a query.
pub(crate) fn may_hold_credentials(value: &str) -> bool {
    value.contains("://") && value.contains(['@', '?'])
}

fn unicode(path: &Path) -> Result<String, Error> {
    path.to_str().map(String::from).ok_or(Cause::NotUnicode).at(path)
}
