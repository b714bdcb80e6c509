//! The latest GitHub release, and its archive for this machine.

use std::{
    env::consts::{ARCH, OS},
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use self_update::{Checksum, Extract};
use semver::Version;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use zeromind_installers::Machine;

use super::{NETWORK_TIMEOUT, REPOSITORY, fetch, parse_version};

pub const API_VARIABLE: &str = "ZEROMIND_RELEASES_URL";

#[derive(Deserialize)]
pub struct Release {
    tag_name: String,
    #[serde(default)]
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    name: String,
    browser_download_url: String,
}

/// A download that matches its checksum.
pub struct Archive {
    target: String,
    bytes: Vec<u8>,
}

pub fn latest(machine: &Machine, limit: Duration) -> anyhow::Result<Release> {
    let api = machine.env.text(API_VARIABLE).unwrap_or("https://api.github.com");
    let repository = REPOSITORY.trim_start_matches("https://github.com/");
    let address = format!("{}/repos/{repository}/releases/latest", api.trim_end_matches('/'));
    fetch::json(&address, limit)
}

impl Release {
    pub fn version(&self) -> anyhow::Result<Version> {
        parse_version(&self.tag_name)
    }

    pub fn download(&self) -> anyhow::Result<Archive> {
        let offer = |target: String| Some((self.address(&archive_name(&target))?, target));
        let offered = targets().into_iter().find_map(offer);
        let (address, target) =
            offered.with_context(|| format!("the release has no archive for {OS} on {ARCH}"))?;
        let name = archive_name(&target);
        let sums = self.address(&format!("{name}.sha256"));
        let sums = sums.with_context(|| format!("the release has no checksum for {name}"))?;
        let sums = fetch::text(sums, NETWORK_TIMEOUT).context("cannot fetch the checksum")?;
        let Ok(Checksum::Sha256(expected)) = Checksum::from_sums_file(&sums, &name) else {
            bail!("{name}.sha256 holds no checksum for {name}");
        };

        let style = ProgressStyle::with_template("Downloading {wide_bar} {bytes}/{total_bytes}")?;
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        let bytes = fetch::archive(address, &bar)?;
        let matches = hex::encode(Sha256::digest(&bytes)).eq_ignore_ascii_case(&expected);
        ensure!(matches, "{name} does not match its checksum");
        Ok(Archive { target, bytes })
    }

    fn address(&self, name: &str) -> Option<&str> {
        self.assets.iter().find(|it| it.name == name).map(|it| it.browser_download_url.as_str())
    }
}

impl Archive {
    /// Takes the program out, and gives its path under `folder`.
    pub fn unpack(&self, folder: &Path) -> anyhow::Result<PathBuf> {
        let archive = folder.join(archive_name(&self.target));
        fs::write(&archive, &self.bytes)?;
        let program = match cfg!(windows) {
            true => "zeromind.exe".into(),
            false => format!("zeromind-{}/zeromind", self.target),
        };
        let extracted = Extract::from_source(archive).extract_file(folder, &program);
        extracted.context("cannot unpack the archive")?;
        Ok(folder.join(program))
    }
}

/// The targets whose programs run here, best first. A build from source may be of another kind
/// than the released one.
fn targets() -> Vec<String> {
    let systems: &[&str] = match OS {
        "linux" => &["unknown-linux-musl", "unknown-linux-gnu"],
        "windows" => &["pc-windows-msvc", "pc-windows-gnu"],
        _ => return vec![self_update::get_target().into()],
    };
    systems.iter().map(|system| format!("{ARCH}-{system}")).collect()
}

fn archive_name(target: &str) -> String {
    format!("zeromind-{target}.{}", if cfg!(windows) { "zip" } else { "tar.gz" })
}
