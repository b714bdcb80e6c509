//! The parameters of a listing, and the SQL that they turn into.

use rusqlite::{Connection, params_from_iter, types::Value};
use serde::Deserialize;

use super::sql::{DAY, Record, Sql, now};
use super::words::Words;
use crate::{Error, Result};

#[derive(Clone, Default, Deserialize)]
pub struct Query {
    pub q: Option<String>,
    pub kind: Option<String>,
    pub asset_kind: Option<String>,
    pub lang: Option<String>,
    pub capability: Option<String>,
    pub tag: Option<String>,
    pub license: Option<String>,
    pub conforms_to: Option<String>,
    pub provides_schema: Option<String>,
    pub prefix: Option<String>,
    pub sort: Option<Sort>,
    pub window: Option<Window>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
    #[serde(default)]
    pub offset: u32,
    pub include_matched_chunks: Option<bool>,
    pub chunks_per_hit: Option<u32>,
    pub depth: Option<u32>,
    #[serde(default)]
    pub conforms: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    Hot,
    Top,
    Popular,
    New,
    Similar,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Window {
    Day,
    Week,
    Month,
    Quarter,
    Year,
    All,
}

impl Query {
    /// Turns the cursor into the offset that it stands for.
    pub fn checked(mut self) -> Result<Self> {
        if let Some(cursor) = self.cursor.take() {
            let rule = "pass the next_cursor of the page before, or leave it out";
            self.offset = cursor
                .parse()
                .map_err(|_| Error::Invalid(format!("cursor {cursor:?} is not known; {rule}")))?;
        }
        Ok(self)
    }

    pub fn limit(&self) -> u32 {
        self.limit.unwrap_or(20).clamp(1, 100)
    }

    pub(super) fn words(&self) -> Option<Words> {
        self.q.as_deref().filter(|q| !q.trim().is_empty()).map(Words::of)
    }

    /// Whether text matches are ordered by how well they match.
    pub(super) fn by_relevance(&self) -> bool {
        matches!(self.sort, None | Some(Sort::Similar))
    }

    /// The column, of both worlds and assets, that holds the order.
    pub(super) fn sort_column(&self) -> &'static str {
        match self.sort {
            None | Some(Sort::Hot | Sort::Similar) => "heat",
            Some(Sort::Top) => "score",
            Some(Sort::Popular) => "pulls",
            Some(Sort::New) => "created",
        }
    }

    fn since(&self) -> Option<i64> {
        let days = match self.window? {
            Window::Day => 1,
            Window::Week => 7,
            Window::Month => 30,
            Window::Quarter => 91,
            Window::Year => 365,
            Window::All => return None,
        };
        Some(now() - days * DAY)
    }

    /// Those that tend to match the fewest assets come first.
    fn facets(&self) -> impl Iterator<Item = (&'static str, String)> {
        [
            ("provides_schema", &self.provides_schema),
            ("conforms_to", &self.conforms_to),
            ("capability", &self.capability),
            ("tag", &self.tag),
            ("license", &self.license),
            ("lang", &self.lang),
        ]
        .into_iter()
        .filter_map(|(facet, value)| Some((facet, value.clone()?)))
    }

    /// The assets, as `a`, that `user` may see and that pass the filters and the FTS5 expression.
    pub(super) fn assets(&self, user: &str, expression: Option<&str>) -> Rows {
        // CROSS JOIN and the unary plus keep SQLite on the text index or on the sort's index.
        let mut rows = match expression {
            Some(expression) => Rows::new(
                "asset_text CROSS JOIN assets a ON a.id = asset_text.rowid WHERE asset_text MATCH ?",
                expression,
            )
            .and("+a.audience IN ('*', ?)", Some(user.to_owned())),
            None => Rows::new("assets a WHERE +a.audience IN ('*', ?)", user),
        };
        // The text, or else the first facet, yields the candidates. Other facets only test them.
        for (place, (facet, value)) in self.facets().enumerate() {
            let tagged = format!("SELECT asset FROM facets WHERE facet = '{facet}' AND value = ?");
            let condition = match (expression, place) {
                (None, 0) => format!("a.id IN ({tagged})"),
                _ => format!("({tagged} AND asset = a.id) NOTNULL"),
            };
            rows = rows.and(&condition, Some(value));
        }
        rows.and("a.kind = ?", self.kind.clone()).and("a.updated >= ?", self.since())
    }

    /// The worlds, as `w`, that `user` may see, that hold an asset which passes the filters, and
    /// whose name or assets match the FTS5 expression.
    pub(super) fn worlds(&self, user: &str, expression: Option<&str>) -> Rows {
        let holding = |assets: Rows| assets.wrap("w.guid IN (SELECT a.world FROM ", ")");
        let mut rows = Rows::new("worlds w WHERE w.audience IN ('*', ?)", user)
            .and("w.updated >= ?", self.since());
        if self.kind.is_some() || self.facets().next().is_some() {
            rows = rows.then(holding(self.assets(user, None)).wrap(" AND ", ""));
        }
        match expression {
            Some(expression) => rows
                .then(Rows::new(NAMED_WORLD, expression).wrap(" AND (", " OR "))
                .then(holding(Self::default().assets(user, Some(expression))).wrap("", ")")),
            None => rows,
        }
    }
}

pub(super) const NAMED_WORLD: &str = "w.id IN (SELECT rowid FROM world_text(?))";

/// A piece of SQL with the values of its parameters. Users' text is only ever among the values.
#[derive(Clone)]
pub(super) struct Rows {
    sql: String,
    values: Vec<Value>,
}

impl Rows {
    pub fn new(sql: &str, value: &str) -> Self {
        Self { sql: sql.into(), values: vec![value.to_owned().into()] }
    }

    /// Adds a condition, if there is a value for it.
    pub fn and(mut self, condition: &str, value: Option<impl Into<Value>>) -> Self {
        if let Some(value) = value {
            self.sql.extend([" AND ", condition]);
            self.values.push(value.into());
        }
        self
    }

    pub fn wrap(self, before: &str, after: &str) -> Self {
        Self { sql: format!("{before}{}{after}", self.sql), ..self }
    }

    pub fn then(mut self, next: Self) -> Self {
        self.sql += &next.sql;
        self.values.extend(next.values);
        self
    }

    pub fn count(&self, db: &Connection) -> Result<i64> {
        db.one(&format!("SELECT count(*) FROM {}", self.sql), params_from_iter(&self.values))
    }

    /// Runs a whole, ordered statement.
    pub fn page<T: Record>(mut self, db: &Connection, limit: u32, offset: u32) -> Result<Vec<T>> {
        self.values.extend([limit.into(), offset.into()]);
        db.all(&format!("{} LIMIT +? OFFSET +?", self.sql), params_from_iter(self.values))
    }
}
