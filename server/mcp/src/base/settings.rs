//! The `ZEROMIND_*` variables, read once.

use std::{path::PathBuf, time::Duration};
use zeromind_common::HOSTED_ISSUER;

use serde::{Deserialize, Serialize};
use zeromind_common::{Environment, NotAbsolute};

use super::{Failure, Result, Selection, fail, failure, origin::Origin};

#[derive(Clone)]
pub struct Settings {
    pub(crate) issuer: Origin,
    pub(crate) bridge: Origin,
    pub config_dir: PathBuf,
    pub(crate) config_dir_is_default: bool,
    pub(crate) zero_config_dir: PathBuf,
    /// Holds what outlives a call but not a day: watchers' states and long results.
    pub(crate) state_dir: PathBuf,
    /// Sets the conversation of these shell commands apart from others in the project.
    pub(crate) context: Option<String>,
    pub(crate) harness: Option<String>,
    pub(crate) tool_timeout: Duration,
    pub(crate) tool_timeout_is_default: bool,
    pub(crate) dotted_names: bool,
    pub(crate) max_message_bytes: usize,
    /// With none, the service is asked.
    pub(crate) engine_route: Option<Route>,
    pub(crate) discovery_interval: Duration,
    pub selection: Selection,
    pub(crate) credentials: CredentialSource,
}

/// What a kind of service has and needs.
pub struct ServiceTraits {
    /// Whether its worlds are those that a `zeromind.toml` calls local.
    pub is_local: bool,
    pub(crate) needs_account: bool,
    pub(crate) has_3d_view: bool,
    /// Whether other processes use the same one, so that they share its bridge and what they know of its tabs.
    pub(crate) is_shared: bool,
}

/// What carries calls to the service and its engines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// REST, and the websocket bridge.
    Bridge,
    /// The service's MCP endpoint.
    #[serde(rename = "hosted")]
    Mcp,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Credentials {
    /// Empty for a secret that came alone.
    pub install_id: String,
    pub install_secret: String,
}

impl Credentials {
    pub fn id(&self) -> Option<&str> {
        Some(&*self.install_id).filter(|id| !id.is_empty())
    }

    /// Whether it has both parts, and they can stand in an address and a header.
    pub fn are_usable(&self) -> bool {
        self.id().is_some() && self.are_usable_without_id()
    }

    pub fn are_usable_without_id(&self) -> bool {
        let is_one_word = |part: &str| part.bytes().all(|it| it.is_ascii_graphic());
        !self.install_secret.is_empty()
            && is_one_word(&self.install_id)
            && is_one_word(&self.install_secret)
    }
}

#[derive(Clone)]
pub(crate) enum CredentialSource {
    Stored,
    Environment(Credentials),
    Embedded(Credentials),
}

impl CredentialSource {
    /// An id alone must not fall back to the stored identity, which may be allowed much more.
    fn of(env: &Environment) -> Result<Self> {
        let pair = ["ZEROMIND_INSTALL_ID", "ZEROMIND_INSTALL_SECRET"].map(|name| env.text(name));
        let [install_id, install_secret] = pair.map(|it| it.unwrap_or_default().to_owned());
        match (Credentials { install_id, install_secret }) {
            _ if pair == [None, None] => Ok(Self::Stored),
            credentials if credentials.are_usable_without_id() => {
                Ok(Self::Environment(credentials))
            }
            _ => fail!(
                InvalidSetting,
                "ZEROMIND_INSTALL_ID needs ZEROMIND_INSTALL_SECRET, and each is one word.",
                "Set the secret, or neither."
            ),
        }
    }
}

impl Settings {
    pub fn from_env() -> Result<Self> {
        Self::of(Environment::of_process())
    }

    pub fn of(env: &Environment) -> Result<Self> {
        let issuer = env.text("ZEROMIND_ISSUER").unwrap_or(HOSTED_ISSUER);
        let bridge = env.text("ZEROMIND_BRIDGE_URL").unwrap_or(issuer);
        let config_dir = env.config_dir()?;
        Ok(Self {
            issuer: origin("ZEROMIND_ISSUER", issuer)?,
            bridge: origin("ZEROMIND_BRIDGE_URL", bridge)?,
            config_dir_is_default: env.default_config_dir() == config_dir,
            config_dir,
            zero_config_dir: env.zero_config_dir()?,
            state_dir: env.state_dir(),
            context: env.text("ZERO_CONTEXT").map(String::from),
            // An entry that several harnesses share lists them all, and the client says which it is.
            harness: env.text("ZEROMIND_IDE_NAME").filter(|it| !it.contains(',')).map(String::from),
            tool_timeout_is_default: env.text("ZEROMIND_TOOL_TIMEOUT_MS").is_none(),
            tool_timeout: duration(env, "ZEROMIND_TOOL_TIMEOUT_MS", 120_000)?,
            dotted_names: choice(env, "ZEROMIND_TOOL_NAMES", &["underscored", "dotted"])?
                == "dotted",
            max_message_bytes: number(env, "ZEROMIND_MAX_MESSAGE_BYTES", 100 << 20)? as usize,
            engine_route: match choice(env, "ZEROMIND_ENGINE_ROUTE", &["auto", "bridge", "hosted"])?
            {
                "bridge" => Some(Route::Bridge),
                "hosted" => Some(Route::Mcp),
                _ => None,
            },
            credentials: CredentialSource::of(env)?,
            discovery_interval: duration(env, "ZEROMIND_DISCOVERY_INTERVAL_MS", 60_000)?,
            selection: Selection::default(),
        })
    }

    /// Points at a local stack in this process, with the credential that it gave out.
    pub fn embedded(mut self, issuer: &str, id: String, secret: String) -> Result<Self> {
        self.issuer = origin("the local stack's address", issuer)?;
        self.credentials =
            CredentialSource::Embedded(Credentials { install_id: id, install_secret: secret });
        Ok(Self { bridge: self.issuer.clone(), engine_route: Some(Route::Bridge), ..self })
    }

    pub fn issuer(&self) -> &str {
        self.issuer.as_str()
    }

    /// What tells this service from others in our files. An embedded stack has a new address at each start.
    pub(crate) fn service_name(&self) -> &str {
        if self.service().is_local { "local" } else { self.issuer() }
    }

    /// `page` is `edit` or `play`.
    pub fn world_page(&self, page: &str, guid: &str) -> Result<url::Url> {
        self.issuer.join(&[page, guid])
    }

    /// A reply past this ends the connection that all windows share. One that is only past
    /// `max_message_bytes` is read, so that no call fails but its own.
    pub(crate) fn max_received_bytes(&self) -> usize {
        self.max_message_bytes.max(1 << 30)
    }

    pub fn service(&self) -> &'static ServiceTraits {
        match self.credentials {
            CredentialSource::Embedded(_) => &ServiceTraits {
                is_local: true,
                needs_account: false,
                has_3d_view: false,
                is_shared: false,
            },
            _ => &ServiceTraits {
                is_local: false,
                needs_account: true,
                has_3d_view: true,
                is_shared: true,
            },
        }
    }
}

pub(crate) fn variable(name: &str) -> Option<&'static str> {
    Environment::of_process().text(name)
}

fn number(env: &Environment, name: &str, default: u32) -> Result<u32> {
    let Some(text) = env.text(name) else { return Ok(default) };
    let number = text.parse::<u64>().ok().filter(|number| *number > 0);
    let number = number.ok_or_else(|| invalid(name, "a whole number above 0"))?;
    Ok(number.try_into().unwrap_or(u32::MAX))
}

fn origin(name: &str, text: &str) -> Result<Origin> {
    Origin::parse(text).ok_or_else(|| invalid(name, "a plain address such as https://example.com"))
}

pub(crate) fn duration(env: &Environment, name: &str, default_ms: u32) -> Result<Duration> {
    Ok(Duration::from_millis(number(env, name, default_ms)?.into()))
}

/// One of `choices`, the first by default.
fn choice(env: &Environment, name: &str, choices: &[&'static str]) -> Result<&'static str> {
    let wanted = env.text(name);
    let found = choices.iter().find(|choice| wanted.is_none_or(|it| it == **choice));
    found.copied().ok_or_else(|| invalid(name, &format!("one of {}", choices.join(", "))))
}

fn invalid(name: &str, expected: &str) -> Failure {
    failure!(InvalidSetting, "{name} must be {expected}.", "Correct it, or unset it.")
}

impl From<NotAbsolute> for Failure {
    fn from(NotAbsolute(name): NotAbsolute) -> Self {
        invalid(&name, "an absolute path")
    }
}
