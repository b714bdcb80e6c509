//! YAML. Edits are splices, since a reprinted file loses comments and changes YAML 1.1 values.

mod read;
mod write;

use serde_json::Value;

use self::write::YamlStyle;
use super::text::{
    BLANKS, eol, indentation, line_end, line_start, remove_lines, splice, whole_lines,
};
use super::tree::{Data, Layout, Node};
use super::{Refusal, Syntax, brackets};

pub struct Yaml;

impl Syntax for Yaml {
    fn parse<'a>(&self, text: &'a str) -> Result<Node<'a>, Refusal> {
        read::document(text)
    }

    fn insert(&self, text: &str, trail: &[&Node], key: Option<&str>, value: &Value) -> String {
        let container = trail[trail.len() - 1];
        if container.layout == Layout::Inline {
            let member = write::flow_member(key, value);
            return match brackets::member_indentation(text, container) {
                Some(indent) => brackets::push_line(text, container, indent, &member),
                None => brackets::push_inline(text, container, " ", &member),
            };
        }
        let column = column(text, container.span.start);
        let lines = indented(text, column, &YamlStyle::of(text, trail[0]).member(key, value));
        let line_before = |at| splice(text, vec![(at..at, &[&lines, eol(text)].concat())]);
        match container.children().last() {
            None if text.is_empty() || text.ends_with('\n') => line_before(text.len()),
            None => [text, eol(text), &lines].concat(),
            Some(last) if ends_inside_block_scalar(text, last) => {
                line_before(above_comments(text, last.start))
            }
            Some(_) => {
                let at = below_comments(text, container.span.end, column);
                splice(text, vec![(at..at, &[eol(text), &lines].concat())])
            }
        }
    }

    fn replace(&self, text: &str, trail: &[&Node], value: &Value) -> String {
        let old = trail[trail.len() - 1];
        let parent = trail.iter().nth_back(1);
        let style = YamlStyle::of(text, trail[0]);
        let in_block = parent.is_some_and(|parent| parent.layout == Layout::Block);
        let new = match (style.block(value), old.layout) {
            (Some(block), _) if in_block && old.is_null() => {
                let lines = indented(text, column(text, old.start) + style.step(value), &block);
                let kept = text[..old.span.start].trim_end_matches(BLANKS).len();
                let at = line_end(text, old.span.end);
                let addition = [eol(text), &lines].concat();
                return splice(text, vec![(kept..old.span.end, ""), (at..at, &addition)]);
            }
            (Some(block), Layout::Block)
                if value.is_array() == matches!(old.data, Data::List(_)) =>
            {
                indented(text, column(text, old.span.start), &block).trim_start().into()
            }
            // A list may stand in its key's column, where no other value can.
            (_, Layout::Block) => format!("  {}", write::flow(value)),
            _ if old.span.is_empty() => format!(" {}", write::flow(value)),
            _ => write::flow(value),
        };
        splice(text, vec![(old.span.clone(), &new)])
    }

    fn remove(&self, text: &str, trail: &[&Node]) -> String {
        let (parent, member) = (trail[trail.len() - 2], trail[trail.len() - 1]);
        let range = member.start..member.span.end;
        match parent.layout {
            Layout::Inline => brackets::remove(text, parent, member),
            _ if column(text, member.start) == indentation(text, member.start).len() => {
                remove_lines(text, vec![whole_lines(text, range)])
            }
            // It shares its line with the dash of its parent.
            _ => splice(text, vec![(range, "")]),
        }
    }

    fn enlist(&self, text: &str, trail: &[&Node]) -> Option<String> {
        let [.., parent, string] = trail else { return None };
        let (start, end) = (string.span.start, string.span.end);
        if parent.layout == Layout::Inline {
            return Some(splice(text, vec![(start..start, "["), (end..end, "]")]));
        }
        // The further lines of a string must stay deeper than its dash.
        let is_one_line = line_end(text, start) >= end;
        let step = if is_one_line { YamlStyle::of(text, trail[0]).list_step } else { 0 };
        let column = column(text, string.start) + step;
        let at = text[..start].trim_end_matches(BLANKS).len();
        let new_line = if text[..at].ends_with('\n') { "" } else { eol(text) };
        Some(splice(text, vec![(at..at, &[new_line, &indented(text, column, "-")].concat())]))
    }
}

/// The column of the block member at `start`, whose line may open with its parents' dashes.
fn column(text: &str, start: usize) -> usize {
    let before = &text[line_start(text, start)..start];
    before.len() - before.trim_start_matches([' ', '-']).len()
}

fn indented(text: &str, column: usize, lines: &str) -> String {
    let indent = " ".repeat(column);
    [&*indent, &lines.replace('\n', &[eol(text), &indent].concat())].concat()
}

/// Whether a line end after the text would become part of the last string in `node`.
fn ends_inside_block_scalar(text: &str, node: &Node) -> bool {
    match node.children().last() {
        Some(last) => ends_inside_block_scalar(text, last),
        None => {
            let header = text[node.span.clone()].split_whitespace().next().unwrap_or_default();
            node.span.end == text.len() && header.starts_with(['|', '>']) && !header.contains('-')
        }
    }
}

/// The start of the line at `offset`, or of the comments that introduce it.
fn above_comments(text: &str, offset: usize) -> usize {
    let comment = [indentation(text, offset), "#"].concat();
    let start = line_start(text, offset);
    let above = text[..start].split_inclusive('\n').rev();
    start - above.take_while(|line| line.starts_with(&comment)).map(str::len).sum::<usize>()
}

/// The end of the line at `offset`, or of the comments below it that lie deeper than `column`.
fn below_comments(text: &str, offset: usize, column: usize) -> usize {
    let mut end = line_end(text, offset);
    while let Some(next) = next_line(text, end) {
        let indent = indentation(text, next).len();
        if indent <= column || !text[next + indent..].starts_with('#') {
            break;
        }
        end = line_end(text, next);
    }
    end
}

fn next_line(text: &str, offset: usize) -> Option<usize> {
    text[offset..].find('\n').map(|length| offset + length + 1)
}
