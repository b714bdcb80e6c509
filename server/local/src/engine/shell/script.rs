//! Finds the syntax that bashkit gets wrong without a word, and rewrites or refuses it.

use bashkit::parser::Parser;
use regex::{Captures, Regex};

use super::escape::{View, expand_high_bytes};
use super::pattern::pattern;

/// No file can have this name, which has a control character.
pub const NO_FILE: &str = "/\u{7f}";
/// Beyond this, bashkit may leave braces unexpanded.
const MAX_BRACE_WORDS: u128 = 10_000;

/// The script as bashkit is to run it.
pub fn prepare(script: &str) -> Result<String, String> {
    let mut script = script.to_owned();
    let ranges = pattern!(r"(\{-?\w+\.\.-?\w+(\.\.-?\d+)?\}[\w./-]*)+");
    mend(&mut script, ranges, |word| check_ranges(&word[0]))?;

    let with_escapes = pattern!(r"\$'(?s:[^'\\]|\\.)*'");
    mend(&mut script, with_escapes, |it| {
        Ok(expand_high_bytes(&it[0], Some(""), View::Characters))
    })?;

    // In `[[ -d $empty ]]`, bashkit would test the working folder.
    let file_test = pattern!(
        r#"(?x) (?<before> \[\[ (\s ([^\]] | \][^\]])*? (&& | \|\| | [(!]))?? \s+ -[aderswx] \s+ "?)
        \$ ((?<plain> [A-Za-z_]\w* | \d) | \{ (?<braced> \w+ (\[ [^\]]* \])?) (:?-)? \})
        (?<after> "? \s)"#
    );
    mend(&mut script, file_test, |test| {
        let name = test.name("plain").or(test.name("braced")).map_or("", |name| name.as_str());
        Ok(format!("{}${{{name}:-{NO_FILE}}}{}", &test["before"], &test["after"]))
    })?;

    let test_of_output =
        pattern!(r#"\[\[(\s[^\]]*?(&&|\|\||[(!]))??\s+-[aderswx]\s+("?(\$\(|`)|""|'')"#);
    mend(&mut script, test_of_output, |_| {
        Err("[[ cannot test a path that may be empty; use [ with the same test".into())
    })?;

    let shared_input =
        pattern!(r"[{(]\s*head(\s+(-[\w-]+|\d+))*\s*(>\s*\S+\s*)?(;|&&|\n)\s*[^\s})]");
    mend(&mut script, shared_input, |_| {
        Err("head does not leave the rest of its input to the next command; use read".into())
    })?;
    let into_folder = pattern!(r"[<>]\s*[\w.-][\w./-]*/($|[\s;&|)])");
    mend(&mut script, into_folder, |_| Err("a redirection names a folder; name a file".into()))?;
    Ok(script)
}

/// `remedy` gives what is to stand in the place of a match, or a reason to refuse it.
fn mend(
    script: &mut String,
    pitfall: &Regex,
    remedy: impl Fn(&Captures) -> Result<String, String>,
) -> Result<(), String> {
    let mut from = 0;
    while let Some(found) = pitfall.captures_at(script, from) {
        let (range, outcome) = (found.get_match().range(), remedy(&found));
        if outcome.as_deref() != Ok(&found[0]) && is_code(script, range.start) {
            script.replace_range(range, &outcome?);
        } else {
            from = script.ceil_char_boundary(range.start + 1);
        }
    }
    Ok(())
}

/// Whether the place `at` is outside quotes, comments and here-documents. Only there do stray
/// brackets make the parser fail, or fail differently.
fn is_code(script: &str, at: usize) -> bool {
    let error = |inserted: &str| {
        let changed = [&script[..at], inserted, &script[at..]].concat();
        // On some errors the parser loops until its fuel is gone.
        Parser::with_fuel(&changed, 4 * changed.len()).parse().err().map(|error| error.to_string())
    };
    error(" ]] ( ; ") != error("        ")
}

fn check_ranges(word: &str) -> Result<String, String> {
    let number = |it: &str| it.parse().ok().or(it.parse::<char>().ok().map(|it| it as i128));
    let size = |range: &str| {
        let bounds =
            range.split_once('}')?.0.split("..").map(number).collect::<Option<Vec<_>>>()?;
        let step = bounds.get(2).map_or(1, |step| step.unsigned_abs().max(1));
        Some((bounds.first()?.abs_diff(*bounds.get(1)?) / step).saturating_add(1))
    };
    if word.split('{').filter_map(size).fold(1, u128::saturating_mul) > MAX_BRACE_WORDS {
        return Err(format!("{word} is over {MAX_BRACE_WORDS} words; use $(seq FIRST LAST)"));
    }
    Ok(word.into())
}
