//! Editors: text in, text out. They change the bytes of what they are asked to, and no others.
//!
//! A format supplies a [`Syntax`]: a parser and three splices. A [`Document`] puts them to use.

mod brackets;
mod document;
mod json;
pub mod markdown;
mod text;
mod toml;
mod tree;
mod yaml;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::{document::Document, tree::Node};

pub(crate) use text::normalized;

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
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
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
    /// A text with no value gives an empty map.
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
pub struct Lookup {
    pub value: Option<Value>,
    /// How many steps of the path exist.
    pub depth: usize,
}

impl Format {
    /// Parses `text` for work at `path`. Where that looks for a string among others and finds a
    /// lone one, the document is a copy with a list there, kept in `listed`.
    pub(crate) fn open<'t>(
        self,
        text: &'t str,
        path: &[Step],
        listed: &'t mut String,
    ) -> Result<Document<'t>, Refusal> {
        let document = Document::parse(self, text)?;
        if let [list @ .., Step::Item(Value::String(_))] = path
            && let Some(copy) = document.enlist(list)?
        {
            *listed = copy;
            return Document::parse(self, listed);
        }
        Ok(document)
    }

    pub fn get(self, text: &str, path: &[Step]) -> Result<Lookup, Refusal> {
        self.open(text, path, &mut String::new())?.get(path)
    }

    /// Sets `value` at `path`. A map is set field by field, so other fields in it stay.
    pub fn set(self, text: &str, path: &[Step], value: &Value) -> Result<String, Refusal> {
        let edited = self.open(text, path, &mut String::new())?.set(path, value)?;
        Ok(edited.unwrap_or_else(|| text.into()))
    }

    /// Removes the value at `path`, if there is one.
    pub fn remove(self, text: &str, path: &[Step]) -> Result<String, Refusal> {
        let edited = self.open(text, path, &mut String::new())?.remove(path)?;
        Ok(edited.unwrap_or_else(|| text.into()))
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
