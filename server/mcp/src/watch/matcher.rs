//! The conditions that a watcher waits for.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::base::{Failure, Result};

/// The argument: exactly one field is given.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct MatcherArgument {
    /// Any JSON
    #[serde(default, deserialize_with = "even_null")]
    #[schemars(with = "Value")]
    equals: Option<Value>,
    non_nil: Option<bool>,
    gte: Option<serde_json::Number>,
    /// Files only
    exists: Option<bool>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Matcher {
    Equals(Value),
    NonNil(bool),
    Gte(serde_json::Number),
    Exists(bool),
}

impl MatcherArgument {
    pub fn into_matcher(self, on_file: bool) -> Result<Matcher> {
        let others = [
            self.non_nil.map(Matcher::NonNil),
            self.gte.map(Matcher::Gte),
            self.exists.map(Matcher::Exists),
        ];
        let mut given: Vec<_> = others.into_iter().flatten().collect();
        // Some models fill every field that they do not use with null.
        given.extend(
            self.equals.filter(|it| !it.is_null() || given.is_empty()).map(Matcher::Equals),
        );
        match (given.pop(), given.is_empty()) {
            (Some(Matcher::Exists(_)), true) if !on_file => Err(Failure::argument(
                "`matcher.exists` needs vfs_path. For a script's value, use non_nil.",
            )),
            (Some(matcher), true) => Ok(matcher),
            _ => Err(Failure::argument(
                "`matcher` takes exactly one of equals, non_nil, gte and exists.",
            )),
        }
    }
}

impl Matcher {
    /// A missing file is null. A file also counts as its trimmed text, and as the JSON it spells.
    pub(super) fn accepts(&self, value: &Value, on_file: bool) -> bool {
        let spelled = || {
            let text = value.as_str().filter(|_| on_file)?.trim_start_matches('\u{feff}').trim();
            Some([serde_json::from_str(text).unwrap_or_else(|_| text.into()), text.into()])
        };
        let compares = matches!(self, Self::Equals(_) | Self::Gte(_));
        self.holds_for(value)
            || (compares && spelled().iter().flatten().any(|it| self.holds_for(it)))
    }

    fn holds_for(&self, value: &Value) -> bool {
        match self {
            Self::Equals(wanted) => same(wanted, value),
            Self::NonNil(present) | Self::Exists(present) => value.is_null() != *present,
            Self::Gte(least) => value.as_f64().is_some_and(|number| Some(number) >= least.as_f64()),
        }
    }
}

/// Equality as Luau has it: key order does not count, 1 is 1.0, and there is one empty table.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        (Value::Array(list), Value::Object(map)) | (Value::Object(map), Value::Array(list)) => {
            list.is_empty() && map.is_empty()
        }
        _ => a == b,
    }
}
