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
        let (open, close, members): (_, _, Vec<_>) = match value {
            Value::Object(map) => ("{", "}", map.iter().map(|(k, v)| (Some(k), v)).collect()),
            Value::Array(list) => ("[", "]", list.iter().map(|v| (None, v)).collect()),
            scalar => return scalar.to_string(),
        };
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
