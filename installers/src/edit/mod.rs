//! Editors: text in, text out. They change the bytes of what they are asked to, and no others.
//!
//! A format supplies a [`Syntax`]: a parser and three splices. This module walks the paths, decides
//! what to splice, and parses each result to check that nothing else changed.

mod brackets;
mod json;
pub mod markdown;
mod text;
mod toml;
mod tree;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use text::normalized;
use text::split_bom;
use tree::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Json,
    /// JSON with comments and trailing commas.
    Jsonc,
    Json5,
    Toml,
}

/// One step of the path to a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Key(String),
    /// The item of a list that equals this value or, for a map, has these fields.
    Item(Value),
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

/// Why a text was not edited. It never quotes the text.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Refusal {
    pub line: usize,
    pub cause: String,
}

impl Refusal {
    fn new(text: &str, offset: usize, cause: impl ToString) -> Self {
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Self { line, cause: cause.to_string() }
    }
}

/// What a format has to supply. A `trail` holds the nodes from the root to the one meant.
trait Syntax {
    /// Refuses duplicate keys. A text with no value gives an empty map.
    fn parse<'a>(&self, text: &'a str) -> Result<Node<'a>, Refusal>;
    /// Adds a member to a map or, with no key, an item to a list.
    fn insert(&self, text: &str, trail: &[&Node], key: Option<&str>, value: &Value) -> String;
    fn replace(&self, text: &str, trail: &[&Node], value: &Value) -> String;
    fn remove(&self, text: &str, trail: &[&Node]) -> String;
}

/// What a text holds at a path.
pub struct Found {
    pub value: Option<Value>,
    /// How many steps of the path exist.
    pub depth: usize,
}

impl Format {
    pub fn get(self, text: &str, path: &[Step]) -> Result<Found, Refusal> {
        let (_, text) = split_bom(text);
        let root = self.syntax().parse(text)?;
        let trail = root.follow(text, path)?;
        Ok(Found {
            value: trail.get(path.len()).map(|node| node.to_value()),
            depth: trail.len() - 1,
        })
    }

    /// Sets `value` at `path`. A map is set field by field, so other fields in it stay.
    pub fn set(self, text: &str, path: &[Step], value: &Value) -> Result<String, Refusal> {
        let (bom, text) = split_bom(text);
        let root = self.syntax().parse(text)?;
        Ok([bom, &self.merge(text, &root, path, value)?].concat())
    }

    /// Removes the value at `path`, if there is one.
    pub fn remove(self, text: &str, path: &[Step]) -> Result<String, Refusal> {
        let (bom, body) = split_bom(text);
        let root = self.syntax().parse(body)?;
        let trail = root.follow(body, path)?;
        if path.is_empty() || trail.len() <= path.len() {
            return Ok(text.into());
        }
        let edited = self.syntax().remove(body, &trail);
        self.verify(&edited, &root, path, None).ok_or_else(|| unverified(body, &trail))?;
        Ok([bom, &edited].concat())
    }

    /// Makes the first change that `value` calls for, then looks again.
    fn merge(self, text: &str, root: &Node, at: &[Step], value: &Value) -> Result<String, Refusal> {
        let Some((path, wanted)) = first_difference(text, root, at, value)? else {
            return Ok(text.into());
        };
        let trail = root.follow(text, &path)?;
        let missing = &path[trail.len() - 1..];
        let is_null = trail.last().is_some_and(|node| node.is_null());
        let edited = match missing.split_first() {
            Some((step, below)) if !is_null => {
                let key = if let Step::Key(key) = step { Some(key.as_str()) } else { None };
                self.syntax().insert(text, &trail, key, &nested(below, wanted))
            }
            _ => self.syntax().replace(text, &trail, &nested(missing, wanted)),
        };
        let checked = self.verify(&edited, root, &path, Some(wanted));
        self.merge(&edited, &checked.ok_or_else(|| unverified(text, &trail))?, at, value)
    }

    /// Parses `edited`, provided that it holds `wanted` at `path` and is as `before` elsewhere.
    fn verify<'a>(
        self,
        edited: &'a str,
        before: &Node,
        path: &[Step],
        wanted: Option<&Value>,
    ) -> Option<Node<'a>> {
        let after = self.syntax().parse(edited).ok()?;
        let found = after.follow(edited, path).ok()?.get(path.len()).map(|node| node.to_value());
        (found.as_ref() == wanted && tree::same_outside(Some(before), Some(&after), path))
            .then_some(after)
    }

    fn syntax(self) -> &'static dyn Syntax {
        match self {
            Self::Json => &json::Json::Strict,
            Self::Jsonc => &json::Json::Commented,
            Self::Json5 => &json::Json::Five,
            Self::Toml => &toml::Toml,
        }
    }
}

/// The first place at or below `path` where the tree lacks what `value` holds.
fn first_difference<'v>(
    text: &str,
    root: &Node,
    path: &[Step],
    value: &'v Value,
) -> Result<Option<(Vec<Step>, &'v Value)>, Refusal> {
    match (root.follow(text, path)?.get(path.len()), value) {
        (Some(node), Value::Object(fields)) if !node.is_null() => fields
            .iter()
            .map(|(key, field)| {
                first_difference(text, root, &[path, &[key.as_str().into()]].concat(), field)
            })
            .find_map(Result::transpose)
            .transpose(),
        (Some(node), _) if node.to_value() == *value => Ok(None),
        _ => Ok(Some((path.to_vec(), value))),
    }
}

/// `value` inside the containers that `path` leads through.
fn nested(path: &[Step], value: &Value) -> Value {
    path.iter().rfold(value.clone(), |inner, step| match step {
        Step::Key(key) => json!({ key: inner }),
        Step::Item(_) => json!([inner]),
    })
}

fn unverified(text: &str, trail: &[&Node]) -> Refusal {
    let offset = trail.last().map_or(0, |node| node.start);
    Refusal::new(text, offset, "this layout cannot be edited without disturbing other settings")
}
