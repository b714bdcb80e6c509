//! The latest GitHub release, and its archive for this machine.

use std::{
    collections::BTreeMap,
    env::consts::{ARCH, OS},
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use self_update::{Checksum, Extract};
use semver::Version;
use serde::{Deserialize, de::IgnoredAny};
use sha2::{Digest, Sha256};
use zeromind_installers::Machine;

use super::{NETWORK_TIMEOUT, REPOSITORY, fetch, parse_version};

pub const API_VARIABLE: &str = "ZEROMIND_RELEASES_URL";

/// The install scripts take a mirror of GitHub's website from this one too.
const SITE_VARIABLE: &str = "ZEROMIND_INSTALLER_GITHUB_BASE_URL";
const SITE: &str = "https://github.com";

/// As GitHub's API describes one.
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

/// The description that dist attaches to each of our releases.
#[derive(Deserialize)]
struct DistManifest {
    announcement_tag: String,
    artifacts: BTreeMap<String, IgnoredAny>,
}

/// A download that matches its checksum.
pub struct Archive {
    target: String,
    bytes: Vec<u8>,
}

/// Nothing if the latest release is one of the TypeScript package, which shares our repository.
pub fn latest(machine: &Machine, limit: Duration) -> anyhow::Result<Option<Release>> {
    let base = |variable| machine.env.text(variable).map(|it| it.trim_end_matches('/'));
    let repository = REPOSITORY.trim_start_matches(SITE);
    let release = match base(API_VARIABLE) {
        Some(api) => Some(fetch::json(&format!("{api}/repos{repository}/releases/latest"), limit)?),
        None => {
            let site = base(SITE_VARIABLE).unwrap_or(SITE);
            from_manifest(&format!("{site}{repository}/releases"), limit)?
        }
    };
    let is_ours = |asset: &Asset| {
        asset.name.starts_with("zeromind-")
            && [".tar.gz", ".zip"].iter().any(|it| asset.name.ends_with(it))
    };
    Ok(release.filter(|release: &Release| release.assets.iter().any(is_ours)))
}

/// A download counts against no quota, whereas the API allows an address 60 requests an hour.
fn from_manifest(releases: &str, limit: Duration) -> anyhow::Result<Option<Release>> {
    let DistManifest { announcement_tag: tag_name, artifacts } =
        match fetch::json(&format!("{releases}/latest/download/dist-manifest.json"), limit) {
            Err(error) if fetch::is_not_found(&error) => return Ok(None),
            manifest => manifest?,
        };
    let asset = |name| Asset {
        browser_download_url: format!("{releases}/download/{tag_name}/{name}"),
        name,
    };
    Ok(Some(Release { assets: artifacts.into_keys().map(asset).collect(), tag_name }))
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
