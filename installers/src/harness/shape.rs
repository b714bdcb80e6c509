//! Reading entries: the command in one, and which of a file's entries is ours.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Config, Harness, OffSwitch, Site, expansion::Expansion};
use crate::edit::{Refusal, Step};
use crate::launch::{IDE_NAME, SERVER};
use crate::receipt::{Part, Record};
use crate::{Launch, Machine};

const COMMAND: &str = "<command>";
const ARGUMENT: &str = "<argument>";
const VARIABLE: &str = "<variable>";

/// An entry written with markers, which show where a harness keeps each part of a command.
pub struct Shape {
    marked: Value,
    expansion: Expansion,
}

impl Shape {
    pub fn of(config: &Config) -> Self {
        let env = BTreeMap::from([(VARIABLE.into(), String::new())]);
        let marked = Launch { command: COMMAND.into(), args: vec![ARGUMENT.into()], env };
        Self { marked: (config.entry)(&marked), expansion: config.expansion }
    }

    pub fn read(&self, entry: &Value) -> Option<Launch> {
        let mut launch = Launch { command: String::new(), args: vec![], env: BTreeMap::new() };
        fill(&mut launch, &self.marked, entry)?;
        launch.command = self.expansion.program_in(launch.command);
        Some(launch).filter(|launch| !launch.command.is_empty())
    }
}

/// Gives None if a part has the wrong type.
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
            launch.args = words()?;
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
        self.configs.iter().find_map(|config| Shape::of(config).read(entry))
    }

    /// The setting that keeps it from loading the entry in `slot`, be that in the entry or not.
    pub(crate) fn switched_off(
        &self,
        machine: &Machine,
        site: &Site,
        slot: &Slot,
    ) -> Option<OffSwitch> {
        if let Some(setting) = slot.value.as_ref().and_then(disabling_key) {
            return Some(OffSwitch { file: site.path.clone(), setting });
        }
        let server = match slot.at.last()? {
            Step::Key(name) => name,
            Step::Item(fields) => fields["name"].as_str()?,
            Step::Index(_) => return None,
        };
        (self.off_switch)(machine, site, server)
    }
}

impl Launch {
    /// Harnesses share some of a project's files. An entry's label says which of them it was made for.
    pub(crate) fn is_for_another(&self, harness: &str) -> bool {
        let owner = self.env.get(IDE_NAME).and_then(|label| Harness::find(label));
        owner.is_some_and(|owner| owner.id != harness)
    }
}

impl Config {
    /// Our entry in `text`. Failing the usual one, it is one that we took over before, or one that
    /// starts us under another name and that `suits`.
    pub fn find_entry(
        &self,
        machine: &Machine,
        text: &str,
        record: Option<&Record>,
        suits: impl Fn(&Launch) -> bool,
    ) -> Result<Slot, Refusal> {
        let mut at = (self.at)(machine);
        let Some(usual) = at.pop() else { return Ok(Slot { at, value: None, launch: None }) };
        let listed = self.listed(text, &at, record)?;
        let mut claims = record.into_iter().flat_map(|record| &record.claims);
        let recorded = claims.find_map(|claim| match &claim.part {
            Part::Entry(entry) => entry.at.split_last().filter(|it| it.1 == at).map(|it| it.0),
            _ => None,
        });
        let shape = Shape::of(self);
        let renamed = listed.iter().find(|(_, entry)| {
            !is_disabled(entry) && shape.read(entry).is_some_and(|it| it.names_us() && suits(&it))
        });
        let named = |name: &Step| listed.iter().find(|(step, _)| step == name);
        let name = named(&usual)
            .map(|it| &it.0)
            .or(recorded)
            .or(renamed.map(|it| &it.0))
            .unwrap_or(&usual);
        let value = named(name).map(|(_, entry)| entry.clone());
        at.push(name.clone());
        Ok(Slot { at, launch: value.as_ref().and_then(|entry| shape.read(entry)), value })
    }

    fn listed(
        &self,
        text: &str,
        list: &[Step],
        record: Option<&Record>,
    ) -> Result<Vec<(Step, Value)>, Refusal> {
        // This spares a large file that has nothing of ours a parse.
        if record.is_none() && !text.contains(SERVER) {
            return Ok(Vec::new());
        }
        Ok(match self.format.get(text, list)?.value {
            Some(Value::Object(entries)) => {
                entries.into_iter().map(|(name, it)| (Step::Key(name), it)).collect()
            }
            Some(Value::Array(entries)) => {
                let named = entries.into_iter().filter(|it| it["name"].is_string());
                named.map(|it| (Step::Item(json!({"name": it["name"]})), it)).collect()
            }
            _ => Vec::new(),
        })
    }
}

/// The place of our entry in a config, and what is there now.
pub struct Slot {
    pub at: Vec<Step>,
    pub value: Option<Value>,
    pub launch: Option<Launch>,
}

pub fn is_disabled(entry: &Value) -> bool {
    disabling_key(entry).is_some()
}

fn disabling_key(entry: &Value) -> Option<&'static str> {
    let switches =
        [("disabled", json!(true)), ("enabled", json!(false)), ("exposure", json!("hidden"))];
    switches.into_iter().find(|(key, off)| entry[key] == *off).map(|(key, _)| key)
}
