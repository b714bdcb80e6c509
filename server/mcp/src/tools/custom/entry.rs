//! One `[tools.NAME]` table, checked and made into a tool.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toml_edit::{Item, TableLike};
use url::Url;

use super::http::{Endpoint, Header};
use super::program::Program;
use super::wasm;
use crate::base::{Output, Result, Toolset};
use crate::tools::{Call, Effect, Tool, schema};

const KEYS: [&str; 9] = [
    "description",
    "command",
    "url",
    "wasm",
    "headers",
    "input_schema",
    "read_only",
    "timeout_ms",
    "max_output_bytes",
];

pub(super) struct Entry<'a> {
    pub name: &'a str,
    pub table: &'a dyn TableLike,
    /// The config folder, where relative paths start.
    pub folder: &'a Path,
}

/// A problem, at a place in the text.
pub(super) struct Fault {
    pub at: Option<Range<usize>>,
    pub cause: String,
}

impl Fault {
    pub fn at_key(table: &dyn TableLike, key: &str, cause: impl Into<String>) -> Self {
        Self { at: table.key(key).and_then(|key| key.span()), cause: cause.into() }
    }
}

enum Mode {
    Command(Program),
    Url(Box<Endpoint>),
    Wasm(PathBuf),
}

struct Declared {
    name: String,
    mode: Mode,
    deadline: Duration,
    max_output: usize,
}

impl Declared {
    async fn call(self: Arc<Self>, arguments: JsonObject, project: PathBuf) -> Result<Output> {
        let Self { name, mode, deadline, max_output } = &*self;
        let json = Value::Object(arguments).to_string();
        match mode {
            Mode::Command(program) => program.run(&json, &project, *deadline, *max_output).await,
            Mode::Url(endpoint) => endpoint.post(json, *deadline, *max_output).await,
            Mode::Wasm(module) => {
                wasm::run(module, name, &json, *deadline, *max_output).await?.into_output()
            }
        }
    }
}

impl Entry<'_> {
    pub fn into_tool(self) -> Result<Tool, Fault> {
        if let Some((key, _)) = self.table.iter().find(|(key, _)| !KEYS.contains(key)) {
            let cause = format!("`{key}` is not one of {}", KEYS.join(", "));
            return Err(Fault::at_key(self.table, key, cause));
        }
        let description = self
            .field("description", "some text", |it: String| (!it.trim().is_empty()).then_some(it))?
            .ok_or_else(|| of_entry("it needs a `description`"))?;
        let effect = match self.field("read_only", "true or false", Some)? {
            Some(true) => Effect::Reads,
            _ => Effect::Destroys,
        };
        let schema = self.field("input_schema", "the JSON Schema of an object", object_schema)?;
        let declared = Arc::new(Declared {
            name: self.name.to_owned(),
            mode: self.mode()?,
            deadline: Duration::from_millis(self.amount("timeout_ms", 30_000, 86_400_000)?.into()),
            max_output: self.amount("max_output_bytes", 1 << 20, 64 << 20)? as usize,
        });
        let described = schema::adopt(&description, schema.unwrap_or_default());
        let run = move |arguments, call: &Call| {
            declared.clone().call(arguments, call.workspace.folder().path().into())
        };
        Tool::added(Toolset::Own, self.name, described, effect, run)
            .map_err(|failure| of_entry(failure.cause.trim_end_matches('.')))
    }

    pub fn header_variables(&self) -> Vec<String> {
        let headers = self.table.get("headers").and_then(Item::as_table_like);
        let headers = headers.into_iter().flat_map(|it| it.iter());
        headers.filter_map(|(_, header)| Some(header.get("env")?.as_str()?.to_owned())).collect()
    }

    fn mode(&self) -> Result<Mode, Fault> {
        let command =
            self.field("command", "a list: the program, then its arguments", |words| {
                Program::new(words, self.folder)
            })?;
        let url = self.field("url", "an http or https address", |text: String| {
            Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
        })?;
        let wasm = self.field("wasm", "a path", |path: PathBuf| Some(self.folder.join(path)))?;
        let takes = "a table whose values are text or { env = \"VARIABLE\" }, with none of \
                     ZeroMind's own credentials";
        let headers = self.field("headers", takes, |headers: BTreeMap<String, Header>| {
            headers.into_iter().map(|(name, header)| header.named(&name)).collect()
        })?;
        match (command, url, wasm, headers) {
            (None, Some(url), None, headers) => {
                Ok(Mode::Url(Box::new(Endpoint::new(url, headers.unwrap_or_default()))))
            }
            (_, None, _, Some(_)) => {
                Err(Fault::at_key(self.table, "headers", "`headers` goes with `url`"))
            }
            (Some(program), None, None, _) => Ok(Mode::Command(program)),
            (None, None, Some(module), _) => Ok(Mode::Wasm(module)),
            _ => Err(of_entry("it needs exactly one of `command`, `url` and `wasm`")),
        }
    }

    fn amount(&self, key: &str, default: u32, most: u32) -> Result<u32, Fault> {
        let takes = format!("a whole number from 1 to {most}");
        let amount = self.field(key, &takes, |it| (1..=most).contains(&it).then_some(it))?;
        Ok(amount.unwrap_or(default))
    }

    /// A fault never quotes the value, which may be a secret.
    fn field<Raw: DeserializeOwned, T>(
        &self,
        key: &str,
        takes: &str,
        accept: impl FnOnce(Raw) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        let Some(item) = self.table.get(key) else { return Ok(None) };
        let raw = item.clone().into_value().ok().map(|value| to_json(&value));
        let value = raw.and_then(|raw| serde_json::from_value(raw).ok()).and_then(accept);
        let fault = || Fault::at_key(self.table, key, format!("`{key}` takes {takes}"));
        value.map(Some).ok_or_else(fault)
    }
}

/// A fault of the entry as a whole.
fn of_entry(cause: &str) -> Fault {
    Fault { at: None, cause: cause.to_owned() }
}

fn object_schema(schema: JsonObject) -> Option<JsonObject> {
    let mut properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    (schema::is_of_object(&schema) && properties.all(|(_, it)| it.is_object())).then_some(schema)
}

fn to_json(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(it) => json!(it.value()),
        Toml::Integer(it) => json!(it.value()),
        Toml::Float(it) => json!(it.value()),
        Toml::Boolean(it) => json!(it.value()),
        Toml::Datetime(it) => json!(it.value().to_string()),
        Toml::Array(items) => items.iter().map(to_json).collect(),
        Toml::InlineTable(table) => table.iter().map(|(key, it)| (key, to_json(it))).collect(),
    }
}
