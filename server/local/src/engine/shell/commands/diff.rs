//! `diff`, in its normal and unified formats.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
    io,
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag};

use super::{files::last_part, glob, listing};
use crate::engine::shell::invocation::{Invocation, is_stream};
use crate::engine::shell::options::ParsedOptions;
use crate::store::files::Entry;

/// After this long the search settles for a correct difference that may not be the shortest.
const SEARCH_TIMEOUT: Duration = Duration::from_secs(5);
const DIFFERENT: i32 = 1;
const TROUBLE: i32 = 2;

/// The lines of the old file, and the lines of the new file that replace them.
type ReplacedLines = [Range<usize>; 2];

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let result = match &call.options.operands[..] {
        [old, new] => compare_operands(call, [old.clone(), new.clone()]),
        _ => Err(io::Error::other("it takes two files or folders")),
    };
    result.inspect_err(|_| call.printed.status = TROUBLE)
}

fn find(call: &Invocation, name: &str) -> Option<Entry> {
    call.path(name).and_then(|path| call.disk.entry(&path)).ok()
}

fn join(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}

fn compare_operands(call: &mut Invocation, [old, new]: [String; 2]) -> io::Result<()> {
    match [&old, &new].map(|name| find(call, name).is_some_and(|it| it.is_folder())) {
        [true, true] => compare_folders(call, [old, new]),
        [true, false] => compare_files(call, [join(&old, last_part(&new)), new], false),
        [false, true] => compare_files(call, [old.clone(), join(&new, last_part(&old))], false),
        [false, false] => compare_files(call, [old, new], false),
    }
}

fn compare_folders(call: &mut Invocation, folders: [String; 2]) -> io::Result<()> {
    let excluded = glob::compile_all(call, call.options.values("x"))?;
    let mut children = BTreeSet::new();
    for folder in folders.iter().filter_map(|name| find(call, name)) {
        children.extend(call.disk.children(&folder.path)?.iter().map(|it| it.name().to_owned()));
    }
    for child in children.iter().filter(|child| !glob::any_matches(&excluded, child)) {
        let names = folders.each_ref().map(|folder| join(folder, child));
        let [old, new] = &names;
        let entries = names.each_ref().map(|name| find(call, name));
        match entries.each_ref().map(|entry| entry.as_ref().map(Entry::is_folder)) {
            [None, _] | [_, None] if !call.options.has("N") => {
                let folder = &folders[usize::from(entries[0].is_none())];
                report(call, format!("Only in {folder}: {child}\n"));
            }
            [Some(one), Some(other)] if one != other => {
                let [one, other] = entries.map(|entry| entry.as_ref().map_or("", listing::kind));
                report(call, format!("File {old} is a {one} while file {new} is a {other}\n"));
            }
            [Some(true), _] | [_, Some(true)] if call.options.has("r") => {
                compare_folders(call, names)?
            }
            [Some(true), _] | [_, Some(true)] => {
                call.print(format!("Common subdirectories: {old} and {new}\n"));
            }
            _ => compare_files(call, names, true)?,
        }
    }
    Ok(())
}

fn report(call: &mut Invocation, difference: impl AsRef<[u8]>) {
    call.print(difference);
    call.printed.status = call.printed.status.max(DIFFERENT);
}

fn compare_files(call: &mut Invocation, names: [String; 2], is_in_folder: bool) -> io::Result<()> {
    let (options, [old, new]) = (call.options, &names);
    let is_absent = |name: &str| name != "-" && !is_stream(name) && find(call, name).is_none();
    let read = |name: &str| {
        if options.has("N") && is_absent(name) && !(is_absent(old) && is_absent(new)) {
            return Ok(Vec::new());
        }
        call.read(name).map_err(|error| io::Error::other(format!("{name}: {error}")))
    };
    let contents = [read(old)?, read(new)?];
    let is_binary =
        !options.has("a") && contents.iter().any(|it| it.iter().take(4096).any(|it| *it == 0));
    let lines =
        contents.each_ref().map(|it| it.split_inclusive(|it| *it == b'\n').collect::<Vec<_>>());
    let is_same = contents[0] == contents[1];
    let changes = if is_same || is_binary { Vec::new() } else { replacements(options, &lines) };
    if is_same || (changes.is_empty() && !is_binary) {
        if options.has("s") {
            call.print(format!("Files {old} and {new} are identical\n"));
        }
    } else if options.has("q") || is_binary {
        let kind = if options.has("q") { "Files" } else { "Binary files" };
        report(call, format!("{kind} {old} and {new} differ\n"));
    } else {
        let mut text = Vec::new();
        if is_in_folder {
            text.extend(
                format!("diff{} {} {}\n", typed_options(call), quoted(old), quoted(new)).bytes(),
            );
        }
        match options.value("U").or(options.has("u").then_some("3")) {
            Some(context) => {
                for (mark, name) in [("---", old), ("+++", new)] {
                    text.extend(format!("{mark} {}\t{}\n", quoted(name), time(call, name)).bytes());
                }
                unified(&mut text, &lines, &changes, call.size(context)?);
            }
            None => normal(&mut text, &lines, &changes),
        }
        report(call, text);
    }
    Ok(())
}

fn typed_options(call: &Invocation) -> String {
    let typed = call.context.args.iter().filter(|arg| !call.options.operands.contains(arg));
    let needs_quotes = |arg: &str| arg.contains(['*', '?', '[', '=', ' ']);
    typed
        .map(|arg| if needs_quotes(arg) { format!(" '{arg}'") } else { format!(" {arg}") })
        .collect()
}

/// As a C string, if the name has anything but plain ASCII.
fn quoted(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", byte as char),
        0x80.. => format!("\\{byte:o}"),
        _ => (byte as char).into(),
    };
    let escaped: String = name.bytes().map(escape).collect();
    if escaped != name || name.contains(' ') { format!("\"{escaped}\"") } else { escaped }
}

fn time(call: &Invocation, name: &str) -> String {
    listing::full_time(match find(call, name) {
        None if name == "-" || name.starts_with("/dev/") => chrono::Utc::now().timestamp_millis(),
        entry => entry.map_or(0, |it| it.modified),
    })
}

/// What is left of a line when the differences that are to be ignored are gone.
fn essence<'a>(options: &ParsedOptions, line: &'a [u8]) -> Cow<'a, [u8]> {
    let mut line = Cow::from(line);
    if options.has("strip-trailing-cr") && line.ends_with(b"\r\n") {
        line = [&line[..line.len() - 2], b"\n"].concat().into();
    }
    if options.has("w") || options.has("b") {
        let words = line.trim_ascii_end().split(u8::is_ascii_whitespace).enumerate();
        let words: Vec<_> =
            words.filter(|(at, word)| *at == 0 || !word.is_empty()).map(|it| it.1).collect();
        line = if options.has("w") { words.concat() } else { words.join(&b' ') }.into();
    }
    if options.has("i") { line.to_ascii_lowercase().into() } else { line }
}

fn replacements(options: &ParsedOptions, lines: &[Vec<&[u8]>; 2]) -> Vec<ReplacedLines> {
    let mut numbers = HashMap::new();
    let mut number = |line| {
        let next = numbers.len();
        *numbers.entry(essence(options, line)).or_insert(next)
    };
    let [old, new] =
        lines.each_ref().map(|it| it.iter().map(|line| number(line)).collect::<Vec<_>>());
    let deadline = Some(Instant::now() + SEARCH_TIMEOUT);
    let (mut changes, mut old_at, mut new_at) = (Vec::<ReplacedLines>::new(), 0, 0);
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        let (old_end, new_end) = (old_at + step.old_range().len(), new_at + step.new_range().len());
        match changes.last_mut() {
            _ if step.tag() == DiffTag::Equal => {}
            Some([old, new]) if (old.end, new.end) == (old_at, new_at) => {
                (old.end, new.end) = (old_end, new_end);
            }
            _ => changes.push([old_at..old_end, new_at..new_end]),
        }
        (old_at, new_at) = (old_end, new_end);
    }
    changes
}

fn push_lines(text: &mut Vec<u8>, mark: &str, lines: &[&[u8]]) {
    for line in lines {
        text.extend([mark.as_bytes(), line].concat());
        if !line.ends_with(b"\n") {
            text.extend(b"\n\\ No newline at end of file\n");
        }
    }
}

fn normal(text: &mut Vec<u8>, lines: &[Vec<&[u8]>; 2], changes: &[ReplacedLines]) {
    let numbers = |range: &Range<usize>| match range.len() {
        0 | 1 => range.end.to_string(),
        _ => format!("{},{}", range.start + 1, range.end),
    };
    for [old, new] in changes {
        let letter = match (old.len(), new.len()) {
            (0, _) => 'a',
            (_, 0) => 'd',
            _ => 'c',
        };
        text.extend(format!("{}{letter}{}\n", numbers(old), numbers(new)).bytes());
        push_lines(text, "< ", &lines[0][old.clone()]);
        if letter == 'c' {
            text.extend(b"---\n");
        }
        push_lines(text, "> ", &lines[1][new.clone()]);
    }
}

fn unified(text: &mut Vec<u8>, lines: &[Vec<&[u8]>; 2], changes: &[ReplacedLines], context: usize) {
    let context = context.min(lines[0].len());
    for hunk in changes.chunk_by(|one, next| next[0].start - one[0].end <= 2 * context) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (before, after) =
            (context.min(first[0].start), context.min(lines[0].len() - last[0].end));
        let [old, new] =
            [0, 1].map(|side| match (first[side].start - before, last[side].end + after) {
                (start, end) if end - start == 1 => end.to_string(),
                (start, end) => format!("{},{}", end.min(start + 1), end - start),
            });
        text.extend(format!("@@ -{old} +{new} @@\n").bytes());
        let mut at = first[0].start - before;
        for [old, new] in hunk {
            push_lines(text, " ", &lines[0][at..old.start]);
            push_lines(text, "-", &lines[0][old.clone()]);
            push_lines(text, "+", &lines[1][new.clone()]);
            at = old.end;
        }
        push_lines(text, " ", &lines[0][at..at + after]);
    }
}
