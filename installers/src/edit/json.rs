//! JSON, JSON with comments, and JSON5.

use std::borrow::Cow;

use jsonc_parser::{
    CollectOptions, ParseOptions,
    ast::{self, ObjectPropName},
    common::Ranged,
};
use serde_json::Value;

use super::text::{append_paragraph, eol, indentation, splice, starts_line};
use super::tree::{Data, Layout, Node};
use super::{Refusal, Syntax, brackets};

#[derive(PartialEq)]
pub enum Json {
    Strict,
    Commented,
    Five,
}

impl Syntax for Json {
    fn parse<'a>(&self, text: &'a str) -> Result<Node<'a>, Refusal> {
        let (commented, five) = (*self != Self::Strict, *self == Self::Five);
        let options = ParseOptions {
            allow_comments: commented,
            allow_trailing_commas: commented,
            allow_missing_commas: false,
            allow_loose_object_property_names: five,
            allow_single_quoted_strings: five,
            allow_hexadecimal_numbers: five,
            allow_unary_plus_numbers: five,
            allow_bare_decimal_point_numbers: five,
            allow_non_finite_numbers: five,
            allow_extended_string_escapes: five,
        };
        let readable = without_lone_surrogates(text);
        let parsed = jsonc_parser::parse_to_ast(&readable, &CollectOptions::default(), &options)
            .map_err(|error| {
                Refusal::new(text, error.range().start, format!("invalid JSON: {}", error.kind()))
            })?;
        match parsed.value {
            Some(root) => node(text, root),
            None => Ok(Node::new(0..0, Layout::Implied, Data::Map(Vec::new()))),
        }
    }

    fn insert(&self, text: &str, trail: &[&Node], key: Option<&str>, value: &Value) -> String {
        let (style, container) = (Style::of(text, trail[0]), trail[trail.len() - 1]);
        if container.layout == Layout::Implied {
            let root = key.map(|key| (key, value.clone())).into_iter().collect();
            return append_paragraph(text, &style.render(&root, Some(Position::default())));
        }
        let opens_up = container.children().is_empty() && !style.is_one_line;
        let indent = match brackets::member_indentation(text, container) {
            None if opens_up => {
                Some([indentation(text, container.span.start), style.unit].concat())
            }
            indent => indent.map(String::from),
        };
        let member = style.member(key, value, indent.as_ref().map(|indent| indent.len()));
        match indent {
            Some(indent) => brackets::push_line(text, container, &indent, &member),
            None => brackets::push_inline(text, container, style.gap, &member),
        }
    }

    fn replace(&self, text: &str, trail: &[&Node], value: &Value) -> String {
        let old = trail[trail.len() - 1];
        let may_spread = text[old.span.clone()].contains('\n') || starts_line(text, old.start);
        let indent = indentation(text, old.start).len();
        let spread = may_spread.then(|| Position { indent, label: old.span.start - old.start });
        let new_line = [eol(text), indentation(text, old.start)].concat();
        let new = Style::of(text, trail[0]).render(value, spread).replace('\n', &new_line);
        splice(text, vec![(old.span.clone(), &new)])
    }

    fn remove(&self, text: &str, trail: &[&Node]) -> String {
        brackets::remove(text, trail[trail.len() - 2], trail[trail.len() - 1])
    }
}

fn node<'a>(text: &'a str, value: ast::Value) -> Result<Node<'a>, Refusal> {
    let span = value.start()..value.end();
    let data = match value {
        ast::Value::Object(object) => Data::Map(members(text, object)?),
        ast::Value::Array(array) => {
            let items = array.elements.into_iter().map(|item| node(text, item));
            Data::List(items.collect::<Result<_, _>>()?)
        }
        ast::Value::StringLit(string) => Data::Text(contents(text, string)),
        ast::Value::NullKeyword(_) => Data::Null,
        ast::Value::NumberLit(_) | ast::Value::BooleanLit(_) => Data::Literal(&text[span.clone()]),
    };
    Ok(Node::new(span, Layout::Inline, data))
}

fn members<'a>(text: &'a str, object: ast::Object) -> Result<Vec<Node<'a>>, Refusal> {
    let mut members = Vec::with_capacity(object.properties.len());
    for property in object.properties {
        let start = property.name.start();
        let key = match property.name {
            ObjectPropName::String(string) => contents(text, string),
            ObjectPropName::Word(word) => Cow::Borrowed(&text[word.range.start..word.range.end]),
        };
        members.push(Node { key, start, ..node(text, property.value)? });
    }
    Ok(members)
}

fn contents<'a>(text: &'a str, string: ast::StringLit) -> Cow<'a, str> {
    match string.value {
        Cow::Borrowed(_) => text[string.range.start + 1..string.range.end - 1].into(),
        Cow::Owned(unescaped) => unescaped.into(),
    }
}

/// JavaScript writes half a surrogate pair when it cuts a prompt inside an emoji. That is valid
/// JSON, which the parser refuses, so it is shown a stand-in of the same length.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut lone = Vec::new();
    let mut at = 0;
    while let Some(distance) = text[at..].find('\\') {
        at += distance;
        at += match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                lone.push((at..at + 6, "\\uFFFD"));
                6
            }
            _ => 1 + usize::from(text[at + 1..].starts_with('\\')),
        };
    }
    if lone.is_empty() { text.into() } else { splice(text, lone).into() }
}

/// Prettier's default, so that a project's formatter leaves our lines as they are.
const LINE_WIDTH: usize = 80;

/// The columns that a line takes before a value.
#[derive(Clone, Copy, Default)]
struct Position {
    indent: usize,
    label: usize,
}

/// How the file is laid out.
struct Style<'t> {
    /// One level of indentation.
    unit: &'t str,
    /// What follows a colon, and a comma within a line.
    gap: &'t str,
    is_one_line: bool,
}

impl<'t> Style<'t> {
    fn of(text: &'t str, root: &Node) -> Self {
        let first = root.children().first();
        let is_tight = first.is_some_and(|member| text[..member.span.start].ends_with(':'));
        Self {
            unit: brackets::member_indentation(text, root).unwrap_or("  "),
            gap: if is_tight { "" } else { " " },
            is_one_line: first.is_some() && !text[root.span.clone()].contains('\n'),
        }
    }

    /// `indent` is that of its line, if it has one of its own.
    fn member(&self, key: Option<&str>, value: &Value, indent: Option<usize>) -> String {
        let label = key.map(|key| format!("{}:{}", Value::from(key), self.gap)).unwrap_or_default();
        let spread = indent.map(|indent| Position { indent, label: label.len() });
        label + &self.render(value, spread)
    }

    /// With `spread`, a container takes a line a member, unless it is a list of scalars that fits on its line.
    fn render(&self, value: &Value, spread: Option<Position>) -> String {
        let inner = spread.map(|position| position.indent + self.unit.len());
        let (open, close, members): (_, _, Vec<_>) = match value {
            Value::Object(map) => {
                ('{', '}', map.iter().map(|(key, v)| self.member(Some(key), v, inner)).collect())
            }
            Value::Array(list) => {
                ('[', ']', list.iter().map(|v| self.member(None, v, inner)).collect())
            }
            scalar => return scalar.to_string(),
        };
        let on_one_line = format!("{open}{}{close}", members.join(&format!(",{}", self.gap)));
        let is_flat = value.as_array().is_some_and(|list| !list.iter().any(Value::is_object));
        let fits =
            |Position { indent, label }| is_flat && indent + label + on_one_line.len() < LINE_WIDTH;
        if members.is_empty() || spread.is_none_or(fits) {
            return on_one_line;
        }
        let body = format!("\n{}", members.join(",\n")).replace('\n', &format!("\n{}", self.unit));
        format!("{open}{body}\n{close}")
    }
}
