//! What is known about one asset or world.

use std::collections::{BTreeMap, HashSet, VecDeque};

use rusqlite::{Connection, params};
use serde::Serialize;

use super::assets::{self, SEARCHED_FILE_BYTES};
use super::engage::{self, Review, Standing};
use super::identity;
use super::query::Query;
use super::sql::{Sql, Time, record};
use super::worlds::{self, World};
use crate::Result;

record!(Asset {
    asset_guid: String,
    owning_world: String,
    kind: String,
    display_name: String,
    description: String,
    import_hint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    compat_tier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_score: Option<i64>,
    score: i64,
    pulled_into_count: i64,
    updated_at: Time,
});

record!(FileSize { path: String, size: i64 });

record!(Pull {
    world_guid: String,
    world_name: String,
    with_compat_layer: bool,
    resolved_commit: Option<String>,
    pulled_at: Time,
});

#[derive(Serialize)]
pub struct AssetDetail {
    #[serde(flatten)]
    asset: Asset,
    #[serde(flatten)]
    standing: Standing,
    commit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    license: Option<String>,
    tags: Vec<String>,
    capabilities: Vec<String>,
    conforms_to: Vec<String>,
    provides_schema: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    readme: Option<String>,
    files: Vec<FileSize>,
    reviews: Vec<Review>,
}

#[derive(Serialize)]
pub struct WorldDetail {
    #[serde(flatten)]
    world: World,
    #[serde(flatten)]
    standing: Standing,
    owner: String,
    /// Said to everyone else, so that a client does not wait for a tab.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    opens_for_owner_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    forked_from: Option<String>,
}

#[derive(Serialize)]
pub struct WorldSummary {
    guid: String,
    name: String,
    asset_count: i64,
    kinds: BTreeMap<String, i64>,
    file_count: i64,
    fork_count: i64,
}

#[derive(Serialize)]
pub struct Dependency {
    #[serde(flatten)]
    asset: Asset,
    depth: u32,
}

/// The caller has checked that the user may see it.
pub(super) fn asset(db: &Connection, id: i64) -> Result<Asset> {
    db.one(
        "SELECT guid AS asset_guid, world AS owning_world, kind, name AS display_name, description,
             '/source/' || substr(path, length(rtrim(path, replace(path, '/', ''))) + 1) AS import_hint, score, pulls AS pulled_into_count,
             updated AS updated_at,
             (SELECT compat_tier FROM reviews WHERE asset = guid ORDER BY rowid DESC) AS compat_tier,
             (SELECT CAST(round((total(usability) + total(code_quality) + total(performance))
                  / (count(usability) + count(code_quality) + count(performance))) AS INTEGER)
              FROM reviews WHERE asset = guid) AS agent_score
         FROM assets WHERE id = ?",
        [id],
    )
}

pub(super) fn assets(db: &Connection, ids: Vec<i64>) -> Result<Vec<Asset>> {
    ids.into_iter().map(|id| asset(db, id)).collect()
}

pub fn asset_detail(db: &Connection, user: &str, guid: &str) -> Result<AssetDetail> {
    let assets::Stored { id, commit_id, .. } = assets::visible(db, user, guid)?;
    let facet = |facet: &str| {
        db.all("SELECT value FROM facets WHERE asset = ? AND facet = ?", params![id, facet])
    };
    let readme: Option<Vec<u8>> = db.first(
        "SELECT content FROM asset_files
         WHERE asset = ? AND lower(path) = 'readme.md' AND length(content) <= ?",
        params![id, SEARCHED_FILE_BYTES as i64],
    )?;
    Ok(AssetDetail {
        asset: asset(db, id)?,
        standing: engage::standing(db, user, guid)?,
        commit: commit_id,
        license: facet("license")?.pop(),
        tags: facet("tag")?,
        capabilities: facet("capability")?,
        conforms_to: facet("conforms_to")?,
        provides_schema: facet("provides_schema")?,
        readme: readme.map(|bytes| String::from_utf8_lossy(&bytes).into()),
        files: db.all(
            "SELECT path, length(content) AS size FROM asset_files WHERE asset = ? ORDER BY path",
            [id],
        )?,
        reviews: engage::reviews(db, user, guid)?,
    })
}

/// The assets that name this one as a dependency.
pub fn dependents(db: &Connection, user: &str, guid: &str, query: &Query) -> Result<Vec<Asset>> {
    assets::visible(db, user, guid)?;
    let naming = "a.id IN (SELECT asset FROM facets WHERE facet = 'dependency' AND value = ?)";
    related(db, user, naming, guid, query)
}

/// The assets that this one names as dependencies.
pub fn children(db: &Connection, user: &str, guid: &str, query: &Query) -> Result<Vec<Asset>> {
    assets::visible(db, user, guid)?;
    related(db, user, DEPENDENCIES, guid, query)
}

const DEPENDENCIES: &str = "a.guid IN (
    SELECT value FROM assets own CROSS JOIN facets ON asset = own.id
    WHERE own.guid = ? AND facet = 'dependency')";

const SCHEMA_PROVIDERS: &str = "a.id IN (
    SELECT provides.asset FROM assets own
    CROSS JOIN facets conforms ON conforms.asset = own.id AND conforms.facet = 'conforms_to'
    CROSS JOIN facets provides ON provides.facet = 'provides_schema' AND provides.value = conforms.value
    WHERE own.guid = ?)";

fn related(
    db: &Connection,
    user: &str,
    relation: &str,
    guid: &str,
    query: &Query,
) -> Result<Vec<Asset>> {
    let rows = query.assets(user, None).and(relation, Some(guid.to_owned()));
    let statement = rows.wrap("SELECT a.id FROM ", " ORDER BY a.name, a.id");
    assets(db, statement.page(db, query.limit.unwrap_or(u32::MAX), query.offset)?)
}

/// All that an asset needs, nearest first; with `conforms`, also the providers of its schemas.
pub fn closure(db: &Connection, user: &str, guid: &str, query: &Query) -> Result<Vec<Dependency>> {
    assets::visible(db, user, guid)?;
    let relations = [Some(DEPENDENCIES), query.conforms.then_some(SCHEMA_PROVIDERS)];
    let mut seen = HashSet::from([guid.to_owned()]);
    let mut queue = VecDeque::from([(guid.to_owned(), 1)]);
    let mut closure = Vec::new();
    while let Some((guid, depth)) = queue.pop_front()
        && query.depth.is_none_or(|deepest| depth <= deepest)
    {
        for relation in relations.into_iter().flatten() {
            for asset in related(db, user, relation, &guid, &Query::default())? {
                if seen.insert(asset.asset_guid.clone()) {
                    queue.push_back((asset.asset_guid.clone(), depth + 1));
                    closure.push(Dependency { asset, depth });
                }
            }
        }
    }
    Ok(closure)
}

/// The worlds that use an asset, as far as the user may see them.
pub fn pulls(db: &Connection, user: &str, guid: &str, query: &Query) -> Result<Vec<Pull>> {
    assets::visible(db, user, guid)?;
    db.all(
        "SELECT guid AS world_guid, name AS world_name, with_compat_layer, resolved_commit,
                p.created AS pulled_at
         FROM pulls p JOIN worlds ON guid = world
         WHERE asset = ? AND audience IN ('*', ?) ORDER BY p.created DESC LIMIT ?",
        params![guid, user, query.limit()],
    )
}

pub fn world_detail(db: &Connection, user: &str, guid: &str) -> Result<WorldDetail> {
    let world = worlds::visible(db, user, guid)?;
    Ok(WorldDetail {
        standing: engage::standing(db, user, guid)?,
        owner: identity::profile(db, &world.owner_user_id)?.username,
        opens_for_owner_only: world.owner_user_id != user,
        forked_from: db.first(
            "SELECT source.guid FROM worlds fork JOIN worlds source ON source.guid = fork.forked_from
             WHERE fork.guid = ? AND source.audience IN ('*', ?)",
            [guid, user],
        )?,
        world,
    })
}

pub fn world_summary(db: &Connection, user: &str, guid: &str) -> Result<WorldSummary> {
    let world = worlds::visible(db, user, guid)?;
    let kinds = kinds(db, user, Some(guid))?;
    Ok(WorldSummary {
        asset_count: kinds.iter().map(|kind| kind.count).sum(),
        kinds: kinds.into_iter().map(|kind| (kind.name, kind.count)).collect(),
        file_count: db.one("SELECT count(blob) FROM entries WHERE world = ?", [guid])?,
        fork_count: db.one(
            "SELECT count(*) FROM worlds WHERE forked_from = ? AND audience IN ('*', ?)",
            [guid, user],
        )?,
        guid: world.guid,
        name: world.name,
    })
}

record!(Count { name: String, count: i64 });

/// How many assets of each kind the user can see, in one world or in all.
pub fn kinds(db: &Connection, user: &str, world: Option<&str>) -> Result<Vec<Count>> {
    Query::default()
        .assets(user, None)
        .and("a.world = ?", world.map(str::to_owned))
        .wrap("SELECT kind AS name, count(*) AS count FROM ", " GROUP BY 1 ORDER BY 2 DESC, 1")
        .page(db, u32::MAX, 0)
}
