//! `world.installAsset` and `world.installLibrary`. Each installs everything or nothing.

mod update;

use serde::Deserialize;
use serde_json::{Value, json};

use self::update::Overwrite;
use super::World;
use super::path::{self, LIBRARIES};
use crate::store::{
    assets,
    files::{Files, SOURCE},
    installed::Installed,
    packages::{self, Package},
    worlds,
};
use crate::{Error, Result};

const LATEST: [&str; 4] = ["main", "latest", "HEAD", ""];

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

impl Options {
    /// Nothing for the latest push.
    fn commit(&self) -> Result<Option<&str>> {
        let [reference, commit] = [&self.reference, &self.commit]
            .map(|version| version.as_deref().filter(|version| !LATEST.contains(version)));
        if reference.zip(commit).is_some_and(|(reference, commit)| reference != commit) {
            return Err(Error::Invalid("ref and commit name two versions; give one".into()));
        }
        Ok(commit.or(reference))
    }
}

pub fn asset(world: &World, options: AssetOptions) -> Result<Value> {
    let folder = path::parse(options.at.as_deref().unwrap_or(SOURCE))?;
    let mut installed = world.write(|files| {
        let commit = options.common.commit()?;
        let package = packages::fetch(files.db, &world.user, &options.guid, commit)?;
        install(files, &world.user, vec![package], &folder, &options.common)
    })?;
    let mut report = installed.remove(0);
    if !installed.is_empty() {
        report["dependencies"] = installed.into();
    }
    Ok(report)
}

pub fn library(world: &World, options: LibraryOptions) -> Result<Value> {
    world.write(|files| {
        let source = worlds::visible(files.db, &world.user, &options.world)?;
        let alias = mount_name(options.alias, &source.name)?;
        let folder = path::resolve(LIBRARIES, &alias)?;
        let commit = options.common.commit()?;
        let packages = packages::fetch_world(files.db, &world.user, &source.guid, commit)?;
        remove_withdrawn(files, &folder, &source.guid, &packages, &options.common)?;
        let installed = install(files, &world.user, packages, &folder, &options.common)?;
        let name = format!("@{alias}");
        Ok(json!({"library": name, "world": source.guid, "path": folder, "assets": installed}))
    })
}

fn mount_name(alias: Option<String>, world_name: &str) -> Result<String> {
    let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let alias = alias.unwrap_or_else(|| world_name.replace(|c| !is_plain(c), "_"));
    let alias = alias.trim_start_matches('@');
    if alias.is_empty() || alias == "self" || !alias.chars().all(is_plain) {
        let rule = "as takes a name of letters, digits, _ and -, other than self";
        return Err(Error::Invalid(format!("a library cannot be named {alias:?}; {rule}")));
    }
    Ok(alias.into())
}

/// Takes out of a library's folder the assets that its world no longer publishes.
fn remove_withdrawn(
    files: &Files,
    folder: &str,
    source: &str,
    packages: &[Package],
    options: &Options,
) -> Result<()> {
    let homes = files.stat(folder)?.map(|_| files.children(folder)).transpose()?;
    for home in homes.unwrap_or_default() {
        if let Some(old) = Installed::in_folder(files, &home.path)?
            && old.world == source
            && packages.iter().all(|package| package.guid != old.guid)
        {
            update::remove(files, &home.path, &old, options.overwrite)?;
        }
    }
    Ok(())
}

/// Puts `packages`, and then what they depend on, side by side in `folder`.
fn install(
    files: &Files,
    user: &str,
    mut packages: Vec<Package>,
    folder: &str,
    options: &Options,
) -> Result<Vec<Value>> {
    let asked_for = packages.len();
    let mut reports = Vec::new();
    while let Some(package) = packages.get(reports.len()) {
        let overwrite = match options.overwrite {
            false => Overwrite::Nothing,
            true if reports.len() < asked_for => Overwrite::Everything,
            true => Overwrite::WhatWasNotInstalled,
        };
        let home = format!("{}/{}", folder.trim_end_matches('/'), package.name);
        let home = path::parse(&home)?;
        let kept = update::bring(files, &home, package, overwrite)?;
        assets::record_pull(files.db, files.world, &package.guid, false, Some(&package.commit))?;
        reports.push(report(package, &home, kept));
        for needed in dependencies(files, user, package, options.commit()?.is_some())? {
            match packages.iter().find(|other| other.name == needed.name) {
                None => packages.push(needed),
                Some(other) if other.guid == needed.guid => {}
                Some(other) => {
                    return Err(Error::Invalid(format!(
                        "nothing was installed: it needs two assets named {}, {} and {}, and one \
                         folder cannot hold both",
                        other.name, other.guid, needed.guid
                    )));
                }
            }
        }
    }
    Ok(reports)
}

/// An older version gets the assets of its own world as they were at that commit.
fn dependencies(
    files: &Files,
    user: &str,
    package: &Package,
    is_old: bool,
) -> Result<Vec<Package>> {
    let fetch = |guid: &String| {
        let of_same_push =
            is_old.then(|| packages::fetch(files.db, user, guid, Some(&package.commit)));
        of_same_push
            .and_then(Result::ok)
            .map_or_else(|| packages::fetch(files.db, user, guid, None), Ok)
    };
    package.dependencies.iter().map(fetch).collect::<Result<_>>().map_err(|cause| match cause {
        Error::NotFound(cause) => Error::NotFound(format!(
            "nothing was installed: a dependency of {} is withdrawn or private: {cause}",
            package.name
        )),
        other => other,
    })
}

fn report(package: &Package, home: &str, kept: Vec<String>) -> Value {
    let names: Vec<_> = package.files.keys().collect();
    let mut report = json!({
        "guid": package.guid, "name": package.name, "commit": package.commit,
        "path": home, "files": names,
    });
    if !kept.is_empty() {
        report["kept_your_edits"] = kept.into();
    }
    if ["init.luau", "init.lua"].iter().any(|name| package.files.contains_key(*name)) {
        let mounted = home.strip_prefix(&format!("{LIBRARIES}/")).map(|rest| format!("@{rest}"));
        report["require"] =
            format!("require({})", json!(mounted.as_deref().unwrap_or(home))).into();
    }
    report
}
