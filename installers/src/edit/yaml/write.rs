//! Values as YAML that versions 1.1 and 1.2 read alike.

use serde_json::Value;

use super::column;
use crate::edit::tree::{Data, Layout, Node};

/// Plain words that some reader takes for a truth value or for nothing.
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

/// How far the file indents a map, and a list, below its key.
pub struct YamlStyle {
    map_step: usize,
    pub list_step: usize,
}

impl YamlStyle {
    pub fn of(text: &str, root: &Node) -> Self {
        let map_step = first_step(text, root, false).filter(|&step| step > 0).unwrap_or(2);
        Self { map_step, list_step: first_step(text, root, true).unwrap_or(map_step) }
    }

    pub fn step(&self, value: &Value) -> usize {
        if value.is_array() { self.list_step } else { self.map_step }
    }

    /// The lines of a container's members, if it has any.
    pub fn block(&self, value: &Value) -> Option<String> {
        let members: Vec<_> = members(value).map(|(key, v)| self.member(key, v)).collect();
        (!members.is_empty()).then(|| members.join("\n"))
    }

    pub fn member(&self, key: Option<&str>, value: &Value) -> String {
        match (key, self.block(value)) {
            (Some(key), Some(block)) => format!("{}:\n{block}", string(key))
                .replace('\n', &format!("\n{}", " ".repeat(self.step(value)))),
            (Some(_), None) => flow_member(key, value),
            (None, Some(block)) => format!("- {}", block.replace('\n', "\n  ")),
            (None, None) => format!("- {}", flow(value)),
        }
    }
}

/// How far the first block list, or the first block map, stands from its key.
fn first_step(text: &str, node: &Node, of_list: bool) -> Option<usize> {
    node.children().iter().filter(|child| child.layout == Layout::Block).find_map(|child| {
        if matches!(node.data, Data::Map(_)) && matches!(child.data, Data::List(_)) == of_list {
            return column(text, child.span.start).checked_sub(column(text, child.start));
        }
        first_step(text, child, of_list)
    })
}

pub fn flow_member(key: Option<&str>, value: &Value) -> String {
    key.map(|key| string(key) + ": ").unwrap_or_default() + &flow(value)
}

pub fn flow(value: &Value) -> String {
    let inside = members(value).map(|(key, v)| flow_member(key, v)).collect::<Vec<_>>().join(", ");
    match value {
        Value::Object(_) => format!("{{{inside}}}"),
        Value::Array(_) => format!("[{inside}]"),
        Value::String(text) => string(text),
        scalar => scalar.to_string(),
    }
}

fn members(value: &Value) -> impl Iterator<Item = (Option<&str>, &Value)> {
    let fields = value.as_object().into_iter().flatten().map(|(key, v)| (Some(key.as_str()), v));
    fields.chain(value.as_array().into_iter().flatten().map(|item| (None, item)))
}

fn string(text: &str) -> String {
    if is_plain(text) {
        return text.into();
    }
    // A JSON string is a YAML string, but for what YAML forbids or takes for a line end.
    let escaped = |c| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.into(),
    };
    Value::from(text).to_string().chars().map(escaped).collect()
}

fn is_plain(text: &str) -> bool {
    // Some readers take `nan` for a number, and some `e3`.
    let is_number = ["", "0"].iter().any(|lead| [lead, text].concat().parse::<f64>().is_ok());
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text))
        && !is_number
}
