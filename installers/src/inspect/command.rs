//! The command in an entry: reading it out of any shape, and judging whose it is.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    Launch, Machine,
    harness::Config,
    launch::{IDE_NAME, LOCAL, NPX, SERVE},
    program::Program,
};

const COMMAND: &str = "<command>";
const ARGUMENT: &str = "<argument>";
const VARIABLE: &str = "<variable>";
const HARMLESS_WORDS: [&str; 3] = [SERVE, LOCAL, "--read-only"];

/// An entry written with markers, which show where a harness keeps each part of a command.
pub struct Shape(Value);

impl Shape {
    pub fn of(config: &Config) -> Self {
        let env = BTreeMap::from([(VARIABLE.into(), String::new())]);
        let marked = Launch { command: COMMAND.into(), args: vec![ARGUMENT.into()], env };
        Self((config.entry)(&marked))
    }

    pub fn read(&self, entry: &Value) -> Option<Launch> {
        let mut launch = Launch { command: String::new(), args: vec![], env: BTreeMap::new() };
        fill(&mut launch, &self.0, entry)?;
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

impl Launch {
    pub fn is_local(&self) -> bool {
        self.args.iter().any(|word| word == LOCAL)
    }

    /// The same without the harness's label, which has no bearing on whether it starts.
    pub fn unlabelled(&self) -> Self {
        let mut launch = self.clone();
        launch.env.remove(IDE_NAME);
        launch
    }

    /// The programs that have to exist: the command, and npx behind `cmd /c`.
    pub(super) fn programs(&self) -> impl Iterator<Item = &str> {
        let npx = self.args.iter().take(2).filter(|word| *word == NPX[0]);
        [&self.command].into_iter().chain(npx).map(String::as_str)
    }

    /// Whether it names our binary or our package, and not a wrapper of the user's.
    pub(super) fn names_us(&self) -> bool {
        let name = self.command.rsplit(['/', '\\']).next().unwrap_or_default();
        let is_package = |word: &String| {
            word.strip_prefix(NPX[2]).is_some_and(|rest| rest.is_empty() || rest.starts_with('@'))
        };
        !self.command.contains(|c: char| c == '=' || c.is_control())
            && match name.trim_end_matches(".exe").trim_end_matches(".cmd") {
                "zeromind" => true,
                "npx" | "cmd" => self.args.iter().any(is_package),
                _ => false,
            }
    }

    /// Whether it holds a variable that the harness fills in.
    pub(super) fn has_placeholder(&self) -> bool {
        let settings = self.env.iter().filter(|(name, _)| name.starts_with("ZEROMIND_"));
        let mut words = self.args.iter().chain([&self.command]).chain(settings.map(|it| it.1));
        words.any(|word| ["${", "{env:", "{file:"].iter().any(|mark| word.contains(mark)))
    }

    /// Whether it does no more than what we would write, or `written`. Variables count, since one
    /// such as `NODE_OPTIONS` makes any command run other code.
    pub(super) fn is_vouched_for(&self, machine: &Machine, written: Option<&Self>) -> bool {
        let personal = Self::personal(machine, Program::locate(machine).path(), "", false).ok();
        let shared = Self::shared(machine, "", false);
        let env = self.unlabelled().env;
        [Some(&shared), personal.as_ref(), written].into_iter().flatten().any(|known| {
            known.command == self.command
                && known.telling_args().eq(self.telling_args())
                && env.iter().all(|(name, value)| known.env.get(name) == Some(value))
        })
    }

    /// The arguments without the harmless ones at their end.
    fn telling_args(&self) -> impl Iterator<Item = &String> {
        self.args.iter().rev().skip_while(|word| HARMLESS_WORDS.contains(&word.as_str()))
    }
}
