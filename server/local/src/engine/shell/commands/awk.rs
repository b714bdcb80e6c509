//! `awk`. It is bashkit's, and is refused where that would quietly differ from GNU's.

use std::{collections::HashSet, io};

use regex_automata::{Anchored, Input, MatchKind, hybrid::dfa::DFA};

use super::bundled;
use crate::engine::shell::escape::{self, View};
use crate::engine::shell::invocation::Invocation;
use crate::engine::shell::pattern::pattern;

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    let (program, files) = call.script_and_files()?;
    let view = if call.is_in_c_locale() { View::Bytes } else { View::Characters };
    let values = || options.values("F").chain(options.values("v"));
    let mut texts = values().chain([program.as_str()]);
    if texts.any(|text| pattern!(r"\\(x[89a-fA-F][[:xdigit:]]|[23][0-7][0-7])").is_match(text)) {
        return Err(
            call.refuse("an escape above 127 is not supported; write the character, or use sed")
        );
    }
    let cuts_by_pattern = options.has("F")
        || pattern!(r"\b(g?sub|gensub|match|(pat)?split|FS|RS|FPAT)\b").is_match(&program);
    let assigned = values().map(|value| value.split_once('=').map_or(value, |(_, value)| value));
    let mut patterns = quoted_and_slashed(&program).chain(assigned).filter(|_| cuts_by_pattern);
    if let Some(pattern) = patterns.find(|pattern| may_match_less_than_posix(pattern)) {
        return Err(
            call.refuse(format!("put the longer alternative first in {pattern}, or use sed"))
        );
    }
    let only_assigns = only_assign(files);
    let counts = pattern!(r#"\b(length|substr|index|match|split|s?printf)\b"#).is_match(&program);
    let inputs = files.iter().map(String::as_str).chain(only_assigns.then_some("-"));
    for name in inputs.filter(|_| counts && view == View::Characters) {
        if !call.satisfies(name, |content| !escape::has_reserved(content)) {
            return Err(call.refuse(format!("{name} has {}; use Luau", escape::RESERVED)));
        }
    }
    // bashkit would take it for a tab.
    if options.values("F").any(|separator| separator == "t") {
        return Err(call.refuse("-F t is not supported; write -v FS=t"));
    }
    let args = options.to_args().iter().map(|arg| view.encode_text(arg)).collect();
    call.printed = bundled::run(call, view, args, if only_assigns { &[] } else { files })?;
    Ok(())
}

/// Whether it reads standard input, given its program and the operands after that.
pub fn reads_input(program: Option<&str>, files: &[String]) -> bool {
    only_assign(files) && !program.is_some_and(only_begins)
}

fn only_assign(operands: &[String]) -> bool {
    operands.iter().all(|operand| operand.contains('='))
}

/// Whether a program is one `BEGIN` block, and reads nothing there.
fn only_begins(program: &str) -> bool {
    let mut code = pattern!(r#""(\\.|[^"\\])*""#).replace_all(program, "").into_owned();
    let reads = code.contains("getline");
    while let Some(innermost) = pattern!(r"\{[^{}]*\}").find(&code).map(|found| found.range()) {
        code.replace_range(innermost, " block");
    }
    !reads && code.split_whitespace().eq(["BEGIN", "block"])
}

/// The insides of a program's strings and regular expressions. A slash after a value divides.
fn quoted_and_slashed(program: &str) -> impl Iterator<Item = &str> {
    let token = pattern!(
        r#"(?x) \#.* | "(?<string> (\\.|[^"\\])*)" | [\w)\]]\s*/
        | /(?<regex> (\\. | \[\^?\]?[^\]\n]*\] | [^/\\\n])*)/"#
    );
    let inside = token
        .captures_iter(program)
        .filter_map(|found| found.name("string").or(found.name("regex")));
    inside.map(|found| found.as_str())
}

/// Whether on some text the first way to match is shorter than the longest, which POSIX asks for.
/// It runs an automaton of each kind side by side, through every pair of states that they reach.
fn may_match_less_than_posix(pattern: &str) -> bool {
    const MAX_PAIRS: usize = 2000;
    let compare = || {
        let build = |kind| {
            let config = DFA::config().match_kind(kind).unicode_word_boundary(true);
            DFA::builder().configure(config).build(pattern).ok()
        };
        let (first, longest) = (build(MatchKind::LeftmostFirst)?, build(MatchKind::All)?);
        let (mut first_cache, mut longest_cache) = (first.create_cache(), longest.create_cache());
        let start = Input::new("").anchored(Anchored::Yes);
        let mut waiting = vec![(
            first.start_state_forward(&mut first_cache, &start).ok()?,
            longest.start_state_forward(&mut longest_cache, &start).ok()?,
        )];
        let mut seen = HashSet::new();
        while let Some((one, other)) = waiting.pop() {
            if other.is_dead() || other.is_quit() || !seen.insert((one, other)) {
                continue;
            }
            if seen.len() > MAX_PAIRS || (other.is_match() && !one.is_match()) {
                return Some(true);
            }
            let at_end = first.next_eoi_state(&mut first_cache, one).ok()?;
            if longest.next_eoi_state(&mut longest_cache, other).ok()?.is_match()
                && !at_end.is_match()
            {
                return Some(true);
            }
            for byte in first.byte_classes().representatives(..).filter_map(|unit| unit.as_u8()) {
                waiting.push((
                    first.next_state(&mut first_cache, one, byte).ok()?,
                    longest.next_state(&mut longest_cache, other, byte).ok()?,
                ));
            }
        }
        Some(false)
    };
    // One character is no pattern to awk, and a text that is no pattern is only printed.
    pattern.len() > 1 && pattern.contains(['|', '(', '?']) && compare().unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_doubted_only_if_its_first_match_can_be_shorter_than_its_longest() {
        for doubted in
            ["a|ab", r"[0-9]+|[0-9]+\.[0-9]+", "(foo|foo_bar)", "a?(ab)?", "a+?", " |  +"]
        {
            assert!(may_match_less_than_posix(doubted), "{doubted}");
        }
        for sound in ["ab|a", "foo|bar", r"^[ \t]+|[ \t]+$", "(a|ab)c", "[,;|]", "|", "f(%d"] {
            assert!(!may_match_less_than_posix(sound), "{sound}");
        }
    }

    #[test]
    fn a_division_is_no_pattern() {
        let program = "/a[/]b/ { x = NR / 2 / (1) / 3; sub(/c\\/d/, \"e\\\"\") } # /f/";
        assert_eq!(Vec::from_iter(quoted_and_slashed(program)), ["a[/]b", r"c\/d", r#"e\""#]);
    }
}
