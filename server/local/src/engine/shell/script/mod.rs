//! Reads a script before it runs, for what bashkit would get wrong without a word.
//!
//! The script is never changed. What is certainly wrong is refused here. What is wrong only for some
//! values is noted as `Findings`, for `hazards` to watch while the script runs.

mod blocks;
mod input;
mod walk;

use std::collections::HashSet;

use bashkit::parser::{
    Command, CompoundCommand, ListOperator, ParameterOp, Parser, RedirectKind, Word, WordPart,
};

use self::input::{Readers, Reading};
use self::walk::{Node, name_and_args, redirects_of, text, visit};
use super::pattern::pattern;

pub use self::{blocks::LateWrite, input::ReadsInput, walk::UNKNOWN};

pub const MAX_PARSER_STEPS: usize = 2_000_000;
/// Beyond this, bashkit may leave braces unexpanded.
const MAX_BRACE_WORDS: u128 = 10_000;

#[derive(Default)]
pub struct Findings {
    /// As in `${x#*[ab]}`, which bashkit applies to only the start of a long value.
    pub trims_by_glob: bool,
    /// As in `[[ -d $x ]]`, where bashkit takes an empty path for the working folder.
    pub tests_unknown_path: bool,
    /// As in `${#x}`.
    pub counts_characters: bool,
    pub late_writes: Vec<LateWrite>,
    pub fed_searches: Vec<Vec<String>>,
    /// Words that may be scripts with such a trim, or the names of scripts.
    pub possible_scripts: Vec<String>,
}

/// The commands before the first syntax error, which are those that run.
fn parse(script: &str) -> Vec<Command> {
    Parser::with_fuel(script, MAX_PARSER_STEPS).parse_recovering().0.commands
}

/// Whether a script shows that it may read the standard input that it is given.
pub fn may_read_input(script: &str, reads_input: ReadsInput) -> bool {
    script.contains("/dev/stdin")
        || Readers::new(reads_input).of_all(&parse(script)) > Reading::Nothing
}

/// The error is the reason to refuse the script.
pub fn check(script: &str, reads_input: ReadsInput) -> Result<Findings, String> {
    let (commands, mut readers) = (parse(script), Readers::new(reads_input));
    readers.of_all(&commands);
    if readers.reads_twice {
        let remedy = "give each its own pipe or file, or take single lines with read";
        return Err(format!("commands would share one input; {remedy}"));
    }
    let mut checker = Checker {
        findings: Findings { fed_searches: readers.fed_searches, ..Findings::default() },
        functions: HashSet::new(),
        stray_bytes: stray_bytes(script),
    };
    let mut verdict = Ok(());
    for command in &commands {
        visit(Node::Command(command), &mut |node| match node {
            _ if verdict.is_err() => {}
            Node::Command(command) => verdict = checker.command(command),
            Node::Word(word) => verdict = word.parts.iter().try_for_each(|part| checker.part(part)),
        });
    }
    verdict.map(|()| checker.findings)
}

struct Checker {
    findings: Findings,
    functions: HashSet<String>,
    /// The Latin-1 letters that bashkit would make of the bytes in a `$'…'`.
    stray_bytes: Vec<char>,
}

impl Checker {
    fn command(&mut self, command: &Command) -> Result<(), String> {
        let names_file = |kind| {
            !matches!(
                kind,
                RedirectKind::HereDoc | RedirectKind::HereDocStrip | RedirectKind::HereString
            )
        };
        if redirects_of(command)
            .iter()
            .any(|redirect| names_file(redirect.kind) && text(&redirect.target).ends_with('/'))
        {
            return Err("a redirection names a folder; name a file".into());
        }
        let is_nameless = name_and_args(command).is_some_and(|(name, _)| name.is_empty());
        if is_nameless && redirects_of(command).iter().any(|it| text(&it.target) == "/dev/stdin") {
            return Err("$(</dev/stdin) would be empty; use $(cat)".into());
        }
        self.findings.late_writes.extend(LateWrite::of(command, &self.functions)?);
        match command {
            Command::Function(function) => _ = self.functions.insert(function.name.clone()),
            Command::Compound(CompoundCommand::Conditional(words), _) => self.conditional(words)?,
            Command::List(list) => {
                let before = walk::commands_in(command).into_iter();
                let mut jobs = before
                    .zip(&list.rest)
                    .filter(|(_, (after, _))| *after == ListOperator::Background);
                if jobs.any(|(job, _)| name_and_args(job).is_none() && sleeps(job)) {
                    return Err("a job after & runs to its end first, so it cannot sleep; write the commands in order".into());
                }
            }
            _ => {}
        }
        let expanded = walk::words_of(command);
        let without_targets = expanded.len() - redirects_of(command).len();
        expanded[..without_targets].iter().try_for_each(|word| check_ranges(word))
    }

    fn conditional(&mut self, words: &[Word]) -> Result<(), String> {
        for [operator, operand] in words.array_windows() {
            match &*text(operator) {
                "-a" | "-d" | "-e" | "-r" | "-s" | "-w" | "-x" => {
                    self.findings.tests_unknown_path |= text(operand).chars().all(|c| c == UNKNOWN)
                }
                operator @ ("-nt" | "-ot" | "-ef") => {
                    return Err(format!(
                        "[[ does not support {operator}; use [ with the same test"
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn part(&mut self, part: &WordPart) -> Result<(), String> {
        match part {
            WordPart::Literal(text) if text.contains(&self.stray_bytes[..]) => {
                return Err(
                    "$'…' cannot hold a byte that is no character; use $(printf '…')".into()
                );
            }
            WordPart::Literal(text) if text.contains("${") || text.ends_with(".sh") => {
                self.findings.possible_scripts.push(text.clone())
            }
            WordPart::Length(_) | WordPart::ArrayLength(_) | WordPart::Substring { .. } => {
                self.findings.counts_characters = true
            }
            WordPart::ParameterExpansion { name, operator, operand, .. }
            | WordPart::IndirectExpansion { name, operator: Some(operator), operand, .. } => {
                self.expansion(name, operator, operand)?
            }
            _ => {}
        }
        Ok(())
    }

    fn expansion(
        &mut self,
        name: &str,
        operator: &ParameterOp,
        operand: &str,
    ) -> Result<(), String> {
        use ParameterOp::*;
        let glob = match operator {
            ReplaceFirst { pattern, replacement } | ReplaceAll { pattern, replacement } => {
                if pattern!(r"&|`|\$[\w{@*]|\$\([^(]").is_match(&unquoted(replacement)) {
                    return Err(format!(
                        "an & in the replacement of ${{{name}/…/…}} cannot stand for the match; \
                         put the replacement in quotes, or use sed"
                    ));
                }
                unquoted(pattern)
            }
            RemovePrefixShort | RemovePrefixLong | RemoveSuffixShort | RemoveSuffixLong => {
                let glob = unquoted(operand);
                let is_hard = glob.contains(['[', '?', '$', '`']) || glob.matches('*').count() > 1;
                if is_hard && !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
                {
                    return Err(format!(
                        "${name} cannot be trimmed by this pattern; put it in a variable first"
                    ));
                }
                self.findings.trims_by_glob |= is_hard;
                glob
            }
            _ => return Ok(()),
        };
        if pattern!(r"[?*+@!]\(").is_match(&glob) {
            return Err(format!("${{{name}…}} takes no pattern such as +(a); use sed -E"));
        }
        Ok(())
    }
}

/// The text of an operand, without what is in quotes or after a backslash.
fn unquoted(operand: &str) -> String {
    pattern!(r#"(?s)\\.|\$?'[^']*'|"(\\.|[^"\\])*""#).replace_all(operand, "").into()
}

fn sleeps(command: &Command) -> bool {
    name_and_args(command).is_some_and(|(name, _)| name == "sleep")
        || walk::commands_in(command).into_iter().any(sleeps)
}

fn stray_bytes(script: &str) -> Vec<char> {
    let escape = pattern!(r"\\(?:x([89a-fA-F][[:xdigit:]])|([23][0-7][0-7]))");
    let mut strays = HashSet::new();
    for quoted in pattern!(r"\$'(?s:[^'\\]|\\.)*'").find_iter(script) {
        let bytes: Vec<u8> =
            Vec::from_iter(escape.captures_iter(quoted.as_str()).filter_map(|found| {
                let (digits, radix) = found.get(1).zip(Some(16)).or(found.get(2).zip(Some(8)))?;
                u8::from_str_radix(digits.as_str(), radix).ok()
            }));
        strays.extend(
            bytes.utf8_chunks().flat_map(|chunk| chunk.invalid()).map(|byte| char::from(*byte)),
        );
    }
    strays.into_iter().collect()
}

fn check_ranges(word: &Word) -> Result<(), String> {
    let is_quoted = |place: usize| word.part_quoted.get(place).copied().unwrap_or(word.quoted);
    let number = |bound: &str| {
        bound.parse().ok().or(bound.parse::<char>().ok().map(|letter| letter as i128))
    };
    let size = |range: &str| {
        let bounds =
            range.split_once('}')?.0.split("..").map(number).collect::<Option<Vec<_>>>()?;
        let step = bounds.get(2).map_or(1, |step| step.unsigned_abs().max(1));
        Some((bounds.first()?.abs_diff(*bounds.get(1)?) / step).saturating_add(1))
    };
    let ranges = word.parts.iter().enumerate().filter_map(|(place, part)| match part {
        WordPart::Literal(text) if !is_quoted(place) => Some(text.split('{').skip(1)),
        _ => None,
    });
    if ranges.flatten().filter_map(size).fold(1, u128::saturating_mul) > MAX_BRACE_WORDS {
        return Err(format!("{word} is over {MAX_BRACE_WORDS} words; use $(seq FIRST LAST)"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::shell::commands::reads_input;

    #[test]
    fn what_bashkit_always_gets_wrong_is_refused_and_its_likenesses_are_not() {
        for (refused, sound) in [
            ("{ head -n 1; sort; } < a", "{ read a; sort; } < a"),
            ("while read a; do cat; done < a", "while read a; do cat \"$a\" | sort; done < a"),
            ("f() { tr a b; }; { f; f; } < a", "f() { tr a b; }; f < a; f < a"),
            ("{ x=$(cat); wc; } < a", "if true; then cat; else wc; fi < a"),
            ("for i in 1 2; do awk 1; done", "for i in 1 2; do awk \"BEGIN {print $i}\"; done"),
            ("{ echo 1; echo 2 >> a; } >> a", "{ echo 1; echo 2 >> b; } >> a"),
            ("{ [ -s a ] || echo 1; } > a", "{ [ -s b ] || echo a; } > a"),
            ("(sleep 1; echo) & wait", "sleep 1 & (echo; echo) & wait"),
            ("echo ${x/a/&}", r#"echo ${x/a/\&} "${x/a/"&"}" ${x/&/b}"#),
            ("echo ${x//a/$b}", r#"echo ${x//a/"$b"} ${x//a/$'\n'}"#),
            ("echo ${x//+(a)/b}", "echo ${x//'+(a)'/b}"),
            ("echo ${1%.[ab]}", "echo ${1%.*} ${1#\"$a\"}"),
            (r"echo $'\xff'", "echo $'\\xc3\\xa9'; cat <<'E'\n$'\\xff'\nE"),
            ("echo a{1..20000}", "echo '{1..20000}' {1..200}; cat <<E\n{1..20000}\nE"),
            ("x=$(</dev/stdin)", "x=$(<a)$(cat </dev/stdin)"),
            ("echo > a/", "cat <<< a/"),
            ("[[ a -nt b ]]", "[ a -nt b ]"),
        ] {
            assert!(check(refused, reads_input).is_err(), "{refused}");
            assert_eq!(check(sound, reads_input).err(), None, "{sound}");
        }
    }

    #[test]
    fn a_script_waits_for_input_only_if_it_may_read_it() {
        for reads in [
            "cat > f",
            "x=$(cat)",
            "tar xz",
            "read a",
            "sh -c 'wc -l'",
            "./a.sh",
            "grep a -",
            "dd of=a",
            "cp /dev/stdin f",
            "awk 'BEGIN { print \"}\" } { print }' x=1",
        ] {
            assert!(may_read_input(reads, reads_input), "{reads}");
        }
        for other in [
            "ls | sort",
            "cat > f <<E\nE",
            "tar cz a",
            "grep -r a",
            "sh -c ls",
            "zm push",
            "wc \"$a\"",
        ] {
            assert!(!may_read_input(other, reads_input), "{other}");
        }
    }
}
