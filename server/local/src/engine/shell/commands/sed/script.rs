//! A sed script, once it is parsed.

use std::collections::HashMap;

use super::replacement::Replacement;
use crate::engine::matcher::Matcher;

#[derive(Default)]
pub struct SedScript {
    pub statements: Vec<Statement>,
    /// Whether it starts with the line `#n`, which is the same as `-n`.
    pub is_quiet: bool,
    /// Statements name these by their places in the lists.
    pub read_files: Vec<String>,
    pub written_files: Vec<String>,
    /// The statement that each label stands before.
    pub labels: HashMap<String, usize>,
}

pub struct Statement {
    pub first: Option<LineAddress>,
    pub last: Option<LineAddress>,
    pub is_negated: bool,
    pub action: Action,
}

/// `None` is the empty pattern, which means the one that was used last.
pub type Pattern = Option<Box<Matcher>>;

pub enum LineAddress {
    Line(usize),
    LastLine,
    Matching(Pattern),
    /// `first~step`
    Every(usize, usize),
    /// `,+count`
    Further(usize),
    /// `,~multiple`
    UpToMultiple(usize),
}

pub enum Action {
    /// With the statement after its `}`.
    Block(usize),
    Substitute(Substitution),
    /// `y`, with each character's replacement.
    Translate(HashMap<Vec<u8>, Vec<u8>>),
    /// `a`, `i` or `c`, with a text that is empty or ends in a line break.
    Text(char, Vec<u8>),
    /// `b`, `t` or `T`. No label means the end of the script.
    Branch(char, String),
    /// `r`, `R`, `w` or `W`.
    File(char, usize),
    /// `q`, `Q` or `l`.
    Counted(char, Option<usize>),
    /// One of those that take no argument.
    Plain(char),
}

pub struct Substitution {
    pub pattern: Pattern,
    pub replacement: Replacement,
    /// The first match that is replaced, counted from 1.
    pub occurrence: usize,
    pub is_global: bool,
    pub prints: bool,
    pub written_file: Option<usize>,
}
