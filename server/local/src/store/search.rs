//! Finding assets and worlds.

use rusqlite::{Connection, params};
use serde::Serialize;

use super::assets;
use super::chunks::{self, Chunk};
use super::inspect::{self, Asset, Count};
use super::query::{NAMED_WORLD, Query, Rows};
use super::sql::{Sql, record};
use super::words::Words;
use super::worlds::{self, World};
use crate::{Error, Result};

/// A match counts most in the name, then in the description and tags, the readme and the source.
const RELEVANCE: &str = "bm25(asset_text, 10, 4, 2, 1), a.id DESC";

#[derive(Serialize)]
pub struct Hit {
    #[serde(flatten)]
    asset: Asset,
    matched_chunks: Vec<Chunk>,
}

pub struct Page<T> {
    pub items: Vec<T>,
    pub total: i64,
    pub mode: &'static str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum FeedItem {
    World(World),
    Asset(Asset),
}

/// The rows that have every word of the query or, when none has, any of them.
struct Matches {
    rows: Rows,
    total: i64,
    expression: Option<String>,
}

impl Matches {
    fn find(db: &Connection, query: &Query, select: impl Fn(Option<&str>) -> Rows) -> Result<Self> {
        let attempt = |expression: Option<String>| -> Result<Self> {
            let rows = select(expression.as_deref());
            Ok(Self { total: rows.count(db)?, rows, expression })
        };
        let words = query.words();
        let strict = attempt(words.as_ref().map(Words::all))?;
        match words {
            Some(words) if strict.total == 0 => attempt(Some(words.any())),
            _ => Ok(strict),
        }
    }

    fn page<T>(&self, items: Vec<T>) -> Page<T> {
        let mode = if self.expression.is_some() { "bm25" } else { "structured" };
        Page { items, total: self.total, mode }
    }
}

/// The assets of one world, or of all.
pub fn assets(
    db: &Connection,
    user: &str,
    query: &Query,
    world: Option<&str>,
) -> Result<Page<Hit>> {
    let chunks_per_hit = query.chunks_per_hit.unwrap_or(2);
    if !(1..=10).contains(&chunks_per_hit) {
        return Err(Error::Invalid("chunks_per_hit takes a whole number from 1 to 10".into()));
    }
    let matches = Matches::find(db, query, |expression| {
        query.assets(user, expression).and("a.world = ?", world.map(str::to_owned))
    })?;
    let order = match matches.expression {
        Some(_) if query.by_relevance() => RELEVANCE.into(),
        _ => format!("a.{} DESC, a.id DESC", query.sort_column()),
    };
    let words = query.words().filter(|_| query.include_matched_chunks != Some(false));
    let hits = ordered_ids(db, matches.rows.clone(), &order, query)?.into_iter().map(|id| {
        let matched_chunks = match &words {
            Some(words) => chunks::best(db, id, words, chunks_per_hit as usize)?,
            None => Vec::new(),
        };
        Ok(Hit { asset: inspect::asset(db, id)?, matched_chunks })
    });
    Ok(matches.page(hits.collect::<Result<_>>()?))
}

fn ordered_ids(db: &Connection, rows: Rows, order: &str, query: &Query) -> Result<Vec<i64>> {
    let statement = rows.wrap("SELECT a.id FROM ", &format!(" ORDER BY {order}"));
    statement.page(db, query.limit(), query.offset)
}

pub fn worlds(db: &Connection, user: &str, query: &Query) -> Result<Page<World>> {
    let matches = Matches::find(db, query, |expression| query.worlds(user, expression))?;
    let mut statement = matches.rows.clone().wrap("SELECT w.guid FROM ", " ORDER BY ");
    if let Some(expression) = matches.expression.as_ref().filter(|_| query.by_relevance()) {
        statement = statement.then(Rows::new(NAMED_WORLD, expression).wrap("", " DESC, "));
    }
    let statement = statement.wrap("", &format!("w.{} DESC, w.id DESC", query.sort_column()));
    let guids: Vec<String> = statement.page(db, query.limit(), query.offset)?;
    let worlds = guids.iter().map(|guid| worlds::visible(db, user, guid));
    Ok(matches.page(worlds.collect::<Result<_>>()?))
}

/// Assets that share words with this one's name, tags, capabilities or description.
pub fn similar(db: &Connection, user: &str, guid: &str, query: &Query) -> Result<Vec<Asset>> {
    let id = assets::visible(db, user, guid)?.id;
    let text: String = db.one(
        "SELECT concat_ws(' ', name, (SELECT group_concat(value, ' ') FROM facets
             WHERE asset = id AND +facet IN ('tag', 'capability')), description)
         FROM assets WHERE id = ?",
        [id],
    )?;
    let expression = format!("{{name about}}: ({})", Words::of(&text).any());
    let others = query.assets(user, Some(&expression)).and("a.id <> ?", Some(id));
    inspect::assets(db, ordered_ids(db, others, RELEVANCE, query)?)
}

/// A page of worlds and assets in one order, and the cursor of the next page.
pub fn feed(
    db: &Connection,
    user: &str,
    query: &Query,
    only: Option<&str>,
) -> Result<(Vec<FeedItem>, Option<String>)> {
    let (worlds, assets) = match only {
        None => (query.kind.is_none(), true),
        Some("world") => (true, false),
        Some("asset") => (false, true),
        Some(_) => return Err(Error::Invalid("kind takes world or asset".into())),
    };
    let key = query.sort_column();
    let matches = Matches::find(db, query, |expression| {
        let worlds = query.worlds(user, expression).and("?", Some(worlds));
        let assets = query.assets(user, expression).and("?", Some(assets));
        worlds
            .wrap(&format!("(SELECT w.guid AS world, w.id AS id, w.{key} AS key FROM "), "")
            .then(assets.wrap(&format!(" UNION ALL SELECT NULL, a.id, a.{key} FROM "), ")"))
    })?;
    let statement = matches.rows.wrap("SELECT * FROM ", " ORDER BY key DESC, id DESC");
    let rows: Vec<Entry> = statement.page(db, query.limit(), query.offset)?;
    let items = rows.into_iter().map(|entry| match entry.world {
        Some(guid) => worlds::visible(db, user, &guid).map(FeedItem::World),
        None => inspect::asset(db, entry.id).map(FeedItem::Asset),
    });
    let next = i64::from(query.offset) + i64::from(query.limit());
    Ok((items.collect::<Result<_>>()?, (next < matches.total).then(|| next.to_string())))
}

record!(Entry { world: Option<String>, id: i64 });

/// The values of some facets that start with the query's prefix, the most used first.
pub fn values(db: &Connection, user: &str, facets: &[&str], query: &Query) -> Result<Vec<Count>> {
    let prefix = query.prefix.as_deref().unwrap_or_default();
    db.all(
        "SELECT value AS name, count(DISTINCT asset) AS count
         FROM facets CROSS JOIN assets ON id = asset
         WHERE facet IN (SELECT atom FROM json_each(?1)) AND audience IN ('*', ?2)
             AND value BETWEEN ?3 AND ?3 || char(0x10FFFF)
         GROUP BY value ORDER BY count DESC, value LIMIT ?4",
        params![serde_json::json!(facets).to_string(), user, prefix, query.limit()],
    )
}
