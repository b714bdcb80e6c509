//! A parsed config in any format, with the place of each value in the text.

use std::{borrow::Cow, collections::HashSet, ops::Range};

use serde_json::Value;

use super::{Refusal, Step};

pub struct Node<'a> {
    /// Empty for the root and for the items of a list.
    pub key: Cow<'a, str>,
    /// Where the key starts, or the value if there is no key.
    pub start: usize,
    pub span: Range<usize>,
    pub layout: Layout,
    pub data: Data<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// One run of text: a scalar, or a container in brackets.
    Inline,
    /// Members on lines of their own, as under a TOML header.
    Block,
    /// Named only in its members' keys, as `a` in `a.b = 1`.
    Dotted,
    /// Not written at all, as the root of an empty file.
    Implied,
    /// Written elsewhere, and brought here by a YAML alias or merge key.
    Shared,
}

#[derive(PartialEq)]
pub enum Data<'a> {
    Map(Vec<Node<'a>>),
    List(Vec<Node<'a>>),
    Text(Cow<'a, str>),
    /// Any other scalar, as it is spelled.
    Literal(&'a str),
    Null,
}

/// Equal in meaning, wherever they stand.
impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && self.data == other.data
    }
}

impl<'a> Node<'a> {
    pub fn new(span: Range<usize>, layout: Layout, data: Data<'a>) -> Self {
        Self { key: Cow::Borrowed(""), start: span.start, span, layout, data }
    }

    pub fn is_null(&self) -> bool {
        self.data == Data::Null
    }

    pub fn children(&self) -> &[Self] {
        match &self.data {
            Data::Map(children) | Data::List(children) => children,
            _ => &[],
        }
    }

    pub fn to_value(&self) -> Value {
        match &self.data {
            Data::Map(members) => members.iter().map(|m| (m.key.as_ref(), m.to_value())).collect(),
            Data::List(items) => items.iter().map(Self::to_value).collect(),
            Data::Text(text) => text.as_ref().into(),
            Data::Literal(spelling) => spelling.parse().unwrap_or_else(|_| (*spelling).into()),
            Data::Null => Value::Null,
        }
    }

    /// The nodes from this one along `path`, as far as they exist.
    pub fn follow(&self, text: &str, path: &[Step]) -> Result<Vec<&Self>, Refusal> {
        let mut trail = vec![self];
        let mut node = self;
        for step in path {
            let needed = match (step, &node.data) {
                (Step::Key(_), Data::Map(_)) | (Step::Item(_) | Step::Index(_), Data::List(_)) => {
                    None
                }
                (_, Data::Null) => None,
                (Step::Key(_), _) => Some("a map of names to settings"),
                (Step::Item(_) | Step::Index(_), _) => Some("a list"),
            };
            if let Some(needed) = needed {
                let name = match node.key.as_ref() {
                    "" => "this value".into(),
                    key => format!("`{key}`"),
                };
                return Err(Refusal::new(text, node.start, format!("{name} must be {needed}")));
            }
            let children = node.children().iter().enumerate();
            let mut matches = children.filter(|(at, it)| it.matches(step, *at)).map(|it| it.1);
            let Some(child) = matches.next() else { break };
            if let Some(twin) = matches.next() {
                let is_key = matches!(step, Step::Key(_));
                let cause = if is_key { "duplicate key" } else { "this item is listed twice" };
                return Err(Refusal::new(text, twin.start, cause));
            }
            trail.push(child);
            node = child;
        }
        Ok(trail)
    }

    fn matches(&self, step: &Step, position: usize) -> bool {
        match step {
            Step::Index(index) => position == *index,
            Step::Key(key) => self.key == *key,
            Step::Item(Value::Object(fields)) => fields.iter().all(|(key, value)| {
                self.children().iter().any(|field| field.key == *key && field.to_value() == *value)
            }),
            Step::Item(value) => self.to_value() == *value,
        }
    }
}

/// Most readers of YAML refuse two equal keys.
pub fn without_twins<'a>(text: &str, members: Vec<Node<'a>>) -> Result<Vec<Node<'a>>, Refusal> {
    // Most maps are so small that comparing their keys costs less than hashing them.
    let twin = if members.len() <= 16 {
        let is_repeat = |&at: &usize| members[..at].iter().any(|it| it.key == members[at].key);
        (1..members.len()).find(is_repeat)
    } else {
        let mut seen = HashSet::with_capacity(members.len());
        members.iter().position(|member| !seen.insert(&*member.key))
    };
    match twin {
        Some(at) => Err(Refusal::new(text, members[at].start, "duplicate key")),
        None => Ok(members),
    }
}

/// Whether two trees agree in everything that is not at `path`.
pub fn same_outside(before: Option<&Node>, after: Option<&Node>, path: &[Step]) -> bool {
    let Some((step, below)) = path.split_first() else { return true };
    let [(on_path_before, beside_before), (on_path_after, beside_after)] =
        [before, after].map(|node| -> (Vec<&Node>, Vec<&Node>) {
            let mut positions = 0..;
            let children = node.into_iter().flat_map(Node::children);
            children.partition(|child| positions.next().is_some_and(|at| child.matches(step, at)))
        });
    beside_before == beside_after
        && same_outside(on_path_before.first().copied(), on_path_after.first().copied(), below)
}
