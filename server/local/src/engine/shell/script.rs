//! Finds the syntax that bashkit gets wrong without a word, and rewrites or refuses it.

use std::sync::LazyLock;

use bashkit::parser::Parser;
use regex::{Captures, Regex};

use super::escape::{View, expand_high_bytes};

/// No file can have this name, which has a control character.
pub const NO_FILE: &str = "/\u{7f}";
/// Beyond these, bashkit leaves a range, or the rest of a word's ranges, unexpanded.
const MAX_RANGE: u128 = 10_000;
const MAX_WORDS: u128 = 100_000;

/// Gives what is to stand in the place of a match, or a reason to refuse it.
type Remedy = fn(&Captures) -> Result<String, String>;

const PITFALLS: [(&str, Remedy); 4] = [
    (r"\{-?\d+\.\.-?\d+(\.\.-?\d+)?\}([\w./-]*\{-?\d+\.\.-?\d+(\.\.-?\d+)?\})*", brace_ranges),
    (r"\$'(?s:[^'\\]|\\.)*'", |quoted| {
        Ok(expand_high_bytes(&quoted[0], Some(""), View::Characters))
    }),
    (
        r#"((?:\[\[|&&|\|\||[(!])\s+-[aderswx]\s+)("?)\$(?:([A-Za-z_]\w*|\d)|\{(\w+(?:\[[^\]]*\])?)(?::?-)?\})("?\s)"#,
        file_test,
    ),
    (r"[{(]\s*head(\s+(-[\w-]+|\d+))*\s*(>\s*\S+\s*)?(;|&&|\n)\s*[^\s})]", |_| {
        Err("head does not leave the rest of its input to the next command; use read".into())
    }),
];

/// The script as bashkit is to run it.
pub fn prepare(script: &str) -> Result<String, String> {
    static PATTERNS: LazyLock<[Result<Regex, regex::Error>; PITFALLS.len()]> =
        LazyLock::new(|| PITFALLS.map(|(pattern, _)| Regex::new(pattern)));
    let mut script = script.to_owned();
    for (pattern, (_, remedy)) in PATTERNS.iter().zip(PITFALLS) {
        let (pattern, mut from) = (pattern.as_ref().map_err(ToString::to_string)?, 0);
        while let Some(found) = pattern.captures_at(&script, from) {
            let (range, outcome) = (found.get_match().range(), remedy(&found));
            from = script.ceil_char_boundary(range.start + 1);
            if outcome.as_deref() != Ok(&found[0]) && is_code(&script, range.start) {
                script.replace_range(range, &outcome?);
            }
        }
    }
    Ok(script)
}

/// Whether the place `at` is outside quotes, comments and here-documents. Only there do stray
/// brackets make the parser fail, or fail differently.
fn is_code(script: &str, at: usize) -> bool {
    let error = |inserted: &str| {
        let changed = [&script[..at], inserted, &script[at..]].concat();
        Parser::with_fuel(&changed, usize::MAX).parse().err().map(|error| error.to_string())
    };
    error(" ]] ( ; ") != error("        ")
}

fn brace_ranges(word: &Captures) -> Result<String, String> {
    let size = |range: &str| {
        let bounds = range.split_once('}')?.0.split("..").map(|it| it.parse::<i128>().ok());
        let bounds = bounds.collect::<Option<Vec<_>>>()?;
        let step = bounds.get(2).map_or(1, |step| step.unsigned_abs().max(1));
        Some((bounds.first()?.abs_diff(*bounds.get(1)?) / step).saturating_add(1))
    };
    let sizes = || word[0].split('{').filter_map(size);
    if sizes().any(|size| size > MAX_RANGE) || sizes().fold(1, u128::saturating_mul) > MAX_WORDS {
        return Err(format!("{} is over the limit for braces; use $(seq FIRST LAST)", &word[0]));
    }
    Ok(word[0].into())
}

/// In `[[ -d $empty ]]`, bashkit would test the working folder.
fn file_test(found: &Captures) -> Result<String, String> {
    let name = found.get(3).or(found.get(4)).map_or("", |name| name.as_str());
    Ok(format!("{}{}${{{name}:-{NO_FILE}}}{}", &found[1], &found[2], &found[5]))
}
