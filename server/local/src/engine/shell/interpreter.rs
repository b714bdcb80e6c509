//! Sets bashkit up with our commands, our limits and the world's files.

use std::{
    collections::HashMap,
    io,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use bashkit::{
    Bash, BashBuilder, Builtin, CommandContext, CommandResolver, CommandStatus, ExecOptions,
    ExecResult, ExecutionLimits, LimitExceeded, MemoryLimits, SessionLimits, async_trait,
    hooks::{HookAction, ToolEvent},
};

use super::commands::{self, COMMANDS, Implementation, Utility};
use super::disk::Disk;
use super::escape::{self, View};
use super::fs::{WorldFs, with_slashes};
use super::invocation::{Invocation, Nested, wait};
use super::{
    builtins,
    hazards::{TRIMMED_BYTES, check_not_withheld},
    script::MAX_PARSER_STEPS,
};
use crate::engine::Printed;
use crate::store::files::SOURCE;

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// bashkit silently skips a replacement in a longer value, so no value may be longer.
const MAX_VARIABLE_BYTES: usize = 10 << 20;
const MAX_LIVE_BYTES: u64 = 2 << 30;
const MAX_NESTED_INTERPRETERS: usize = 12;
/// For the counts that the time limit bounds well enough. It leaves room for bashkit's sums.
const UNLIMITED: usize = usize::MAX / 4;

/// What all the interpreters of one call share.
#[derive(Clone)]
pub struct Shell {
    pub disk: Arc<Disk>,
    deadline: Instant,
}

impl Shell {
    pub fn new(disk: Disk) -> Self {
        Self { disk: Arc::new(disk), deadline: Instant::now() + TIME_LIMIT }
    }

    /// Fails if the script is refused, or cannot be parsed.
    pub fn run(&self, script: &str, options: ExecOptions) -> io::Result<ExecResult> {
        let (disk, script) = (&self.disk, escape::encode(script.as_bytes()));
        let read =
            |name: &str| Some(escape::encode(&disk.read(&disk.resolve(SOURCE, name).ok()?).ok()?));
        disk.or_refuse(disk.hazards.admit_first(&script, read))?;
        disk.hazards.note_working_folder(SOURCE);
        let builder = self.builder(View::Characters, HashMap::new(), None);
        let builder = builder.cwd(SOURCE).env("HOME", SOURCE);
        self.execute(builder, &script, options)
    }

    fn run_nested(&self, outer: &CommandContext, nested: Nested) -> io::Result<Printed> {
        let Nested { words, view, is_bundled, stdin, substituted } = nested;
        let bundled = words.first().filter(|_| is_bundled).cloned();
        let cwd = view.encode_text(&self.working_folder(outer.cwd)?);
        let builder = self.builder(view, substituted, bundled).cwd(cwd);
        let builder = outer.env.iter().fold(builder, |it, (name, value)| it.env(name, value));
        let options = ExecOptions::new().positional(words).stdin(view.encode(stdin));
        let result = self.execute(builder, r#""$@""#, options)?;
        Ok(Printed {
            stdout: view.decode(result.stdout.into_bytes()),
            stderr: view.decode(result.stderr.into_bytes()),
            status: result.exit_code,
        })
    }

    fn execute(
        &self,
        builder: BashBuilder,
        script: &str,
        with: ExecOptions,
    ) -> io::Result<ExecResult> {
        let refusal = &self.disk.refusal;
        if refusal.interpreters.lock().len() >= MAX_NESTED_INTERPRETERS {
            return Err(refusal.raise("commands are nested too deeply; use a loop"));
        }
        let mut bash = builder.build();
        refusal.interpreters.lock().push(bash.cancellation_token());
        let result = wait(async { Ok(bash.exec_with_options(script, with).await) })?;
        refusal.interpreters.lock().pop();
        refusal.check()?;
        result.map_err(|error| match error {
            bashkit::Error::Parse { .. } => io::Error::other(error),
            _ if Instant::now() >= self.deadline => refusal.raise(format!(
                "the time limit of {} s is up; do the work in parts, or in Luau",
                TIME_LIMIT.as_secs()
            )),
            bashkit::Error::ResourceLimit(limit @ LimitExceeded::Memory(_)) => {
                refusal.raise(match self.disk.hazards.has_short_values() {
                    true => format!(
                        "where ${{x#…}} or ${{x%…}} has ?, […], a variable without quotes or several *, \
                         all variables together may have {TRIMMED_BYTES} bytes; use sed"
                    ),
                    false => format!("{limit}; keep large data in files, not in variables"),
                })
            }
            _ => refusal.raise(format!("{error}; do the work in parts, or in Luau")),
        })
    }

    /// An interpreter with all of our commands, except that `bundled` is left as bashkit has it.
    fn builder(
        &self,
        view: View,
        substituted: HashMap<String, Vec<u8>>,
        bundled: Option<String>,
    ) -> BashBuilder {
        let fs = Arc::new(WorldFs {
            disk: Arc::clone(&self.disk),
            view,
            substituted,
            is_for_interpreter: bundled.is_none(),
            expected_script: Default::default(),
        });
        let has_short_values = self.disk.hazards.has_short_values();
        let mut builder = Bash::builder()
            .fs(fs.clone())
            .rootfs(false)
            .follow_symlinks(false)
            // In a concurrent pipeline, a command in a `while read` loop takes the loop's input.
            .concurrent_jobs(false)
            .limits(self.execution_limits())
            .session_limits(SessionLimits::unlimited())
            .memory_limits(MemoryLimits {
                max_total_variable_bytes: if has_short_values {
                    TRIMMED_BYTES
                } else {
                    MAX_VARIABLE_BYTES
                },
                max_variable_count: UNLIMITED,
                max_array_entries: UNLIMITED,
                max_function_count: UNLIMITED,
                max_function_body_bytes: UNLIMITED,
            })
            .command_resolver(Arc::new(self.clone()));
        for utility in COMMANDS.iter().filter(|it| Some(it.name) != bundled.as_deref()) {
            if let Some(run) = utility.run {
                builder =
                    builder.command(utility.name, Bound { shell: self.clone(), utility, run });
            }
        }
        let (shell, unchecked, disk) = (self.clone(), bundled.clone(), self.disk.clone());
        // This hook makes text of a command's output, which would spoil a bundled command's raw bytes.
        if bundled.is_none() {
            builder = builder.after_tool(Box::new(move |result| {
                disk.hazards.set_changing_folder(false);
                HookAction::Continue(result)
            }));
        }
        builder
            .before_tool(Box::new(move |event| match &unchecked {
                Some(name) if *name == event.name => HookAction::Continue(event),
                _ => {
                    *fs.expected_script.lock() = builtins::script_file(&event.name, &event.args);
                    shell.admit(event)
                }
            }))
            .builtin_filter(move |name| {
                builtins::exists(name)
                    || commands::find(name).is_some()
                    || Some(name) == bundled.as_deref()
            })
    }

    fn execution_limits(&self) -> ExecutionLimits {
        ExecutionLimits {
            timeout: self.deadline.saturating_duration_since(Instant::now()),
            max_live_intermediate_bytes: MAX_LIVE_BYTES,
            max_work_units: UNLIMITED as u64,
            max_aggregate_input_bytes: u64::MAX / 4,
            max_commands: UNLIMITED,
            max_loop_iterations: UNLIMITED,
            max_total_loop_iterations: UNLIMITED,
            max_parser_operations: MAX_PARSER_STEPS,
            max_input_bytes: UNLIMITED,
            max_stdout_bytes: UNLIMITED,
            max_stderr_bytes: UNLIMITED,
            max_word_split_fields: UNLIMITED,
            max_word_split_bytes: UNLIMITED,
            ..ExecutionLimits::default()
        }
    }

    /// Runs before a command's redirections, so that a refused command empties no file.
    fn admit(&self, ToolEvent { name, args }: ToolEvent) -> HookAction<ToolEvent> {
        let hazards = &self.disk.hazards;
        hazards.set_changing_folder(matches!(&*name, "cd" | "pushd" | "popd"));
        let inline = builtins::inline_script(&name, &args);
        let input_checked = args.iter().try_for_each(|arg| check_not_withheld(arg.as_bytes()));
        let args = match commands::find(&name) {
            Some(utility) if utility.run.is_some() => utility.parse(args.clone()).map(|_| args),
            Some(utility) => utility.parse(args).map(|options| options.to_args()),
            None => builtins::adjust(&name, args),
        };
        let args = inline.map_or(Ok(()), |script| hazards.admit(&script)).and(args);
        let args = input_checked.map_err(String::from).and(args);
        let refusal = &self.disk.refusal;
        let args = args.map_err(|reason| refusal.raise(format!("{name}: {reason}")));
        let flushed = if name == "sleep" { self.disk.flush("/") } else { self.disk.flush_if_due() };
        match flushed.and(refusal.check()).and(args) {
            Ok(args) => HookAction::Continue(ToolEvent { name, args }),
            Err(error) => HookAction::Cancel(error.to_string()),
        }
    }

    fn working_folder(&self, cwd: &Path) -> io::Result<String> {
        self.plain(&with_slashes(cwd))
    }

    fn plain(&self, arg: &str) -> io::Result<String> {
        let reason = "an argument has bytes that are not UTF-8; pass them in a file or a pipe";
        escape::decode_text(arg).ok_or_else(|| self.disk.refusal.raise(reason))
    }
}

impl CommandResolver for Shell {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        self.disk.refusal.raise(commands::not_found(name));
        None
    }
}

/// One of our commands, as bashkit calls it.
struct Bound {
    shell: Shell,
    utility: &'static Utility,
    run: Implementation,
}

impl Bound {
    fn invoke(&self, context: &CommandContext) -> io::Result<Printed> {
        let shell = &self.shell;
        let args = context.args.iter().map(|arg| shell.plain(arg)).collect::<io::Result<_>>()?;
        let mut call = Invocation {
            context,
            disk: &shell.disk,
            cwd: &shell.working_folder(context.cwd)?,
            deadline: shell.deadline,
            options: &self.utility.parse(args).map_err(io::Error::other)?,
            run_nested: &|nested| shell.run_nested(context, nested),
            printed: Printed::default(),
            peeked: Default::default(),
        };
        if let Err(error) = (self.run)(&mut call) {
            call.complain(error);
        }
        shell.disk.or_refuse(shell.disk.hazards.check_content(&call.printed.stdout))?;
        shell.disk.refusal.check().map(|()| call.printed)
    }
}

#[async_trait]
impl bashkit::Command for Bound {
    async fn execute(&self, context: CommandContext<'_>) -> bashkit::Result<CommandStatus> {
        let printed = self.invoke(&context).map_err(|_| bashkit::Error::Cancelled)?;
        for (stream, bytes) in [(context.stderr, printed.stderr), (context.stdout, printed.stdout)]
        {
            if !bytes.is_empty() {
                stream.write_all(&View::Characters.encode(bytes)).await?;
            }
        }
        Ok(CommandStatus::with_code(printed.status))
    }
}
