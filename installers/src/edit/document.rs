//! Walks the paths, decides what to splice, and parses each result to check that nothing else changed.

use serde_json::{Value, json};

use super::text::split_bom;
use super::tree::{self, Data, Layout, Node};
use super::{Format, Lookup, Refusal, Step};

/// A parsed text, so that a look and the edit that follows it share one parse.
pub struct Document<'t> {
    format: Format,
    bom: &'t str,
    body: &'t str,
    root: Node<'t>,
}

impl<'t> Document<'t> {
    pub(super) fn parse(format: Format, text: &'t str) -> Result<Self, Refusal> {
        let (bom, body) = split_bom(text);
        Ok(Self { format, bom, body, root: format.syntax().parse(body)? })
    }

    pub fn get(&self, path: &[Step]) -> Result<Lookup, Refusal> {
        let trail = self.root.follow(self.body, path)?;
        // In YAML, a container that has lost its last member is a key with nothing after it.
        let value = |node: &&Node| match node.data {
            Data::Null if node.span.is_empty() => json!({}),
            _ => node.to_value(),
        };
        Ok(Lookup { value: trail.get(path.len()).map(value), depth: trail.len() - 1 })
    }

    /// The text with `value` set at `path`. None if it is there already.
    pub fn set(&self, path: &[Step], value: &Value) -> Result<Option<String>, Refusal> {
        let edited = self.format.merge(self.body, &self.root, path, value)?;
        Ok(edited.map(|body| self.with_bom(body)))
    }

    pub(super) fn remove(&self, path: &[Step]) -> Result<Option<String>, Refusal> {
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
    pub(super) fn enlist(&self, path: &[Step]) -> Result<Option<String>, Refusal> {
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
