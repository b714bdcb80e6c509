//! The preview of a change. It is drawn from our part alone and shows only words that we wrote,
//! because a diff of the file would carry the user's secrets: as context, or in one minified line.

use std::collections::BTreeSet;

use serde_json::Value;
use similar::TextDiff;
use zeromind_common::redact;

use super::{Change, groups};
use crate::launch::{NPX, Pin, additions};
use crate::receipt::Part;

pub fn render(part: &Part, Change { before, after, .. }: &Change) -> String {
    if before.text == after.text {
        return String::new();
    }
    if let Part::Repair(repaired) = part {
        let is_made = after.record.claims.iter().any(|claim| claim.part == *part);
        return format!("{}{}\n", if is_made { '-' } else { '+' }, repaired.summary);
    }
    let ours: Vec<&Part> = before.record.claims.iter().map(|c| &c.part).chain([part]).collect();
    let [old, new] = [before, after].map(|state| excerpt(part, &ours, state.text()?));
    let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
    let diff = TextDiff::from_lines(&old, &new);
    diff.iter_all_changes().map(|line| format!("{}{}", line.tag(), line.value())).collect()
}

/// What `text` holds in the place of `part`.
fn excerpt(part: &Part, ours: &[&Part], text: &str) -> Option<String> {
    let prose = match part {
        Part::Entry(entry) => {
            let value = entry.format.get(text, &entry.at).ok()?.value?;
            return entry.format.set("", &entry.at, &masked(&value, ours)).ok();
        }
        Part::Hooks(_) => {
            let known = ours
                .iter()
                .filter_map(|part| if let Part::Hooks(hooks) = part { Some(hooks) } else { None });
            let groups: Vec<_> = known.flat_map(|hooks| hooks.groups.clone()).collect();
            let present = groups.iter().filter(|group| groups::is_in(text, group));
            let commands = present
                .map(|group| groups::command(group).to_owned())
                .chain(groups::found(text, &groups));
            let lines: BTreeSet<_> =
                commands.map(|line| format!("{}\n", redact::url(&line))).collect();
            return Some(lines.into_iter().collect());
        }
        _ => part.prose_in(text).ok()??,
    };
    if ours.iter().any(|part| part.is_unedited(&prose)) {
        return Some(prose);
    }
    Some(format!(
        "(text that ZeroMind did not write is hidden; lines: {})\n",
        prose.lines().count()
    ))
}

fn masked(value: &Value, ours: &[&Part]) -> Value {
    let is_ours = |part: &&Part| matches!(part, Part::Entry(entry) if holds(&entry.value, value));
    match value {
        Value::Object(fields) => fields.iter().map(|(key, v)| (key, masked(v, ours))).collect(),
        Value::Array(items) => items.iter().map(|item| masked(item, ours)).collect(),
        Value::String(text) if redact::may_hold_credentials(text) => redact::HIDDEN.into(),
        Value::String(text) if is_common_word(text) => value.clone(),
        _ if value.is_boolean() || ours.iter().any(is_ours) => value.clone(),
        _ => redact::HIDDEN.into(),
    }
}

fn is_common_word(word: &str) -> bool {
    NPX.contains(&word) || Pin::of_package(word).is_some() || additions::is_flag(word)
}

fn holds(tree: &Value, scalar: &Value) -> bool {
    match tree {
        Value::Object(fields) => fields.values().any(|field| holds(field, scalar)),
        Value::Array(items) => items.iter().any(|item| holds(item, scalar)),
        _ => tree == scalar,
    }
}
