//! Publishing a world's assets, and fetching them into another world.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use rusqlite::{Connection, Transaction, params};

use super::sql::{Sql, new_id, now, record};
use super::{words, worlds};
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
    pub files: Vec<(String, Vec<u8>)>,
}

record!(Published { guid: String, name: String });

#[derive(Debug)]
pub struct Package {
    pub guid: String,
    pub name: String,
    pub commit: String,
    pub files: Vec<(String, Vec<u8>)>,
}

record!(Stored { id: i64, guid: String, name: String, commit_id: String, digest: i64 });

const STORED: &str = "SELECT id, guid, name, commit_id, digest FROM assets";

/// Makes `assets` the world's published set. A name keeps its guid, votes and comments for good.
pub fn publish(
    tx: &Transaction,
    world: &str,
    commit: &str,
    assets: &[NewAsset],
) -> Result<Vec<Published>> {
    let audience: String = tx
        .first(
            "UPDATE worlds SET updated = ? WHERE guid = ? AND deleted ISNULL RETURNING audience",
            params![now(), world],
        )?
        .ok_or_else(|| Error::missing("world", world))?;
    let before: Vec<Stored> =
        tx.all(&format!("{STORED} WHERE world = ? AND published"), [world])?;
    let mut before: HashMap<_, _> = before.into_iter().map(|old| (old.name.clone(), old)).collect();

    let mut published = Vec::new();
    for asset in assets {
        let digest = digest(asset);
        let guid = match before.remove(&asset.name) {
            Some(old) if old.digest == digest => {
                tx.run("UPDATE assets SET commit_id = ? WHERE id = ?", params![commit, old.id])?;
                old.guid
            }
            old => {
                old.map_or(Ok(()), |old| clear(tx, old.id))?;
                let (id, guid) = tx.one(
                    "INSERT INTO assets (guid, world, name, kind, description, license, commit_id,
                                         digest, audience, published, created, updated)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 1, ?10, ?10)
                     ON CONFLICT (world, name) DO UPDATE SET
                         kind = ?4, description = ?5, license = ?6, commit_id = ?7, digest = ?8,
                         audience = ?9, published = 1, updated = ?10
                     RETURNING id, guid",
                    params![
                        new_id("ast"),
                        world,
                        asset.name,
                        asset.kind,
                        asset.description,
                        asset.license,
                        commit,
                        digest,
                        audience,
                        now()
                    ],
                )?;
                fill(tx, id, asset)?;
                guid
            }
        };
        published.push(Published { guid, name: asset.name.clone() });
    }
    for withdrawn in before.values() {
        clear(tx, withdrawn.id)?;
        tx.run("UPDATE assets SET published = 0, audience = '' WHERE id = ?", [withdrawn.id])?;
    }
    Ok(published)
}

/// Tells whether a push changed an asset. A false alarm only indexes it again.
fn digest(asset: &NewAsset) -> i64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(asset).cast_signed()
}

fn clear(tx: &Transaction, id: i64) -> Result<()> {
    tx.run("DELETE FROM asset_files WHERE asset = ?", [id])?;
    tx.run("DELETE FROM facets WHERE asset = ?", [id])?;
    tx.run("DELETE FROM asset_text WHERE rowid = ?", [id]).map(drop)
}

fn fill(tx: &Transaction, id: i64, asset: &NewAsset) -> Result<()> {
    let add_facet = |facet: &str, value: &str| {
        tx.run("INSERT OR IGNORE INTO facets VALUES (?, ?, ?)", params![facet, value, id]).map(drop)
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

    let (mut readme, mut source) = ("", String::new());
    for (path, content) in &asset.files {
        tx.run("INSERT INTO asset_files VALUES (?, ?, ?)", params![id, path, content])?;
        let searched = Some(content).filter(|content| content.len() <= SEARCHED_FILE_BYTES);
        let Some(text) = searched.and_then(|content| str::from_utf8(content).ok()) else {
            continue;
        };
        if is_readme(path) {
            readme = text;
            continue;
        }
        source.extend([text, "\n"]);
        if let Some((_, extension)) = path.rsplit_once('.') {
            add_facet("lang", extension)?;
        }
    }
    let about = [&asset.description].into_iter().chain(&asset.tags).chain(&asset.capabilities);
    let about = about.map(String::as_str).collect::<Vec<_>>().join("\n");
    tx.run(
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

pub fn fetch(db: &Connection, user: &str, guid: &str) -> Result<Package> {
    package(db, visible(db, user, guid)?)
}

pub fn fetch_world(db: &Connection, user: &str, world: &str) -> Result<Vec<Package>> {
    worlds::visible(db, user, world)?;
    let assets =
        db.all(&format!("{STORED} WHERE world = ? AND published ORDER BY name"), [world])?;
    assets.into_iter().map(|asset| package(db, asset)).collect()
}

fn package(db: &Connection, asset: Stored) -> Result<Package> {
    let files =
        db.all("SELECT path, content FROM asset_files WHERE asset = ? ORDER BY path", [asset.id])?;
    Ok(Package { guid: asset.guid, name: asset.name, commit: asset.commit_id, files })
}

/// Notes that `world` uses an asset. A world counts once, however often it pulls.
pub fn record_pull(
    tx: &Transaction,
    world: &str,
    asset_guid: &str,
    with_compat_layer: bool,
    resolved_commit: Option<&str>,
) -> Result<()> {
    tx.run(
        "INSERT INTO pulls (asset, world, with_compat_layer, resolved_commit, created)
         VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET with_compat_layer = ?3, resolved_commit = ?4, created = ?5",
        params![asset_guid, world, with_compat_layer, resolved_commit, now()],
    )
    .map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{OWNER, Store};

    #[test]
    fn an_asset_keeps_its_guid_through_changes_and_withdrawal() {
        let (store, _folder) = Store::temporary();
        let world = store.test_world("home");
        let push = |source: Option<&str>| {
            let asset = source.map(|source| NewAsset {
                name: "a".into(),
                files: vec![("init.luau".into(), source.into())],
                ..Default::default()
            });
            store.write(|tx| publish(tx, &world, "c", asset.as_slice())).unwrap()
        };
        let guid = push(Some("return 1")).remove(0).guid;
        let source = |user| store.read(|db| Ok(fetch(db, user, &guid)?.files.remove(0).1)).ok();

        assert_eq!(push(Some("return 2"))[0].guid, guid);
        assert_eq!(source(OWNER), Some("return 2".into()));
        assert_eq!(source("usr_other"), None);
        push(None);
        assert_eq!(source(OWNER), None);
        assert_eq!(push(Some("return 2"))[0].guid, guid);
        assert_eq!(source(OWNER), Some("return 2".into()));
    }
}
