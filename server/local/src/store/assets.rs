//! Publishing a world's assets.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use rusqlite::{Connection, params};

use super::files::Tree;
use super::packages::{LooseFiles, Pin};
use super::sql::{Sql, now, record};
use super::{blobs, words};
use crate::{Error, Result};

/// Search reads no larger file.
pub(super) const SEARCHED_FILE_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, Hash)]
pub struct NewAsset {
    pub guid: String,
    /// Of its folder, from `/source`.
    pub path: String,
    pub name: String,
    pub kind: String,
    pub description: String,
    pub tags: Vec<String>,
    pub license: Option<String>,
    pub capabilities: Vec<String>,
    pub conforms_to: Vec<String>,
    pub provides_schema: Vec<String>,
    /// The guids of the assets that it needs directly.
    pub dependencies: Vec<String>,
    pub pins: Vec<Pin>,
    /// As a `Package` has it.
    pub reach: Option<String>,
    /// Paths are relative to the asset's folder.
    pub files: Tree,
}

record!(Stored { id: i64, guid: String, commit_id: String, digest: i64, version: i64 });

const STORED: &str = "SELECT id, guid, commit_id, digest, version FROM assets";

record!(
    /// An asset that a world publishes, or once did. It keeps its guid, votes and comments for good.
    Known { guid: String, path: String, name: String, kind: String, is_published: bool }
);

/// By their paths.
pub fn known(db: &Connection, world: &str) -> Result<BTreeMap<String, Known>> {
    let sql =
        "SELECT guid, path, name, kind, published AS is_published FROM assets WHERE world = ?";
    Ok(db
        .all::<Known>(sql, [world])?
        .into_iter()
        .map(|asset| (asset.path.clone(), asset))
        .collect())
}

/// Makes `assets` the world's published set, and gives those that are new or changed.
pub fn publish<'a>(
    db: &Connection,
    world: &str,
    (commit, loose): (&str, Option<&LooseFiles>),
    assets: &'a [NewAsset],
) -> Result<Vec<&'a NewAsset>> {
    let audience: String = db
        .first(
            "UPDATE worlds SET updated = ? WHERE guid = ? AND deleted ISNULL RETURNING audience",
            params![now(), world],
        )?
        .ok_or_else(|| Error::missing("world", world))?;
    let push: i64 = db.one(
        "INSERT INTO pushes (world, commit_id, loose) VALUES (?1, ?2, ?3)
         ON CONFLICT DO UPDATE SET loose = ?3 RETURNING id",
        params![world, commit, loose.map(|loose| serde_json::json!(loose).to_string())],
    )?;
    let before: Vec<Stored> =
        db.all(&format!("{STORED} WHERE world = ? AND published"), [world])?;
    let mut before: HashMap<_, _> = before.into_iter().map(|old| (old.guid.clone(), old)).collect();

    let mut changed = Vec::new();
    for asset in assets {
        let digest = digest(asset);
        let old = before.remove(&asset.guid);
        if let Some(old) = old.as_ref().filter(|old| old.digest == digest) {
            db.run("UPDATE assets SET commit_id = ? WHERE id = ?", params![commit, old.id])?;
            db.run("UPDATE versions SET last_push = ? WHERE id = ?", [push, old.version])?;
            continue;
        }
        old.map_or(Ok(()), |old| unindex(db, old.id))?;
        let NewAsset { guid, path, name, kind, description, license, .. } = asset;
        let id = db.one(
            "INSERT INTO assets (guid, world, name, kind, description, license, commit_id,
                                 digest, audience, published, created, updated, path)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 1, ?10, ?10, ?11)
             ON CONFLICT (guid) DO UPDATE SET
                 kind = ?4, description = ?5, license = ?6, commit_id = ?7, digest = ?8,
                 audience = ?9, published = 1, updated = ?10, path = ?11
             RETURNING id",
            params![
                guid,
                world,
                name,
                kind,
                description,
                license,
                commit,
                digest,
                audience,
                now(),
                path
            ],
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
        "INSERT INTO versions (asset, first_push, last_push, pins, path, reach)
         VALUES (?1, ?2, ?2, ?3, ?4, ?5) RETURNING id",
        params![id, push, serde_json::json!(asset.pins).to_string(), asset.path, asset.reach],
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
