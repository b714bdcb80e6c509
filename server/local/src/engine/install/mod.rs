//! `world.installAsset` and `world.installLibrary`. Each installs everything or nothing.

mod moves;
mod plan;
mod update;

use serde::Deserialize;
use serde_json::{Value, json};
use zeromind_common::layout::{luau_stem, name_and_type};

use self::update::Overwrite;
use super::World;
use super::path::{self, LIBS};
use crate::store::{
    assets, blobs,
    files::{Files, SOURCE, is_within, name, parent},
    installed::Installed,
    packages::{self, Package},
};
use crate::{Error, Result};

pub use self::plan::{Library, Placed};

const LATEST: [&str; 4] = ["main", "latest", "HEAD", ""];
const MAX_PREVIEWED_FILES: usize = 200;

/// `guid` and `at` are for an asset, and `world` and `as` for a library.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InstallOptions {
    guid: Option<String>,
    at: Option<String>,
    world: Option<String>,
    #[serde(rename = "as")]
    alias: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    commit: Option<String>,
    #[serde(default)]
    overwrite: bool,
    #[serde(default)]
    move_dependencies: bool,
}

impl InstallOptions {
    /// Nothing for the latest push.
    fn commit(&self) -> Result<Option<&str>> {
        let [reference, commit] = [&self.reference, &self.commit]
            .map(|version| version.as_deref().filter(|version| !LATEST.contains(version)));
        if reference.zip(commit).is_some_and(|(reference, commit)| reference != commit) {
            return Err(Error::Invalid("ref and commit name two versions; give one".into()));
        }
        Ok(commit.or(reference))
    }

    fn plan_for_asset(&self, library: Library) -> Result<Vec<Placed>> {
        let (Some(guid), None, None) = (&self.guid, &self.world, &self.alias) else {
            return Err(Error::Invalid(
                "an asset takes guid and perhaps at, and neither world nor as".into(),
            ));
        };
        library.plan(guid, self.commit()?, &path::parse(self.at.as_deref().unwrap_or(SOURCE))?)
    }
}

pub fn asset(world: &World, options: InstallOptions) -> Result<Value> {
    let mut installed = world.write(|files| {
        let library = Library { db: files.db, user: &world.user };
        let mut plan = options.plan_for_asset(library)?;
        keep_earlier_folder(files, &mut plan[0])?;
        install(files, library, &plan, &options)
    })?;
    let mut report = installed.remove(0);
    if !installed.is_empty() {
        report["dependencies"] = installed.into();
    }
    Ok(report)
}

/// An asset that was installed before its author gave its folder a type is updated where it is.
fn keep_earlier_folder(files: &Files, Placed { folder, package }: &mut Placed) -> Result<()> {
    let plain = format!("{}/{}", parent(folder), package.name);
    let is_there = Installed::in_folder(files, &plain)?.is_some_and(|old| old.guid == package.guid);
    if is_there && package.reach.is_some() && files.stat(folder)?.is_none() {
        *folder = plain;
    }
    Ok(())
}

pub fn library(world: &World, options: InstallOptions) -> Result<Value> {
    let (Some(source), None, None) = (&options.world, &options.guid, &options.at) else {
        return Err(Error::Invalid(
            "a library takes world and perhaps as, and neither guid nor at".into(),
        ));
    };
    world.write(|files| {
        let library = Library { db: files.db, user: &world.user };
        let package = library.whole_world(source, options.commit()?)?;
        let alias = mount_name(options.alias.as_deref(), &package.name)?;
        let (folder, mut listed) = (format!("{LIBS}/@{alias}"), Vec::new());
        for asset in packages::fetch_world(files.db, &world.user, source, options.commit()?)?.1 {
            assets::record_pull(files.db, files.world, &asset.guid, false, Some(&asset.commit))?;
            listed.push(describe(&asset, &format!("{folder}/{}", asset.path)));
        }
        let mut report =
            install(files, library, &[Placed { folder, package }], &options)?.remove(0);
        (report["library"], report["world"]) = (format!("@{alias}").into(), source.as_str().into());
        report["assets"] = listed.into();
        Ok(report)
    })
}

fn mount_name(alias: Option<&str>, world_name: &str) -> Result<String> {
    let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let alias = alias.map_or_else(|| world_name.replace(|c| !is_plain(c), "_"), Into::into);
    let alias = alias.trim_start_matches('@');
    let is_reserved =
        ["", "self", "builtin"].iter().any(|reserved| alias.eq_ignore_ascii_case(reserved));
    if is_reserved || !alias.chars().all(is_plain) {
        let rule = "as takes a name of letters, digits, _ and -, other than self and builtin";
        return Err(Error::Invalid(format!("a library cannot be named {alias:?}; {rule}")));
    }
    Ok(alias.into())
}

/// Gives a report on each part of the plan, of which the first is the one that was asked for.
fn install(
    files: &Files,
    library: Library,
    plan: &[Placed],
    options: &InstallOptions,
) -> Result<Vec<Value>> {
    if !options.move_dependencies {
        moves::check(files, library, plan)?;
    }
    let mut reports = Vec::new();
    for placed @ Placed { folder, package } in plan {
        let overwrite = match options.overwrite {
            false => Overwrite::Nothing,
            true if reports.is_empty() => Overwrite::Everything,
            true => Overwrite::WhatWasNotInstalled,
        };
        let mut report = describe(package, folder);
        let old = Installed::in_folder(files, folder)?;
        if let Some(old) =
            old.filter(|old| old.guid == package.guid && old.commit != package.commit)
        {
            report["moved_from"] = old.commit.into();
        }
        if !is_inside_another(placed, plan) {
            let kept = update::bring(files, folder, package, overwrite)?;
            if !kept.is_empty() {
                report["kept_your_edits"] = kept.into();
            }
        }
        if !package.is_library() {
            assets::record_pull(
                files.db,
                files.world,
                &package.guid,
                false,
                Some(&package.commit),
            )?;
            report["files"] = json!(Vec::from_iter(package.files.keys()));
        }
        reports.push(report);
    }
    Ok(reports)
}

/// An asset has the files of the assets inside it.
fn is_inside_another(placed: &Placed, plan: &[Placed]) -> bool {
    plan.iter().any(|outer| {
        outer.package.world == placed.package.world
            && is_within(parent(&placed.folder), &outer.folder)
    })
}

fn describe(package: &Package, folder: &str) -> Value {
    let mut report = json!({
        "guid": package.guid, "name": package.name, "commit": package.commit, "path": folder,
    });
    if package.files.keys().any(|file| luau_stem(file) == Some("init")) {
        report["require"] = format!("require({})", json!(spelling_of(folder))).into();
    }
    report
}

/// How a script requires the module in `folder`.
fn spelling_of(folder: &str) -> String {
    let Some(library) = path::library_of(folder).filter(|library| *library != folder) else {
        return folder.into();
    };
    let parts = folder[library.len() + 1..].split('/');
    let dotted = parts.map(|part| name_and_type(part).map_or(part, |(name, _)| name));
    format!("{}::{}", name(library), Vec::from_iter(dotted).join("."))
}

/// What `asset` would write.
pub fn preview(library: Library, guid: String, options: InstallOptions) -> Result<Value> {
    let plan = InstallOptions { guid: Some(guid), ..options }.plan_for_asset(library)?;
    let (mut listed, mut total_files, mut total_bytes) = (Vec::new(), 0, 0);
    for Placed { folder, package } in plan.iter().filter(|placed| !is_inside_another(placed, &plan))
    {
        let reason = if *folder == plan[0].folder {
            "the asset".into()
        } else {
            format!("the dependency {}", package.name)
        };
        for (path, blob) in &package.files {
            let size = blobs::size(library.db, *blob)?;
            (total_files, total_bytes) = (total_files + 1, total_bytes + size);
            if listed.len() < MAX_PREVIEWED_FILES {
                let hash = blobs::hash(library.db, *blob)?;
                listed.push(json!({ "dest_path": format!("{folder}/{path}"), "size": size, "hash": hash, "reason": reason }));
            }
        }
    }
    Ok(json!({
        "commit": plan[0].package.commit, "total_files": total_files, "total_bytes": total_bytes,
        "truncated": listed.len() < total_files, "files": listed,
    }))
}
