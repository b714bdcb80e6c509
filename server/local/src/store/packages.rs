//! Fetching a published asset, as it is now or as any push left it.

use rusqlite::{Connection, params};

use super::files::Tree;
use super::sql::{Sql, record};
use super::worlds;
use crate::{Error, Result};

pub struct Package {
    pub guid: String,
    pub name: String,
    pub world: String,
    pub commit: String,
    /// Guids of assets.
    pub dependencies: Vec<String>,
    /// Paths are relative to the asset's folder.
    pub files: Tree,
}

record!(Push { id: i64, commit_id: String });
record!(Version { id: i64, guid: String, name: String, world: String, dependencies: String });

/// The versions of push `?2` that user `?1` may see. What is withdrawn is its owner's alone.
const VERSIONS: &str = "
    SELECT max(versions.id) AS id, assets.guid, assets.name, world, dependencies
    FROM assets JOIN worlds ON worlds.guid = world JOIN versions ON asset = assets.id
    WHERE (assets.audience = '*' OR worlds.owner = ?1) AND ?2 BETWEEN first_push AND last_push";

/// `commit` is the start of a pushed commit's id. Without it, the latest push counts.
pub fn fetch(db: &Connection, user: &str, guid: &str, commit: Option<&str>) -> Result<Package> {
    let world: String = db
        .first(
            "SELECT world FROM assets JOIN worlds ON worlds.guid = world
             WHERE assets.guid = ?2
               AND (assets.audience IN ('*', ?1) OR (?3 NOTNULL AND owner = ?1 AND deleted ISNULL))",
            params![user, guid, commit],
        )?
        .ok_or_else(|| Error::missing("asset", guid))?;
    let push = find_push(db, &world, commit)?;
    let sql = format!("{VERSIONS} AND assets.guid = ?3 GROUP BY asset");
    let version = db.first(&sql, params![user, push.id, guid])?.ok_or_else(|| {
        let commit = &push.commit_id;
        Error::NotFound(format!("commit {commit} did not publish {guid}; name another commit"))
    })?;
    package(db, version, &push)
}

pub fn fetch_world(
    db: &Connection,
    user: &str,
    world: &str,
    commit: Option<&str>,
) -> Result<Vec<Package>> {
    worlds::visible(db, user, world)?;
    let push = find_push(db, world, commit)?;
    let sql = format!("{VERSIONS} AND world = ?3 GROUP BY asset ORDER BY assets.name");
    let versions = db.all(&sql, params![user, push.id, world])?;
    if versions.is_empty() {
        return Err(nothing_published());
    }
    versions.into_iter().map(|version| package(db, version, &push)).collect()
}

/// The guids of the assets that have this name, among those that the user can install.
pub fn named(db: &Connection, user: &str, name: &str) -> Result<Vec<String>> {
    db.all(
        "SELECT guid FROM assets WHERE name = ? AND audience IN ('*', ?) ORDER BY id",
        [name, user],
    )
}

fn find_push(db: &Connection, world: &str, commit: Option<&str>) -> Result<Push> {
    let mut found: Vec<Push> = db.all(
        "SELECT id, commit_id FROM pushes
         WHERE world = ?1 AND substr(commit_id, 1, length(?2)) = ?2 ORDER BY id DESC LIMIT 2",
        [world, commit.unwrap_or_default()],
    )?;
    match (commit, found.len()) {
        (None, 0) => Err(nothing_published()),
        (None, _) | (_, 1) => Ok(found.remove(0)),
        (Some(commit), 0) => Err(Error::NotFound(format!(
            "there is no version {commit:?}; name a commit that was pushed, or leave out ref and commit"
        ))),
        (Some(commit), _) => Err(Error::Invalid(format!(
            "several commits start with {commit:?}; give more of the id"
        ))),
    }
}

fn nothing_published() -> Error {
    Error::NotFound("that world has published nothing; run zm push in it".into())
}

fn package(db: &Connection, version: Version, push: &Push) -> Result<Package> {
    let files = db.all("SELECT path, blob FROM version_files WHERE version = ?", [version.id])?;
    Ok(Package {
        guid: version.guid,
        name: version.name,
        world: version.world,
        commit: push.commit_id.clone(),
        dependencies: db.all("SELECT value FROM json_each(?)", [version.dependencies])?,
        files: files.into_iter().collect(),
    })
}
