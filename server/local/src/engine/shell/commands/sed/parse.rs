//! Reads a sed script. An error says why it is refused.

use std::{iter::Peekable, str::Chars};

use super::replacement::{Replacement, characters};
use super::script::{Action, LineAddress, Pattern, SedScript, Statement, Substitution};
use crate::engine::matcher::posix::{Dialect, Escaped, read_escape};
use crate::engine::matcher::{Matcher, Matching};

type Parsed<T> = Result<T, String>;

/// `text` ends in a line break.
pub fn script(text: &str, dialect: Dialect) -> Parsed<SedScript> {
    let script = SedScript { is_quiet: text.starts_with("#n\n"), ..SedScript::default() };
    let mut parser =
        SedParser { rest: text.chars().peekable(), dialect, script, open_blocks: Vec::new() };
    loop {
        parser.take_while(|next| next == ';' || next.is_ascii_whitespace());
        if parser.rest.peek().is_none() {
            break;
        }
        parser.statement()?;
    }
    let SedParser { script, open_blocks, .. } = parser;
    if !open_blocks.is_empty() {
        return Err("a { is not closed; add a }".into());
    }
    for Statement { action, .. } in &script.statements {
        if let Action::Branch(_, label) = action
            && !label.is_empty()
            && !script.labels.contains_key(label)
        {
            return Err(format!("there is no label {label:?}; add :{label}"));
        }
    }
    Ok(script)
}

struct SedParser<'a> {
    rest: Peekable<Chars<'a>>,
    dialect: Dialect,
    script: SedScript,
    open_blocks: Vec<usize>,
}

impl SedParser<'_> {
    fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.rest.next_if(|next| is_taken(*next))).collect()
    }

    /// Takes `wanted` if it comes next, after any blanks.
    fn takes(&mut self, wanted: char) -> bool {
        self.skip_blanks();
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn skip_blanks(&mut self) {
        self.take_while(|next| next == ' ' || next == '\t');
    }

    fn number(&mut self) -> Option<usize> {
        self.skip_blanks();
        self.take_while(|next| next.is_ascii_digit()).parse().ok()
    }

    fn statement(&mut self) -> Parsed<()> {
        let first = self.address()?;
        let last = match first.is_some() && self.takes(',') {
            true => Some(self.end_of_range()?.ok_or("a range has no end; add an address")?),
            false => None,
        };
        if matches!(first, Some(LineAddress::Line(0)))
            && !matches!(last, Some(LineAddress::Matching(_)))
        {
            return Err("there is no line 0, except in 0,/pattern/; count from 1".into());
        }
        let is_negated = self.takes('!');
        self.skip_blanks();
        let place = self.script.statements.len();
        let action = match self.rest.next().unwrap_or('\n') {
            letter @ ('#' | ':' | '}') if first.is_some() => {
                return Err(format!("{letter} takes no address; leave that out"));
            }
            '#' => {
                self.take_while(|next| next != '\n');
                return Ok(());
            }
            ':' => {
                let label = self.label();
                self.script.labels.insert(label, place);
                return Ok(());
            }
            '}' => {
                let start = self.open_blocks.pop().ok_or("a } closes no block; leave it out")?;
                self.script.statements[start].action = Action::Block(place);
                return self.end_of_statement();
            }
            '{' => {
                self.open_blocks.push(place);
                Action::Block(place)
            }
            letter @ ('a' | 'i' | 'c') => Action::Text(letter, self.text()?),
            letter @ ('b' | 't' | 'T') => Action::Branch(letter, self.label()),
            letter @ ('r' | 'R' | 'w' | 'W') => Action::File(letter, self.file(letter)?),
            letter => {
                let action = self.action_within_line(letter)?;
                self.end_of_statement().map(|()| action)?
            }
        };
        self.script.statements.push(Statement { first, last, is_negated, action });
        Ok(())
    }

    fn action_within_line(&mut self, letter: char) -> Parsed<Action> {
        match letter {
            's' => self.substitution(),
            'y' => self.translation(),
            'q' | 'Q' | 'l' => Ok(Action::Counted(letter, self.number())),
            _ if "=dDFgGhHnNpPxz".contains(letter) => Ok(Action::Plain(letter)),
            _ => Err(format!("the command {letter:?} is not supported; check the script")),
        }
    }

    fn end_of_statement(&mut self) -> Parsed<()> {
        self.skip_blanks();
        match self.rest.peek() {
            None | Some('\n' | ';' | '}' | '#') => Ok(()),
            Some(extra) => Err(format!("{extra:?} follows a command; put a ; before it")),
        }
    }

    fn address(&mut self) -> Parsed<Option<LineAddress>> {
        if let Some(line) = self.number() {
            let step = if self.takes('~') { self.number().filter(|step| *step > 0) } else { None };
            return Ok(Some(
                step.map_or(LineAddress::Line(line), |step| LineAddress::Every(line, step)),
            ));
        }
        let delimiter = match self.rest.next_if(|next| "$/\\".contains(*next)) {
            None => return Ok(None),
            Some('$') => return Ok(Some(LineAddress::LastLine)),
            Some('\\') => self.rest.next().unwrap_or('\n'),
            Some(slash) => slash,
        };
        let pattern = self.delimited(delimiter, true)?;
        let flags = self.take_while(|next| "IM \t".contains(next));
        Ok(Some(LineAddress::Matching(self.pattern(pattern, &flags)?)))
    }

    fn end_of_range(&mut self) -> Parsed<Option<LineAddress>> {
        if self.takes('+') {
            Ok(self.number().map(LineAddress::Further))
        } else if self.takes('~') {
            Ok(self.number().map(LineAddress::UpToMultiple))
        } else {
            self.address()
        }
    }

    fn pattern(&self, text: String, flags: &str) -> Parsed<Pattern> {
        let matching = Matching {
            dialect: self.dialect,
            ignores_case: flags.contains(['i', 'I']),
            is_multiline: flags.contains(['m', 'M']),
            ..Matching::default()
        };
        (!text.is_empty()).then(|| Matcher::new(vec![text], matching).map(Box::new)).transpose()
    }

    /// The text up to the delimiter, which loses any backslash that protected it.
    fn delimited(&mut self, delimiter: char, is_pattern: bool) -> Parsed<String> {
        let unclosed = || format!("a closing {delimiter} is missing; add it");
        let mut text = String::new();
        loop {
            match self.rest.next().filter(|next| *next != '\n').ok_or_else(unclosed)? {
                next if next == delimiter => return Ok(text),
                '\\' => match self.rest.next().ok_or_else(unclosed)? {
                    next if next == delimiter && (is_pattern || next != '&') => text.push(next),
                    '\n' => text += r"\n",
                    next => text.extend(['\\', next]),
                },
                '[' if is_pattern => text += &self.bracket().ok_or_else(unclosed)?,
                next => text.push(next),
            }
        }
    }

    /// Between brackets, the delimiter is a character like any other. The `[` has been read.
    fn bracket(&mut self) -> Option<String> {
        let mut text = String::from('[');
        text.extend(self.rest.next_if_eq(&'^'));
        text.extend(self.rest.next_if_eq(&']'));
        loop {
            text += &self.take_while(|next| !"[]\n".contains(next));
            let stop = self.rest.next().filter(|next| *next != '\n')?;
            text.push(stop);
            if stop == ']' {
                return Some(text);
            }
            if self.rest.peek() == Some(&':') {
                text += &self.take_while(|next| next != ']' && next != '\n');
                text.push(self.rest.next_if_eq(&']')?);
            }
        }
    }

    fn substitution(&mut self) -> Parsed<Action> {
        let delimiter = self.rest.next().unwrap_or('\n');
        let (pattern, replacement) =
            (self.delimited(delimiter, true)?, self.delimited(delimiter, false)?);
        let flags = self.take_while(|next| next.is_ascii_digit() || "gpiImM \t".contains(next));
        let written_file = self.takes('w').then(|| self.file('w')).transpose()?;
        let (pattern, replacement) =
            (self.pattern(pattern, &flags)?, Replacement::parse(&replacement));
        let group = replacement.highest_group();
        if pattern.as_ref().is_some_and(|pattern| group > pattern.groups) {
            return Err(format!(
                "the pattern has no group \\{group}; a group is \\(…\\), or (…) with -E"
            ));
        }
        let occurrence = match flags.trim_matches(|flag: char| !flag.is_ascii_digit()) {
            "" => Some(1),
            digits => digits.parse().ok().filter(|count| *count > 0),
        };
        Ok(Action::Substitute(Substitution {
            pattern,
            replacement,
            occurrence: occurrence.ok_or("s takes one number, from 1; check its flags")?,
            is_global: flags.contains('g'),
            prints: flags.contains('p'),
            written_file,
        }))
    }

    fn translation(&mut self) -> Parsed<Action> {
        let delimiter = self.rest.next().unwrap_or('\n');
        let mut list = || -> Parsed<Vec<Vec<u8>>> {
            let text = unescaped(&self.delimited(delimiter, false)?, true);
            Ok(characters(&text, self.dialect.is_bytewise).map(Vec::from).collect())
        };
        let (from, to) = (list()?, list()?);
        let count = from.len();
        let table = std::collections::HashMap::from_iter(from.into_iter().zip(to.clone()));
        if to.len() != count || table.len() != count {
            return Err(
                "y takes two lists of one length, with no character twice in the first".into()
            );
        }
        Ok(Action::Translate(table))
    }

    /// The text of `a`, `i` or `c`.
    fn text(&mut self) -> Parsed<Vec<u8>> {
        let has_backslash = self.takes('\\');
        if self.rest.next_if_eq(&'\n').is_some() && !has_backslash {
            return Err("a, i and c take a text; add it".into());
        }
        if self.rest.peek().is_none() {
            return Ok(Vec::new());
        }
        let mut text = String::new();
        while let Some(next) = self.rest.next().filter(|next| *next != '\n') {
            text.push(next);
            text.extend(if next == '\\' { self.rest.next() } else { None });
        }
        if self.rest.peek().is_none() && text.ends_with('\n') {
            return Ok(unescaped(&text, false));
        }
        Ok(unescaped(&(text + "\n"), false))
    }

    fn label(&mut self) -> String {
        self.skip_blanks();
        self.take_while(|next| !next.is_ascii_whitespace() && !";}#".contains(next))
    }

    /// Reads a file's name, and gives its place in the script's list.
    fn file(&mut self, letter: char) -> Parsed<usize> {
        self.skip_blanks();
        let name = self.take_while(|next| next != '\n');
        if name.is_empty() {
            return Err(format!("{letter} takes a file; name one"));
        }
        let is_read = matches!(letter, 'r' | 'R');
        let names =
            if is_read { &mut self.script.read_files } else { &mut self.script.written_files };
        Ok(names.iter().position(|known| *known == name).unwrap_or_else(|| {
            names.push(name);
            names.len() - 1
        }))
    }
}

/// A backslash that starts no escape is dropped, unless it is to be kept.
fn unescaped(text: &str, keeps_backslashes: bool) -> Vec<u8> {
    let (mut rest, mut bytes) = (text.chars().peekable(), Vec::new());
    while let Some(mut character) = rest.next() {
        if character == '\\' {
            if let Escaped::Byte(byte) = read_escape(&mut rest) {
                bytes.push(byte);
                continue;
            }
            character = rest.next_if(|next| !keeps_backslashes || *next == '\\').unwrap_or('\\');
        }
        bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    bytes
}
