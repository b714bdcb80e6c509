//! What can be told of Luau and JSON without running or using them.

use jsonc_parser::{ParseOptions, errors::ParseError};
use mlua::chunk::Compiler;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use zeromind_common::layout::{LUAU_CONFIG, luau_stem};

use super::{Outcome, World};
use crate::store::{blobs, files::name};

const MAX_DIAGNOSTICS: usize = 20;

#[derive(Serialize)]
pub struct Diagnostic {
    pub path: String,
    pub line: usize,
    pub message: String,
}

pub fn is_luau(path: &str) -> bool {
    luau_stem(path).is_some()
}

pub fn without_bom(source: &[u8]) -> &[u8] {
    source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source)
}

/// JSON as people save it: with comments, trailing commas or a byte order mark.
pub fn parse_json<T: DeserializeOwned>(content: &[u8]) -> Result<T, ParseError> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    jsonc_parser::parse_to_serde_value(&String::from_utf8_lossy(without_bom(content)), &options)
}

/// The first thing that keeps a file from loading.
pub fn check(path: &str, content: &[u8]) -> Option<Diagnostic> {
    let (line, message) = conflict(path, content).or_else(|| {
        if is_luau(path) {
            luau_error(content)
        } else if path.ends_with(".json") || name(path) == LUAU_CONFIG {
            let error = parse_json::<serde::de::IgnoredAny>(content).err()?;
            Some((error.line_display(), error.kind().to_string()))
        } else {
            None
        }
    })?;
    Some(Diagnostic { path: path.into(), line, message })
}

fn luau_error(source: &[u8]) -> Option<(usize, String)> {
    let compiled = Compiler::new().set_optimization_level(0).compile(without_bom(source));
    let Err(mlua::Error::SyntaxError { message, .. }) = compiled else { return None };
    let (line, message) = message.split_once(": ").unwrap_or(("", &message));
    Some((line.parse().unwrap_or(1), message.into()))
}

/// Documents may show such markers as an example.
fn conflict(path: &str, content: &[u8]) -> Option<(usize, String)> {
    let text = str::from_utf8(without_bom(content)).ok().filter(|_| !path.ends_with(".md"))?;
    let mut lines = text.lines();
    let start = lines.position(|line| line.starts_with("<<<<<<< "))?;
    let is_closed =
        lines.any(|line| line == "=======") && lines.any(|line| line.starts_with(">>>>>>> "));
    is_closed.then(|| (start + 1, "it has git's conflict markers; keep one side".into()))
}

/// A list of the syntax errors in those of `paths` that are still there.
pub fn diagnose(world: &World, paths: &[String]) -> Outcome {
    let mut found = Vec::new();
    world.read(|files| {
        for path in paths {
            if let Some(blob) = files.blob(path)?.filter(|_| found.len() < MAX_DIAGNOSTICS) {
                found.extend(check(path, &blobs::content(files.db, blob)?));
            }
        }
        Ok(())
    })?;
    Ok(json!(found))
}

/// The line and the name of each `require` of a plain string, in source that compiles.
pub fn requires(source: &str) -> Vec<(usize, &str)> {
    use Token::{Symbol, Text, Word};
    let tokens = tokenize(source);
    let token = |index: usize| tokens.get(index).map(|(_, token)| *token);
    let found = tokens.iter().enumerate().filter_map(|(at, (line, first))| {
        let before = [at.wrapping_sub(2), at.wrapping_sub(1)].map(token);
        // One dot makes it a field, and two join strings.
        let is_field = matches!(before[1], Some(Symbol('.' | ':'))) && before[0] != before[1];
        // A string may be followed by a cast, as in `require("a" :: any)`.
        match (first, token(at + 1)?, token(at + 2), token(at + 3)) {
            _ if is_field => None,
            (Word("require"), Text(name), ..)
            | (Word("require"), Symbol('('), Some(Text(name)), Some(Symbol(')' | ':'))) => {
                Some((*line, name))
            }
            _ => None,
        }
    });
    found.collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    /// A string whose value is its text: it has no escape and no interpolation.
    Text(&'a str),
    Symbol(char),
}

/// Just enough of Luau's tokens to tell code from comments and strings, each with its line.
fn tokenize(mut rest: &str) -> Vec<(usize, Token<'_>)> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    while let Some(first) = rest.chars().next() {
        let (token, length) = if let Some(comment) = rest.strip_prefix("--") {
            let to_line_end = || comment.find('\n').unwrap_or(comment.len());
            (None, 2 + long_bracket(comment).map_or_else(to_line_end, |(_, length)| length))
        } else if let Some((text, length)) = long_bracket(rest).or_else(|| quoted(rest)) {
            let is_plain = !text.contains(['\\', '{']);
            (Some(if is_plain { Token::Text(text) } else { Token::Symbol('"') }), length)
        } else if is_word(first) {
            let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            (Some(Token::Word(&rest[..length])), length)
        } else {
            ((!first.is_whitespace()).then_some(Token::Symbol(first)), first.len_utf8())
        };
        tokens.extend(token.map(|token| (line, token)));
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    tokens
}

/// The inside and the whole length of a `[==[ … ]==]` at the start of `text`.
fn long_bracket(text: &str) -> Option<(&str, usize)> {
    let level = text.strip_prefix('[')?.find(|c| c != '=')?;
    let inside = text[1 + level..].strip_prefix('[')?;
    let end = inside.find(&format!("]{}]", "=".repeat(level)))?;
    Some((&inside[..end], end + 2 * (level + 2)))
}

/// The inside and the whole length of a quoted string at the start of `text`.
fn quoted(text: &str) -> Option<(&str, usize)> {
    let mut characters = text.char_indices();
    let (_, quote) = characters.next().filter(|(_, first)| "\"'`".contains(*first))?;
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return Some((&text[1..at], at + 1));
        } else if character == '\\' {
            characters.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_requires_of_plain_strings_in_code_are_found() {
        let source = "local a = require('./a') -- require('comment')
            --[==[ ]] require('block')
            ]==] local b, c = require \"b\", 'x' .. require [[c]]
            print('require(\\'text\\')', [[require('long')]], `é{1}`, t.require('field'))
            require('./' .. name) require(`./{name}`) myrequire('other')
            return require( -- why
                `@self/d` :: any )";
        assert_eq!(requires(source), [(1, "./a"), (3, "b"), (3, "c"), (6, "@self/d")]);
    }

    #[test]
    fn any_text_can_be_searched() {
        let pieces =
            ["require", "(", ")", "'", "\"", "`", "\\", "[", "]", "=", "--", "é", "\n", "a"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let source: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for (line, name) in requires(&source) {
                assert!(source.lines().nth(line - 1).unwrap().contains("require"), "{source}");
                assert!(source.contains(name), "{source}");
            }
        }
    }
}
