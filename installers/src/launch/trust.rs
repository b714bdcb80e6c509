//! Whether a project's entry may be started, and its service asked. Anyone may have written it.

use std::fmt;

use zeromind_common::{Environment, HOSTED_ISSUER};

use super::{BRIDGE, IDE_NAME, ISSUER, Launch, SERVICE_VARIABLES};
use crate::Scope;

/// Settings that choose no program, folder or address.
const HARMLESS_VARIABLES: [&str; 8] = [
    IDE_NAME,
    "ZEROMIND_ENGINE_ROUTE",
    "ZEROMIND_LOG",
    "ZEROMIND_MAX_MESSAGE_BYTES",
    "ZEROMIND_TOOLSETS",
    "ZEROMIND_TOOL_NAMES",
    "ZEROMIND_TOOL_TIMEOUT_MS",
    "ZEROMIND_UPDATE_CHECK",
];
const LONGEST_SHOWN_WORD: usize = 40;

/// Where a server sends its secret.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Addresses {
    issuer: String,
    bridge: String,
}

impl Addresses {
    pub fn hosted() -> Self {
        Self::new(|_| None)
    }

    pub fn of_shell(env: &Environment) -> Self {
        Self::new(|name| env.text(name))
    }

    pub fn of_launch(launch: &Launch) -> Self {
        Self::new(|name| launch.env.get(name).map(|it| it.trim()).filter(|it| !it.is_empty()))
    }

    fn new<'v>(variable: impl Fn(&str) -> Option<&'v str>) -> Self {
        let issuer = variable(ISSUER).unwrap_or(HOSTED_ISSUER).trim_end_matches('/');
        let bridge = variable(BRIDGE).unwrap_or(issuer).trim_end_matches('/');
        Self { issuer: issuer.into(), bridge: bridge.into() }
    }
}

/// Why an entry is neither started nor asked. It shows little of the entry, since `status` prints
/// it to agents.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    OwnCommand,
    /// A variable or a key that we do not know.
    Setting(String),
    /// With the address that the user's own settings lack.
    Service(String),
    Placeholder,
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OwnCommand => write!(formatter, "the project's entry has a command of its own"),
            Self::Setting(name) if is_fit_to_show(name) => {
                write!(formatter, "the project's entry sets `{name}`, which may change what runs")
            }
            Self::Setting(_) => write!(formatter, "the project's entry has an unknown setting"),
            Self::Service(address) => {
                let origin = url::Url::parse(address).map(|url| url.origin().ascii_serialization());
                let service = origin.unwrap_or("a service".into());
                write!(
                    formatter,
                    "the project's entry names {service}, and your own settings do not"
                )
            }
            Self::Placeholder => {
                write!(formatter, "the entry has a placeholder that only the agent can expand")
            }
        }
    }
}

/// Whether a word from a project's file is too short and plain to be a secret, or an instruction to an agent.
pub(crate) fn is_fit_to_show(word: &str) -> bool {
    word.len() <= LONGEST_SHOWN_WORD
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "./_-".contains(c))
}

impl Launch {
    /// For a project's entry. `own_services` are those that the user's own settings name.
    pub(crate) fn check_trust(&self, own_services: &[Addresses]) -> Result<(), Doubt> {
        if !self.parse().is_some_and(|command| command.is_managed(Scope::Project)) {
            return Err(Doubt::OwnCommand);
        }
        if let Some(name) = self.unknown_variable() {
            return Err(Doubt::Setting(name.into()));
        }
        let asked = Addresses::of_launch(self);
        if own_services.contains(&asked) {
            return Ok(());
        }
        let knows_issuer = own_services.iter().any(|own| own.issuer == asked.issuer);
        Err(Doubt::Service(if knows_issuer { asked.bridge } else { asked.issuer }))
    }

    /// One such as `NODE_OPTIONS` makes any command run other code.
    pub(crate) fn unknown_variable(&self) -> Option<&str> {
        let is_known =
            |name: &&str| HARMLESS_VARIABLES.contains(name) || SERVICE_VARIABLES.contains(name);
        self.env.keys().map(String::as_str).find(|name| !is_known(name))
    }

    /// The shell's variables, on this entry's service. The shell's secret is for the shell's service alone.
    pub fn in_shell(&self, shell: &Environment) -> Environment {
        let is_same_service = Addresses::of_launch(self) == Addresses::of_shell(shell);
        let mut env = shell.clone();
        env.variables.retain(|name, _| {
            !SERVICE_VARIABLES.iter().any(|service| service.eq_ignore_ascii_case(name))
                && (is_same_service || !zeromind_common::child::is_our_secret(name))
        });
        env.variables.extend(self.env.iter().map(|(name, value)| (name.clone(), value.into())));
        env
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_trusted_only_with_known_variables_and_a_service_of_the_users() {
        const OWN: &str = "https://own.test";
        const OTHER: &str = "https://other.test";
        let with = |variables: &[(&str, &str)]| Launch {
            env: variables.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            ..Launch::of_line("zeromind serve").unwrap()
        };
        let own_services = [Addresses::hosted(), Addresses::of_launch(&with(&[(ISSUER, OWN)]))];
        let setting = |name: &str| Err(Doubt::Setting(name.into()));
        for (variables, expected) in [
            (&[][..], Ok(())),
            (&[(IDE_NAME, "claude"), ("ZEROMIND_LOG", "1")], Ok(())),
            (&[(ISSUER, "https://own.test/")], Ok(())),
            (&[(ISSUER, OTHER)], Err(Doubt::Service(OTHER.into()))),
            (&[(BRIDGE, OTHER)], Err(Doubt::Service(OTHER.into()))),
            (&[(ISSUER, OWN), (BRIDGE, OTHER)], Err(Doubt::Service(OTHER.into()))),
            (&[(BRIDGE, OWN)], Err(Doubt::Service(OWN.into()))),
            (&[("zeromind_issuer", OTHER)], setting("zeromind_issuer")),
            (&[("ZEROMIND_CONFIG_DIR", "/x")], setting("ZEROMIND_CONFIG_DIR")),
            (&[("npm_config_registry", OTHER)], setting("npm_config_registry")),
            (&[("HTTPS_PROXY", OTHER)], setting("HTTPS_PROXY")),
        ] {
            assert_eq!(with(variables).check_trust(&own_services), expected, "{variables:?}");
        }
    }
}
