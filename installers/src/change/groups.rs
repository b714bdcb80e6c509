//! Putting our hooks among the user's and taking them out. A hook is known by its command.

use serde_json::Value;

use super::entry;
use crate::edit::{Refusal, Step};
use crate::harness::HookCommand;
use crate::receipt::{Entry, Hooks};

/// A hook in a file.
struct Slot {
    /// The path to its group.
    at: Vec<Step>,
    group: Value,
    index: usize,
}

pub fn command(group: &Entry) -> &str {
    group.value["hooks"][0]["command"].as_str().unwrap_or_default()
}

pub fn is_in(text: &str, group: &Entry) -> bool {
    find(text, group, |line| line == command(group)).is_ok_and(|place| place.is_some())
}

/// The commands of our hooks for these events, whichever install wrote them.
pub fn found(text: &str, groups: &[Entry]) -> Vec<String> {
    groups
        .iter()
        .flat_map(|group| commands_beside(text, group))
        .filter(|line| is_our_hook(line))
        .collect()
}

/// The commands of all the hooks for the event of `group`.
pub fn commands_beside(text: &str, group: &Entry) -> Vec<String> {
    let groups = group.format.get(text, list(group)).ok().and_then(|found| found.value);
    let hooks = groups.iter().filter_map(Value::as_array).flatten();
    let hooks = hooks.filter_map(|group| group["hooks"].as_array()).flatten();
    hooks.filter_map(|hook| Some(hook["command"].as_str()?.into())).collect()
}

fn is_our_hook(command: &str) -> bool {
    HookCommand::parse(command).is_some()
}

/// Updates our hooks where they stand, since Codex knows the user's by their position, and `adds`
/// those that are missing. `wanted` is left with the hooks that are then ours.
pub fn put(
    text: &str,
    wanted: &mut Hooks,
    previous: Option<&Hooks>,
    adds: bool,
) -> Result<String, Refusal> {
    let mut text = text.to_owned();
    for mut group in std::mem::take(&mut wanted.groups) {
        let mut earlier = previous.into_iter().flat_map(|hooks| &hooks.groups);
        let earlier = earlier.find(|earlier| list(earlier) == list(&group));
        let depth = group.format.get(&text, list(&group))?.depth;
        group.found = earlier.map_or(depth, |earlier| earlier.found.min(depth));
        let is_ours =
            |it: &str| it == command(&group) || Some(it) == earlier.map(command) || is_our_hook(it);
        text = match find(&text, &group, is_ours)? {
            Some(Slot { at, index, .. }) => {
                let at = [at, vec!["hooks".into(), Step::Index(index), "command".into()]].concat();
                group.format.set(&text, &at, &command(&group).into())?
            }
            None if adds && find(&text, &group, HookCommand::is_run_by)?.is_none() => {
                group.format.set(&text, &group.at, &group.value)?
            }
            None => continue,
        };
        wanted.groups.push(group);
    }
    Ok(text)
}

/// Removes our hooks or, with `spares_edited`, those whose group is still as we wrote it.
pub fn withdraw(text: &str, hooks: &Hooks, spares_edited: bool) -> Result<String, Refusal> {
    let mut text = text.to_owned();
    for ours in hooks.groups.iter().rev() {
        while let Some(Slot { at, group, index }) =
            find(&text, ours, |line| line == command(ours) || is_our_hook(line))?
            && (!spares_edited || group == ours.value)
        {
            text = if group["hooks"].as_array().is_some_and(|hooks| hooks.len() > 1) {
                let hook = Step::Item(group["hooks"][index].clone());
                ours.format.remove(&text, &[at, vec!["hooks".into(), hook]].concat())?
            } else {
                let at = [list(ours), &[Step::Item(group)]].concat();
                entry::remove(&text, &Entry { at, ..ours.clone() })?
            };
        }
    }
    Ok(text)
}

/// The path to the groups of the same event.
pub fn list(group: &Entry) -> &[Step] {
    group.at.split_last().map_or(&[], |(_, list)| list)
}

fn find(
    text: &str,
    ours: &Entry,
    is_meant: impl Fn(&str) -> bool,
) -> Result<Option<Slot>, Refusal> {
    let Some(Value::Array(groups)) = ours.format.get(text, list(ours))?.value else {
        return Ok(None);
    };
    Ok(groups.into_iter().enumerate().find_map(|(position, group)| {
        let mut hooks = group["hooks"].as_array()?.iter();
        let index = hooks.position(|hook| hook["command"].as_str().is_some_and(&is_meant))?;
        Some(Slot { at: [list(ours), &[Step::Index(position)]].concat(), group, index })
    }))
}
