//! Newer versions: whether there is one, and how this copy gets it.

mod fetch;
mod npm;
mod owner;
pub mod release;
pub mod swap;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use zeromind_common::{OrLog, files};
use zeromind_installers::Machine;

use crate::machine;

pub use self::owner::Owner;

pub const CURRENT: &str = env!("CARGO_PKG_VERSION");
/// For a check that a person waits for without having asked for it.
pub const UNASKED_CHECK_TIMEOUT: Duration = Duration::from_secs(2);
pub const NETWORK_TIMEOUT: Duration = Duration::from_secs(30);
const CHECK_INTERVAL: Duration = Duration::from_secs(24 * 60 * 60);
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

    /// Our own version stands in where the latest is no build of ours, but the TypeScript package.
    fn latest(&self, machine: &Machine, limit: Duration) -> anyhow::Result<Version> {
        #[derive(Deserialize)]
        struct Manifest {
            version: String,
            /// Only our package has the binaries here.
            #[serde(rename = "optionalDependencies", default)]
            binaries: Map<String, Value>,
        }
        let latest = match self {
            Self::Releases => release::latest(machine, limit)?.map(|it| it.version()),
            Self::Registry(registry) => {
                let address = format!("{}/{PACKAGE}/latest", registry.trim_end_matches('/'));
                let Manifest { version, binaries } = fetch::json(&address, limit)?;
                binaries
                    .keys()
                    .any(|name| name.starts_with(PACKAGE))
                    .then(|| parse_version(&version))
            }
        };
        latest.unwrap_or_else(|| Ok(current()))
    }

    pub fn ask(&self, machine: &Machine, limit: Duration) -> anyhow::Result<Status> {
        Ok(Status::new(machine, &self.latest(machine, limit)?))
    }

    /// Where its answer is kept. An address may hold a token, so only its digest is in the name.
    fn memory(&self, machine: &Machine) -> PathBuf {
        let source = match self {
            Self::Registry(registry) => registry,
            Self::Releases => machine.env.text(release::API_VARIABLE).unwrap_or_default(),
        };
        let digest = hex::encode(Sha256::digest(source));
        machine.config_dir.join("cache").join(format!("latest-version-{digest:.12}"))
    }
}

/// The check that nobody asked for, made once a day. It says nothing when it is off or fails.
pub fn check(machine: &Machine, local: bool, limit: Duration) -> Option<Status> {
    let publisher = Publisher::unasked(machine, local)?;
    let memory = publisher.memory(machine);
    let ask = || {
        let latest = publisher.latest(machine, limit).ok()?;
        files::write_private(&memory, latest.to_string().as_bytes())
            .or_log("keep the latest version");
        Some(latest)
    };
    Some(Status::new(machine, &recent_answer(&memory).or_else(ask)?))
}

fn recent_answer(memory: &Path) -> Option<Version> {
    let age = fs::metadata(memory).ok()?.modified().ok()?.elapsed().ok()?;
    fs::read_to_string(memory).ok().filter(|_| age < CHECK_INTERVAL)?.parse().ok()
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
