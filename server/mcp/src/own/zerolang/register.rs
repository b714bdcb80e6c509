//! Turns a program into one tool, for as long as this process lives.

use std::{collections::BTreeMap, future::pending, path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use zeromind_common::child;

use super::{
    inherited,
    job::{Emit, Job, Source},
    private_folder,
};
use crate::{
    Call, Failure, Output, Result, Tool, Toolset,
    inventory::{Declaration, Effect, Inventory, arguments},
    own::process,
};

const MAX_PROGRAMS: usize = 32;
const MAX_SCHEMA_BYTES: usize = 16 << 10;
/// Linux takes 128 KiB in one argument.
const MAX_INPUT_BYTES: usize = 100 << 10;
const MAX_OUTPUT_BYTES: usize = 1 << 20;
const DEADLINE: Duration = Duration::from_secs(30);

pub(super) type Programs = Mutex<BTreeMap<String, Arc<Program>>>;

/// Checks and builds a ZeroLang program, and adds it as a tool until this server stops. Errors come
/// with repair advice. Using a name again replaces that tool. The program gets the call's JSON as
/// its first argument, and what it prints is the result. Syntax: the entry is
/// `pub fn main(world: World) -> Void raises { … }`, and a helper is `fn half(n: i32) -> i32 { … }`
/// with `return`. One statement a line, no semicolons. `let n: i32 = 4` is fixed, and `var` can
/// change. `let input: Maybe<String> = std.args.get(1)` is the JSON; read `input.value` inside
/// `if input.has { … }`. Print with `check world.out.write("text")`. There is no stdin.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Register {
    /// The new tool's name: a letter, then letters, digits, _ or -.
    name: String,
    /// What the new tool does.
    #[schemars(length(max = 2000))]
    description: String,
    #[serde(flatten)]
    source: Source,
    /// The JSON Schema of the new tool's arguments. By default, any object.
    input_schema: Option<JsonObject>,
}

impl Declaration for Register {
    const NAME: &str = "zero_register";
    const EFFECT: Effect = Effect::Destroys;

    async fn run(self, call: &Call) -> Result<Output> {
        let inventory = &*call.session.inventory;
        let (name, schema) = (self.name.replace('.', "_"), self.input_schema.unwrap_or_default());
        // Only to have a bad name refused before the build.
        Tool::added(Toolset::Zerolang, &name, "", JsonObject::new(), Effect::Reads, |_| pending())?;
        check_listing(&self.description, &schema)?;
        check_room(&name, inventory, &inventory.zerolang.programs.lock())?;

        let job = Job::import(call, &self.source).await?;
        job.examine(&["check"], None).await?;
        let (executable, _) = job.build(Emit::Exe, None).await?;
        let deadline = DEADLINE.min(call.settings().tool_timeout);
        let program = Program {
            description: self.description,
            schema,
            executable,
            folder: job.folder,
            deadline,
        };

        let mut programs = inventory.zerolang.programs.lock();
        // Other calls may have registered during the build.
        check_room(&name, inventory, &programs)?;
        let replaced = programs.insert(name.clone(), Arc::new(program)).is_some();
        let tools = programs.iter().map(|(name, program)| program.tool(name));
        inventory.replace(Toolset::Zerolang, tools.collect::<Result<Vec<_>>>()?);
        Ok(json!({ "ok": true, "tool": name, "replaced": replaced }).into())
    }
}

/// A client that meets one malformed tool may refuse the whole list.
fn check_listing(description: &str, schema: &JsonObject) -> Result<()> {
    if description.trim().is_empty() {
        return Err(Failure::argument("`description` takes a sentence on what the tool does."));
    }
    let are_names = |it: &Value| it.as_array().is_some_and(|it| it.iter().all(Value::is_string));
    let is_sound = schema.get("type").is_none_or(|it| it == "object")
        && schema.get("properties").is_none_or(Value::is_object)
        && schema.get("required").is_none_or(are_names)
        && json!(schema).to_string().len() <= MAX_SCHEMA_BYTES;
    let rule = "`input_schema` takes the schema of an object, of at most 16 KB: `properties` is an \
                object, and `required` a list of names.";
    is_sound.then_some(()).ok_or_else(|| Failure::argument(rule))
}

fn check_room(
    name: &str,
    inventory: &Inventory,
    programs: &BTreeMap<String, Arc<Program>>,
) -> Result<()> {
    match inventory.find(name) {
        Ok(tool) if tool.toolset == Toolset::Zerolang && programs.contains_key(name) => Ok(()),
        Err(failure) if failure.is("unknown_tool") => {
            let message = format!("{MAX_PROGRAMS} programs is the most. Reuse the name of one.");
            (programs.len() < MAX_PROGRAMS)
                .then_some(())
                .ok_or_else(|| Failure::new("too_many_tools", message))
        }
        _ => Err(Failure::argument(format!("{name} is another tool's name. Choose a new one."))),
    }
}

pub(super) struct Program {
    description: String,
    schema: JsonObject,
    executable: PathBuf,
    folder: TempDir,
    deadline: Duration,
}

impl Program {
    fn tool(self: &Arc<Self>, name: &str) -> Result<Tool> {
        let (program, schema) = (self.clone(), self.schema.clone());
        let run = move |arguments| program.clone().run(arguments);
        Tool::added(Toolset::Zerolang, name, &self.description, schema, Effect::Destroys, run)
    }

    async fn run(self: Arc<Self>, arguments: JsonObject) -> Result<Output> {
        let input = Value::from(arguments::conform(arguments, &self.schema)?).to_string();
        if input.len() > MAX_INPUT_BYTES {
            return Err(Failure::argument("A program takes at most 100 KB of JSON. Send less."));
        }
        if !self.executable.is_file() {
            let message = "This tool's program was deleted. Call zero_register again.";
            return Err(Failure::new("not_found", message));
        }
        let folder = private_folder(self.folder.path())?;
        let mut command = child::command(&self.executable);
        command.arg(input).current_dir(folder.path()).env_clear().envs(inherited(&["SYSTEMROOT"]));
        let finished = process::run(command, b"", self.deadline, MAX_OUTPUT_BYTES).await;
        let hide_path = |mut failure: Failure| {
            failure.message =
                failure.message.replace(&*self.executable.to_string_lossy(), "program");
            failure
        };
        finished.map_err(hide_path)?.into_output()
    }
}
