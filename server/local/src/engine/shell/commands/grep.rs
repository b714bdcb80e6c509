//! `grep`, `egrep` and `fgrep`.

use std::io;

use super::{files::last_part, glob, text::lines};
use crate::engine::matcher::posix::Dialect;
use crate::engine::matcher::{Bounds, Matcher, Matching, Syntax};
use crate::engine::shell::disk::name_under;
use crate::engine::shell::invocation::Invocation;

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    if options.values("color").any(|when| when != "never" && when != "auto") {
        return Err(call.refuse("there are no colours; leave out --color"));
    }
    let (patterns, names) = call.script_and_files()?;
    let mut search = Search::new(call, &patterns)?;
    let (inputs, has_folder) = inputs(call, names)?;
    let shows_names =
        options.last_of(&["H", "h"]).map_or(names.len() > 1 || has_folder, |last| last == "H");
    let (mut is_found, mut has_failed) = (false, false);
    for name in inputs {
        match call.read(&name) {
            Ok(content) => {
                let name = if name == "-" { "(standard input)" } else { &name };
                is_found |= search.report(call, name, shows_names, &content)?;
            }
            Err(error) => {
                call.disk.refusal.check()?;
                has_failed = true;
                if !options.has("s") {
                    call.complain(format!("{name}: {error}"));
                }
            }
        }
        if is_found && options.has("q") {
            has_failed = false;
            break;
        }
    }
    call.printed.status = if has_failed { 2 } else { (!is_found).into() };
    Ok(())
}

/// The files to search, and whether any was found in a folder.
fn inputs(call: &Invocation, names: &[String]) -> io::Result<(Vec<String>, bool)> {
    let options = call.options;
    let compile = |option| glob::compile_all(call, options.values(option));
    let excluded_folders = compile("exclude-dir")?;
    let mut filters = Vec::new();
    for (option, glob) in &options.given {
        if let ("include" | "exclude", Some(glob)) = (*option, glob) {
            filters.push((*option == "include", glob::compile(call, glob, false)?));
        }
    }
    // The last filter that matches decides. If none does, the first one says what the rest are.
    let is_wanted = |name: &str| {
        let mut latest_first = filters.iter().rev();
        let last =
            latest_first.find(|(_, glob)| glob.is_match(name) || glob.is_match(last_part(name)));
        last.map_or(filters.first().is_none_or(|(includes, _)| !includes), |(includes, _)| {
            *includes
        })
    };
    let default = [if options.has("r") { "" } else { "-" }.to_owned()];
    let (mut inputs, mut has_folder) = (Vec::new(), false);
    for name in if names.is_empty() { &default } else { names } {
        let path = call.path(if names.is_empty() { "." } else { name });
        let tree = path.and_then(|path| call.disk.tree(&path)).ok().filter(|_| name != "-");
        match tree {
            Some(tree) if tree[0].is_folder() && options.has("r") => {
                has_folder = true;
                for file in tree.iter().filter(|entry| !entry.is_folder()) {
                    let shown = name_under(name, &tree[0], file);
                    let shown = if name.is_empty() { &shown[1..] } else { &shown };
                    let below = file.path[tree[0].path.len()..].split('/').rev().skip(1);
                    let mut folders =
                        below.chain([last_part(name)]).filter(|name| !name.is_empty());
                    if is_wanted(file.name())
                        && !folders.any(|folder| glob::any_matches(&excluded_folders, folder))
                    {
                        inputs.push(shown.into());
                    }
                }
            }
            Some(tree) if !tree[0].is_folder() && !is_wanted(name) => {}
            _ => inputs.push(name.clone()),
        }
    }
    Ok((inputs, has_folder))
}

struct Search {
    matcher: Matcher,
    most: usize,
    /// How many lines of context are shown before a match, and after it.
    context: Option<(usize, usize)>,
    has_printed: bool,
}

impl Search {
    fn new(call: &Invocation, patterns: &str) -> io::Result<Self> {
        let options = call.options;
        let has = |option| options.has(option);
        let matching = Matching {
            syntax: match call.context.name {
                _ if has("P") => Syntax::Perl,
                name if has("F") || name == "fgrep" => Syntax::Fixed,
                _ => Syntax::Posix,
            },
            dialect: Dialect {
                is_extended: has("E") || call.context.name == "egrep",
                has_escapes: false,
                keeps_to_line: false,
                is_bytewise: call.is_in_c_locale(),
            },
            bounds: match (has("x"), has("w")) {
                (true, _) => Bounds::LineEnds,
                (_, true) => Bounds::WordEnds,
                _ => Bounds::Anything,
            },
            ignores_case: has("i"),
            is_multiline: false,
        };
        let patterns = patterns.split_terminator('\n').map(String::from).collect();
        let count = |option| options.value(option).map(|count| call.size(count)).transpose();
        let (before, after) = (count("B")?.or(count("C")?), count("A")?.or(count("C")?));
        Ok(Self {
            matcher: Matcher::new(patterns, matching).map_err(|cause| call.refuse(cause))?,
            most: count("m")?.unwrap_or(usize::MAX),
            context: before.or(after).map(|_| (before.unwrap_or(0), after.unwrap_or(0))),
            has_printed: false,
        })
    }

    /// Prints what the options ask for of one file, and says whether a line was selected.
    fn report(
        &mut self,
        call: &mut Invocation,
        name: &str,
        shows_name: bool,
        content: &[u8],
    ) -> io::Result<bool> {
        let options = call.options;
        let is_binary = !options.has("a") && content.contains(&0);
        let lines: Vec<_> = match is_binary {
            true if options.has("I") => Vec::new(),
            // In a binary file, GNU grep ends a line at each zero too.
            true => {
                content.split_inclusive(|byte| matches!(byte, 0 | b'\n')).map(without_end).collect()
            }
            false => lines(content).collect(),
        };
        let listing = options.last_of(&["l", "L"]);
        let needs_all = options.has("c") || !is_binary;
        let most = if listing.is_some() || options.has("q") || !needs_all {
            self.most.min(1)
        } else {
            self.most
        };
        let (mut selected, is_inverted) = (Vec::new(), options.has("v"));
        for (number, line) in lines.iter().enumerate() {
            if selected.len() == most {
                break;
            }
            if self.matcher.is_match(line).map_err(|cause| call.refuse(cause))? != is_inverted {
                selected.push(number);
            }
        }
        let label = |mark: char| match (shows_name || listing.is_some(), options.has("Z")) {
            (false, _) => String::new(),
            (true, ends_in_zero) => format!("{name}{}", if ends_in_zero { '\0' } else { mark }),
        };
        let is_withheld = match listing {
            _ if options.has("q") => false,
            Some(listing) => {
                if (listing == "l") != selected.is_empty() {
                    call.print(label('\n'));
                }
                false
            }
            None if options.has("c") => {
                call.print(format!("{}{}\n", label(':'), selected.len()));
                false
            }
            None if is_binary => !selected.is_empty(),
            None => self.print_lines(call, &lines, &selected, label)?,
        };
        if is_withheld && !options.has("I") {
            call.printed.stderr.extend(format!("grep: {name}: binary file matches\n").bytes());
        }
        Ok(!selected.is_empty())
    }

    /// Says whether it has withheld anything for not being text.
    fn print_lines(
        &mut self,
        call: &mut Invocation,
        lines: &[&[u8]],
        selected: &[usize],
        label: impl Fn(char) -> String,
    ) -> io::Result<bool> {
        let (options, (before, after)) = (call.options, self.context.unwrap_or_default());
        let (shows_any_bytes, mut is_withheld) = (options.has("a") || call.is_in_c_locale(), false);
        let mut first_unseen = None;
        for center in selected {
            let first = center.saturating_sub(before).max(first_unseen.unwrap_or(0));
            let end = center.saturating_add(after).min(lines.len() - 1) + 1;
            if self.context.is_some() && self.has_printed && first_unseen != Some(first) {
                call.print("--\n");
            }
            (self.has_printed, first_unseen) = (true, Some(end));
            for (number, line) in (first..end).zip(&lines[first..end]) {
                let is_selected = selected.binary_search(&number).is_ok();
                let mark = if is_selected { ':' } else { '-' };
                let place = options.has("n").then(|| format!("{}{mark}", number + 1));
                let prefix = label(mark) + &place.unwrap_or_default();
                let pieces = match options.has("o") {
                    false => vec![*line],
                    true if is_selected == options.has("v") => Vec::new(),
                    true => self.matches_in(line).map_err(|cause| call.refuse(cause))?,
                };
                for piece in pieces {
                    if shows_any_bytes || str::from_utf8(piece).is_ok() {
                        call.print([prefix.as_bytes(), piece, b"\n"].concat());
                    } else {
                        is_withheld = true;
                    }
                }
            }
        }
        Ok(is_withheld)
    }

    fn matches_in<'l>(&self, line: &'l [u8]) -> Result<Vec<&'l [u8]>, String> {
        let (mut matches, mut from) = (Vec::new(), 0);
        while from < line.len()
            && let Some(place) = self.matcher.find(line, from)?.and_then(|groups| groups[0].clone())
        {
            from = place.end + usize::from(place.is_empty());
            matches.extend((!place.is_empty()).then(|| &line[place]));
        }
        Ok(matches)
    }
}

fn without_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").or(line.strip_suffix(b"\0")).unwrap_or(line)
}
