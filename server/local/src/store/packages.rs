//! Fetching a published asset, as it is now or as any push left it.

use std::collections::BTreeSet;

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use zeromind_common::layout::{library_of, name_and_type};

use super::files::{Files, SOURCE, StepTag, Tree, ancestors};
use super::sql::{Sql, record};
use super::worlds;
use crate::{Error, Result};

/// One version of an asset, or of a whole world as a library.
#[derive(Default)]
pub struct Package {
    pub guid: String,
    pub name: String,
    pub world: String,
    pub commit: String,
    /// Of its folder in its own world, from `/source`.
    pub path: String,
    /// The folder of that world, from `/source`, that its requires never leave. `None` if one starts
    /// at `/source`, so that it works only at its own path.
    pub reach: Option<String>,
    pub pins: Vec<Pin>,
    /// By their paths in its folder.
    pub files: Tree,
}

/// A dependency, exactly as an asset was built with it.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Pin {
    pub guid: String,
    /// `None` for an asset of the same push.
    pub commit: Option<String>,
    /// Of its folder in the dependent's world, from `/source`.
    pub path: String,
}

/// The files of a push that are in no asset. They go only with the whole world.
#[derive(Serialize, Deserialize)]
pub struct LooseFiles {
    pub commit_number: i64,
    /// The commit's files and folders that are not the world's own work, or may not leave it.
    pub left_out: BTreeSet<String>,
    pub pins: Vec<Pin>,
}

impl Package {
    pub fn is_library(&self) -> bool {
        self.guid == self.world
    }
}

impl Pin {
    pub fn is_library(&self) -> bool {
        library_of(&self.path).is_some()
    }
}

record!(Push { id: i64, commit_id: String, loose: Option<String> });
record!(Version {
    id: i64,
    guid: String,
    name: String,
    world: String,
    path: String,
    reach: Option<String>,
    pins: String,
    is_visible: bool,
});

/// The versions of push `?2`, and whether user `?1` may see them. What is withdrawn is its owner's alone.
const VERSIONS: &str = "
    SELECT max(versions.id) AS id, assets.guid, assets.name, world, versions.path, reach, pins,
        assets.audience = '*' OR worlds.owner = ?1 AS is_visible
    FROM assets JOIN worlds ON worlds.guid = world JOIN versions ON asset = assets.id
    WHERE ?2 BETWEEN first_push AND last_push";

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

/// A push's loose files, as a package, and its assets.
pub fn fetch_world(
    db: &Connection,
    user: &str,
    world: &str,
    commit: Option<&str>,
) -> Result<(Package, Vec<Package>)> {
    let name = worlds::visible(db, user, world)?.name;
    let push = find_push(db, world, commit)?;
    let sql = format!("{VERSIONS} AND world = ?3 GROUP BY asset ORDER BY versions.path");
    let versions: Vec<Version> = db.all(&sql, params![user, push.id, world])?;
    let (mut loose, mut pins) = (Tree::new(), Vec::new());
    if let Some(json) = &push.loose {
        let mut pushed: LooseFiles = serde_json::from_str(json).map_err(std::io::Error::from)?;
        pushed.left_out.extend(versions.iter().map(|version| format!("{SOURCE}/{}", version.path)));
        let files = Files { db, world, step: &StepTag::new("") };
        for (path, blob) in files.tree_at(pushed.commit_number)? {
            if !ancestors(&path).chain([&*path]).any(|place| pushed.left_out.contains(place)) {
                loose.insert(path[SOURCE.len() + 1..].into(), blob);
            }
        }
        pins = pushed.pins;
    }
    let visible = versions.into_iter().filter(|version| version.is_visible);
    let assets: Vec<_> =
        visible.map(|version| package(db, version, &push)).collect::<Result<_>>()?;
    if assets.is_empty() && loose.is_empty() {
        return Err(nothing_published());
    }
    let (guid, world, commit) = (world.into(), world.into(), push.commit_id);
    Ok((Package { guid, name, world, commit, pins, files: loose, ..Package::default() }, assets))
}

/// The guids of the assets that have this name, with or without its type, among those that the user can install.
pub fn named(db: &Connection, user: &str, name: &str) -> Result<Vec<String>> {
    let typed = name_and_type(name);
    db.all(
        "SELECT guid FROM assets
         WHERE (name = ?1 OR (name = ?2 AND kind = ?3)) AND audience IN ('*', ?4) ORDER BY id",
        params![name, typed.map(|(name, _)| name), typed.map(|(_, kind)| kind), user],
    )
}

fn find_push(db: &Connection, world: &str, commit: Option<&str>) -> Result<Push> {
    let mut found: Vec<Push> = db.all(
        "SELECT id, commit_id, loose FROM pushes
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
        path: version.path,
        reach: version.reach,
        pins: serde_json::from_str(&version.pins).map_err(std::io::Error::from)?,
        files: files.into_iter().collect(),
    })
}
