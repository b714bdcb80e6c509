//! A YAML document as a tree, with aliases and merge keys resolved as its harness would.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    ops::Range,
};

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, options};

use super::next_line;
use crate::edit::{
    Refusal,
    text::line_end,
    tree::{Data, Layout, Node, without_twins},
};

const MAX_DEPTH: usize = 100;
/// Anchors and aliases may copy this many bytes, and [`COPIES`] times the file.
const COPY_ALLOWANCE: usize = 16 << 20;
const COPIES: usize = 16;

pub fn document(text: &str) -> Result<Node<'_>, Refusal> {
    if text.contains('\r') && !text.contains('\n') {
        return Err(Refusal::new(text, 0, "lines end in a lone CR, where LF or CRLF is needed"));
    }
    let options = options! { block_scalar_eof_without_line_feed: true };
    let mut reader = Reader {
        text,
        parser: Parser::new_from_str_with_options(text, options),
        cursor: 0,
        anchors: HashMap::new(),
        copier: Copier { text, allowance: COPY_ALLOWANCE + COPIES * text.len() },
    };
    let mut root = None;
    loop {
        match reader.event()? {
            (Event::StreamEnd { .. }, _) => break,
            (Event::DocumentStart { .. }, span) if root.is_some() => {
                return Err(Refusal::new(
                    text,
                    bytes(span).start,
                    "a second YAML document starts here",
                ));
            }
            (Event::DocumentStart { explicit, .. }, span) => {
                reader.cursor = if explicit { bytes(span).end } else { 0 };
                let event = reader.event()?;
                root = Some(reader.node(event, 0)?);
            }
            _ => {}
        }
    }
    let written = root.filter(|root| !root.span.is_empty());
    Ok(written.unwrap_or(Node::new(0..0, Layout::Implied, Data::Map(Vec::new()))))
}

type Placed<'a> = (Event<'a>, Span);

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// The end of what has been read. The parser does not say where dashes and colons are.
    cursor: usize,
    anchors: HashMap<usize, Node<'a>>,
    copier: Copier<'a>,
}

impl<'a> Reader<'a> {
    fn event(&mut self) -> Result<Placed<'a>, Refusal> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span)),
            Some(Err(error)) => {
                let offset = error.marker().byte_offset().unwrap_or_default();
                Err(Refusal::new(self.text, offset, format!("invalid YAML: {}", error.info())))
            }
            None => Err(Refusal::new(self.text, self.cursor, "invalid YAML: it ends too soon")),
        }
    }

    fn node(&mut self, (event, place): Placed<'a>, depth: usize) -> Result<Node<'a>, Refusal> {
        let span = bytes(place);
        check_depth(self.text, span.start, depth)?;
        let anchor = event.anchor_id();
        let node = match event {
            Event::Scalar { value, style, tag, .. } => {
                let span = self.scalar_span(place, style, &value)?;
                let data = match style {
                    ScalarStyle::Plain { implicit: true, .. } => Data::Null,
                    ScalarStyle::Plain { .. } if tag.is_none() => {
                        plain(&self.text[span.clone()]).unwrap_or(Data::Text(value))
                    }
                    _ => Data::Text(value),
                };
                Node::new(span, Layout::Inline, data)
            }
            Event::Alias { anchor_id, .. } => match self.anchors.get(&anchor_id) {
                Some(anchored) => self.copier.copy(anchored, &span, depth)?,
                None => {
                    return Err(Refusal::new(self.text, span.start, "an alias contains itself"));
                }
            },
            event => self.container(span, matches!(event, Event::MappingStart { .. }), depth)?,
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, self.copier.copy(&node, &node.span, depth)?);
        }
        self.cursor = node.span.end;
        Ok(node)
    }

    fn container(
        &mut self,
        opening: Range<usize>,
        is_map: bool,
        depth: usize,
    ) -> Result<Node<'a>, Refusal> {
        let in_brackets = self.text[opening.clone()].starts_with(['{', '[']);
        if in_brackets {
            self.cursor = opening.start + 1;
        }
        let mut members = Vec::new();
        let closing = loop {
            match self.event()? {
                (Event::MappingEnd { .. } | Event::SequenceEnd { .. }, closing) => {
                    break bytes(closing);
                }
                event if is_map => members.push(self.field(event, depth + 1)?),
                event => {
                    let dash = self.pass('-', !in_brackets);
                    let item = self.node(event, depth + 1)?;
                    members.push(Node { start: dash.unwrap_or(item.start), ..item });
                }
            }
        };
        let (span, layout) = match members.first() {
            Some(first) if !in_brackets => (first.start..self.cursor, Layout::Block),
            _ => (opening.start..closing.start + 1, Layout::Inline),
        };
        let data = if is_map {
            Data::Map(merged(without_twins(self.text, members)?))
        } else {
            Data::List(members)
        };
        Ok(Node::new(span, layout, data))
    }

    fn field(&mut self, key: Placed<'a>, depth: usize) -> Result<Node<'a>, Refusal> {
        let Node { span, data, .. } = self.node(key, depth)?;
        let key = match data {
            Data::Text(name) => name,
            _ => Cow::Borrowed(&self.text[span.clone()]),
        };
        self.pass(':', true);
        let value = self.event()?;
        Ok(Node { key, start: span.start, ..self.node(value, depth)? })
    }

    /// Moves past `indicator` if it is expected and comes next, and says where it was.
    fn pass(&mut self, indicator: char, is_expected: bool) -> Option<usize> {
        let at = is_expected.then(|| self.next_token())?;
        self.text[at..].starts_with(indicator).then(|| {
            self.cursor = at + 1;
            at
        })
    }

    /// What follows the cursor, past space, comments, anchors and tags.
    fn next_token(&self) -> usize {
        let mut rest = &self.text[self.cursor..];
        loop {
            rest = rest.trim_ascii_start();
            let length = match rest.chars().next() {
                Some('#') => rest.find(['\r', '\n']),
                Some('&' | '!') => rest.find([' ', '\t', '\r', '\n', ',']),
                _ => return self.text.len() - rest.len(),
            };
            rest = &rest[length.unwrap_or(rest.len())..];
        }
    }

    /// It takes in the scalar's tag, which would give a new value the wrong type.
    fn scalar_span(
        &self,
        place: Span,
        style: ScalarStyle,
        value: &str,
    ) -> Result<Range<usize>, Refusal> {
        let tag = place.tag_span().map(bytes);
        let span = match style {
            ScalarStyle::Plain { implicit: true, .. } => {
                return Ok(tag.unwrap_or(self.cursor..self.cursor));
            }
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                self.block_span(bytes(place).end, value)?
            }
            _ => bytes(place),
        };
        Ok(tag.unwrap_or(span.clone()).start..span.end)
    }

    /// From a block scalar's header to the last line that its value keeps, which may be blank.
    fn block_span(&self, end: usize, value: &str) -> Result<Range<usize>, Refusal> {
        let header = self.next_token();
        if value.contains(['\u{85}', '\u{2028}', '\u{2029}']) {
            let cause = "this text holds U+0085, U+2028 or U+2029, which only some readers take \
                         for a line end";
            return Err(Refusal::new(self.text, header, cause));
        }
        let content = value.trim_ascii_end();
        let (last, kept_lines) = match value[content.len()..].matches('\n').count() {
            ends if content.is_empty() => (header, ends),
            ends => (self.text[..end].trim_ascii_end().len(), ends.saturating_sub(1)),
        };
        let last = (0..kept_lines).fold(last, |at, _| next_line(self.text, at).unwrap_or(at));
        Ok(header..line_end(self.text, last.max(header)))
    }
}

fn bytes(span: Span) -> Range<usize> {
    span.byte_range().unwrap_or_default()
}

/// What a plain scalar is, if not a string.
fn plain(spelling: &str) -> Option<Data<'_>> {
    match spelling {
        "~" | "null" | "Null" | "NULL" => Some(Data::Null),
        "true" | "True" | "TRUE" => Some(Data::Literal("true")),
        "false" | "False" | "FALSE" => Some(Data::Literal("false")),
        _ if !spelling.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => None,
        _ => spelling.parse::<serde_json::Number>().ok().map(|_| Data::Literal(spelling)),
    }
}

/// The members with those that `<<` brings in its place. A map's own keys win.
fn merged(mut members: Vec<Node<'_>>) -> Vec<Node<'_>> {
    let is_merge = |member: &Node| member.key == "<<" && !member.children().is_empty();
    let Some(index) = members.iter().position(is_merge) else { return members };
    let Node { start, span, data, .. } = members.remove(index);
    let sources = match data {
        Data::List(maps) => maps.into_iter().map(|map| map.data).collect(),
        map => vec![map],
    };
    let mut taken: HashSet<_> = members.iter().map(|member| member.key.clone()).collect();
    let inherited = sources
        .into_iter()
        .flat_map(|source| if let Data::Map(fields) = source { fields } else { Vec::new() })
        .filter(|field| taken.insert(field.key.clone()))
        .map(|field| Node { start, span: span.clone(), layout: Layout::Shared, ..field });
    members.splice(index..index, inherited);
    members
}

/// Copies nodes for aliases, within a limit, since a few lines of them can name billions.
struct Copier<'a> {
    text: &'a str,
    allowance: usize,
}

impl<'a> Copier<'a> {
    fn copy(
        &mut self,
        node: &Node<'a>,
        to: &Range<usize>,
        depth: usize,
    ) -> Result<Node<'a>, Refusal> {
        check_depth(self.text, to.start, depth)?;
        let length = if let Data::Text(text) = &node.data { text.len() } else { 0 };
        self.allowance = (self.allowance.checked_sub(size_of::<Node>() + node.key.len() + length))
            .ok_or_else(|| Refusal::new(self.text, to.start, "aliases repeat too much"))?;
        let children = node
            .children()
            .iter()
            .map(|child| Ok(Node { key: child.key.clone(), ..self.copy(child, to, depth + 1)? }));
        let children = children.collect::<Result<_, Refusal>>()?;
        let data = match &node.data {
            Data::Map(_) => Data::Map(children),
            Data::List(_) => Data::List(children),
            Data::Text(text) => Data::Text(text.clone()),
            Data::Literal(spelling) => Data::Literal(spelling),
            Data::Null => Data::Null,
        };
        Ok(Node::new(to.clone(), Layout::Shared, data))
    }
}

fn check_depth(text: &str, offset: usize, depth: usize) -> Result<(), Refusal> {
    if depth > MAX_DEPTH {
        return Err(Refusal::new(
            text,
            offset,
            format!("nesting is deeper than {MAX_DEPTH} levels"),
        ));
    }
    Ok(())
}
