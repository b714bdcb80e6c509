//! TOML. `toml_edit` only parses here: its printer would change line ends and regroup keys.

use std::ops::Range;

use serde_json::Value;
use toml_edit::{Document, Item, Key, Table, TableLike};

use super::text::{
    append_paragraph, eol, indentation, line_end, remove_lines, splice, whole_lines,
    with_blank_line,
};
use super::tree::{Data, Layout, Node};
use super::{Refusal, Syntax, brackets};

pub struct Toml;

impl Syntax for Toml {
    fn parse<'a>(&self, text: &'a str) -> Result<Node<'a>, Refusal> {
        let document = Document::parse(text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            Refusal::new(text, offset, format!("invalid TOML: {}", error.message()))
        })?;
        Ok(map(text, document.as_table(), None, Layout::Block))
    }

    fn insert(&self, text: &str, trail: &[&Node], key: Option<&str>, value: &Value) -> String {
        // Dotted keys are written in the nearest table that has a header or brackets.
        let depth = trail.iter().rposition(|node| node.layout != Layout::Dotted).unwrap_or(0);
        let (holder, is_dotted) = (trail[depth], depth + 1 < trail.len());
        let names: Vec<&str> = trail[1..].iter().map(|node| &*node.key).collect();
        let line = match key {
            Some(key) => assignment(&[&names[depth..], &[key]].concat(), value),
            None => inline(value),
        };
        // Under a list of tables, a header at the end of the file would belong to the last of them.
        let may_have_header = !is_dotted
            && !trail[..trail.len() - 1].iter().any(|it| matches!(it.data, Data::List(_)));
        let is_list_of_one_table = value[0].is_object() && value.get(1).is_none();
        match (holder.layout, key, last_value(holder)) {
            (Layout::Inline, ..) => match brackets::member_indentation(text, holder) {
                Some(indent) => brackets::push_line(text, holder, indent, &line),
                None => brackets::push_inline(text, holder, " ", &line),
            },
            (_, Some(key), _) if value.is_object() && may_have_header => {
                append_paragraph(text, &section([&names[..], &[key]].concat(), value))
            }
            (_, Some(key), _) if is_list_of_one_table && may_have_header => {
                append_paragraph(text, &listed_section(&[&names[..], &[key]].concat(), &value[0]))
            }
            (Layout::Implied, None, _) => append_paragraph(text, &listed_section(&names, value)),
            (Layout::Implied, ..) => {
                append_paragraph(text, &format!("[{}]\n{line}", dotted(&names[..depth])))
            }
            (_, _, None) if depth == 0 => [&line, eol(text), text].concat(),
            (_, _, last) => {
                let (start, end) =
                    last.map_or((holder.start, holder.start), |last| (last.start, last.span.end));
                let at = line_end(text, end);
                splice(text, vec![(at..at, &[eol(text), indentation(text, start), &line].concat())])
            }
        }
    }

    fn replace(&self, text: &str, trail: &[&Node], value: &Value) -> String {
        splice(text, vec![(trail[trail.len() - 1].span.clone(), &inline(value))])
    }

    fn remove(&self, text: &str, trail: &[&Node]) -> String {
        let (parent, member) = (trail[trail.len() - 2], trail[trail.len() - 1]);
        match parent.layout {
            Layout::Inline => brackets::remove(text, parent, member),
            _ => remove_lines(text, lines(text, member)),
        }
    }
}

fn map<'a>(
    text: &'a str,
    table: &dyn TableLike,
    span: Option<Range<usize>>,
    layout: Layout,
) -> Node<'a> {
    let member = |(name, item): (&str, &Item)| {
        let mut member = match item {
            Item::Value(value) => node(text, value),
            Item::Table(table) => section_node(text, table),
            Item::ArrayOfTables(tables) => {
                let tables = tables.iter().map(|table| section_node(text, table)).collect();
                Node::new(item.span().unwrap_or_default(), Layout::Implied, Data::List(tables))
            }
            Item::None => Node::new(0..0, Layout::Implied, Data::Null),
        };
        member.key = name.to_owned().into();
        if item.is_value()
            && let Some(key) = table.key(name).and_then(Key::span)
        {
            member.start = key.start;
        }
        member
    };
    let members: Vec<Node> = table.iter().map(member).collect();
    let mut span = span.unwrap_or_default();
    let layout = if table.is_dotted() { Layout::Dotted } else { layout };
    if layout == Layout::Dotted {
        span.end = members.iter().map(|member| member.span.end).fold(span.end, usize::max);
    }
    Node::new(span, layout, Data::Map(members))
}

fn section_node<'a>(text: &'a str, table: &Table) -> Node<'a> {
    let layout = if table.is_implicit() { Layout::Implied } else { Layout::Block };
    map(text, table, table.span(), layout)
}

fn node<'a>(text: &'a str, value: &toml_edit::Value) -> Node<'a> {
    let span = value.span().unwrap_or_default();
    let data = match value {
        toml_edit::Value::InlineTable(table) => {
            return map(text, table, Some(span), Layout::Inline);
        }
        toml_edit::Value::Array(items) => Data::List(items.iter().map(|v| node(text, v)).collect()),
        toml_edit::Value::String(string) => Data::Text(string.value().clone().into()),
        _ => Data::Literal(&text[span.clone()]),
    };
    Node::new(span, Layout::Inline, data)
}

/// The last `key = value` under a table's own header.
fn last_value<'n, 'a>(table: &'n Node<'a>) -> Option<&'n Node<'a>> {
    let values = table.children().iter().filter_map(|member| match member.layout {
        Layout::Inline => Some(member),
        Layout::Dotted => last_value(member),
        _ => None,
    });
    values.max_by_key(|value| value.span.end)
}

/// The lines that hold a node's headers and values, which may be spread over the file.
fn lines(text: &str, node: &Node) -> Vec<Range<usize>> {
    let header = match node.layout {
        Layout::Inline => return vec![whole_lines(text, node.start..node.span.end)],
        Layout::Block => Some(with_blank_line(text, whole_lines(text, node.start..node.start))),
        _ => None,
    };
    header.into_iter().chain(node.children().iter().flat_map(|child| lines(text, child))).collect()
}

/// A header and its values. A table that only holds one other gets no header of its own.
fn section<'v>(mut names: Vec<&'v str>, table: &'v Value) -> String {
    let fields: Vec<_> = table.as_object().into_iter().flatten().collect();
    if let [(name, only @ Value::Object(_))] = fields[..] {
        names.push(name);
        return section(names, only);
    }
    format!("[{}]{}", dotted(&names), assignments(table))
}

/// One more table of a list.
fn listed_section(names: &[&str], table: &Value) -> String {
    format!("[[{}]]{}", dotted(names), assignments(table))
}

fn assignments(table: &Value) -> String {
    let fields = table.as_object().into_iter().flatten();
    fields.map(|(key, value)| format!("\n{}", assignment(&[key], value))).collect()
}

fn assignment(names: &[&str], value: &Value) -> String {
    format!("{} = {}", dotted(names), inline(value))
}

fn dotted(names: &[&str]) -> String {
    names.iter().map(|name| Key::new(*name).to_string()).collect::<Vec<_>>().join(".")
}

fn inline(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let fields: Vec<_> = fields.iter().map(|(key, v)| assignment(&[key], v)).collect();
            format!("{{ {} }}", fields.join(", "))
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::String(text) => toml_edit::Value::from(text).to_string(),
        scalar => scalar.to_string(),
    }
}
