//! The text tools that need more than a view: their scripts name bytes, or their limits are low.

use std::{fmt::Write, io};

use super::bundled;
use crate::engine::shell::escape::{View, expand_high_bytes};
use crate::engine::shell::invocation::{Invocation, Printed};
use crate::engine::shell::options::Options;

/// In the C locale a pattern matches bytes, and in any other, characters.
fn locale_view(call: &Invocation) -> View {
    let set = |name| call.context.env.get(name).filter(|value| !value.is_empty());
    match ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set).map(String::as_str) {
        Some("C" | "POSIX") => View::Bytes,
        _ => View::Characters,
    }
}

/// The operands after the script or pattern, which is the first unless an option gives it.
fn files(options: &Options) -> &[String] {
    let skipped = usize::from(!options.has("e") && !options.has("f"));
    options.operands.get(skipped..).unwrap_or_default()
}

/// The arguments as `view` shows them, after `adjust` has changed those that are a script.
fn args(options: &Options, view: View, adjust: impl Fn(&str) -> String) -> Vec<String> {
    let scripts = options.operands.len() - files(options).len();
    let mut options = options.clone();
    let values =
        options.given.iter_mut().filter_map(|(name, it)| Some((*name == "e", it.as_mut()?)));
    let operands = options.operands.iter_mut().enumerate().map(|(at, it)| (at < scripts, it));
    for (is_script, arg) in values.chain(operands) {
        *arg = view.encode_text(arg);
        if is_script {
            *arg = adjust(arg);
        }
    }
    options.to_args()
}

pub fn awk(call: &mut Invocation) -> io::Result<()> {
    let view = locale_view(call);
    let args = args(call.options, view, |script| expand_high_bytes(script, Some(""), view));
    let is_assignment = |name: &String| name.contains('=');
    let files = files(call.options);
    let files = if files.iter().all(is_assignment) { &[] } else { files };
    call.printed = bundled::run(call, view, args, files)?;
    Ok(())
}

pub fn sed(call: &mut Invocation) -> io::Result<()> {
    let view = locale_view(call);
    let run = |options: &Options| {
        let args = args(options, view, |script| expand_high_bytes(script, Some("o"), view));
        bundled::run(call, view, args, files(options))
    };
    if call.options.has("in-place") {
        // A limit shows only after the files are written, so the script gets a trial first.
        let mut trial = call.options.clone();
        trial.given.retain(|(name, _)| *name != "in-place");
        trial.given.push(("s", None));
        run(&trial)?;
    }
    call.printed = run(call.options)?;
    Ok(())
}

pub fn grep(call: &mut Invocation) -> io::Result<()> {
    let (view, mut options) = (locale_view(call), call.options.clone());
    if options.values("color").any(|when| when != "never" && when != "auto") {
        return Err(call.refuse("there are no colours; leave out --color"));
    }
    options.given.retain(|(name, _)| *name != "color");
    let args = args(&options, view, |pattern| match view {
        View::Bytes if options.has("P") => expand_high_bytes(pattern, None, view),
        _ => pattern.into(),
    });
    let Printed { stdout, stderr, status } = bundled::run(call, view, args, files(&options))?;
    call.printed = Printed { stdout: Vec::new(), stderr, status };
    if view == View::Bytes || options.has("a") || str::from_utf8(&stdout).is_ok() {
        call.printed.stdout = stdout;
        return Ok(());
    }
    // GNU grep withholds the lines that are not text in the locale.
    let lines = stdout.split_inclusive(|byte| *byte == b'\n');
    lines.filter(|line| str::from_utf8(line).is_ok()).for_each(|line| call.print(line));
    call.printed.stderr.extend(b"grep: binary file matches; -a shows its lines\n");
    Ok(())
}

pub fn tr(call: &mut Invocation) -> io::Result<()> {
    let set =
        |arg: &String| expand_high_bytes(&View::Bytes.encode_text(arg), Some(""), View::Bytes);
    let args = call.options.to_args().iter().map(set).collect();
    call.printed = bundled::run(call, View::Bytes, args, &[])?;
    Ok(())
}

/// bashkit's `seq` stops at 100,000 lines, so plain whole numbers are counted here.
pub fn seq(call: &mut Invocation) -> io::Result<()> {
    let args = &call.options.operands;
    let numbers: Option<Vec<i64>> = args.iter().map(|arg| arg.parse().ok()).collect();
    let (first, step, last) = match numbers.as_deref() {
        Some(&[last]) => (1, 1, last),
        Some(&[first, last]) => (first, 1, last),
        Some(&[first, step, last]) if step != 0 => (first, step, last),
        _ => {
            let is_number = |arg: &&String| arg.parse::<f64>().is_ok();
            let words = args.iter().filter(|arg| !is_number(arg)).cloned().chain(["1".into()]);
            let known = Options::parse("w|equal-width s|separator= f|format=", words.collect());
            known.map_err(|reason| call.refuse(reason))?;
            call.printed = bundled::run(call, View::Raw, args.clone(), &[])?;
            return Ok(());
        }
    };
    let mut lines = String::new();
    let is_in_range = |number: &i64| if step > 0 { *number <= last } else { *number >= last };
    for number in
        std::iter::successors(Some(first), |it| it.checked_add(step)).take_while(is_in_range)
    {
        writeln!(lines, "{number}").map_err(io::Error::other)?;
        call.within_file_limit(lines.len())?;
    }
    call.print(lines);
    Ok(())
}
