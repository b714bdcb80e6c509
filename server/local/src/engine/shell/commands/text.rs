//! The small text tools: our own, or bashkit's behind a check.

use std::{fmt::Write, io, iter::successors};

use super::bundled;
use crate::engine::shell::escape::View;
use crate::engine::shell::invocation::Invocation;
use crate::engine::shell::options::ParsedOptions;
use crate::engine::shell::pattern::pattern;

pub fn lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = content.split_inclusive(|byte| *byte == b'\n');
    lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line))
}

pub fn wc(call: &mut Invocation) -> io::Result<()> {
    let (options, names) = (call.options, call.options.operands_or("-"));
    let is_shown = |unit: &&str| options.has(unit) || (options.given.is_empty() && *unit != "m");
    let units: Vec<_> = ["l", "w", "m", "c"].into_iter().filter(is_shown).collect();
    let (mut rows, mut bytes, mut width) = (Vec::new(), 0, 1);
    call.for_each(&names, |call, name| {
        // GNU wc pads to the digits of the total size, or to seven if it cannot know that.
        let is_folder = call.path(name).and_then(|it| call.disk.is_folder(&it)).unwrap_or(false);
        if is_folder || name == "-" || name.starts_with("/dev/") {
            width = 7;
        }
        let content = call.read(name);
        if content.is_ok() || is_folder {
            let content = content.as_deref().unwrap_or_default();
            rows.push((
                units.iter().map(|unit| count(unit, content)).collect::<Vec<_>>(),
                name.to_owned(),
            ));
            bytes += content.len();
        }
        content.map(drop)
    })?;
    if names.len() > 1 {
        let totals = (0..units.len()).map(|at| rows.iter().map(|(counts, _)| counts[at]).sum());
        rows.push((totals.collect(), "total".into()));
    }
    let width = if names.len() * units.len() == 1 { 1 } else { width.max(bytes.to_string().len()) };
    for (counts, name) in rows {
        let counts = counts.iter().map(|count| format!("{count:width$}"));
        let row: Vec<_> = counts.chain((!options.operands.is_empty()).then_some(name)).collect();
        call.print(row.join(" ") + "\n");
    }
    Ok(())
}

fn count(unit: &str, content: &[u8]) -> usize {
    let text = || content.utf8_chunks().map(|chunk| chunk.valid()).collect::<String>();
    match unit {
        "l" => memchr::memchr_iter(b'\n', content).count(),
        "w" => text().split_whitespace().filter(|word| !word.chars().all(char::is_control)).count(),
        "m" => text().chars().count(),
        _ => content.len(),
    }
}

pub fn nl(call: &mut Invocation) -> io::Result<()> {
    let value = |name, default| call.options.value(name).unwrap_or(default);
    let (style, format, separator) = (value("b", "t"), value("n", "rn"), value("s", "\t"));
    let (width, mut number) = (call.size(value("w", "6"))?, call.size(value("v", "1"))? as u128);
    if !matches!((style, format, width), ("a" | "t", "ln" | "rn" | "rz", 1..100)) {
        return Err(call.refuse("-b takes a or t, -n takes ln, rn or rz, and -w takes 1 to 99"));
    }
    call.for_each(&call.options.operands_or("-"), |call, name| {
        for line in lines(&call.read(name)?) {
            let is_counted = style == "a" || !line.is_empty();
            let label = match format {
                _ if !is_counted => " ".repeat(width + separator.len()),
                "ln" => format!("{number:<width$}{separator}"),
                "rz" => format!("{number:0width$}{separator}"),
                _ => format!("{number:width$}{separator}"),
            };
            number += u128::from(is_counted);
            call.print([label.as_bytes(), line, b"\n"].concat());
        }
        Ok(())
    })
}

pub fn comm(call: &mut Invocation) -> io::Result<()> {
    for name in &call.options.operands {
        if !call.satisfies(name, |content| lines(content).is_sorted()) {
            return Err(call.refuse(format!("{name} is not sorted; give <(sort FILE)")));
        }
    }
    bundled::on_bytes(call)
}

pub fn cut(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    let list = options.value("c").or(options.value("f")).unwrap_or_default();
    if !list.split(',').all(|range| pattern!(r"^(0*[1-9]\d*)?-?(0*[1-9]\d*)?$").is_match(range))
        || (options.has("c") && options.has("output-delimiter"))
        || options.value("d").is_some_and(|it| it.len() != 1 || it == "\n")
    {
        return Err(
            call.refuse("it counts from 1, and splits fields at one byte of a line; use awk")
        );
    }
    bundled::on_bytes(call)
}

pub fn rev(call: &mut Invocation) -> io::Result<()> {
    bundled::on_characters(call)?;
    str::from_utf8(&call.printed.stdout)
        .map_err(|_| call.refuse("the input is not UTF-8; use Luau"))?;
    Ok(())
}

/// bashkit's `expr` is right about one operation, unless that is a match or a comparison.
pub fn expr(call: &mut Invocation) -> io::Result<()> {
    let args = &call.options.operands;
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["length", _] | ["index", _, _] | ["substr", _, _, _] => {}
        [_, "+" | "-" | "*" | "/" | "%", _] => {}
        _ => return Err(call.refuse("it does one sum at most; use $((…)) or [[ … ]]")),
    }
    call.printed = bundled::run(call, View::Raw, args.clone(), &[])?;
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
            // A negative number is not an option.
            let words = args.iter().map(|arg| arg.parse().map_or(arg.clone(), |_: f64| "1".into()));
            let known =
                ParsedOptions::parse("w|equal-width s|separator= f|format=", words.collect());
            known.map_err(|reason| call.refuse(reason))?;
            call.printed = bundled::run(call, View::Raw, args.clone(), &[])?;
            return Ok(());
        }
    };
    let mut lines = String::new();
    let is_in_range = |number: &i64| if step > 0 { *number <= last } else { *number >= last };
    for number in successors(Some(first), |it| it.checked_add(step)).take_while(is_in_range) {
        writeln!(lines, "{number}").map_err(io::Error::other)?;
        call.within_file_limit(lines.len())?;
    }
    call.print(lines);
    Ok(())
}
