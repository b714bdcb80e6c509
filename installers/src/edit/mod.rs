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
mod yaml;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use text::normalized;
use text::split_bom;
use tree::{Data, Layout, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Json,
    /// JSON with comments and trailing commas.
    Jsonc,
    Json5,
    Toml,
    Yaml,
}

/// One step of the path to a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Key(String),
    /// The item of a list that equals this value or, for a map, has these fields.
    Item(Value),
    /// The item at this position, for a path that leads on to a value inside it.
    Index(usize),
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
    /// Rewrites a string as a list of it, in a format whose readers take either.
    fn enlist(&self, _text: &str, _trail: &[&Node]) -> Option<String> {
        None
    }
}

/// What a text holds at a path.
pub struct Found {
    pub value: Option<Value>,
    /// How many steps of the path exist.
    pub depth: usize,
}

impl Format {
    pub fn get(self, text: &str, path: &[Step]) -> Result<Found, Refusal> {
        let text = &*self.with_list(split_bom(text).1, path)?;
        let root = self.syntax().parse(text)?;
        let trail = root.follow(text, path)?;
        // In YAML, a container that has lost its last member is a key with nothing after it.
        let value = |node: &&Node| match node.data {
            Data::Null if node.span.is_empty() => json!({}),
            _ => node.to_value(),
        };
        Ok(Found { value: trail.get(path.len()).map(value), depth: trail.len() - 1 })
    }

    /// Sets `value` at `path`. A map is set field by field, so other fields in it stay.
    pub fn set(self, text: &str, path: &[Step], value: &Value) -> Result<String, Refusal> {
        let (bom, body) = split_bom(text);
        let body = &*self.with_list(body, path)?;
        let edited = self.merge(body, &self.syntax().parse(body)?, path, value)?;
        Ok(if edited == body { text.into() } else { [bom, &edited].concat() })
    }

    /// Removes the value at `path`, if there is one.
    pub fn remove(self, text: &str, path: &[Step]) -> Result<String, Refusal> {
        let (bom, body) = split_bom(text);
        let body = &*self.with_list(body, path)?;
        let root = self.syntax().parse(body)?;
        let trail = root.follow(body, path)?;
        if path.is_empty() || trail.len() <= path.len() {
            return Ok(text.into());
        }
        check_unshared(body, &trail)?;
        let edited = self.syntax().remove(body, &trail);
        self.verify(&edited, &root, path, None).ok_or_else(|| unverified(body, &trail))?;
        Ok([bom, &edited].concat())
    }

    /// The text with a list where `path` looks for a string among others and finds a lone one.
    fn with_list<'t>(self, text: &'t str, path: &[Step]) -> Result<Cow<'t, str>, Refusal> {
        let [list @ .., Step::Item(Value::String(_))] = path else { return Ok(text.into()) };
        let root = self.syntax().parse(text)?;
        let trail = root.follow(text, list)?;
        let Some(lone) = trail.get(list.len()).filter(|node| matches!(node.data, Data::Text(_)))
        else {
            return Ok(text.into());
        };
        check_unshared(text, &trail)?;
        let Some(edited) = self.syntax().enlist(text, &trail) else { return Ok(text.into()) };
        self.verify(&edited, &root, list, Some(&json!([lone.to_value()])))
            .ok_or_else(|| unverified(text, &trail))?;
        Ok(edited.into())
    }

    /// Makes the first change that `value` calls for, then looks again.
    fn merge(self, text: &str, root: &Node, at: &[Step], value: &Value) -> Result<String, Refusal> {
        let Some((path, wanted)) = first_difference(text, root, at, value)? else {
            return Ok(text.into());
        };
        let trail = root.follow(text, &path)?;
        check_unshared(text, &trail)?;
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
            Self::Yaml => &yaml::Yaml,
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
        Step::Item(_) | Step::Index(_) => json!([inner]),
    })
}

/// An edit there would change other settings too, and a key beside it would hide what it holds.
fn check_unshared(text: &str, trail: &[&Node]) -> Result<(), Refusal> {
    let cause = "this value comes from a YAML anchor; write it out here in place of the alias";
    match trail.iter().find(|node| node.layout == Layout::Shared) {
        Some(shared) => Err(Refusal::new(text, shared.start, cause)),
        None => Ok(()),
    }
}

fn unverified(text: &str, trail: &[&Node]) -> Refusal {
    let offset = trail.last().map_or(0, |node| node.start);
    Refusal::new(text, offset, "this layout cannot be edited without disturbing other settings")
}
