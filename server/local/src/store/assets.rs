//! Publishing a world's assets.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use rusqlite::{Connection, params};

use super::files::Tree;
use super::sql::{Sql, new_id, now, record};
use super::{blobs, words};
use crate::{Error, Result};

/// Search reads no larger file.
pub(super) const SEARCHED_FILE_BYTES: usize = 1 << 20;

const KINDS: [&str; 9] =
    ["module", "component", "tool", "bundle", "scene", "material", "shader", "preset", "package"];

pub fn check_kind(kind: Option<&str>) -> Result<()> {
    kind.filter(|kind| !KINDS.contains(kind)).map_or(Ok(()), |kind| {
        Err(Error::Invalid(format!("kind {kind:?} is not one of {}", KINDS.join(", "))))
    })
}

#[derive(Clone, Debug, Default, Hash)]
pub struct NewAsset {
    pub guid: String,
    pub name: String,
    pub kind: String,
    pub description: String,
    pub tags: Vec<String>,
    pub license: Option<String>,
    pub capabilities: Vec<String>,
    pub conforms_to: Vec<String>,
    pub provides_schema: Vec<String>,
    /// Guids of assets.
    pub dependencies: Vec<String>,
    /// Paths are relative to the asset's folder.
    pub files: Tree,
}

record!(Stored {
    id: i64,
    guid: String,
    name: String,
    commit_id: String,
    digest: i64,
    version: i64
});

const STORED: &str = "SELECT id, guid, name, commit_id, digest, version FROM assets";

/// The guid under which a world publishes `name`. A name keeps its guid, votes and comments for good.
pub fn guid_for(db: &Connection, world: &str, name: &str) -> Result<String> {
    let known = db.first("SELECT guid FROM assets WHERE world = ? AND name = ?", [world, name])?;
    Ok(known.unwrap_or_else(|| new_id("ast")))
}

/// The name and the guid of each asset that a world publishes now.
pub fn published(db: &Connection, world: &str) -> Result<HashMap<String, String>> {
    let sql = "SELECT name, guid FROM assets WHERE world = ? AND published";
    Ok(db.all(sql, [world])?.into_iter().collect())
}

/// Makes `assets` the world's published set, and gives those that are new or changed.
pub fn publish<'a>(
    db: &Connection,
    world: &str,
    commit: &str,
    assets: &'a [NewAsset],
) -> Result<Vec<&'a NewAsset>> {
    let audience: String = db
        .first(
            "UPDATE worlds SET updated = ? WHERE guid = ? AND deleted ISNULL RETURNING audience",
            params![now(), world],
        )?
        .ok_or_else(|| Error::missing("world", world))?;
    let push: i64 = db.one(
        "INSERT INTO pushes (world, commit_id) VALUES (?1, ?2)
         ON CONFLICT DO UPDATE SET commit_id = ?2 RETURNING id",
        [world, commit],
    )?;
    let before: Vec<Stored> =
        db.all(&format!("{STORED} WHERE world = ? AND published"), [world])?;
    let mut before: HashMap<_, _> = before.into_iter().map(|old| (old.name.clone(), old)).collect();

    let mut changed = Vec::new();
    for asset in assets {
        let digest = digest(asset);
        let old = before.remove(&asset.name);
        if let Some(old) = old.as_ref().filter(|old| old.digest == digest) {
            db.run("UPDATE assets SET commit_id = ? WHERE id = ?", params![commit, old.id])?;
            db.run("UPDATE versions SET last_push = ? WHERE id = ?", [push, old.version])?;
            continue;
        }
        old.map_or(Ok(()), |old| unindex(db, old.id))?;
        let NewAsset { guid, name, kind, description, license, .. } = asset;
        let id = db.one(
            "INSERT INTO assets (guid, world, name, kind, description, license, commit_id,
                                 digest, audience, published, created, updated)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 1, ?10, ?10)
             ON CONFLICT (world, name) DO UPDATE SET
                 kind = ?4, description = ?5, license = ?6, commit_id = ?7, digest = ?8,
                 audience = ?9, published = 1, updated = ?10
             RETURNING id",
            params![guid, world, name, kind, description, license, commit, digest, audience, now()],
        )?;
        add_version(db, id, push, asset)?;
        index(db, id, asset)?;
        changed.push(asset);
    }
    for withdrawn in before.values() {
        unindex(db, withdrawn.id)?;
        db.run("UPDATE assets SET published = 0, audience = '' WHERE id = ?", [withdrawn.id])?;
    }
    Ok(changed)
}

fn add_version(db: &Connection, id: i64, push: i64, asset: &NewAsset) -> Result<()> {
    let version: i64 = db.one(
        "INSERT INTO versions (asset, first_push, last_push, dependencies) VALUES (?1, ?2, ?2, ?3)
         RETURNING id",
        params![id, push, serde_json::json!(asset.dependencies).to_string()],
    )?;
    for (path, blob) in &asset.files {
        db.run("INSERT INTO version_files VALUES (?, ?, ?)", params![version, path, blob])?;
    }
    db.run("UPDATE assets SET version = ? WHERE id = ?", [version, id]).map(drop)
}

/// Tells whether a push changed an asset. A false alarm only indexes it again.
fn digest(asset: &NewAsset) -> i64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(asset).cast_signed()
}

fn unindex(db: &Connection, id: i64) -> Result<()> {
    db.run("DELETE FROM facets WHERE asset = ?", [id])?;
    db.run("DELETE FROM asset_text WHERE rowid = ?", [id]).map(drop)
}

/// Enters an asset in search.
fn index(db: &Connection, id: i64, asset: &NewAsset) -> Result<()> {
    let add_facet = |facet: &str, value: &str| {
        db.run("INSERT OR IGNORE INTO facets VALUES (?, ?, ?)", params![facet, value, id]).map(drop)
    };
    for (facet, values) in [
        ("tag", asset.tags.as_slice()),
        ("license", asset.license.as_slice()),
        ("capability", &asset.capabilities),
        ("conforms_to", &asset.conforms_to),
        ("provides_schema", &asset.provides_schema),
        ("dependency", &asset.dependencies),
    ] {
        values.iter().try_for_each(|value| add_facet(facet, value))?;
    }

    let (mut readme, mut source) = (String::new(), String::new());
    for (path, blob) in &asset.files {
        let searched =
            Some(blobs::content(db, *blob)?).filter(|it| it.len() <= SEARCHED_FILE_BYTES);
        let Some(text) = searched.and_then(|content| String::from_utf8(content).ok()) else {
            continue;
        };
        if is_readme(path) {
            readme = text;
            continue;
        }
        source.extend([&text, "\n"]);
        if let Some((_, extension)) = path.rsplit_once('.') {
            add_facet("lang", extension)?;
        }
    }
    let about = [&asset.description].into_iter().chain(&asset.tags).chain(&asset.capabilities);
    let about = about.map(String::as_str).collect::<Vec<_>>().join("\n");
    db.run(
        "INSERT INTO asset_text (rowid, name, about, readme, source) VALUES (?, ?, ?, ?, ?)",
        params![id, words::searchable_name(&asset.name), about, readme, source],
    )
    .map(drop)
}

fn is_readme(path: &str) -> bool {
    path.eq_ignore_ascii_case("README.md")
}

/// A published asset of a public world or of the user's own.
pub(super) fn visible(db: &Connection, user: &str, guid: &str) -> Result<Stored> {
    db.first(&format!("{STORED} WHERE guid = ? AND audience IN ('*', ?)"), [guid, user])?
        .ok_or_else(|| Error::missing("asset", guid))
}

/// Notes that `world` uses an asset. A world counts once, however often it pulls.
pub fn record_pull(
    db: &Connection,
    world: &str,
    asset_guid: &str,
    with_compat_layer: bool,
    resolved_commit: Option<&str>,
) -> Result<()> {
    db.run(
        "INSERT INTO pulls (asset, world, with_compat_layer, resolved_commit, created)
         VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET with_compat_layer = ?3, resolved_commit = ?4, created = ?5",
        params![asset_guid, world, with_compat_layer, resolved_commit, now()],
    )
    .map(drop)
}
