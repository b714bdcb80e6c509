//! Parses what follows the paths of `find`.

use std::{cmp::Ordering, io};

use regex::Regex;

use super::super::glob;
use crate::engine::shell::invocation::Invocation;
use crate::store::files::Entry;

const KNOWN: &str = "-name -iname -path -ipath -regex -regextype -type -size -empty -newer -mmin \
    -mtime -maxdepth -mindepth -depth -not -a -o -prune -quit -print -print0 -printf -delete -exec";
const MAX_NESTING: usize = 100;

pub enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    Name(Regex),
    Path(Regex),
    Entry(Box<dyn Fn(&Entry) -> bool>),
    Empty,
    Exec(Vec<String>),
    /// `-exec … {} +`, without its last two words.
    ExecOnce(Vec<String>),
    Delete,
    /// With the character that ends the name.
    Print(char),
    Printf(String),
    Prune,
    Quit,
}

const TRUE: Expression = Expression::All(Vec::new());

pub struct FindQuery {
    pub expression: Expression,
    pub min_depth: usize,
    pub max_depth: usize,
    pub is_content_first: bool,
    pub runs_commands: bool,
}

impl FindQuery {
    pub fn parse(call: &Invocation, words: &[String]) -> io::Result<Self> {
        let query = Self {
            expression: TRUE,
            min_depth: 0,
            max_depth: usize::MAX,
            is_content_first: false,
            runs_commands: false,
        };
        let mut parser = QueryParser { call, words, query, seen: Vec::new() };
        let mut expression = if words.is_empty() { TRUE } else { parser.alternatives(0)? };
        let has = |word| parser.seen.contains(&word);
        if !parser.words.is_empty() {
            return Err(io::Error::other("there is a ')' too many"));
        } else if has("-delete") && has("-prune") && !has("-depth") {
            return Err(io::Error::other("-prune does nothing with -delete, which implies -depth"));
        } else if !["-print", "-print0", "-printf", "-delete", "-exec"].into_iter().any(has) {
            expression = Expression::All(vec![expression, Expression::Print('\n')]);
        }
        let (is_content_first, runs_commands) = (has("-depth") || has("-delete"), has("-exec"));
        Ok(Self { expression, is_content_first, runs_commands, ..parser.query })
    }
}

struct QueryParser<'a> {
    call: &'a Invocation<'a>,
    words: &'a [String],
    query: FindQuery,
    /// The names of the tests and actions so far.
    seen: Vec<&'a str>,
}

impl<'a> QueryParser<'a> {
    fn next(&mut self) -> io::Result<&'a str> {
        let word = self.words.split_off_first().map(String::as_str);
        word.ok_or_else(|| io::Error::other("the expression ends too early"))
    }

    fn skip(&mut self, any_of: &[&str]) -> bool {
        self.words.first().is_some_and(|word| any_of.contains(&word.as_str()))
            && self.next().is_ok()
    }

    fn alternatives(&mut self, nesting: usize) -> io::Result<Expression> {
        let mut any = Vec::new();
        while any.is_empty() || self.skip(&["-o", "-or"]) {
            let mut all = vec![self.test(nesting)?];
            while self.words.first().is_some_and(|it| !matches!(it.as_str(), "-o" | "-or" | ")")) {
                self.skip(&["-a", "-and"]);
                all.push(self.test(nesting)?);
            }
            any.push(Expression::All(all));
        }
        Ok(Expression::Any(any))
    }

    fn test(&mut self, nesting: usize) -> io::Result<Expression> {
        let (call, word) = (self.call, self.next()?);
        if nesting > MAX_NESTING {
            return Err(call.refuse("the expression is nested too deeply; write a simpler one"));
        }
        self.seen.push(word);
        let ignores_case = word.starts_with("-i");
        Ok(match word {
            "(" => {
                let inner = self.alternatives(nesting + 1)?;
                self.next().map(|_closing| inner)?
            }
            "!" | "-not" => Expression::Not(Box::new(self.test(nesting + 1)?)),
            "-name" | "-iname" => {
                Expression::Name(glob::compile(call, self.next()?, ignores_case)?)
            }
            "-path" | "-ipath" => {
                Expression::Path(glob::compile(call, self.next()?, ignores_case)?)
            }
            "-regextype" if self.skip(&["posix-extended", "posix-egrep", "egrep"]) => TRUE,
            "-regex" if self.seen.contains(&"-regextype") => {
                Expression::Path(glob::whole(call, self.next()?, false)?)
            }
            "-regex" | "-regextype" => {
                return Err(call.refuse("-regex needs -regextype posix-extended before it"));
            }
            "-type" => match self.next()? {
                "f" => entry_test(|entry| !entry.is_folder()),
                "d" => entry_test(Entry::is_folder),
                "l" => Expression::Not(Box::new(TRUE)),
                _ => return Err(call.refuse("-type takes f, d or l")),
            },
            "-size" => self.size()?,
            "-empty" => Expression::Empty,
            "-newer" => {
                let time = call.disk.entry(&call.path(self.next()?)?)?.modified;
                entry_test(move |entry| entry.modified > time)
            }
            "-mmin" | "-mtime" => {
                let (amount, is_days) = (self.next()?, word == "-mtime");
                let (wanted, count) = self.comparison(amount)?;
                let now = chrono::Utc::now().timestamp_millis();
                entry_test(move |entry| {
                    let age = now - entry.modified;
                    // GNU find rounds days down, and minutes up unless it looks for fewer.
                    let age = match wanted {
                        _ if is_days => age.div_euclid(86_400_000),
                        Ordering::Less => age.div_euclid(60_000),
                        _ => age.div_euclid(60_000) + 1,
                    };
                    age.cmp(&count) == wanted
                })
            }
            "-maxdepth" => {
                call.size(self.next()?).map(|it| self.query.max_depth = it).map(|()| TRUE)?
            }
            "-mindepth" => {
                call.size(self.next()?).map(|it| self.query.min_depth = it).map(|()| TRUE)?
            }
            "-depth" => TRUE,
            "-prune" => Expression::Prune,
            "-quit" => Expression::Quit,
            "-print" => Expression::Print('\n'),
            "-print0" => Expression::Print('\0'),
            "-printf" => Expression::Printf(self.next()?.into()),
            "-delete" => Expression::Delete,
            "-exec" => self.exec()?,
            _ if !word.starts_with('-') => {
                return Err(io::Error::other(format!("paths must precede the expression: {word}")));
            }
            _ => {
                return Err(
                    call.refuse(format!("{word} is not supported; the options are: {KNOWN}"))
                );
            }
        })
    }

    /// `+3` is more than 3, and `-3` is less.
    fn comparison(&self, amount: &str) -> io::Result<(Ordering, i64)> {
        let (wanted, count) = match amount.split_at_checked(1) {
            Some(("+", count)) => (Ordering::Greater, count),
            Some(("-", count)) => (Ordering::Less, count),
            _ => (Ordering::Equal, amount),
        };
        let not_whole = |_| self.call.refuse(format!("{amount:?} is not a whole number"));
        Ok((wanted, count.parse().map_err(not_whole)?))
    }

    fn size(&mut self) -> io::Result<Expression> {
        let amount = self.next()?;
        let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
        let with_unit =
            units.iter().find_map(|(end, unit)| Some((amount.strip_suffix(*end)?, *unit)));
        let (amount, unit): (_, i64) = with_unit.unwrap_or((amount, 512));
        let (wanted, count) = self.comparison(amount)?;
        Ok(entry_test(move |entry| {
            ((entry.size.unwrap_or(0) + unit - 1) / unit).cmp(&count) == wanted
        }))
    }

    fn exec(&mut self) -> io::Result<Expression> {
        let mut command = vec![self.next()?.to_owned()];
        loop {
            match self.next()? {
                ";" => return Ok(Expression::Exec(command)),
                "{}" if self.skip(&["+"]) => return Ok(Expression::ExecOnce(command)),
                word => command.push(word.into()),
            }
        }
    }
}

fn entry_test(test: impl Fn(&Entry) -> bool + 'static) -> Expression {
    Expression::Entry(Box::new(test))
}
