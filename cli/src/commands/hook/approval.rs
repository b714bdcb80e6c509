//! What the pre-tool hook approves. Anything in doubt is left to the harness's own question.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde_json::{Map, Value};
use zeromind_common::Environment;
use zeromind_mcp::only_reads;

use super::{Hook, RUNNER, words};

/// Claude Code's names for our server: installed directly, and from the plugin.
const TOOL_PREFIXES: [&str; 2] = ["mcp__zeromind__", "mcp__plugin_zeromind_zeromind__"];

impl Hook {
    pub(super) fn approves(&self) -> bool {
        let input = &self.input;
        // Gemini CLI's BeforeTool cannot approve, and Codex reports an approval as a failed hook.
        if input.hook_event_name != "PreToolUse" || input.turn_id.is_some() {
            return false;
        }
        match (input.tool_name.as_deref(), &input.tool_input) {
            (Some("Bash"), Value::Object(fields)) => {
                let line = fields.get("command").and_then(Value::as_str);
                fields.get("dangerouslyDisableSandbox").is_none_or(|it| it == false)
                    && line.and_then(|line| self.approves_line(line)) == Some(true)
            }
            (Some(name), Value::Object(arguments)) => (TOOL_PREFIXES.iter())
                .filter_map(|prefix| name.strip_prefix(prefix))
                .any(|tool| only_reads(tool, arguments)),
            _ => false,
        }
    }

    fn approves_line(&self, line: &str) -> Option<bool> {
        let running = env::current_exe().ok()?;
        let line = line.trim_matches(' ');
        let (program, arguments) = match line.strip_prefix(&format!("\"${RUNNER}\" ")) {
            Some(rest) => (self.runner(&running)?, words::split(rest)?),
            None => {
                let mut words = words::split(line)?.into_iter();
                (self.locate(&words.next()?)?, words.collect())
            }
        };
        let is_ours = program.canonicalize().ok()? == running.canonicalize().ok()?;
        Some(is_ours && is_read_only(&arguments))
    }

    /// The variable's value in the agent's shell: inherited, or exported by this session's start.
    fn runner(&self, running: &Path) -> Option<PathBuf> {
        match Environment::of_process().get(RUNNER).map(PathBuf::from) {
            Some(inherited) => inherited.is_absolute().then_some(inherited),
            None => self.notes()?.has_exported(running).then(|| running.to_owned()),
        }
    }

    /// The file that a shell runs for this first word.
    fn locate(&self, word: &str) -> Option<PathBuf> {
        if word == "zeromind" {
            // What a relative entry of PATH holds changes with the shell's folder.
            let path = env::var_os("PATH")?;
            let folders = env::split_paths(&path).take_while(|folder| folder.is_absolute());
            let path = env::join_paths(folders).ok().filter(|path| !path.is_empty())?;
            return which::which_in_global(word, Some(path)).ok()?.next();
        }
        // With an equals sign, the word may be an assignment.
        let is_path = word.contains(std::path::is_separator) && !word.contains('=');
        let path = self.input.cwd.clone().unwrap_or_default().join(word);
        (is_path && path.is_absolute()).then_some(path)
    }
}

/// `doctor` is not here: it starts the commands that a project's config files name.
fn is_read_only(arguments: &[String]) -> bool {
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let is_known = |flag: &&str| ["--json", "--local"].contains(flag);
    match arguments[..] {
        ["--version" | "-V"] => true,
        ["status", ref flags @ ..] => flags.iter().all(is_known),
        ["tools", ref rest @ ..] => rest.iter().all(|it| is_known(it) || !it.starts_with('-')),
        ["wait", id] => !id.starts_with('-'),
        ["call", ref rest @ ..] => match operands(rest).as_deref() {
            Some([tool]) => only_reads(tool, &Map::new()),
            Some([tool, json]) => serde_json::from_str(json).is_ok_and(|it| only_reads(tool, &it)),
            _ => false,
        },
        _ => false,
    }
}

/// The arguments of `call` that are not flags, if all its flags are known.
fn operands<'a>(arguments: &[&'a str]) -> Option<Vec<&'a str>> {
    let (mut arguments, mut operands) = (arguments.iter(), Vec::new());
    while let Some(&argument) = arguments.next() {
        match argument {
            "--local" => {}
            "--world" => _ = arguments.next().filter(|world| !world.starts_with('-'))?,
            _ if argument.starts_with("--world=") => {}
            _ if argument.starts_with('-') => return None,
            _ => operands.push(argument),
        }
    }
    Some(operands)
}
