//! Keeps binary data whole where the shell's own commands would change it without a word.

use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::{
    Builtin, BuiltinContext, ExecResult, async_trait,
    hooks::{HookAction, ToolEvent},
};

use crate::{Error, Result};

/// Text tools put U+FFFD for bytes that are not UTF-8. Written by a call that has met that
/// character neither in its command nor in a text file, it can only be such damage.
pub struct DamageGuard {
    has_met_it: AtomicBool,
}

impl DamageGuard {
    pub fn new(command: &str) -> Self {
        Self { has_met_it: has_replacement(command.as_bytes()).into() }
    }

    pub fn note_read(&self, content: &[u8]) {
        self.has_met_it.fetch_or(has_replacement(content), Ordering::Relaxed);
    }

    pub fn check_write(&self, content: &[u8]) -> Result<()> {
        if has_replacement(content) && !self.has_met_it.load(Ordering::Relaxed) {
            return Err(Error::Invalid(
                "not written: a text tool damaged bytes that are not UTF-8; \
                 use cp, cat, head, dd or base64, or vfs in Luau"
                    .into(),
            ));
        }
        Ok(())
    }
}

fn has_replacement(content: &[u8]) -> bool {
    str::from_utf8(content).is_ok_and(|text| text.contains(char::REPLACEMENT_CHARACTER))
}

/// bashkit's `tee` passes only text.
pub struct Tee;

#[async_trait]
impl Builtin for Tee {
    async fn execute(&self, shell: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        let (options, names): (Vec<_>, Vec<_>) =
            shell.args.iter().partition(|arg| arg.starts_with('-'));
        if let Some(other) = options.iter().find(|it| !matches!(it.as_str(), "-a" | "--append")) {
            return Ok(ExecResult::err(format!("tee: no option {other}; there is only -a\n"), 2));
        }
        let input = shell.stdin_bytes().unwrap_or_default();
        let mut stderr = Vec::new();
        for name in names {
            let path = shell.cwd.join(name);
            match name.as_str() {
                "/dev/null" => {}
                "/dev/stderr" => stderr.extend(input),
                _ if options.is_empty() => shell.fs.write_file(&path, input).await?,
                _ => shell.fs.append_file(&path, input).await?,
            }
        }
        Ok(ExecResult { stderr: stderr.into(), ..ExecResult::ok_bytes(input.to_vec()) })
    }
}

/// bashkit's `printf` drops `\x00` from its format, and keeps the same byte in octal.
pub fn keep_nul(mut call: ToolEvent) -> HookAction<ToolEvent> {
    if call.name == "printf"
        && let Some(format) = call.args.iter_mut().find(|arg| *arg != "--")
    {
        let parts = format.split(r"\\").map(|part| part.replace(r"\x00", r"\000"));
        *format = parts.collect::<Vec<_>>().join(r"\134");
    }
    HookAction::Continue(call)
}
