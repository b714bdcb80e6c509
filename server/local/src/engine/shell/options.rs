//! Parses a command's arguments as GNU's getopt does, against the options that we support.
//!
//! They are declared as words, such as `r|R|recursive n|lines= ~color?`:
//!
//! | Mark | Means |
//! |---|---|
//! | `a\|b` | Spellings of one option. It is looked up, and passed on, by the first |
//! | `a=` | It takes a value |
//! | `a?` | It may have a value attached |
//! | `~a` | It changes nothing in a world, and is dropped |
//! | `#` as a spelling | `-5` is this option with the value 5 |
//! | `+` as the first word | Options end at the first operand |
//! | `*` alone | Every argument is an operand: the command has a syntax of its own |

use lexopt::{Arg, Parser};

#[derive(Clone, Default)]
pub struct ParsedOptions {
    /// Each option's first spelling and its value, in the order given.
    pub given: Vec<(&'static str, Option<String>)>,
    pub operands: Vec<String>,
    /// How many options came before the first operand.
    pub leading: usize,
}

impl ParsedOptions {
    pub fn parse(declared: &'static str, args: Vec<String>) -> Result<Self, String> {
        if declared == "*" {
            return Ok(Self { operands: args, ..Self::default() });
        }
        let text = |value: std::ffi::OsString| value.to_string_lossy().into_owned();
        let mut options = Self::default();
        let mut parser = Parser::from_args(args);
        parser.set_short_equals(false);
        while let Some(arg) = parser.next().map_err(|error| error.to_string())? {
            let (typed, is_long) = match arg {
                Arg::Short(letter) => (letter.to_string(), false),
                Arg::Long(word) => (word.to_owned(), true),
                Arg::Value(operand) => {
                    options.operands.push(text(operand));
                    if declared.starts_with('+') {
                        options.operands.extend(parser.raw_args().into_iter().flatten().map(text));
                    }
                    continue;
                }
            };
            let find = |typed: &str| {
                let has = |word: &&str| spellings(word).any(|it| it == typed);
                declared.split_whitespace().find(has).filter(|_| is_long == (typed.len() > 1))
            };
            let (word, value) = match (find(&typed), find("#")) {
                (Some(word), _) if word.ends_with('=') => {
                    (word, Some(text(parser.value().map_err(|error| error.to_string())?)))
                }
                (Some(word), _) if word.ends_with('?') => (word, parser.optional_value().map(text)),
                (Some(word), _) => (word, None),
                (None, Some(word)) if typed.starts_with(|it: char| it.is_ascii_digit()) => {
                    (word, Some(typed + &parser.optional_value().map(text).unwrap_or_default()))
                }
                _ => return Err(unknown(&typed, is_long, declared)),
            };
            if !word.starts_with('~') {
                options.given.extend(spellings(word).next().map(|name| (name, value)));
                options.leading += usize::from(options.operands.is_empty());
            }
        }
        Ok(options)
    }

    pub fn has(&self, name: &str) -> bool {
        self.given.iter().any(|(given, _)| *given == name)
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self.given.iter().filter(move |(given, _)| *given == name);
        named.filter_map(|(_, value)| value.as_deref())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).last()
    }

    /// Which of several options that override each other came last.
    pub fn last_of(&self, names: &[&str]) -> Option<&'static str> {
        self.given.iter().map(|(name, _)| *name).rfind(|name| names.contains(name))
    }

    pub fn operands_or(&self, default: &str) -> Vec<String> {
        if self.operands.is_empty() { vec![default.into()] } else { self.operands.clone() }
    }

    /// The arguments in their plainest form, which is the one that bashkit's commands get right.
    pub fn to_args(&self) -> Vec<String> {
        let mut args = Vec::new();
        for (name, value) in &self.given {
            match value {
                Some(value) if name.len() > 1 => args.push(format!("--{name}={value}")),
                Some(value) if value.starts_with("--") => args.push(format!("-{name}{value}")),
                _ => args.extend([dashed(name)].into_iter().chain(value.clone())),
            }
        }
        if self.operands.iter().any(|operand| operand.len() > 1 && operand.starts_with('-')) {
            args.push("--".into());
        }
        args.extend(self.operands.iter().cloned());
        args
    }
}

fn spellings(word: &str) -> impl Iterator<Item = &str> {
    word.trim_matches(['~', '=', '?', '+']).split('|').filter(|it| !it.is_empty())
}

fn dashed(name: &str) -> String {
    format!("{}{name}", if name.len() > 1 { "--" } else { "-" })
}

fn unknown(typed: &str, is_long: bool, declared: &str) -> String {
    let firsts = declared.split_whitespace().filter_map(|word| spellings(word).next());
    let known = firsts.map(dashed).collect::<Vec<_>>().join(" ");
    let known = if known.is_empty() { "none" } else { &known };
    let dashes = if is_long { "--" } else { "-" };
    format!("the option {dashes}{typed} is not supported; the options are: {known}")
}
