//! `world.installAsset` and `world.installLibrary`. Each installs everything or nothing.

use serde::Deserialize;
use serde_json::{Value, json};

use super::World;
use super::manifest::Manifest;
use super::path::{self, LIBRARIES};
use crate::store::{
    self,
    assets::{self, Package},
    files::{Files, SOURCE},
    worlds,
};
use crate::{Error, Result};

const LATEST: [&str; 3] = ["main", "latest", "HEAD"];

#[derive(Deserialize)]
pub struct AssetOptions {
    guid: String,
    at: Option<String>,
    #[serde(flatten)]
    common: Options,
}

#[derive(Deserialize)]
pub struct LibraryOptions {
    world: String,
    #[serde(rename = "as")]
    alias: Option<String>,
    #[serde(flatten)]
    common: Options,
}

#[derive(Deserialize)]
struct Options {
    #[serde(rename = "ref")]
    reference: Option<String>,
    commit: Option<String>,
    #[serde(default)]
    overwrite: bool,
}

pub fn asset(world: &World, options: AssetOptions) -> Result<Value> {
    let folder = path::parse(options.at.as_deref().unwrap_or(SOURCE))?;
    let package = world.store.read(|db| assets::fetch(db, &world.user, &options.guid))?;
    let mut installed = install(world, vec![package], &folder, &options.common)?;
    let mut report = installed.remove(0);
    if !installed.is_empty() {
        report["dependencies"] = installed.into();
    }
    Ok(report)
}

pub fn library(world: &World, options: LibraryOptions) -> Result<Value> {
    let (source, packages) = world.store.read(|db| {
        let source = worlds::visible(db, &world.user, &options.world)?;
        Ok((source, assets::fetch_world(db, &world.user, &options.world)?))
    })?;
    if packages.is_empty() {
        let name = source.name;
        return Err(Error::NotFound(format!("{name:?} has published nothing; run zm push in it")));
    }
    let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let alias = options.alias.unwrap_or_else(|| source.name.replace(|c| !is_plain(c), "_"));
    let alias = alias.trim_start_matches('@');
    if alias.is_empty() || alias == "self" || !alias.chars().all(is_plain) {
        let rule = "as takes a name of letters, digits, _ and -, other than self";
        return Err(Error::Invalid(format!("a library cannot be named {alias:?}; {rule}")));
    }
    let folder = path::resolve(LIBRARIES, alias)?;
    let installed = install(world, packages, &folder, &options.common)?;
    let name = format!("@{alias}");
    Ok(json!({"library": name, "world": source.guid, "path": folder, "assets": installed}))
}

/// Puts `packages`, and then what they depend on, side by side in `folder`.
fn install(
    world: &World,
    mut packages: Vec<Package>,
    folder: &str,
    options: &Options,
) -> Result<Vec<Value>> {
    packages.iter().try_for_each(|package| options.check_version(package))?;
    world.store.write(|tx| {
        let files = Files { db: tx, world: &world.guid };
        let mut installed = Vec::new();
        while let Some(package) = packages.get(installed.len()) {
            installed.push(unpack(&files, package, folder, options.overwrite)?);
            assets::record_pull(tx, &world.guid, &package.guid, false, Some(&package.commit))?;
            store::installed::record(tx, &world.guid, package)?;
            for guid in Manifest::of(&package.name, &package.files)?.dependencies {
                if packages.iter().all(|package| package.guid != guid) {
                    packages.push(assets::fetch(tx, &world.user, &guid)?);
                }
            }
        }
        Ok(installed)
    })
}

impl Options {
    fn check_version(&self, package: &Package) -> Result<()> {
        let is_latest =
            |v: &&String| LATEST.contains(&v.as_str()) || package.commit.starts_with(*v);
        match self.reference.iter().chain(&self.commit).find(|version| !is_latest(version)) {
            None => Ok(()),
            Some(version) => Err(Error::NotFound(format!(
                "{} has no version {version:?} here: the local library keeps only the latest push, \
                 commit {}; leave out ref and commit",
                package.name, package.commit
            ))),
        }
    }
}

fn unpack(files: &Files, package: &Package, folder: &str, overwrite: bool) -> Result<Value> {
    let home = path::resolve(folder, &package.name)?;
    for (name, content) in &package.files {
        let path = path::resolve(&home, name)?;
        if !overwrite && files.stat(&path)?.is_some() && files.read(&path)? != *content {
            return Err(Error::Invalid(format!(
                "nothing was installed: {path} exists with other content. Install elsewhere (at, \
                 or as for a library), remove {home} first, or pass overwrite = true in Luau"
            )));
        }
        files.write(&path, content)?;
    }
    let names: Vec<&str> = package.files.iter().map(|(name, _)| name.as_str()).collect();
    let mut report = json!({
        "guid": package.guid, "name": package.name, "commit": package.commit,
        "path": home, "files": names,
    });
    if names.contains(&"init.luau") || names.contains(&"init.lua") {
        let mounted = home.strip_prefix(&format!("{LIBRARIES}/")).map(|rest| format!("@{rest}"));
        report["require"] = format!("require({})", json!(mounted.unwrap_or(home))).into();
    }
    Ok(report)
}
