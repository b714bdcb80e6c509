//! Turns a program into one tool, for as long as this process lives.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use zeromind_common::child;

use super::job::{Emit, Job, SourceText};
use super::{State, Zerolang, inherited, private_folder};
use crate::base::{Failure, Kind, Output, Result, Toolset, fail, failure};
use crate::tools::{
    Call, Declaration, Effect, Registry, Tool, process,
    schema::{self, Described},
    tool::check_name,
};

const MAX_PROGRAMS: usize = 32;
const MAX_SCHEMA_BYTES: usize = 16 << 10;
/// Linux takes 128 KiB in one argument.
const MAX_INPUT_BYTES: usize = 100 << 10;
const MAX_OUTPUT_BYTES: usize = 1 << 20;
const DEADLINE: Duration = Duration::from_secs(30);

pub(super) type Programs = BTreeMap<String, Arc<BuiltProgram>>;

/// Checks and builds a ZeroLang program, and adds it as a tool until this server stops. Errors come
/// with repair advice. Using a name again replaces that tool. The program gets the call's JSON as
/// its first argument, and what it prints is the result. Syntax: the entry is
/// `pub fn main(world: World) -> Void raises { … }`, and a helper is `fn half(n: i32) -> i32 { … }`
/// with `return`. One statement a line, no semicolons. `let n: i32 = 4` is fixed, and `var` can
/// change. `let input: Maybe<String> = std.args.get(1)` is the JSON; read `input.value` inside
/// `if input.has { … }`. Print with `check world.out.write("text")`. There is no stdin.
/// zero_manual has the rest, and the standard library.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Register {
    /// The new tool's name: a letter, then letters, digits, _ or -.
    name: String,
    /// What the new tool does.
    #[schemars(length(max = 2000))]
    description: String,
    #[serde(flatten)]
    source: SourceText,
    /// The JSON Schema of the new tool's arguments. By default, any object.
    input_schema: Option<JsonObject>,
}

impl Declaration<State> for Register {
    const NAME: &str = "zero_register";
    const TOOLSET: Toolset = Toolset::Zerolang;
    const EFFECT: Effect = Effect::Destroys;

    async fn run(self, call: &Call<State>) -> Result<Output> {
        let Zerolang { registry, programs, .. } = &*call.state;
        let registry =
            registry.upgrade().ok_or_else(|| failure!(Cancelled, "The server has stopped."))?;
        let (name, schema) = (self.name.replace('.', "_"), self.input_schema.unwrap_or_default());
        check_name(&name)?;
        check_schema(&schema)?;
        check_room(&name, &registry, &programs.lock())?;

        let job = Job::import(call, &self.source).await?;
        job.examine(&["check"], None).await?;
        let (executable, _) = job.build(Emit::Exe, None).await?;
        let deadline = DEADLINE.min(call.settings().tool_timeout);
        let described = schema::adopt(&self.description, schema);
        let program = BuiltProgram { described, executable, folder: job.folder, deadline };

        let mut programs = programs.lock();
        // Other calls may have registered during the build.
        check_room(&name, &registry, &programs)?;
        let replaced = programs.insert(name.clone(), Arc::new(program)).is_some();
        let tools = programs.iter().map(|(name, program)| program.tool(name));
        registry.replace(Toolset::Zerolang, tools.collect::<Result<Vec<_>>>()?);
        Ok(json!({ "ok": true, "tool": name, "replaced": replaced }).into())
    }
}

/// A client that meets one malformed tool may refuse the whole list.
fn check_schema(schema: &JsonObject) -> Result<()> {
    if !schema::is_of_object(schema) || json!(schema).to_string().len() > MAX_SCHEMA_BYTES {
        fail!(
            InvalidArgument,
            "`input_schema` takes the schema of an object, of at most 16 KB: `properties` is an \
             object, and `required` a list of names."
        );
    }
    Ok(())
}

fn check_room(name: &str, registry: &Registry, programs: &Programs) -> Result<()> {
    match registry.find(name).map(|tool| tool.toolset).map_err(|failure| failure.kind) {
        Ok(Toolset::Zerolang) if programs.contains_key(name) => Ok(()),
        Err(Kind::UnknownTool) if programs.len() < MAX_PROGRAMS => Ok(()),
        Err(Kind::UnknownTool) => {
            fail!(TooManyTools, "{MAX_PROGRAMS} programs is the most.", "Reuse the name of one.")
        }
        _ => fail!(InvalidArgument, "{name} is another tool's name.", "Choose a new one."),
    }
}

pub(super) struct BuiltProgram {
    described: Described,
    executable: PathBuf,
    folder: TempDir,
    deadline: Duration,
}

impl BuiltProgram {
    fn tool(self: &Arc<Self>, name: &str) -> Result<Tool> {
        let program = self.clone();
        let run = move |arguments, _: &Call| program.clone().run(arguments);
        Tool::added(Toolset::Zerolang, name, self.described.clone(), Effect::Destroys, run)
    }

    async fn run(self: Arc<Self>, arguments: JsonObject) -> Result<Output> {
        let input = Value::from(arguments).to_string();
        if input.len() > MAX_INPUT_BYTES {
            fail!(InvalidArgument, "A program takes at most 100 KB of JSON. Send less.");
        }
        if !self.executable.is_file() {
            fail!(NotFound, "This tool's program was deleted.", "Call zero_register again.");
        }
        let folder = private_folder(self.folder.path())?;
        let mut command = child::command(&self.executable);
        command.arg(input).current_dir(folder.path()).env_clear().envs(inherited(&["SYSTEMROOT"]));
        let finished = process::run(command, b"", self.deadline, MAX_OUTPUT_BYTES).await;
        let path = self.executable.to_string_lossy();
        let hide_path = |it: Failure| Failure { cause: it.cause.replace(&*path, "program"), ..it };
        finished.map_err(hide_path)?.into_output()
    }
}
