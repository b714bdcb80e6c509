//! `guides`: the engine's own manual.

use serde::Deserialize;
use serde_json::{Value, json};

use super::manifest::first_paragraph;
use crate::{Error, Result};

macro_rules! guide {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../../templates/engine/", $name, ".md")))
    };
}

pub const CAPTURE: &str = guide!("capture").1;
const GUIDES: [(&str, &str); 10] = [
    guide!("README"),
    guide!("luau"),
    guide!("tasks"),
    guide!("files"),
    guide!("shell"),
    guide!("history"),
    guide!("publishing"),
    guide!("testing"),
    guide!("toolboxes"),
    ("capture", CAPTURE),
];

#[derive(Deserialize)]
pub struct GuidesParams {
    path: Option<String>,
    query: Option<String>,
    list: Option<bool>,
    limit: Option<usize>,
    context_lines: Option<usize>,
}

pub fn answer(params: GuidesParams) -> Result<Value> {
    let chosen = params.path.as_deref().map(find).transpose()?;
    if let Some(query) = params.query.filter(|query| !query.trim().is_empty()) {
        let guides = chosen.as_ref().map_or(&GUIDES[..], std::slice::from_ref);
        let mut matches = search(guides, &query, params.context_lines.unwrap_or(2));
        let total = matches.len();
        matches.truncate(params.limit.unwrap_or(10));
        return Ok(json!({"matches": matches, "total": total}));
    }
    if params.list == Some(true) {
        let guides = GUIDES.iter().take(params.limit.unwrap_or(usize::MAX));
        let guides =
            guides.map(|(path, text)| json!({"path": path, "about": first_paragraph(text)}));
        return Ok(json!({"guides": guides.collect::<Vec<_>>()}));
    }
    let (path, content) = chosen.unwrap_or(GUIDES[0]);
    Ok(json!({"path": path, "content": content}))
}

fn find(path: &str) -> Result<(&'static str, &'static str)> {
    let wanted = path.trim_start_matches('/').trim_end_matches(".md");
    GUIDES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).ok_or_else(|| {
        let names = GUIDES.map(|(name, _)| name).join(", ");
        Error::NotFound(format!("there is no guide {path:?}; the guides are {names}"))
    })
}

/// Lines that hold a word of the query, those with the most words first.
fn search(guides: &[(&str, &str)], query: &str, context: usize) -> Vec<Value> {
    let query = query.to_lowercase();
    let mut matches = Vec::new();
    for (path, text) in guides {
        let lines: Vec<&str> = text.lines().collect();
        for (index, line) in lines.iter().map(|line| line.to_lowercase()).enumerate() {
            let score = query.split_whitespace().filter(|word| line.contains(word)).count();
            if score > 0 {
                let last = index.saturating_add(context).min(lines.len() - 1);
                let text = lines[index.saturating_sub(context)..=last].join("\n");
                matches.push((score, json!({"path": path, "line": index + 1, "text": text})));
            }
        }
    }
    matches.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    matches.into_iter().map(|(_, found)| found).collect()
}
