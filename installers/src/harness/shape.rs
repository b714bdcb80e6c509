//! Reading an entry: its command, and what kind of entry that makes it.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Config, Harness};
use crate::legacy::remote;
use crate::{Launch, Scope};

const COMMAND: &str = "<command>";
const ARGUMENT: &str = "<argument>";
const VARIABLE: &str = "<variable>";
const COMMAND_KEYS: [&str; 2] = ["command", "cmd"];
/// Keys whose text only names or describes things.
const HARMLESS_KEYS: [&str; 7] = [
    "alwaysAllow",
    "autoApprove",
    "description",
    "disabledTools",
    "disabled_tools",
    "enabled_tools",
    "tools",
];

#[derive(Clone, Debug, PartialEq)]
pub enum EntryKind {
    /// It starts ZeroMind, in a form that an install may rewrite.
    Managed,
    /// A project's entry that starts ZeroMind in a form of the team's own, such as with `bunx`.
    TeamsOwn,
    /// It starts something else, or its command cannot be read.
    OtherProgram,
    Remote,
    /// A remote entry of the TypeScript package, with its service.
    OldRemote(String),
    NoCommand,
}

impl Config {
    /// An entry written with markers, which show where the harness keeps each part of a command.
    fn shape(&self) -> Value {
        let env = BTreeMap::from([(VARIABLE.into(), String::new())]);
        (self.entry)(&Launch { command: COMMAND.into(), args: vec![ARGUMENT.into()], env })
    }

    /// The command as it is spelled in `entry`. `None` if it is missing, or a part has the wrong type.
    pub fn spelled_launch(&self, entry: &Value) -> Option<Launch> {
        let mut launch = Launch { command: String::new(), args: vec![], env: BTreeMap::new() };
        fill(&mut launch, &self.shape(), entry)?;
        Some(launch).filter(|launch| !launch.command.trim().is_empty())
    }

    /// What the harness starts for `entry`.
    pub fn launch_in(&self, entry: &Value) -> Option<Launch> {
        self.spelled_launch(entry).map(|launch| self.expansion.read(launch))
    }

    /// A key that an install does not write, and that might change what runs, such as `cwd`.
    /// Switches and timeouts cannot.
    pub fn unknown_key<'e>(&self, entry: &'e Value) -> Option<&'e str> {
        let shape = self.shape();
        let is_unknown = |(key, value): &(&String, &Value)| {
            let is_harmless =
                value.is_boolean() || value.is_number() || HARMLESS_KEYS.contains(&key.as_str());
            shape.get(key).is_none()
                && !is_harmless
                && (*key, *value) != (&"type".into(), &json!("stdio"))
        };
        entry.as_object()?.iter().find(is_unknown).map(|(key, _)| key.as_str())
    }

    /// A variable whose value is a number, or anything else but a string.
    pub fn variable_without_text<'e>(&self, entry: &'e Value) -> Option<&'e str> {
        let variables = variables_in(&self.shape(), entry)?;
        variables.iter().find(|(_, value)| !value.is_string()).map(|(name, _)| name.as_str())
    }

    /// The key that has to name the transport, with the value that it needs, if `entry` lacks that.
    pub fn wrong_transport(&self, entry: &Value) -> Option<(&'static str, String)> {
        let shape = self.shape();
        ["type", "transport"].into_iter().find_map(|key| {
            let needed = shape[key].as_str().or((key == "type").then_some("stdio"))?;
            let is_optional = (key, needed) == ("type", "stdio");
            let is_right = entry[key] == needed
                || (is_optional && (entry[key].is_null() || entry[key] == "local"));
            (!is_right).then(|| (key, needed.into()))
        })
    }
}

fn variables_in<'e>(shape: &Value, found: &'e Value) -> Option<&'e Map<String, Value>> {
    let fields = shape.as_object()?;
    match fields.contains_key(VARIABLE) {
        true => found.as_object(),
        false => fields.iter().find_map(|(key, field)| variables_in(field, &found[key])),
    }
}

/// Gives `None` if a part has the wrong type.
fn fill(launch: &mut Launch, shape: &Value, found: &Value) -> Option<()> {
    let words = || serde_json::from_value::<Vec<String>>(found.clone()).ok();
    match shape {
        _ if found.is_null() => {}
        Value::String(marker) if marker == COMMAND => launch.command = found.as_str()?.into(),
        Value::Array(markers) if markers.iter().any(|marker| marker == COMMAND) => {
            let mut words = words()?.into_iter();
            (launch.command, launch.args) = (words.next()?, words.collect());
        }
        Value::Array(markers) if markers.iter().any(|marker| marker == ARGUMENT) => {
            launch.args.extend(words()?);
        }
        Value::Object(markers) if markers.contains_key(VARIABLE) => {
            for (name, value) in found.as_object()? {
                let value = value.as_str().map_or_else(|| value.to_string(), String::from);
                launch.env.insert(name.clone(), value);
            }
        }
        Value::Object(fields) => {
            fields.iter().try_for_each(|(key, field)| fill(launch, field, &found[key]))?;
        }
        _ => {}
    }
    Some(())
}

impl Harness {
    /// The command in an entry of any of its configs.
    pub(crate) fn launch_in(&self, entry: &Value) -> Option<Launch> {
        self.configs.iter().find_map(|config| config.launch_in(entry))
    }

    /// `written` are entries of ours for the same place. They show our program's name, if the user has renamed it.
    pub(crate) fn kind_of(&self, entry: &Value, scope: Scope, written: &[&Value]) -> EntryKind {
        let has = |key: &&str| entry.get(key).or(entry["transport"].get(key)).is_some();
        if remote::ADDRESS_KEYS.iter().any(has) {
            return remote::issuer_of(entry).map_or(EntryKind::Remote, EntryKind::OldRemote);
        }
        let launch = self.launch_in(entry);
        let is_renamed_program = |launch: &Launch| {
            let mut ours = written.iter().filter_map(|entry| self.launch_in(entry));
            ours.any(|ours| ours.parse().is_none() && ours.command == launch.command)
        };
        // The flags of an install add variables too, but only to an entry that has our label.
        let has_own_settings = |launch: &Launch| {
            let has_unknown_key =
                self.configs.iter().all(|config| config.unknown_key(entry).is_some());
            scope == Scope::Project
                && launch.labels().next().is_none()
                && (has_unknown_key || launch.unknown_variable().is_some())
        };
        match launch.as_ref().map(|launch| (launch, launch.parse())) {
            Some((launch, Some(_))) if has_own_settings(launch) => EntryKind::TeamsOwn,
            Some((_, Some(command))) if command.is_managed(scope) => EntryKind::Managed,
            Some((_, Some(_))) => EntryKind::TeamsOwn,
            Some((launch, _)) if scope == Scope::User && is_renamed_program(launch) => {
                EntryKind::Managed
            }
            _ if COMMAND_KEYS.iter().any(has) => EntryKind::OtherProgram,
            _ => EntryKind::NoCommand,
        }
    }

    /// Whether an uninstall removes this entry, though the receipt lacks it. Among the user's own
    /// files, one that was written by hand stays.
    pub(crate) fn is_installed_entry(&self, entry: &Value, scope: Scope) -> bool {
        let has_marks = || self.launch_in(entry).is_some_and(|launch| launch.has_install_marks());
        self.kind_of(entry, scope, &[]) == EntryKind::Managed
            && (scope == Scope::Project || has_marks())
    }
}

/// The key by which an entry is switched off.
pub fn disabling_key(entry: &Value) -> Option<&'static str> {
    let switches =
        [("disabled", json!(true)), ("enabled", json!(false)), ("exposure", json!("hidden"))];
    switches.into_iter().find(|(key, off)| entry[key] == *off).map(|(key, _)| key)
}
