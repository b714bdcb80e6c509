//! The patterns that a command is given, for names and for exclusions.

use std::io;

use regex::{Regex, RegexBuilder};

use crate::engine::{glob::to_regex, shell::invocation::Invocation};

pub fn compile(call: &Invocation, glob: &str, ignores_case: bool) -> io::Result<Regex> {
    whole(call, &to_regex(glob), ignores_case)
}

/// A regular expression that must match all of a name.
pub fn whole(call: &Invocation, regex: &str, ignores_case: bool) -> io::Result<Regex> {
    let built =
        RegexBuilder::new(&format!("^(?s:{regex})$")).case_insensitive(ignores_case).build();
    built.map_err(|_| call.refuse("a pattern is not supported; write a simpler one"))
}

pub fn compile_all<'a>(
    call: &Invocation,
    globs: impl IntoIterator<Item = &'a str>,
) -> io::Result<Vec<Regex>> {
    globs.into_iter().map(|glob| compile(call, glob, false)).collect()
}

pub fn any_matches(patterns: &[Regex], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.is_match(name))
}
