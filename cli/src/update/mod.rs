//! Newer versions: whether there is one, and how this copy gets it.

mod fetch;
mod npm;
mod owner;
pub mod release;
pub mod swap;

use std::time::Duration;

use anyhow::Context;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zeromind_installers::Machine;

use crate::machine;

pub use self::owner::Owner;

pub const CURRENT: &str = env!("CARGO_PKG_VERSION");
/// For a check that a person waits for without having asked for it.
pub const UNASKED_CHECK_TIMEOUT: Duration = Duration::from_secs(2);
pub const NETWORK_TIMEOUT: Duration = Duration::from_secs(30);
const REPOSITORY: &str = env!("CARGO_PKG_REPOSITORY");
const PACKAGE: &str = "@origozero/zeromind";

#[derive(Serialize)]
pub struct Status {
    current: &'static str,
    latest: String,
    pub update_available: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub how_to_update: Option<String>,
}

impl Status {
    pub fn new(machine: &Machine, latest: &Version) -> Self {
        let update_available = is_newer(latest);
        let how_to_update = update_available.then(|| Owner::of(machine).advice(machine));
        Self { current: CURRENT, latest: latest.to_string(), update_available, how_to_update }
    }

    pub fn summary(&self) -> String {
        match self.update_available {
            true => format!("ZeroMind {} is out; this is {CURRENT}.", self.latest),
            false => format!("ZeroMind {CURRENT} is up to date."),
        }
    }

    /// The summary, and what to do about it.
    pub fn notice(&self) -> String {
        let advice = self.how_to_update.as_ref();
        advice.map_or_else(|| self.summary(), |advice| format!("{} {advice}", self.summary()))
    }
}

/// Who knows the latest version.
pub enum Publisher {
    Registry(String),
    Releases,
}

impl Publisher {
    pub fn of(machine: &Machine) -> Self {
        let configured = || Owner::of(machine).npm_root().and_then(|it| npm::registry(machine, it));
        let registry =
            machine.env.text("ZEROMIND_NPM_REGISTRY").map(String::from).or_else(configured);
        registry.map_or(Self::Releases, Self::Registry)
    }

    /// The source for a check that nobody asked for. Local use promises to stay off the network.
    fn unasked(machine: &Machine, local: bool) -> Option<Self> {
        let named = |name| machine.env.text(name).map(String::from);
        let switch = named("ZEROMIND_UPDATE_CHECK").unwrap_or_default().to_lowercase();
        if ["0", "off", "false"].contains(&switch.as_str()) {
            return None;
        }
        if !local {
            return Some(Self::of(machine));
        }
        let releases = named(release::API_VARIABLE).map(|_| Self::Releases);
        named("ZEROMIND_NPM_REGISTRY").map(Self::Registry).or(releases)
    }

    pub fn ask(&self, machine: &Machine, limit: Duration) -> anyhow::Result<Status> {
        #[derive(Deserialize)]
        struct Manifest {
            version: String,
        }
        let latest = match self {
            Self::Releases => release::latest(machine, limit)?.version()?,
            Self::Registry(registry) => {
                let address = format!("{}/{PACKAGE}/latest", registry.trim_end_matches('/'));
                parse_version(&fetch::json::<Manifest>(&address, limit)?.version)?
            }
        };
        Ok(Status::new(machine, &latest))
    }
}

/// The check that nobody asked for. It says nothing when it is switched off or fails.
pub fn check(machine: &Machine, local: bool, limit: Duration) -> Option<Status> {
    Publisher::unasked(machine, local)?.ask(machine, limit).ok()
}

/// [`check`] for `auth_status`, on a thread of its own so that it holds up no call.
pub async fn check_for_agent(local: bool) -> Option<Value> {
    let check = move || check(&machine::current(None).ok()?, local, NETWORK_TIMEOUT);
    serde_json::to_value(tokio::task::spawn_blocking(check).await.ok()??).ok()
}

pub fn current() -> Version {
    Version::parse(CURRENT).expect("cargo accepts only semver")
}

fn is_newer(version: &Version) -> bool {
    version.cmp_precedence(&current()).is_gt()
}

fn parse_version(text: &str) -> anyhow::Result<Version> {
    Version::parse(text.trim_start_matches('v')).context("the latest version is not in semver form")
}
