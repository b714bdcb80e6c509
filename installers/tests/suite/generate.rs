//! Seeded configs, as different people would save them.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use zeromind_installers::edit::Format;

const WORDS: [&str; 8] =
    ["a", "two words", "// x", "# y", "{,}", "é😀", "say \"hi\"", "C:\\udir\\x.exe"];

/// Settings that may hold other servers, and never ours.
pub fn settings(rng: &mut Rng) -> Value {
    let mut root = map(rng, 2);
    if rng.bool() {
        let servers = (0..rng.usize(..3)).map(|n| (format!("other{n}"), map(rng, 1).into()));
        let servers = Value::Object(servers.collect());
        root.shift_insert(rng.usize(..=root.len()), "servers".into(), servers);
    }
    root.into()
}

fn map(rng: &mut Rng, depth: usize) -> Map<String, Value> {
    (0..rng.usize(..4)).map(|n| (format!("k{n}"), value(rng, depth))).collect()
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 3 } else { 5 }) {
        0 => json!(rng.bool()),
        1 => json!(rng.i32(..)),
        2 => json!(pick(rng, &WORDS)),
        3 => (0..rng.usize(..3)).map(|_| value(rng, depth - 1)).collect(),
        _ => map(rng, depth - 1).into(),
    }
}

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

pub fn config(rng: &mut Rng, format: Format, settings: &Value) -> String {
    let text = if format == Format::Toml {
        toml_table(rng, "", settings)
    } else if format == Format::Yaml {
        yaml_document(rng, settings)
    } else {
        let unit = Some(pick(rng, &["  ", "    ", "\t"])).filter(|_| rng.usize(..3) > 0);
        let gap = pick(rng, &["", " "]);
        JsonStyle { format, unit, gap, trailing_commas: format != Format::Json && rng.bool() }
            .write(rng, settings, "\n")
    };
    saved(rng, text.trim_end())
}

pub fn notes(rng: &mut Rng) -> String {
    let example = "```\n<!-- BEGIN ZEROMIND -->\n```";
    let lines = ["# Title", "", "", "text  ", "- é😀", example, "see <!-- END ZEROMIND --> there"];
    let lines: Vec<_> = (0..rng.usize(..6)).map(|_| pick(rng, &lines)).collect();
    saved(rng, &lines.join("\n"))
}

/// With or without a BOM, Windows line ends and a final line end.
fn saved(rng: &mut Rng, text: &str) -> String {
    let text = [pick(rng, &["", "\u{feff}"]), text, pick(rng, &["", "\n", "\n\n"])].concat();
    text.replace('\n', pick(rng, &["\n", "\r\n"]))
}

struct JsonStyle {
    format: Format,
    unit: Option<&'static str>,
    gap: &'static str,
    trailing_commas: bool,
}

impl JsonStyle {
    fn write(&self, rng: &mut Rng, value: &Value, new_line: &str) -> String {
        let (open, close) = match value {
            Value::Object(_) => ("{", "}"),
            Value::Array(_) => ("[", "]"),
            scalar => return scalar.to_string(),
        };
        let members = members(value);
        let inner = [new_line, self.unit.unwrap_or_default()].concat();
        let mut text = open.to_owned();
        for (index, (key, value)) in members.iter().enumerate() {
            let gap = if index == 0 { "" } else { self.gap };
            text += if self.unit.is_some() { &inner } else { gap };
            if let Some(key) = key {
                let quote = if self.format == Format::Json5 { pick(rng, &["", "'"]) } else { "\"" };
                text += &format!("{quote}{key}{quote}:{}", self.gap);
            }
            text += &self.write(rng, value, &inner);
            let has_comments = self.format != Format::Json;
            if has_comments {
                text += pick(rng, &["", "", " /* a, } */"]);
            }
            if index + 1 < members.len() || self.trailing_commas {
                text += ",";
            }
            if has_comments && self.unit.is_some() {
                text += pick(rng, &["", "", " // b, } "]);
            }
        }
        text + if self.unit.is_some() && !members.is_empty() { new_line } else { "" } + close
    }
}

fn toml_table(rng: &mut Rng, prefix: &str, table: &Value) -> String {
    let (mut values, mut sections) = (String::new(), String::new());
    for (key, value) in table.as_object().unwrap() {
        let note = pick(rng, &["", "", "  # note, ]"]);
        match (value.as_object(), rng.usize(..4)) {
            (Some(_), 0 | 1) => {
                let body = toml_table(rng, &format!("{prefix}{key}."), value);
                let is_implied = body.starts_with("\n[") && rng.bool();
                let header =
                    if is_implied { String::new() } else { format!("\n[{prefix}{key}]{note}\n") };
                sections += &(header + &body);
            }
            (Some(fields), 2) if !fields.is_empty() => {
                values
                    .extend(fields.iter().map(|(k, v)| format!("{key}.{k} = {}\n", toml_value(v))));
            }
            _ => values += &format!("{key} = {}{note}\n", toml_value(value)),
        }
    }
    values + &sections + pick(rng, &["", "", "# the end\n"])
}

fn toml_value(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(", ");
    match value {
        Value::Object(map) => {
            format!(
                "{{{}}}",
                list(map.iter().map(|(k, v)| format!("{k}={}", toml_value(v))).collect())
            )
        }
        Value::Array(items) => format!("[{}]", list(items.iter().map(toml_value).collect())),
        scalar => scalar.to_string(),
    }
}

fn yaml_document(rng: &mut Rng, settings: &Value) -> String {
    let head = pick(rng, &["", "", "# mine\n", "---\n", "%YAML 1.1\n--- # mine\n"]);
    let style = YamlStyle { unit: pick(rng, &["  ", "    "]), indents_lists: rng.bool() };
    let body = match rng.usize(..8) {
        0 => yaml_flow(rng, settings, " "),
        1 => format!("{settings:#}"),
        _ => style.block(rng, settings, ""),
    };
    let tail = if body.is_empty() { "" } else { pick(rng, &["", "", "\n# the end", "\n..."]) };
    [head, &body, tail].concat()
}

struct YamlStyle {
    unit: &'static str,
    indents_lists: bool,
}

impl YamlStyle {
    fn block(&self, rng: &mut Rng, container: &Value, indent: &str) -> String {
        let mut lines = Vec::new();
        for (key, value) in members(container) {
            match rng.usize(..8) {
                0 => lines.push(format!("{indent}# - about: this")),
                1 => lines.push(String::new()),
                _ => {}
            }
            let label = key.map_or("-".into(), |key| yaml_string(rng, key) + ":");
            let anchor =
                if rng.usize(..6) == 0 { format!(" &a{}", rng.u32(..)) } else { "".into() };
            let note = pick(rng, &["", "", "  # note: ]"]);
            let is_flush = key.is_some() && value.is_array() && !self.indents_lists;
            let inner = [indent, if is_flush { "" } else { self.unit }].concat();
            let has_members = !members(value).is_empty();
            let rest = match (value.as_str(), rng.usize(..6)) {
                (Some(text), 0) => format!("{anchor} |-{note}\n{inner}{text}"),
                (_, 1) => {
                    format!("{anchor} {}{note}", yaml_flow(rng, value, &format!("\n{inner} ")))
                }
                (_, 2 | 3) if has_members && key.is_none() => {
                    let block = self.block(rng, value, &inner);
                    let beside_dash =
                        block.strip_prefix(&inner).map(|b| [&self.unit[1..], b].concat());
                    beside_dash.unwrap_or(block)
                }
                (_, 2..) if has_members => {
                    format!("{anchor}{note}\n{}", self.block(rng, value, &inner))
                }
                _ => format!("{anchor} {}{note}", yaml_flow(rng, value, " ")),
            };
            lines.push([indent, &label, &rest].concat());
        }
        lines.join("\n")
    }
}

fn yaml_flow(rng: &mut Rng, value: &Value, gap: &str) -> String {
    let mut inside = String::new();
    for (key, value) in members(value) {
        let label = key.map(|key| yaml_string(rng, key) + ": ").unwrap_or_default();
        inside += &format!("{gap}{label}{},", yaml_flow(rng, value, gap));
    }
    let inside = if rng.bool() { inside.trim_matches([' ', ',']) } else { &inside };
    match value {
        Value::Object(_) => format!("{{{inside}}}"),
        Value::Array(_) => format!("[{inside}]"),
        Value::String(text) => yaml_string(rng, text),
        scalar => scalar.to_string(),
    }
}

fn yaml_string(rng: &mut Rng, text: &str) -> String {
    match rng.usize(..4) {
        0 => format!("'{text}'"),
        1.. if !text.contains(['#', '{', ':']) && rng.usize(..4) > 0 => text.into(),
        _ => json!(text).to_string(),
    }
}

fn members(value: &Value) -> Vec<(Option<&str>, &Value)> {
    match value {
        Value::Object(map) => map.iter().map(|(key, v)| (Some(key.as_str()), v)).collect(),
        Value::Array(list) => list.iter().map(|v| (None, v)).collect(),
        _ => Vec::new(),
    }
}
