//! Putting our entry in a config and taking it out, with respect for what the user added to it.

use serde_json::Value;

use super::Request;
use crate::edit::{Refusal, Step};
use crate::error::Cause;
use crate::harness::shape::EntryKind;
use crate::launch::{LOCAL, SERVE, SERVER, SERVICE_VARIABLES};
use crate::legacy::remote;
use crate::receipt::Entry;
use crate::{HARNESSES, Harness};

/// Sets the entry, and notes in `wanted` what the file had in its place.
pub fn put(
    request: &Request,
    text: &str,
    wanted: &mut Entry,
    recorded: Option<&Entry>,
    force: bool,
) -> Result<String, Cause> {
    let format = wanted.format;
    let whole = request.whole_entry.clone().unwrap_or_else(|| wanted.value.clone());
    let mut listed = String::new();
    let document = format.open(text, &wanted.at, &mut listed)?;
    let set = |at: &[Step], value: &Value| {
        document.set(at, value).map(|new| new.unwrap_or_else(|| text.into()))
    };
    let found = document.get(&wanted.at)?;
    wanted.found = recorded.map_or(found.depth, |recorded| recorded.found.min(found.depth));
    wanted.displaced = recorded.and_then(|recorded| recorded.displaced.clone());
    let Some(existing) = found.value else {
        return Ok(set(&wanted.at, &whole)?);
    };
    let written = recorded.map_or(&Value::Null, |recorded| &recorded.value);
    let kind = kind_of(request, &existing, &[written, &wanted.value]);
    if let EntryKind::OldRemote(_) = kind {
        let remove = |text: String, key: &str| {
            format.remove(&text, &[&wanted.at[..], &[key.into()]].concat())
        };
        let text = remote::transport_keys(&existing)
            .filter(|key| wanted.value.get(key).is_none())
            .try_fold(set(&wanted.at, &whole)?, remove)?;
        wanted.displaced = Some(existing);
        return Ok(text);
    }
    if let Some(cause) = reason_to_keep(&kind) {
        if !force {
            return Err(cause);
        }
        wanted.displaced = Some(existing);
        return Ok(replace(text, wanted, &whole)?);
    }
    let value = with_users_choices(&whole, &existing);
    let outdated = outdated(&wanted.at, written, &whole, &existing);
    if contains(&existing, &value) && outdated.is_empty() {
        return Ok(text.into());
    }
    if recorded.is_none() && !is_installed(request, &existing) {
        wanted.displaced = Some(existing);
    }
    let mut text = set(&wanted.at, &value)?;
    for path in outdated {
        text = format.remove(&text, &path)?;
    }
    Ok(text)
}

/// Sets some fields of the entry. `None` if it is gone, or is no longer ours to change.
pub fn amend(
    request: &Request,
    text: &str,
    entry: &Entry,
    fields: &Value,
) -> Result<Option<String>, Refusal> {
    match entry.format.get(text, &entry.at)?.value {
        Some(existing) if kind_of(request, &existing, &[]) == EntryKind::Managed => {
            entry.format.set(text, &entry.at, fields).map(Some)
        }
        _ => Ok(None),
    }
}

/// Sets `fields` in `value`, as an editor does in a text.
pub fn merge(value: &mut Value, fields: &Value) {
    match (value, fields) {
        (Value::Object(old), Value::Object(new)) => {
            new.iter().for_each(|(key, field)| merge(old.entry(key).or_insert(Value::Null), field));
        }
        (value, _) => *value = fields.clone(),
    }
}

/// Removes the entry, or gives its place back to the one that it displaced. `None` if the user has
/// made it their own.
pub fn withdraw(
    request: &Request,
    text: &str,
    entry: &Entry,
    is_recorded: bool,
) -> Result<Option<String>, Refusal> {
    let Some(existing) = entry.format.get(text, &entry.at)?.value else {
        return remove(text, entry).map(Some);
    };
    let is_ours = match is_recorded {
        true => reason_to_keep(&kind_of(request, &existing, &[&entry.value])).is_none(),
        false => is_installed(request, &existing),
    };
    match entry.displaced.as_ref().filter(|displaced| !is_installed(request, displaced)) {
        _ if !is_ours => Ok(None),
        Some(displaced) => replace(text, entry, displaced).map(Some),
        None => remove(text, entry).map(Some),
    }
}

/// Removes an entry that is as we wrote it. One that we displaced returns, unless it starts ZeroMind too.
pub fn withdraw_if_unedited(
    request: &Request,
    text: &str,
    entry: &Entry,
) -> Result<Option<String>, Refusal> {
    let written = request.whole_entry.as_ref().unwrap_or(&entry.value);
    if entry.format.get(text, &entry.at)?.value.is_some_and(|found| found != *written) {
        return Ok(None);
    }
    let is_anothers =
        |displaced: &Value| reason_to_keep(&kind_of(request, displaced, &[&entry.value])).is_some();
    let displaced = entry.displaced.clone().filter(is_anothers);
    withdraw(request, text, &Entry { displaced, ..entry.clone() }, true)
}

pub fn is_installed_in(request: &Request, text: &str, entry: &Entry) -> bool {
    // This spares a large file that has no server of ours a parse.
    let may_hold_it = !entry.value.is_object() || text.contains(SERVER);
    let found = may_hold_it.then(|| entry.format.get(text, &entry.at).ok()?.value).flatten();
    found.is_some_and(|found| is_installed(request, &found))
}

/// An item of a list, such as a host or a guide's name, has no content that could be another's.
fn is_installed(request: &Request, entry: &Value) -> bool {
    let harness = Harness::find(&request.harness);
    entry.is_string()
        || harness.is_some_and(|harness| harness.is_installed_entry(entry, request.scope()))
}

/// A harness that only the receipt knows keeps its entries in the usual shape, as far as we can tell.
fn kind_of(request: &Request, entry: &Value, written: &[&Value]) -> EntryKind {
    Harness::find(&request.harness).unwrap_or(HARNESSES[0]).kind_of(entry, request.scope(), written)
}

fn reason_to_keep(kind: &EntryKind) -> Option<Cause> {
    match kind {
        EntryKind::Managed | EntryKind::NoCommand => None,
        EntryKind::TeamsOwn => Some(Cause::TeamsOwnCommand),
        EntryKind::OtherProgram => Some(Cause::OwnCommand),
        EntryKind::Remote | EntryKind::OldRemote(_) => Some(Cause::Remote),
    }
}

/// Makes the entry equal `value` field by field, so that the comments among the fields stay.
fn replace(text: &str, entry: &Entry, value: &Value) -> Result<String, Refusal> {
    let Entry { format, at, .. } = entry;
    let existing = format.get(text, at)?.value.unwrap_or_default();
    let remove = |text: String, path: Vec<Step>| format.remove(&text, &path);
    let text = surplus(at, &existing, value).into_iter().try_fold(text.to_owned(), remove)?;
    format.set(&text, at, value)
}

/// The paths to remove from `existing` before `wanted` can be set over it.
fn surplus(at: &[Step], existing: &Value, wanted: &Value) -> Vec<Vec<Step>> {
    let Value::Object(fields) = existing else {
        return Vec::from_iter(wanted.is_object().then(|| at.to_vec()));
    };
    let of_field = |(key, field): (&String, _)| {
        let path = [at, &[key.as_str().into()]].concat();
        wanted.get(key).map_or_else(|| vec![path.clone()], |wanted| surplus(&path, field, wanted))
    };
    fields.iter().flat_map(of_field).collect()
}

/// Removes the whole entry, since what is left without a command can stop a harness from
/// starting, and then the containers that we added for it, if they are empty.
pub fn remove(text: &str, entry: &Entry) -> Result<String, Refusal> {
    let mut text = entry.format.remove(text, &entry.at)?;
    for depth in (entry.found + 1..entry.at.len()).rev() {
        let container = &entry.at[..depth];
        let is_empty = match entry.format.get(&text, container)?.value {
            Some(Value::Object(members)) => members.is_empty(),
            Some(Value::Array(items)) => items.is_empty(),
            _ => false,
        };
        if is_empty {
            text = entry.format.remove(&text, container)?;
        }
    }
    Ok(text)
}

/// `wanted`, with the user's timeouts and the flags that they gave to `serve`, such as `--read-only`.
fn with_users_choices(wanted: &Value, existing: &Value) -> Value {
    match (wanted, existing) {
        (Value::Object(fields), _) => {
            fields.iter().map(|(key, v)| (key, with_users_choices(v, &existing[key]))).collect()
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.iter().any(|word| word == SERVE) => {
            let is_replaced = |flag: &&[Value]| {
                flag[0] == LOCAL || ours.iter().any(|word| flag_name(word) == flag_name(&flag[0]))
            };
            let after_serve = theirs.splitn(2, |word| word == SERVE).nth(1).unwrap_or_default();
            let flags = after_serve.chunk_by(|_, next| !flag_name(next).starts_with("--"));
            ours.iter().chain(flags.filter(|flag| !is_replaced(flag)).flatten()).cloned().collect()
        }
        (Value::Number(_), Value::Number(_)) => existing.clone(),
        _ => wanted.clone(),
    }
}

fn flag_name(word: &Value) -> &str {
    word.as_str().and_then(|word| word.split('=').next()).unwrap_or_default()
}

/// Whether setting `wanted` would leave `existing` as it is.
fn contains(existing: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields.iter().all(|(key, field)| contains(&existing[key], field)),
        _ => existing == wanted,
    }
}

/// The paths of the fields to remove: those of another service, and those that we wrote and no longer set.
fn outdated(at: &[Step], written: &Value, wanted: &Value, existing: &Value) -> Vec<Vec<Step>> {
    let fields = existing.as_object().into_iter().flatten();
    fields
        .flat_map(|(key, existing)| {
            let path = [at, &[key.as_str().into()]].concat();
            let is_ours =
                written.get(key) == Some(existing) || SERVICE_VARIABLES.contains(&key.as_str());
            match wanted.get(key) {
                Some(wanted) => outdated(&path, &written[key], wanted, existing),
                None if is_ours => vec![path],
                None => Vec::new(),
            }
        })
        .collect()
}
