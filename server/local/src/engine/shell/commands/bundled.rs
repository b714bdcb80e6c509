//! Runs one of bashkit's commands, and refuses where it would give less than the GNU tool.

use std::{collections::HashMap, io};

use crate::engine::Printed;
use crate::engine::shell::escape::View;
use crate::engine::shell::invocation::{Invocation, Nested};
use crate::engine::shell::options::ParsedOptions;

/// Where the interpreter keeps each `<(…)`. A nested one has its own, so it gets ours by an alias.
const SUBSTITUTED: &str = "/dev/fd/";
const ALIAS: &str = "/dev/outer-fd/";

pub fn on_raw(call: &mut Invocation) -> io::Result<()> {
    as_given(call, View::Raw)
}

pub fn on_characters(call: &mut Invocation) -> io::Result<()> {
    as_given(call, View::Characters)
}

pub fn on_bytes(call: &mut Invocation) -> io::Result<()> {
    as_given(call, View::Bytes)
}

/// For a command that would give up at the first file that it cannot read.
pub fn on_each_file(call: &mut Invocation) -> io::Result<()> {
    call.for_each(&call.options.operands_or("-"), |call, name| {
        let options = ParsedOptions { operands: vec![name.into()], ..call.options.clone() };
        let mut printed = run(call, View::Raw, options.to_args(), &options.operands)?;
        call.printed.stdout.append(&mut printed.stdout);
        call.printed.stderr.append(&mut printed.stderr);
        call.printed.status |= printed.status;
        Ok(())
    })
}

pub fn date(call: &mut Invocation) -> io::Result<()> {
    check_date(call)?;
    on_characters(call)
}

pub fn touch(call: &mut Invocation) -> io::Result<()> {
    check_date(call)?;
    let names = &call.options.operands;
    let is_no_folder =
        |name: &String| call.path(name).and_then(|it| call.disk.folder(&it)).is_err();
    if names.is_empty() || names.iter().any(|name| name.ends_with('/') && is_no_folder(name)) {
        return Err(call.refuse("name the files; make a folder with mkdir"));
    }
    on_each_file(call)
}

/// bashkit takes a month for 30 days, and a year for 365.
fn check_date(call: &Invocation) -> io::Result<()> {
    if call.options.values("d").any(|date| date.contains("month") || date.contains("year")) {
        return Err(call.refuse("months and years are not supported; count in days"));
    }
    Ok(())
}

fn as_given(call: &mut Invocation, view: View) -> io::Result<()> {
    let args = call.options.to_args().iter().map(|arg| view.encode_text(arg)).collect();
    call.printed = run(call, view, args, &call.options.operands)?;
    let Printed { stdout, stderr, status } = &call.printed;
    // The GNU tool might have gone on to the other files.
    if call.options.operands.len() > 1 && stdout.is_empty() && *status != 0 {
        let cause = String::from_utf8_lossy(stderr);
        return Err(call.disk.refusal.raise(format!("{}; check the path", cause.trim_end())));
    }
    Ok(())
}

/// `args` are as `view` shows them. `files` are the operands that name input.
pub fn run(
    call: &Invocation,
    view: View,
    mut args: Vec<String>,
    files: &[String],
) -> io::Result<Printed> {
    // bashkit would take an empty path for the working folder, and `file/` for the file.
    for name in files {
        call.path(name)
            .map_err(|error| call.refuse(format!("{name:?}: {error}; check the path")))?;
    }
    let ParsedOptions { given, operands, .. } = call.options;
    let named = || operands.iter().chain(given.iter().filter_map(|(_, value)| value.as_ref()));
    if named().any(|arg| arg.contains(SUBSTITUTED) && !arg.starts_with(SUBSTITUTED)) {
        return Err(call.refuse("<(…) must be an argument by itself; put its output in a file"));
    }
    let mut substituted = HashMap::new();
    for name in named().filter(|name| name.starts_with(SUBSTITUTED)) {
        substituted.insert(name.replace(SUBSTITUTED, ALIAS), call.read(name)?);
        args.iter_mut()
            .filter(|arg| *arg == name)
            .for_each(|it| *it = it.replace(SUBSTITUTED, ALIAS));
    }
    let has_aliases = !substituted.is_empty();
    let reads_stdin = files.is_empty()
        || named()
            .chain(files)
            .any(|it| it == "-" || it.contains("/dev/stdin") || it.contains(r#""-""#));
    let mut printed = (call.run_nested)(Nested {
        words: [call.context.name.into()].into_iter().chain(args).collect(),
        view,
        is_bundled: true,
        stdin: if reads_stdin { call.read("-")? } else { Vec::new() },
        substituted,
    })?;
    // Only a checksum is printed with its file's name.
    if has_aliases && call.context.name.ends_with("sum") {
        let alias = regex::bytes::Regex::new(ALIAS).map_err(io::Error::other)?;
        printed.stdout = alias.replace_all(&printed.stdout, SUBSTITUTED.as_bytes()).into();
    }
    match shortfall(call.context.name, &String::from_utf8_lossy(&printed.stderr)) {
        Some(reason) => Err(call.disk.refusal.raise(reason)),
        None => Ok(printed),
    }
}

/// bashkit tells of its fixed limits, and of what it lacks, only in a message. So any message is
/// a reason to refuse, except those that the GNU tool would give too.
fn shortfall(name: &str, stderr: &str) -> Option<String> {
    const ORDINARY: [&str; 5] =
        ["No such file or directory", "Is a directory", "Not a directory", "disorder", "WARNING"];
    let mut messages = stderr.lines().filter(|line| name != "awk" || line.contains("awk:"));
    let is_ordinary = |line: &str| ORDINARY.iter().any(|it| line.contains(it));
    let cause = messages.find(|line| !is_ordinary(line))?;
    let cause = cause.split("; output").next()?.replace("warning: ", "");
    let remedy = if cause.contains("limit") {
        "do the work in parts, or in Luau"
    } else {
        "check the arguments, or use Luau"
    };
    Some(format!("{cause}; {remedy}"))
}
