//! The commands that describe files. A world has no modes, owners or links, so those are fixed.

use std::{cmp::Reverse, io};

use chrono::{DateTime, TimeDelta, Utc};

use crate::engine::{path, shell::invocation::Invocation};
use crate::store::files::{Entry, parent};

const TROUBLE: i32 = 2;
/// Older times are shown with their year.
const RECENT: TimeDelta = TimeDelta::days(182);

/// An entry, with the name under which it is listed.
type Named = (String, Entry);

/// `ls`, as it prints into a pipe.
pub fn ls(call: &mut Invocation) -> io::Result<()> {
    let (options, mut named) = (call.options, Vec::new());
    let operands = options.operands_or(".");
    call.for_each(&operands, |call, name| {
        named.push((name.to_owned(), call.disk.entry(&call.path(name)?)?));
        Ok(())
    })?;
    call.printed.status *= TROUBLE;
    sort(call, &mut named);
    let is_opened = |(_, entry): &Named| entry.is_folder() && !options.has("d");
    let (folders, files): (Vec<_>, Vec<_>) = named.into_iter().partition(is_opened);
    print_rows(call, &files);
    folders.iter().try_for_each(|folder| list(call, folder, operands.len() > 1 || options.has("R")))
}

fn list(call: &mut Invocation, (name, folder): &Named, has_heading: bool) -> io::Result<()> {
    let (options, children) = (call.options, call.disk.children(&folder.path)?);
    let mut rows: Vec<_> = children.into_iter().map(|it| (it.name().to_owned(), it)).collect();
    match options.last_of(&["a", "A"]) {
        None => rows.retain(|(name, _)| !name.starts_with('.')),
        Some("a") => {
            for (name, path) in [(".", &*folder.path), ("..", parent(&folder.path))] {
                rows.push((name.into(), call.disk.entry(path)?));
            }
        }
        Some(_) => {}
    }
    sort(call, &mut rows);
    if has_heading {
        call.print(format!("{}{name}:\n", if call.printed.stdout.is_empty() { "" } else { "\n" }));
    }
    if options.has("l") {
        let bytes = rows.iter().map(|(_, entry)| size(entry)).sum();
        call.print(format!("total {}\n", amount(call, bytes, 1024)));
    }
    print_rows(call, &rows);
    for (child, entry) in rows {
        if options.has("R") && entry.is_folder() && child != "." && child != ".." {
            list(call, &(format!("{}/{child}", name.trim_end_matches('/')), entry), true)?;
        }
    }
    Ok(())
}

fn sort(call: &Invocation, rows: &mut [Named]) {
    rows.sort_by(|one, other| one.0.cmp(&other.0));
    match call.options.last_of(&["S", "t"]) {
        Some("S") => rows.sort_by_key(|(_, entry)| Reverse(size(entry))),
        Some(_) => rows.sort_by_key(|(_, entry)| Reverse(entry.modified)),
        None => {}
    }
    if call.options.has("r") {
        rows.reverse();
    }
}

fn print_rows(call: &mut Invocation, rows: &[Named]) {
    let options = call.options;
    let sizes: Vec<_> = rows.iter().map(|(_, entry)| amount(call, size(entry), 1)).collect();
    let width = sizes.iter().map(String::len).max().unwrap_or(0);
    for ((name, entry), size) in rows.iter().zip(sizes) {
        if options.has("l") {
            let mode = if entry.is_folder() { "drwxr-xr-x" } else { "-rwxr-xr-x" };
            let time = DateTime::from_timestamp_millis(entry.modified).unwrap_or_default();
            let is_recent = (TimeDelta::zero()..RECENT).contains(&(Utc::now() - time));
            let time = time.format(if is_recent { "%b %e %R" } else { "%b %e  %Y" });
            call.print(format!("{mode} 1 user user {size:>width$} {time} "));
        }
        let is_marked = entry.is_folder() && (options.has("p") || options.has("F"));
        call.print(format!("{name}{}\n", if is_marked { "/" } else { "" }));
    }
}

/// `du`, which counts content: a world has no blocks, and its folders take no room.
pub fn du(call: &mut Invocation) -> io::Result<()> {
    let (options, mut total) = (call.options, 0);
    let depth = options.value("d").or(options.has("s").then_some("0"));
    let depth = depth.map_or(Ok(usize::MAX), |depth| call.size(depth))?;
    call.for_each(&options.operands_or("."), |call, name| {
        let entry = call.disk.entry(&call.path(name)?)?;
        total += measure(call, &(name.into(), entry), Some(depth))?;
        Ok(())
    })?;
    if options.has("c") {
        print_usage(call, total, "total");
    }
    Ok(())
}

/// Prints the usage if there are `levels` left to show.
fn measure(call: &mut Invocation, (name, entry): &Named, levels: Option<usize>) -> io::Result<u64> {
    let mut bytes = size(entry);
    for child in if entry.is_folder() { call.disk.children(&entry.path)? } else { Vec::new() } {
        let is_shown = child.is_folder() || call.options.has("a");
        let levels = levels.and_then(|levels| levels.checked_sub(1)).filter(|_| is_shown);
        let name = format!("{}/{}", name.trim_end_matches('/'), child.name());
        bytes += measure(call, &(name, child), levels)?;
    }
    if levels.is_some() {
        print_usage(call, bytes, name);
    }
    Ok(bytes)
}

fn print_usage(call: &mut Invocation, bytes: u64, name: &str) {
    let unit = if call.options.last_of(&["b", "k"]) == Some("b") { 1 } else { 1024 };
    call.print(format!("{}\t{name}\n", amount(call, bytes, unit)));
}

pub fn stat(call: &mut Invocation) -> io::Result<()> {
    const DIRECTIVES: &str = "give -c with a format of %n, %s, %F, %y and %Y";
    let format = call.options.value("c").ok_or_else(|| call.refuse(DIRECTIVES))?;
    call.for_each(&call.options.operands, |call, name| {
        let entry = call.disk.entry(&call.path(name)?)?;
        let mut parts = format.split('%');
        let mut line = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (letter, text) = part.split_at_checked(1).unwrap_or_default();
            line += &match letter {
                "n" => name.into(),
                "s" => size(&entry).to_string(),
                "F" => kind(&entry).into(),
                "y" => full_time(entry.modified),
                "Y" => (entry.modified / 1000).to_string(),
                _ => return Err(call.refuse(DIRECTIVES)),
            };
            line += text;
        }
        call.print(line + "\n");
        Ok(())
    })
}

pub fn kind(entry: &Entry) -> &'static str {
    match entry.size {
        None => "directory",
        Some(0) => "regular empty file",
        Some(_) => "regular file",
    }
}

pub fn full_time(milliseconds: i64) -> String {
    let time = DateTime::from_timestamp_millis(milliseconds).unwrap_or_default();
    time.format("%F %T%.9f %z").to_string()
}

/// `realpath`, and `readlink -f`.
pub fn realpath(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    if call.context.name == "readlink" && !options.has("f") {
        return Err(call.refuse("a world has no links; use realpath"));
    }
    let resolve = |call: &Invocation, name: &str| {
        if options.has("m") {
            return path::resolve(call.cwd, name).map_err(io::Error::other);
        }
        let path = call.path(name)?;
        call.disk.folder(parent(&path))?;
        if options.has("e") { call.disk.entry(&path).map(|it| it.path) } else { Ok(path) }
    };
    let base = options.value("relative-to").map(|base| resolve(call, base)).transpose()?;
    call.for_each(&options.operands, |call, name| {
        let path = resolve(call, name)?;
        call.print(base.as_ref().map_or(path.clone(), |base| relative(base, &path)) + "\n");
        Ok(())
    })
}

fn relative(base: &str, path: &str) -> String {
    let [from, to] =
        [base, path].map(|it| it.split('/').filter(|it| !it.is_empty()).collect::<Vec<_>>());
    let shared = from.iter().zip(&to).take_while(|(from, to)| from == to).count();
    let steps = [&vec![".."; from.len() - shared], &to[shared..]].concat();
    if steps.is_empty() { ".".into() } else { steps.join("/") }
}

fn size(entry: &Entry) -> u64 {
    entry.size.unwrap_or(0).unsigned_abs()
}

/// In `unit`s, or with `-h` like `1.5K` and `23M`. It is always rounded up.
fn amount(call: &Invocation, bytes: u64, unit: u64) -> String {
    if !call.options.has("h") {
        return bytes.div_ceil(unit).to_string();
    }
    let units = [(1 << 30, 'G'), (1 << 20, 'M'), (1 << 10, 'K')];
    match units.into_iter().find(|(unit, _)| bytes > unit / 1024 * 1023) {
        None => bytes.to_string(),
        Some((unit, letter)) => match (bytes * 10).div_ceil(unit) {
            tenths @ ..100 => format!("{}.{}{letter}", tenths / 10, tenths % 10),
            _ => format!("{}{letter}", bytes.div_ceil(unit)),
        },
    }
}
