//! Cached statements, and rows as typed records.

use chrono::{DateTime, SecondsFormat, Utc};
use rusqlite::{
    Connection, OptionalExtension, Params, Row,
    types::{FromSql, FromSqlResult, ValueRef},
};
use serde::{Serialize, Serializer};

use crate::Result;

pub trait Record: Sized {
    fn from_row(row: &Row) -> rusqlite::Result<Self>;
}

/// Declares a serializable struct whose fields are read from the columns of the same names.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, serde::Serialize)]
        pub struct $name { $($(#[$field_meta])* pub $field: $type),* }

        impl $crate::store::sql::Record for $name {
            fn from_row(row: &rusqlite::Row) -> rusqlite::Result<Self> {
                Ok(Self { $($field: row.get(stringify!($field))?),* })
            }
        }
    };
}
pub(super) use record;

macro_rules! single_column {
    ($($type:ty),*) => {$(
        impl Record for $type {
            fn from_row(row: &Row) -> rusqlite::Result<Self> {
                row.get(0)
            }
        }
    )*};
}
single_column!(String, i64, Vec<u8>);

impl<A: FromSql, B: FromSql> Record for (A, B) {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        row.try_into()
    }
}

pub trait Sql {
    /// Runs a change, and counts the rows that it touched.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;
    fn all<T: Record>(&self, sql: &str, params: impl Params) -> Result<Vec<T>>;
    fn first<T: Record>(&self, sql: &str, params: impl Params) -> Result<Option<T>>;

    /// The row of a query that always has one.
    fn one<T: Record>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.first(sql, params)?.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }
}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn all<T: Record>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.prepare_cached(sql)?.query_map(params, T::from_row)?.collect::<Result<_, _>>()?)
    }

    fn first<T: Record>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query_row(params, T::from_row).optional()?)
    }
}

/// Epoch milliseconds in the database, RFC 3339 on the wire.
#[derive(Clone, Copy, Debug)]
pub struct Time(pub DateTime<Utc>);

impl FromSql for Time {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Ok(Self(DateTime::from_timestamp_millis(value.as_i64()?).unwrap_or_default()))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

pub const MINUTE: i64 = 60_000;
pub const DAY: i64 = 24 * 60 * MINUTE;

pub fn now() -> i64 {
    Utc::now().timestamp_millis()
}

/// An id such as `wld_3f2a…`. Its 74 random bits cannot be guessed, and more would cost agents tokens.
pub fn new_id(prefix: &str) -> String {
    format!("{prefix}_{:.20}", uuid::Uuid::new_v4().simple().to_string())
}
