//! A pattern of sed or grep. As POSIX asks, a match is the longest of those that start first.

pub mod posix;

use std::{cell::OnceCell, ops::Range};

use fancy_regex::{BytesMode, MatchBytes};
use regex_automata::{Anchored, Input, MatchKind, meta, util::syntax};

use self::posix::{Dialect, Translation};

/// The place of the whole match, and then of each group that took part.
pub type Groups = Vec<Option<Range<usize>>>;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Syntax {
    #[default]
    Posix,
    Fixed,
    /// Here the first alternative that matches counts, and not the longest.
    Perl,
}

/// What must be on both sides of a match.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Bounds {
    #[default]
    Anything,
    WordEnds,
    LineEnds,
}

#[derive(Clone, Copy, Default)]
pub struct Matching {
    pub syntax: Syntax,
    pub dialect: Dialect,
    pub bounds: Bounds,
    pub ignores_case: bool,
    /// Whether `^` and `$` match at line breaks too.
    pub is_multiline: bool,
}

pub struct Matcher {
    patterns: Vec<String>,
    matching: Matching,
    pub groups: usize,
    minds_words: bool,
    /// Unicode's classes are slow to compile, and text that is all ASCII needs none of them.
    for_ascii: OnceCell<Engine>,
    for_any_text: OnceCell<Engine>,
}

enum Engine {
    /// The first finds where a match starts, and the second how far it can go.
    Automata(meta::Regex, Box<(meta::Builder, String)>, OnceCell<meta::Regex>),
    Backtracking(Box<fancy_regex::Regex>),
}

impl Matcher {
    /// Matches wherever one of `patterns` does. An error says why they are refused.
    pub fn new(patterns: Vec<String>, matching: Matching) -> Result<Self, String> {
        let translation = translate(&patterns, matching)?;
        let matcher = Self {
            patterns,
            matching,
            groups: translation.groups,
            minds_words: translation.has_word_boundary || matching.bounds == Bounds::WordEnds,
            for_ascii: OnceCell::new(),
            for_any_text: OnceCell::new(),
        };
        matcher.engine_for(b"")?;
        Ok(matcher)
    }

    pub fn is_match(&self, text: &[u8]) -> Result<bool, String> {
        let is_found = match self.engine_for(text)? {
            Engine::Automata(first, ..) => first.is_match(text),
            Engine::Backtracking(regex) => regex.is_match(text).map_err(too_hard)?,
        };
        self.check_words(text, is_found).map(|()| is_found)
    }

    /// The first match that starts at `from` or later.
    pub fn find(&self, text: &[u8], from: usize) -> Result<Option<Groups>, String> {
        let found: Option<Groups> = match self.engine_for(text)? {
            Engine::Automata(first, recipe, longest) => {
                let Some(start) = first.find(Input::new(text).range(from..)) else {
                    return Ok(None);
                };
                let (builder, regex) = &**recipe;
                let longest = get_or_make(longest, || builder.build(regex).map_err(unsupported))?;
                let mut groups = longest.create_captures();
                let from_there = Input::new(text).range(start.start()..).anchored(Anchored::Yes);
                longest.captures(from_there, &mut groups);
                Some(groups.iter().map(|group| Some(group?.range())).collect())
            }
            Engine::Backtracking(regex) => {
                let place = |group: Option<MatchBytes>| group.map(|at| at.start()..at.end());
                let groups = regex.captures_from_pos(text, from).map_err(too_hard)?;
                groups.map(|groups| groups.iter().map(place).collect())
            }
        };
        self.check_words(text, found.is_some()).map(|()| found)
    }

    /// GNU's tools take a stray byte for a Latin-1 letter where they look for the end of a word.
    fn check_words(&self, text: &[u8], is_found: bool) -> Result<(), String> {
        let is_bytewise = self.matching.dialect.is_bytewise;
        let is_in_word = |chunk: std::str::Utf8Chunk| {
            chunk.invalid().iter().any(|byte| char::from(*byte).is_alphabetic())
        };
        if is_found && self.minds_words && !is_bytewise && text.utf8_chunks().any(is_in_word) {
            return Err(
                "the words of a line that is not UTF-8 are unclear; put LC_ALL=C first".into()
            );
        }
        Ok(())
    }

    fn engine_for(&self, text: &[u8]) -> Result<&Engine, String> {
        let mut matching = self.matching;
        let has_ascii_patterns = || self.patterns.iter().all(|pattern| pattern.is_ascii());
        if matching.syntax != Syntax::Perl && text.is_ascii() && has_ascii_patterns() {
            matching.dialect.is_bytewise = true;
            return get_or_make(&self.for_ascii, || compile(&self.patterns, matching));
        }
        get_or_make(&self.for_any_text, || compile(&self.patterns, matching))
    }
}

fn get_or_make<T>(
    cell: &OnceCell<T>,
    make: impl FnOnce() -> Result<T, String>,
) -> Result<&T, String> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

fn translate(patterns: &[String], matching: Matching) -> Result<Translation, String> {
    let mut translation = Translation::default();
    for pattern in patterns {
        match matching.syntax {
            Syntax::Posix => translation
                .add(pattern, Dialect { keeps_to_line: matching.is_multiline, ..matching.dialect })
                .map_err(|cause| format!("cannot use the pattern {pattern}: {cause}"))?,
            Syntax::Fixed => {
                translation.add_translated(&posix::literal(pattern, matching.dialect.is_bytewise))
            }
            Syntax::Perl => translation.add_translated(pattern),
        }
    }
    Ok(translation)
}

fn compile(patterns: &[String], matching: Matching) -> Result<Engine, String> {
    const NOTHING: &str = r"[^\s\S]";
    let Matching { ignores_case, is_multiline, dialect: Dialect { is_bytewise, .. }, .. } =
        matching;
    let Translation { regex, has_backreference, .. } = translate(patterns, matching)?;
    let regex = match matching.bounds {
        _ if patterns.is_empty() => NOTHING.into(),
        Bounds::Anything => regex,
        Bounds::WordEnds => format!(r"\b{{start-half}}(?:{regex})\b{{end-half}}"),
        Bounds::LineEnds => format!(r"\A(?:{regex})\z"),
    };
    if has_backreference || matching.syntax == Syntax::Perl {
        let built = fancy_regex::RegexBuilder::new(&regex)
            .bytes_mode(if is_bytewise { BytesMode::Ascii } else { BytesMode::UnicodeBytes })
            .leftmost_longest(has_backreference)
            .case_insensitive(ignores_case)
            .multi_line(is_multiline)
            .dot_matches_new_line(!is_multiline)
            .build();
        return Ok(Engine::Backtracking(built.map_err(unsupported)?.into()));
    }
    let options = syntax::Config::new()
        .utf8(false)
        .unicode(!is_bytewise)
        .case_insensitive(ignores_case)
        .multi_line(is_multiline)
        .dot_matches_new_line(!is_multiline);
    let mut builder = meta::Builder::new();
    builder.syntax(options).configure(meta::Config::new().utf8_empty(false));
    let first = builder.build(&regex).map_err(unsupported)?;
    builder.configure(meta::Config::new().match_kind(MatchKind::All));
    Ok(Engine::Automata(first, (builder, regex).into(), OnceCell::new()))
}

fn unsupported(cause: impl std::fmt::Display) -> String {
    format!("a pattern is not supported ({cause}); write a simpler one")
}

fn too_hard(_: fancy_regex::Error) -> String {
    "a pattern takes too many steps; write it without references to groups".into()
}
