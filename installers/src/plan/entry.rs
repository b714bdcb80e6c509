//! Putting our entry in a config and taking it out, with respect for what the user added to it.

use serde_json::Value;

use super::Request;
use crate::edit::{Refusal, Step};
use crate::error::Cause;
use crate::launch::{LOCAL, SERVE, SERVICE_VARIABLES};
use crate::legacy::remote;
use crate::receipt::Entry;
use crate::{Harness, Scope};

const COMMAND_KEYS: [&str; 2] = ["command", "cmd"];

/// Sets the entry, and notes in `wanted` what the file had in its place.
pub fn put(
    request: &Request,
    text: &str,
    wanted: &mut Entry,
    previous: Option<&Entry>,
    force: bool,
) -> Result<String, Cause> {
    let (harness, format) = (request.harness.as_str(), wanted.format);
    let whole = request.whole_entry.clone().unwrap_or_else(|| wanted.value.clone());
    let mut listed = String::new();
    let document = format.open(text, &wanted.at, &mut listed)?;
    let set = |at: &[Step], value: &Value| {
        document.set(at, value).map(|new| new.unwrap_or_else(|| text.into()))
    };
    let found = document.get(&wanted.at)?;
    wanted.found = previous.map_or(found.depth, |previous| previous.found.min(found.depth));
    wanted.displaced = previous.and_then(|previous| previous.displaced.clone());
    let Some(existing) = found.value else {
        return Ok(set(&wanted.at, &whole)?);
    };
    if remote::issuer_of(&existing).is_some() {
        let remove = |text: String, key: &str| {
            format.remove(&text, &[&wanted.at[..], &[key.into()]].concat())
        };
        let text = remote::transport_keys(&existing)
            .filter(|key| wanted.value.get(key).is_none())
            .try_fold(set(&wanted.at, &whole)?, remove)?;
        wanted.displaced = Some(existing);
        return Ok(text);
    }
    if let Some(cause) =
        foreign(harness, request.scope(), &existing, previous.into_iter().chain([&*wanted]))
    {
        if !force {
            return Err(cause);
        }
        wanted.displaced = Some(existing);
        return Ok(replace(text, wanted, &whole)?);
    }
    let value = with_users_choices(&whole, &existing);
    let written = previous.map_or(&Value::Null, |previous| &previous.value);
    let outdated = outdated(&wanted.at, written, &whole, &existing);
    let is_as_wanted = contains(&existing, &value) && outdated.is_empty();
    if previous.is_none() && (!is_as_wanted || is_for_another(harness, &existing)) {
        wanted.displaced = Some(existing.clone());
    }
    if is_as_wanted {
        return Ok(text.into());
    }
    let mut text = set(&wanted.at, &value)?;
    for path in outdated {
        text = format.remove(&text, &path)?;
    }
    Ok(text)
}

/// Gives the place back to the entry that had it. None if the user has made ours their own.
pub fn withdraw(harness: &str, text: &str, entry: &Entry) -> Result<Option<String>, Refusal> {
    match (entry.format.get(text, &entry.at)?.value, &entry.displaced) {
        (Some(existing), _) if foreign(harness, Scope::User, &existing, [entry]).is_some() => {
            Ok(None)
        }
        (Some(_), Some(displaced)) => replace(text, entry, displaced).map(Some),
        _ => remove(text, entry).map(Some),
    }
}

/// Removes an entry that is as we wrote it. One that we displaced returns, unless it starts us too.
pub fn give_way(request: &Request, text: &str, entry: &Entry) -> Result<Option<String>, Refusal> {
    let (harness, written) =
        (&request.harness, request.whole_entry.as_ref().unwrap_or(&entry.value));
    if entry.format.get(text, &entry.at)?.value.is_some_and(|found| found != *written) {
        return Ok(None);
    }
    let displaced =
        entry.displaced.clone().filter(|it| foreign(harness, Scope::User, it, [entry]).is_some());
    withdraw(harness, text, &Entry { displaced, ..entry.clone() })
}

/// Why an entry is the user's own, if it is. One that names no command starts nothing of theirs.
fn foreign<'e>(
    harness: &str,
    scope: Scope,
    existing: &Value,
    ours: impl IntoIterator<Item = &'e Entry>,
) -> Option<Cause> {
    let has = |key: &&str| existing.get(key).or(existing["transport"].get(key)).is_some();
    if remote::ADDRESS_KEYS.iter().any(has) {
        return Some(Cause::Remote);
    }
    let read = |entry| Harness::find(harness)?.launch_in(entry);
    let known: Vec<_> = ours.into_iter().filter_map(|entry| read(&entry.value)).collect();
    let is_ours = read(existing).is_some_and(|launch| launch.is_ours(scope, &known));
    (!is_ours && COMMAND_KEYS.iter().any(has)).then_some(Cause::OwnCommand)
}

fn is_for_another(harness: &str, entry: &Value) -> bool {
    let launch = Harness::find(harness).and_then(|harness| harness.launch_in(entry));
    launch.is_some_and(|launch| launch.is_for_another(harness))
}

/// Makes the entry equal `value` field by field, so that the comments among the fields stay.
fn replace(text: &str, entry: &Entry, value: &Value) -> Result<String, Refusal> {
    let Entry { format, at, .. } = entry;
    let existing = format.get(text, at)?.value.unwrap_or_default();
    let remove = |text: String, path: Vec<Step>| format.remove(&text, &path);
    let text = surplus(at, &existing, value).into_iter().try_fold(text.to_owned(), remove)?;
    format.set(&text, at, value)
}

/// What has to go from `existing` before `wanted` can be set over it.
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

/// The fields that we want no more: those of another service, and those that are as we wrote them.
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
