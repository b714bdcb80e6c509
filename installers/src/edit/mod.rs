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

/// A parsed text, so that a look and the edit that follows it share one parse.
pub struct Document<'t> {
    format: Format,
    bom: &'t str,
    body: &'t str,
    root: Node<'t>,
}

impl Document<'_> {
    pub fn get(&self, path: &[Step]) -> Result<Found, Refusal> {
        let trail = self.root.follow(self.body, path)?;
        // In YAML, a container that has lost its last member is a key with nothing after it.
        let value = |node: &&Node| match node.data {
            Data::Null if node.span.is_empty() => json!({}),
            _ => node.to_value(),
        };
        Ok(Found { value: trail.get(path.len()).map(value), depth: trail.len() - 1 })
    }

    /// The text with `value` set at `path`. None if it is there already.
    pub fn set(&self, path: &[Step], value: &Value) -> Result<Option<String>, Refusal> {
        let edited = self.format.merge(self.body, &self.root, path, value)?;
        Ok(edited.map(|body| self.with_bom(body)))
    }

    fn remove(&self, path: &[Step]) -> Result<Option<String>, Refusal> {
        let Self { format, body, root, .. } = self;
        let trail = root.follow(body, path)?;
        if path.is_empty() || trail.len() <= path.len() {
            return Ok(None);
        }
        check_unshared(body, &trail)?;
        let edited = format.syntax().remove(body, &trail);
        format.verify(&edited, root, path, None).ok_or_else(|| unverified(body, &trail))?;
        Ok(Some(self.with_bom(edited)))
    }

    /// The text with a list in place of a lone string at `path`, if the format takes either.
    fn enlist(&self, path: &[Step]) -> Result<Option<String>, Refusal> {
        let Self { format, body, root, .. } = self;
        let trail = root.follow(body, path)?;
        let Some(lone) = trail.get(path.len()).filter(|node| matches!(node.data, Data::Text(_)))
        else {
            return Ok(None);
        };
        check_unshared(body, &trail)?;
        let Some(edited) = format.syntax().enlist(body, &trail) else { return Ok(None) };
        let list = json!([lone.to_value()]);
        format.verify(&edited, root, path, Some(&list)).ok_or_else(|| unverified(body, &trail))?;
        Ok(Some(self.with_bom(edited)))
    }

    fn with_bom(&self, mut body: String) -> String {
        body.insert_str(0, self.bom);
        body
    }
}

impl Format {
    pub fn parse(self, text: &str) -> Result<Document<'_>, Refusal> {
        let (bom, body) = split_bom(text);
        Ok(Document { format: self, bom, body, root: self.syntax().parse(body)? })
    }

    pub fn get(self, text: &str, path: &[Step]) -> Result<Found, Refusal> {
        self.with_list(text, path, |document| document.get(path))
    }

    /// Sets `value` at `path`. A map is set field by field, so other fields in it stay.
    pub fn set(self, text: &str, path: &[Step], value: &Value) -> Result<String, Refusal> {
        let edited = self.with_list(text, path, |document| document.set(path, value))?;
        Ok(edited.unwrap_or_else(|| text.into()))
    }

    /// Removes the value at `path`, if there is one.
    pub fn remove(self, text: &str, path: &[Step]) -> Result<String, Refusal> {
        let edited = self.with_list(text, path, |document| document.remove(path))?;
        Ok(edited.unwrap_or_else(|| text.into()))
    }

    /// Gives `act` a list where `path` looks for a string among others and finds a lone one.
    fn with_list<T>(
        self,
        text: &str,
        path: &[Step],
        act: impl FnOnce(&Document) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let document = self.parse(text)?;
        if let [list @ .., Step::Item(Value::String(_))] = path
            && let Some(listed) = document.enlist(list)?
        {
            return act(&self.parse(&listed)?);
        }
        act(&document)
    }

    /// Makes the first change that `value` calls for, then looks again. None if it calls for none.
    fn merge(
        self,
        text: &str,
        root: &Node,
        at: &[Step],
        value: &Value,
    ) -> Result<Option<String>, Refusal> {
        let Some((path, wanted)) = first_difference(text, root, at, value)? else {
            return Ok(None);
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
        let further =
            self.merge(&edited, &checked.ok_or_else(|| unverified(text, &trail))?, at, value)?;
        Ok(further.or(Some(edited)))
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
