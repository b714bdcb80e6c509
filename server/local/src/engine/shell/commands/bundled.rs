//! Runs one of bashkit's commands, and refuses where it would give less than the GNU tool.

use std::{collections::HashMap, io};

use crate::engine::shell::escape::View;
use crate::engine::shell::invocation::{Invocation, Nested, Printed, is_stream};
use crate::engine::shell::options::Options;

pub fn on_raw(call: &mut Invocation) -> io::Result<()> {
    as_given(call, View::Raw)
}

pub fn on_characters(call: &mut Invocation) -> io::Result<()> {
    as_given(call, View::Characters)
}

pub fn on_bytes(call: &mut Invocation) -> io::Result<()> {
    as_given(call, View::Bytes)
}

fn as_given(call: &mut Invocation, view: View) -> io::Result<()> {
    let args = call.options.to_args().iter().map(|arg| view.encode_text(arg)).collect();
    call.printed = run(call, view, args, &call.options.operands)?;
    Ok(())
}

/// `args` are as `view` shows them. `files` are the operands that name input.
pub fn run(
    call: &Invocation,
    view: View,
    args: Vec<String>,
    files: &[String],
) -> io::Result<Printed> {
    // bashkit would take `` for the working folder, and `file/` for the file.
    for name in files {
        call.path(name)
            .map_err(|error| call.refuse(format!("{name:?}: {error}; check the path")))?;
    }
    let Options { given, operands, .. } = call.options;
    let named = || operands.iter().chain(given.iter().filter_map(|(_, value)| value.as_ref()));
    let mut substituted = HashMap::new();
    for name in named().filter(|name| is_stream(name) && name.starts_with("/dev/fd/")) {
        substituted.insert(name.clone(), call.read(name)?);
    }
    let reads_stdin = files.is_empty() || named().any(|it| it == "-" || it.contains("/dev/stdin"));
    let printed = (call.run_nested)(Nested {
        words: [call.context.name.into()].into_iter().chain(args).collect(),
        view,
        is_bundled: true,
        stdin: if reads_stdin { call.read("-")? } else { Vec::new() },
        substituted,
    })?;
    match shortfall(call.context.name, &String::from_utf8_lossy(&printed.stderr)) {
        Some(reason) => Err(call.disk.refusal.raise(reason)),
        None => Ok(printed),
    }
}

/// bashkit tells of its fixed limits, and of what it lacks, only in a message.
fn shortfall(name: &str, stderr: &str) -> Option<String> {
    const SIGNS: [&str; 7] = [
        "limit (",
        "limit exceeded",
        "exceeds",
        "too large",
        "too big",
        "not supported",
        "unsupported",
    ];
    let is_sign = |line: &&str| line.starts_with(name) && SIGNS.iter().any(|it| line.contains(it));
    let cause = stderr.lines().find(is_sign)?.split("; output").next()?;
    let advice = match name {
        "sed" => "use the g flag or sed -z in place of a loop, or use awk",
        _ => "do the work in parts, or in Luau",
    };
    Some(format!("{}; {advice}", cause.replace("warning: ", "")))
}
