//! `rg`, on ripgrep's own crates. It prints as ripgrep does into a pipe, in the order of the paths.

use std::io;

use grep_printer::{StandardBuilder, SummaryBuilder, SummaryKind};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder};
use ignore::{Match, overrides::OverrideBuilder, types::TypesBuilder};

use crate::engine::shell::disk::name_under;
use crate::engine::shell::invocation::Invocation;

pub const OPTIONS: &str = "e|regexp= F|fixed-strings i|ignore-case S|smart-case s|case-sensitive \
    w|word-regexp x|line-regexp v|invert-match U|multiline c|count l|files-with-matches \
    files-without-match files o|only-matching r|replace= q|quiet m|max-count= n|line-number \
    N|no-line-number H|with-filename I|no-filename A|after-context= B|before-context= C|context= \
    g|glob= t|type= T|type-not= hidden max-depth= a|text color= ~no-heading ~no-ignore";

/// A file to search, as it is shown.
struct Searched {
    name: String,
    /// One that was only found in a folder is skipped if it is binary.
    is_named: bool,
}

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    if options.values("color").any(|when| when != "never" && when != "auto") {
        return Err(call.refuse("there are no colours; leave out --color"));
    }
    if options.has("files") {
        let files = files_at(call, &options.operands)?;
        files.iter().for_each(|file| call.print(format!("{}\n", file.name)));
        call.printed.status = if call.printed.status > 0 { 2 } else { files.is_empty().into() };
        return Ok(());
    }
    let (patterns, names) = match (options.has("e"), options.operands.split_first()) {
        (true, _) => (options.values("e").collect(), &options.operands[..]),
        (false, Some((pattern, names))) => (vec![pattern.as_str()], names),
        (false, None) => return Err(call.refuse("give a pattern")),
    };
    let matcher = matcher(call, &patterns)?;
    let has_input = || {
        call.disk.hazards.may_have_input(call.context.args) || !call.satisfies("-", <[_]>::is_empty)
    };
    let files = match names.is_empty() && has_input() {
        true => vec![Searched { name: "-".into(), is_named: true }],
        false => files_at(call, names)?,
    };
    let has_several = names.len() > 1 || files.iter().any(|file| !file.is_named);
    let shows_names = options.last_of(&["H", "I"]).map_or(has_several, |last| last == "H");
    let (is_found, printed) = search(call, &matcher, &files, shows_names)?;
    call.print(printed);
    let has_failed = call.printed.status > 0 && !(is_found && options.has("q"));
    call.printed.status = if has_failed { 2 } else { (!is_found).into() };
    Ok(())
}

fn matcher(call: &Invocation, patterns: &[&str]) -> io::Result<RegexMatcher> {
    let options = call.options;
    let (case, bounds) = (options.last_of(&["i", "S", "s"]), options.last_of(&["w", "x"]));
    let built = RegexMatcherBuilder::new()
        .multi_line(true)
        .line_terminator((!options.has("U")).then_some(b'\n'))
        .fixed_strings(options.has("F"))
        .case_insensitive(case == Some("i"))
        .case_smart(case == Some("S"))
        .word(bounds == Some("w"))
        .whole_line(bounds == Some("x"))
        .build_many(patterns);
    built.map_err(|cause| {
        call.refuse(format!("{}; correct it, or add -F", cause.to_string().replace('\n', " ")))
    })
}

/// With no names, those of the working folder. One that does not exist is reported.
fn files_at(call: &mut Invocation, names: &[String]) -> io::Result<Vec<Searched>> {
    let options = call.options;
    let invalid = |cause: ignore::Error| call.refuse(format!("{cause}; use -g '*.EXTENSION'"));
    let (mut globs, mut types) = (OverrideBuilder::new(call.cwd), TypesBuilder::new());
    for glob in options.values("g") {
        globs.add(glob).map_err(invalid)?;
    }
    types.add_defaults().add("luau", "*.luau").map_err(invalid)?;
    options.values("t").for_each(|name| _ = types.select(name));
    options.values("T").for_each(|name| _ = types.negate(name));
    let (globs, types) = (globs.build().map_err(invalid)?, types.build().map_err(invalid)?);
    let depth = options.value("max-depth").map_or(Ok(usize::MAX), |depth| call.size(depth))?;
    let is_skipped = |path: &str, is_folder: bool| match globs.matched(path, is_folder) {
        Match::None => match types.matched(path, is_folder) {
            Match::None => !options.has("hidden") && super::files::last_part(path).starts_with('.'),
            by_type => by_type.is_ignore(),
        },
        by_glob => by_glob.is_ignore(),
    };
    let mut files = Vec::new();
    call.for_each(&named_or_here(names), |call, name| {
        if name == "-" || name.starts_with("/dev/") {
            files.push(Searched { name: name.into(), is_named: true });
            return Ok(());
        }
        let tree = call.disk.tree(&call.path(name)?)?;
        let (root, start) = (&tree[0], tree[0].path.len());
        if tree.iter().any(|entry| matches!(entry.name(), ".ignore" | ".rgignore")) {
            return Err(call.refuse("it does not read .ignore files; use grep -r"));
        }
        for file in tree.iter().filter(|entry| !entry.is_folder()) {
            let ends = file.path.match_indices('/').map(|(end, _)| end).filter(|end| *end > start);
            let folders: Vec<_> = ends.map(|end| &file.path[..end]).collect();
            let is_hidden = || {
                folders.len() >= depth
                    || folders.iter().any(|folder| is_skipped(folder, true))
                    || is_skipped(&file.path, false)
            };
            if !root.is_folder() || !is_hidden() {
                let shown = name_under(name, root, file);
                let name = shown[if names.is_empty() { "./".len() } else { 0 }..].into();
                files.push(Searched { name, is_named: !root.is_folder() });
            }
        }
        Ok(())
    })?;
    Ok(files)
}

fn named_or_here(names: &[String]) -> Vec<String> {
    if names.is_empty() { vec![".".into()] } else { names.into() }
}

/// Whether anything matched, and what is to be printed.
fn search(
    call: &Invocation,
    matcher: &RegexMatcher,
    files: &[Searched],
    shows_names: bool,
) -> io::Result<(bool, Vec<u8>)> {
    let options = call.options;
    let count = |option| options.value(option).map(|count| call.size(count)).transpose();
    let (before, after) = (count("B")?.or(count("C")?), count("A")?.or(count("C")?));
    let mut searcher = SearcherBuilder::new()
        .line_number(options.last_of(&["n", "N"]) == Some("n"))
        .invert_match(options.has("v"))
        .multi_line(options.has("U"))
        .max_matches(count("m")?.map(|most| most as u64))
        .before_context(before.unwrap_or(0))
        .after_context(after.unwrap_or(0))
        .build();
    let summary_kind = match options.last_of(&["c", "l", "files-without-match"]) {
        _ if options.has("q") => Some(SummaryKind::QuietWithMatch),
        Some("c") if options.has("o") => Some(SummaryKind::CountMatches),
        Some("c") => Some(SummaryKind::Count),
        Some("l") => Some(SummaryKind::PathWithMatch),
        other => other.map(|_| SummaryKind::PathWithoutMatch),
    };
    let mut summary = summary_kind
        .map(|kind| SummaryBuilder::new().kind(kind).path(shows_names).build_no_color(Vec::new()));
    let has_context = before.max(after) > Some(0);
    let mut lines = StandardBuilder::new()
        .path(shows_names)
        .only_matching(options.has("o"))
        .replacement(options.value("r").map(Into::into))
        .separator_search(has_context.then(|| "--".into()))
        .build_no_color(Vec::new());
    let mut is_found = false;
    for Searched { name, is_named } in files {
        searcher.set_binary_detection(match is_named {
            _ if options.has("a") => BinaryDetection::none(),
            true => BinaryDetection::convert(0),
            false => BinaryDetection::quit(0),
        });
        let (content, name) = (call.read(name)?, if name == "-" { "<stdin>" } else { name });
        is_found |= if let Some(summary) = &mut summary {
            let mut sink = summary.sink_with_path(matcher, name);
            searcher.search_reader(matcher, &content[..], &mut sink).map(|()| sink.has_match())?
        } else {
            let mut sink = lines.sink_with_path(matcher, name);
            searcher.search_reader(matcher, &content[..], &mut sink).map(|()| sink.has_match())?
        };
    }
    Ok((is_found, summary.map_or(lines.into_inner(), |summary| summary.into_inner()).into_inner()))
}
