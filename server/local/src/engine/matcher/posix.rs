//! Translates POSIX's regular expressions, with GNU's additions, to the syntax of `regex`.

use std::{iter::Peekable, str::Chars};

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    pub is_extended: bool,
    /// Whether `\n`, `\t`, `\x41` and their like stand for characters, as they do in sed.
    pub has_escapes: bool,
    /// Whether to match bytes and ASCII's classes, as in the C locale.
    pub is_bytewise: bool,
    /// Whether `[^a]` leaves out the line break too.
    pub keeps_to_line: bool,
}

/// The translation of one pattern, or of several as alternatives.
#[derive(Default)]
pub struct Translation {
    pub regex: String,
    pub groups: usize,
    pub has_backreference: bool,
    pub has_word_boundary: bool,
}

/// What a backslash and the text after it stand for.
pub enum Escaped {
    Byte(u8),
    /// It is no escape of a character, and nothing was taken from the text.
    Other,
}

/// Reads one of sed's escapes of a character. The backslash has been read.
pub fn read_escape(rest: &mut Peekable<Chars>) -> Escaped {
    let mut ahead = rest.clone();
    let letter = ahead.next();
    let mut number = |radix: u32, most_digits: usize| {
        let digits = std::iter::from_fn(|| ahead.next_if(|digit| digit.is_digit(radix)));
        u32::from_str_radix(&String::from_iter(digits.take(most_digits)), radix).ok()
    };
    let code = match letter {
        Some('a') => Some(7),
        Some('t') => Some(9),
        Some('n') => Some(10),
        Some('v') => Some(11),
        Some('f') => Some(12),
        Some('r') => Some(13),
        Some('d') => number(10, 3),
        Some('o') => number(8, 3),
        Some('x') => number(16, 2),
        Some('c') => ahead.next_if(char::is_ascii).map(|c| c.to_ascii_uppercase() as u32 ^ 64),
        _ => None,
    };
    code.map_or(Escaped::Other, |code| {
        *rest = ahead;
        Escaped::Byte(code as u8)
    })
}

/// A text that matches only itself.
pub fn literal(text: &str, is_bytewise: bool) -> String {
    if is_bytewise { text.bytes().map(byte).collect() } else { regex::escape(text) }
}

fn byte(byte: u8) -> String {
    if byte.is_ascii() { format!(r"\x{byte:02X}") } else { format!(r"(?-u:\x{byte:02X})") }
}

impl Translation {
    /// Adds `pattern` as one more alternative. The error says what is wrong with it.
    pub fn add(&mut self, pattern: &str, dialect: Dialect) -> Result<(), &'static str> {
        let mut translator = Translator {
            rest: pattern.chars().peekable(),
            earlier_groups: self.groups,
            dialect,
            output: self,
        };
        let regex = translator.alternatives(0)?;
        self.add_translated(&regex);
        Ok(())
    }

    pub fn add_translated(&mut self, regex: &str) {
        let bar = if self.regex.is_empty() { "" } else { "|" };
        self.regex += &format!("{bar}(?:{regex})");
    }
}

#[derive(Clone, Copy, PartialEq)]
enum PatternToken {
    /// One of `( ) | { + ? * . [ ^ $`, in its special meaning.
    Operator(char),
    Plain(char),
    /// A backslash before any other character.
    Backslashed(char),
    Byte(u8),
}

const MAX_NESTING: usize = 50;

struct Translator<'a> {
    rest: Peekable<Chars<'a>>,
    dialect: Dialect,
    earlier_groups: usize,
    output: &'a mut Translation,
}

impl Translator<'_> {
    fn next(&mut self) -> Result<Option<PatternToken>, &'static str> {
        let is_swapped = |character| "(){|+?".contains(character);
        Ok(Some(match self.rest.next() {
            None => return Ok(None),
            Some('\\') => match self.escape() {
                Escaped::Byte(byte) if b"*.[^$\\(){|+?".contains(&byte) => {
                    return Err("an escape stands for a special character; write the character");
                }
                Escaped::Byte(byte) => PatternToken::Byte(byte),
                Escaped::Other => match self.rest.next().ok_or("it ends in a backslash")? {
                    next if is_swapped(next) && !self.dialect.is_extended => {
                        PatternToken::Operator(next)
                    }
                    next => PatternToken::Backslashed(next),
                },
            },
            Some(next) if is_swapped(next) && self.dialect.is_extended => {
                PatternToken::Operator(next)
            }
            Some(next @ ('*' | '.' | '[' | '^' | '$')) => PatternToken::Operator(next),
            Some(next) => PatternToken::Plain(next),
        }))
    }

    fn escape(&mut self) -> Escaped {
        if self.dialect.has_escapes { read_escape(&mut self.rest) } else { Escaped::Other }
    }

    fn peek(&mut self) -> Result<Option<PatternToken>, &'static str> {
        let before = self.rest.clone();
        let token = self.next();
        self.rest = before;
        token
    }

    /// Reads up to the end of the pattern, or past the end of the group that is `depth` deep.
    fn alternatives(&mut self, depth: usize) -> Result<String, &'static str> {
        let (mut regex, mut branch_start) = (String::new(), 0);
        // Where the last thing that can be repeated starts.
        let mut repeatable: Option<usize> = None;
        while let Some(token) = self.next()? {
            let (start, is_basic) = (regex.len(), !self.dialect.is_extended);
            let atom = match (token, repeatable) {
                (PatternToken::Operator(')'), _) if depth > 0 => return Ok(regex),
                (PatternToken::Operator(')'), _) => {
                    return Err("a group is closed that was not opened");
                }
                (PatternToken::Operator('|'), _) => {
                    regex.push('|');
                    (branch_start, repeatable) = (regex.len(), None);
                    continue;
                }
                (PatternToken::Operator(operator @ ('*' | '+' | '?' | '{')), Some(atom)) => {
                    let count = if operator == '{' { self.interval()? } else { operator.into() };
                    regex.insert_str(atom, "(?:");
                    regex += &format!("){count}");
                    continue;
                }
                (PatternToken::Operator(operator @ ('*' | '+' | '?')), None) if is_basic => {
                    self.literal(operator)
                }
                (PatternToken::Operator('*' | '+' | '?' | '{'), None) => {
                    return Err("a repetition follows nothing; put a backslash before it");
                }
                (PatternToken::Operator('('), _) if depth == MAX_NESTING => {
                    return Err("its groups are nested too deeply");
                }
                (PatternToken::Operator('('), _) => {
                    self.output.groups += 1;
                    format!("({})", self.alternatives(depth + 1)?)
                }
                (PatternToken::Operator('['), _) => self.bracket()?,
                (PatternToken::Operator('.'), _) => ".".into(),
                (PatternToken::Backslashed('w'), _) => format!("[_{}]", self.class("alnum")?),
                (PatternToken::Backslashed('W'), _) => format!("[^_{}]", self.class("alnum")?),
                (PatternToken::Backslashed('s'), _) => format!("[{}]", self.class("space")?),
                (PatternToken::Backslashed('S'), _) => format!("[^{}]", self.class("space")?),
                (PatternToken::Backslashed(digit @ '1'..='9'), _) => self.backreference(digit)?,
                (PatternToken::Byte(value), _) => byte(value),
                (
                    PatternToken::Operator(other)
                    | PatternToken::Backslashed(other)
                    | PatternToken::Plain(other),
                    _,
                ) => {
                    let Some(anchor) = self.anchor(token, start == branch_start)? else {
                        regex += &self.literal(other);
                        repeatable = Some(start);
                        continue;
                    };
                    regex += anchor;
                    repeatable = None;
                    continue;
                }
            };
            regex += &atom;
            repeatable = Some(start);
        }
        if depth == 0 { Ok(regex) } else { Err("a group is not closed") }
    }

    fn literal(&self, character: char) -> String {
        literal(character.encode_utf8(&mut [0; 4]), self.dialect.is_bytewise)
    }

    /// In basic syntax, `^` and `$` are anchors only at the ends of an alternative.
    fn anchor(
        &mut self,
        token: PatternToken,
        is_first: bool,
    ) -> Result<Option<&'static str>, &'static str> {
        let is_last = matches!(self.peek()?, None | Some(PatternToken::Operator(')' | '|')));
        let anchor = match token {
            PatternToken::Operator('^') if is_first || self.dialect.is_extended => "^",
            PatternToken::Operator('$') if is_last || self.dialect.is_extended => "$",
            PatternToken::Backslashed('`') => r"\A",
            PatternToken::Backslashed('\'') => r"\z",
            PatternToken::Backslashed('b') => r"\b",
            PatternToken::Backslashed('B') => r"\B",
            PatternToken::Backslashed('<') => r"\b{start}",
            PatternToken::Backslashed('>') => r"\b{end}",
            _ => return Ok(None),
        };
        self.output.has_word_boundary |=
            matches!(token, PatternToken::Backslashed('b' | 'B' | '<' | '>'));
        Ok(Some(anchor))
    }

    fn backreference(&mut self, digit: char) -> Result<String, &'static str> {
        let group = self.earlier_groups + digit as usize - '0' as usize;
        self.output.has_backreference = true;
        if group > self.output.groups {
            return Err("it refers back to a group that it does not have");
        }
        Ok(format!(r"(?:\{group})"))
    }

    /// Reads what follows a `{`.
    fn interval(&mut self) -> Result<String, &'static str> {
        let is_inside = |next: &char| next.is_ascii_digit() || *next == ',';
        let inside = String::from_iter(std::iter::from_fn(|| self.rest.next_if(is_inside)));
        let has_backslash = self.rest.next_if_eq(&'\\').is_some();
        if inside.is_empty()
            || has_backslash == self.dialect.is_extended
            || self.rest.next() != Some('}')
        {
            return Err("a brace starts no count such as {2,5}; write a plain one as [{]");
        }
        Ok(format!("{{{}{inside}}}", if inside.starts_with(',') { "0" } else { "" }))
    }

    /// Reads what follows a `[`.
    fn bracket(&mut self) -> Result<String, &'static str> {
        let negation = self.rest.next_if_eq(&'^').map_or("", |_| "^");
        if self.rest.peek() == Some(&':') {
            return Err("a class is written [[:alpha:]]; put a plain colon last in its brackets");
        }
        let mut members = String::new();
        while members.is_empty() || self.rest.next_if_eq(&']').is_none() {
            let first = self.rest.next().ok_or("a bracket is not closed")?;
            if first == '[' && self.rest.next_if_eq(&':').is_some() {
                let name = String::from_iter(self.rest.by_ref().take_while(|next| *next != ']'));
                members += &self.class(name.strip_suffix(':').unwrap_or_default())?;
                continue;
            }
            members += &self.member(first)?;
            let mut ahead = self.rest.clone();
            if let (Some('-'), Some(last)) = (ahead.next(), ahead.next().filter(|c| *c != ']')) {
                self.rest = ahead;
                members += &format!("-{}", self.member(last)?);
            }
        }
        let line_break = if self.dialect.keeps_to_line && negation == "^" { r"\n" } else { "" };
        Ok(format!("[{negation}{line_break}{members}]"))
    }

    fn member(&mut self, character: char) -> Result<String, &'static str> {
        let escaped = match character {
            '[' if matches!(self.rest.peek(), Some('.' | '=')) => {
                return Err("[. and [= are not supported in brackets");
            }
            '\\' if self.dialect.has_escapes && self.rest.next_if_eq(&'\\').is_some() => {
                Escaped::Byte(b'\\')
            }
            '\\' => self.escape(),
            _ => Escaped::Other,
        };
        let bytes = match (escaped, self.dialect.is_bytewise) {
            (Escaped::Byte(0x80..), false) => {
                return Err("brackets hold a byte that is no character; put LC_ALL=C first");
            }
            (Escaped::Byte(byte), _) => vec![byte],
            (Escaped::Other, true) => character.to_string().into_bytes(),
            (Escaped::Other, false) => return Ok(format!(r"\x{{{:X}}}", character as u32)),
        };
        Ok(bytes.iter().map(|byte| format!(r"\x{byte:02X}")).collect())
    }

    /// The members of a class such as `alpha`, as the GNU C library has them.
    fn class(&self, name: &str) -> Result<String, &'static str> {
        const SPACES: &str = r"[\p{Zs}--[\xA0\x{2007}\x{202F}]]";
        const PRINTED: &str = r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]";
        let in_unicode = match name {
            "digit" | "xdigit" => None,
            "alpha" => Some(r"\p{Alphabetic}[\p{Nd}--0-9]".into()),
            "alnum" => Some(r"\p{Alphabetic}\p{Nd}".into()),
            "upper" => Some(r"\p{Uppercase}\p{Lt}".into()),
            "lower" => Some(r"\p{Lowercase}".into()),
            "blank" => Some(format!(r"\t{SPACES}")),
            "space" => Some(format!(r"\t-\r\p{{Zl}}\p{{Zp}}{SPACES}")),
            "cntrl" => Some(r"\p{Cc}\p{Zl}\p{Zp}".into()),
            "print" => Some(PRINTED.into()),
            "graph" => Some(format!("[{PRINTED}--{SPACES}]")),
            "punct" => Some(format!(r"[{PRINTED}--[{SPACES}\p{{Alphabetic}}\p{{Nd}}]]")),
            _ => return Err("it names a class that does not exist"),
        };
        Ok(in_unicode.filter(|_| !self.dialect.is_bytewise).unwrap_or(format!("[:{name}:]")))
    }
}
