//! The patterns of `find -name` and of exclusions, in which `*` also matches `/` and a leading dot.

use std::io;

use regex::{Regex, RegexBuilder};

use crate::engine::shell::invocation::Invocation;

pub fn compile(call: &Invocation, glob: &str, ignores_case: bool) -> io::Result<Regex> {
    whole(call, &translate(glob), ignores_case)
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

fn translate(glob: &str) -> String {
    let (mut regex, mut rest) = (String::new(), glob.chars());
    while let Some(character) = rest.next() {
        match character {
            '*' => regex += ".*",
            '?' => regex += ".",
            '[' if bracket(rest.as_str()).is_some() => {
                let (class, after) = bracket(rest.as_str()).unwrap_or_default();
                regex += &class;
                rest = after.chars();
            }
            '\\' => regex += &regex::escape(&rest.next().unwrap_or('\\').to_string()),
            _ => regex += &regex::escape(&character.to_string()),
        }
    }
    regex
}

/// The class whose `[` came before `text`, and the text after it. `None` if it is not closed.
fn bracket(text: &str) -> Option<(String, &str)> {
    let members = text.strip_prefix(['!', '^']).unwrap_or(text);
    let mut class = String::from(if members.len() < text.len() { "[^" } else { "[" });
    let mut rest = members;
    loop {
        let named = rest.starts_with("[:").then(|| rest.find(":]")).flatten();
        let (member, after) =
            rest.split_at(named.map_or(rest.chars().next()?.len_utf8(), |at| at + 2));
        match member {
            "]" if rest.len() < members.len() => return Some((class + "]", after)),
            _ if named.is_some() || member == "-" => class += member,
            _ => class += &regex::escape(member),
        }
        rest = after;
    }
}
