//! `grep`, `sed` and `awk`. They are bashkit's, with their patterns made to mean what GNU's do.

use std::io;

use regex::Captures;

use super::{bundled, files::last_part, glob};
use crate::engine::Printed;
use crate::engine::shell::escape::{self, ESCAPES, View, expand_high_bytes};
use crate::engine::shell::invocation::Invocation;
use crate::engine::shell::options::ParsedOptions;
use crate::engine::shell::pattern::pattern;

/// In the C locale a pattern matches bytes, and in any other, characters.
fn locale_view(call: &Invocation) -> View {
    let set = |name| call.context.env.get(name).filter(|value| !value.is_empty());
    match ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set).map(String::as_str) {
        Some("C" | "POSIX") => View::Bytes,
        _ => View::Characters,
    }
}

/// The operands that are the script, and the files. It is the first, unless an option gives it.
fn split_operands(options: &ParsedOptions) -> (&[String], &[String]) {
    let scripts = usize::from(!options.has("e") && !options.has("f"));
    options.operands.split_at_checked(scripts).unwrap_or_default()
}

/// Runs the command with `options`, after `adjust` has changed each part of the script.
fn run(
    call: &Invocation,
    options: &ParsedOptions,
    adjust: impl Fn(&str, View) -> String,
) -> io::Result<Printed> {
    let (view, (scripts, files)) = (locale_view(call), split_operands(options));
    let mut shown = options.clone();
    let values = shown.given.iter_mut().filter_map(|(name, it)| Some((*name == "e", it.as_mut()?)));
    let operands = shown.operands.iter_mut().enumerate().map(|(at, it)| (at < scripts.len(), it));
    for (is_script, arg) in values.chain(operands) {
        *arg = view.encode_text(arg);
        if is_script {
            *arg = adjust(arg, view);
        }
    }
    let only_assigns = call.context.name == "awk" && files.iter().all(|it| it.contains('='));
    bundled::run(call, view, shown.to_args(), if only_assigns { &[] } else { files })
}

pub fn awk(call: &mut Invocation) -> io::Result<()> {
    call.printed =
        run(call, call.options, |script, view| expand_high_bytes(script, Some(""), view))?;
    Ok(())
}

pub fn grep(call: &mut Invocation) -> io::Result<()> {
    let mut options = call.options.clone();
    if options.values("color").any(|when| when != "never" && when != "auto") {
        return Err(call.refuse("there are no colours; leave out --color"));
    }
    let lists = options.has("l") || options.has("L");
    options.given.retain(|(name, _)| *name != "color" && !(lists && *name == "c"));
    if !keep_included(call, &mut options)? {
        call.printed.status = 1;
        return Ok(());
    }
    let is_literal = options.has("F") || call.context.name == "fgrep";
    call.printed = run(call, &options, |regex, view| match view {
        View::Bytes if options.has("P") => expand_high_bytes(regex, None, view),
        View::Characters if !is_literal => skipping_stray_bytes(regex, options.has("P")),
        _ => regex.into(),
    })?;
    let stdout = &call.printed.stdout;
    // GNU grep withholds the lines that are not text in the locale.
    if str::from_utf8(stdout).is_err() && !options.has("a") && locale_view(call) != View::Bytes {
        let lines = call.printed.stdout.split_inclusive(|byte| *byte == b'\n');
        call.printed.stdout =
            lines.filter(|it| str::from_utf8(it).is_ok()).collect::<Vec<_>>().concat();
        call.printed.stderr.extend(b"grep: binary file matches; -a shows its lines\n");
    }
    Ok(())
}

/// bashkit applies `--include` and `--exclude` only to the files that it finds in folders. Gives
/// whether anything is left to search.
fn keep_included(call: &Invocation, options: &mut ParsedOptions) -> io::Result<bool> {
    let included = glob::compile_all(call, call.options.values("include"))?;
    let excluded = glob::compile_all(call, call.options.values("exclude"))?;
    let is_kept = |name: &&String| {
        let matches = |globs| [name, last_part(name)].iter().any(|it| glob::any_matches(globs, it));
        ((included.is_empty() || matches(&included)) && !matches(&excluded))
            || !call.path(name).and_then(|it| call.disk.entry(&it)).is_ok_and(|it| !it.is_folder())
    };
    let (scripts, files) = split_operands(call.options);
    options.operands = scripts.iter().chain(files.iter().filter(is_kept)).cloned().collect();
    if files.len() > 1 {
        options.given.insert(0, ("H", None));
    }
    Ok(files.is_empty() || options.operands.len() > scripts.len())
}

/// `.` and `[^…]` match characters, so they must not match the escape of a stray byte.
fn skipping_stray_bytes(regex: &str, is_perl: bool) -> String {
    // bashkit takes no range outside ASCII.
    let escapes: String = ESCAPES.collect();
    // Only in Perl's syntax does a backslash count between brackets.
    let token = match is_perl {
        true => pattern!(r"\\Q.*|\\.|\.|(\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*?)(-?\])"),
        false => pattern!(r"\\.|\.|(\[\^?\]?(?:\[:\w+:\]|[^\]])*?)(-?\])"),
    };
    let replaced = token.replace_all(regex, |token: &Captures| match &token[0] {
        "." => format!("[^{escapes}]"),
        class if class.starts_with("[^") => format!("{}{escapes}{}", &token[1], &token[2]),
        other => other.into(),
    });
    replaced.into()
}

pub fn sed(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    check_sed_script(call)?;
    let adjust =
        |script: &str, view| match with_line_breaks(&expand_high_bytes(script, Some("o"), view)) {
            script if view == View::Characters => with_unicode_classes(&script),
            script => script,
        };
    if options.has("in-place") {
        // A limit shows only after the files are written, so the script gets a trial first.
        let mut trial = options.clone();
        trial.given.retain(|(name, _)| *name != "in-place");
        trial.given.push(("s", None));
        run(call, &trial, adjust)?;
    }
    call.printed = run(call, options, adjust)?;
    Ok(())
}

fn check_sed_script(call: &Invocation) -> io::Result<()> {
    let (options, (inline, files)) = (call.options, split_operands(call.options));
    let mut parts: Vec<String> =
        options.values("e").map(String::from).chain(inline.to_vec()).collect();
    for name in options.values("f").filter(|name| !matches!(*name, "-" | "/dev/stdin")) {
        parts.push(String::from_utf8_lossy(&call.read(name)?).into());
    }
    let script = parts.join("\n");
    if script.ends_with("a\\") {
        return Err(call.refuse("a\\ needs a text; to end the last line, use awk 1"));
    }
    // Of the alternatives that match, GNU sed takes the longest and bashkit's the first.
    let has_bar_delimiter = pattern!(r"(^|[\s\d;{/$!])s\|").is_match(&script);
    for found in pattern!(r"\w+(\\?\|\w+)+").find_iter(&script).filter(|_| !has_bar_delimiter) {
        let words: Vec<_> = found.as_str().split(['\\', '|']).filter(|it| !it.is_empty()).collect();
        if (1..words.len()).any(|at| words[..at].iter().any(|it| words[at].starts_with(it))) {
            return Err(
                call.refuse(format!("put the longer alternative first in {}", found.as_str()))
            );
        }
    }
    // GNU sed's `.` and `[^…]` stop at a byte that is not UTF-8, and `l` would show its escape.
    let minds_stray_bytes =
        pattern!(r"(^|[^\\])\.|\[\^|(^|[\s;{/\d])l($|[\s;}])").is_match(&script);
    if minds_stray_bytes && locale_view(call) == View::Characters {
        for name in files.iter().map(String::as_str).chain(files.is_empty().then_some("-")) {
            if !call.satisfies(name, |content| escape::encode(content).len() == content.len()) {
                return Err(call.refuse(format!(
                    "{name} has bytes that are not text; put LC_ALL=C before sed"
                )));
            }
        }
    }
    Ok(())
}

/// In the text of `a`, `i` and `c`, bashkit would read `\n`, `\t` and `\r` as letters.
fn with_line_breaks(script: &str) -> String {
    let command = pattern!(
        r"(?mx) ((?:^|[;{]) [\ \t]* (?:[\d$,~+!\ ] | /(?:\\.|[^/\\\n])*/I?)*
        [aic] [\ \t]* (?:\\\n|\\)?)
        ((?:\\(?s:.)|[^\\\n])*)"
    );
    let replaced = command.replace_all(script, |command: &Captures| {
        let expand =
            |text: &str| text.replace(r"\n", "\\\n").replace(r"\t", "\t").replace(r"\r", "\r");
        let parts = command[2].split(r"\\").map(expand);
        command[1].to_owned() + &parts.collect::<Vec<_>>().join(r"\\")
    });
    replaced.into()
}

/// bashkit's sed has only ASCII in classes such as `[:alpha:]`, so the other members are added.
fn with_unicode_classes(script: &str) -> String {
    let class = pattern!(r"\[:(alpha|alnum|upper|lower|print|graph):\]");
    let replaced = class.replace_all(script, |class: &Captures| {
        let is_member: fn(char) -> bool = match &class[1] {
            "upper" => char::is_uppercase,
            "lower" => char::is_lowercase,
            "alpha" | "alnum" => char::is_alphabetic,
            _ => |character| !character.is_control() && !ESCAPES.contains(&character),
        };
        let members: Vec<_> = ('\u{80}'..='\u{3ffff}').filter(|it| is_member(*it)).collect();
        let runs = members.chunk_by(|one, next| *one as u32 + 1 == *next as u32);
        let ranges: String = runs.map(|run| format!("{}-{}", run[0], run[run.len() - 1])).collect();
        ranges + &class[0]
    });
    replaced.into()
}
