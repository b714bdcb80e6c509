//! The `ZEROMIND_*` variables, read once.

use std::{path::PathBuf, time::Duration};

use url::Url;
use zeromind_common::{Environment, NotAbsolute};

use crate::{Failure, Result, Selection, engine::Route, service::Credentials};

pub(crate) const HOSTED_ISSUER: &str = "https://origozero.ai";

#[derive(Clone)]
pub struct Settings {
    pub(crate) issuer: Origin,
    pub(crate) bridge: Origin,
    pub config_dir: PathBuf,
    pub(crate) config_dir_is_default: bool,
    /// Holds what outlives a call but not a day: watchers' states and long results.
    pub(crate) state_dir: PathBuf,
    pub(crate) harness: Option<String>,
    pub(crate) tool_timeout: Duration,
    pub(crate) tool_timeout_is_default: bool,
    pub(crate) dotted_names: bool,
    pub(crate) max_message_bytes: usize,
    /// With none, the bridge is tried first.
    pub(crate) engine_route: Option<Route>,
    pub(crate) discovery_interval: Duration,
    pub selection: Selection,
    pub(crate) credentials: CredentialSource,
}

#[derive(Clone)]
pub(crate) enum CredentialSource {
    Stored,
    Environment(Credentials),
    Embedded(Credentials),
}

impl CredentialSource {
    /// Half a pair must not fall back to the stored identity, which may be allowed much more.
    fn of(env: &Environment) -> Result<Self> {
        const NAMES: &str = "ZEROMIND_INSTALL_ID and ZEROMIND_INSTALL_SECRET";
        let credentials =
            match (env.text("ZEROMIND_INSTALL_ID"), env.text("ZEROMIND_INSTALL_SECRET")) {
                (None, None) => return Ok(Self::Stored),
                (Some(id), Some(secret)) => {
                    Some(Credentials { install_id: id.into(), install_secret: secret.into() })
                }
                _ => None,
            };
        let message = format!("{NAMES} go together, each one word. Set both, or neither.");
        credentials
            .filter(Credentials::are_usable)
            .map(Self::Environment)
            .ok_or(Failure::new("invalid_setting", message))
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
            issuer: Origin::parse("ZEROMIND_ISSUER", issuer)?,
            bridge: Origin::parse("ZEROMIND_BRIDGE_URL", bridge)?,
            config_dir_is_default: env.default_config_dir() == config_dir,
            config_dir,
            state_dir: env.state_dir(),
            harness: env.text("ZEROMIND_IDE_NAME").map(String::from),
            tool_timeout_is_default: env.text("ZEROMIND_TOOL_TIMEOUT_MS").is_none(),
            tool_timeout: Duration::from_millis(
                number(env, "ZEROMIND_TOOL_TIMEOUT_MS", 120_000)?.into(),
            ),
            dotted_names: choice(env, "ZEROMIND_TOOL_NAMES", &["underscored", "dotted"])?
                == "dotted",
            max_message_bytes: number(env, "ZEROMIND_MAX_MESSAGE_BYTES", 100 << 20)? as usize,
            engine_route: match choice(env, "ZEROMIND_ENGINE_ROUTE", &["auto", "bridge", "hosted"])?
            {
                "bridge" => Some(Route::Bridge),
                "hosted" => Some(Route::Hosted),
                _ => None,
            },
            credentials: CredentialSource::of(env)?,
            discovery_interval: Duration::from_millis(
                number(env, "ZEROMIND_DISCOVERY_INTERVAL_MS", 60_000)?.into(),
            ),
            selection: Selection::default(),
        })
    }

    /// Points at a local stack in this process, with the credential that it gave out.
    pub fn embedded(
        self,
        issuer: &str,
        install_id: String,
        install_secret: String,
    ) -> Result<Self> {
        let issuer = Origin::parse("the local stack's address", issuer)?;
        let credentials = CredentialSource::Embedded(Credentials { install_id, install_secret });
        Ok(Self {
            bridge: issuer.clone(),
            issuer,
            credentials,
            engine_route: Some(Route::Bridge),
            ..self
        })
    }

    pub fn issuer(&self) -> &str {
        self.issuer.as_str()
    }

    pub fn credential_source(&self) -> &'static str {
        match self.credentials {
            CredentialSource::Stored => "stored",
            CredentialSource::Environment(_) => "environment",
            CredentialSource::Embedded(_) => "local",
        }
    }

    /// A reply past this ends the connection that all windows share. One that is only past
    /// `max_message_bytes` is read, so that no call fails but its own.
    pub(crate) fn max_received_bytes(&self) -> usize {
        self.max_message_bytes.max(1 << 30)
    }

    pub(crate) fn is_embedded(&self) -> bool {
        matches!(self.credentials, CredentialSource::Embedded(_))
    }
}

/// The base address of a service, as `http` or `https`.
#[derive(Clone)]
pub(crate) struct Origin(Url);

impl Origin {
    pub(crate) fn parse(name: &str, text: &str) -> Result<Self> {
        let text =
            text.strip_prefix("ws").map_or_else(|| text.to_owned(), |it| format!("http{it}"));
        let plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().or(url.query()).or(url.fragment()).is_none()
        };
        let url = Url::parse(text.trim_end_matches('/')).ok().filter(plain);
        url.map(Self).ok_or_else(|| invalid(name, "a plain address such as https://example.com"))
    }

    pub(crate) fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    pub(crate) fn url(&self) -> &Url {
        &self.0
    }

    /// The address of a route. No segment can lead to another route.
    pub(crate) fn join(&self, segments: &[&str]) -> Result<Url> {
        let steers = |c: char| c.is_control() || c.is_whitespace() || "/\\?#%".contains(c);
        let is_bad =
            |segment: &&&str| matches!(**segment, "" | "." | "..") || segment.contains(steers);
        if let Some(bad) = segments.iter().find(is_bad) {
            let bad = crate::failure::excerpt(bad, 80);
            return Err(Failure::argument(format!(
                "{bad:?} is not a valid guid. Use one exactly as a search or a listing gave it."
            )));
        }
        let mut url = self.0.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        Ok(url)
    }
}

pub(crate) fn variable(name: &str) -> Option<&'static str> {
    Environment::of_process().text(name)
}

pub(crate) fn number(env: &Environment, name: &str, default: u32) -> Result<u32> {
    let Some(text) = env.text(name) else { return Ok(default) };
    let number = text.parse::<u64>().ok().filter(|number| *number > 0);
    let number = number.ok_or_else(|| invalid(name, "a whole number above 0"))?;
    Ok(number.try_into().unwrap_or(u32::MAX))
}

/// One of `choices`, the first by default.
fn choice(env: &Environment, name: &str, choices: &[&'static str]) -> Result<&'static str> {
    let wanted = env.text(name);
    let found = choices.iter().find(|choice| wanted.is_none_or(|it| it == **choice));
    found.copied().ok_or_else(|| invalid(name, &format!("one of {}", choices.join(", "))))
}

fn invalid(name: &str, expected: &str) -> Failure {
    Failure::new("invalid_setting", format!("{name} must be {expected}. Correct it, or unset it."))
}

impl From<NotAbsolute> for Failure {
    fn from(NotAbsolute(name): NotAbsolute) -> Self {
        invalid(&name, "an absolute path")
    }
}
