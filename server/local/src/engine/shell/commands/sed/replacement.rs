//! The second half of `s/pattern/replacement/`.

use crate::engine::matcher::Groups;
use crate::engine::matcher::posix::{Escaped, read_escape};

pub struct Replacement(Vec<Piece>);

enum Piece {
    Text(Vec<u8>),
    Group(usize),
    /// `\U`, `\L`, or `\E`, which ends either.
    CaseOfRest(Option<Case>),
    /// `\u` or `\l`.
    CaseOfNext(Case),
}

#[derive(Clone, Copy)]
enum Case {
    Upper,
    Lower,
}

impl Replacement {
    pub fn parse(text: &str) -> Self {
        let (mut rest, mut pieces) = (text.chars().peekable(), Vec::new());
        let plain = |character: char| Piece::Text(character.to_string().into());
        while let Some(character) = rest.next() {
            let piece = match character {
                '&' => Piece::Group(0),
                '\\' => match read_escape(&mut rest) {
                    Escaped::Byte(byte) => Piece::Text(vec![byte]),
                    Escaped::Other => match rest.next().unwrap_or('\\') {
                        digit @ '0'..='9' => Piece::Group(digit as usize - '0' as usize),
                        'U' => Piece::CaseOfRest(Some(Case::Upper)),
                        'L' => Piece::CaseOfRest(Some(Case::Lower)),
                        'E' => Piece::CaseOfRest(None),
                        'u' => Piece::CaseOfNext(Case::Upper),
                        'l' => Piece::CaseOfNext(Case::Lower),
                        other => plain(other),
                    },
                },
                other => plain(other),
            };
            match (pieces.last_mut(), piece) {
                (Some(Piece::Text(text)), Piece::Text(more)) => text.extend(more),
                (_, piece) => pieces.push(piece),
            }
        }
        Self(pieces)
    }

    pub fn highest_group(&self) -> usize {
        let group = |piece: &Piece| if let Piece::Group(group) = piece { *group } else { 0 };
        self.0.iter().map(group).max().unwrap_or(0)
    }

    /// Adds to `output` what takes the place of one match in `text`.
    pub fn expand(&self, text: &[u8], groups: &Groups, is_bytewise: bool, output: &mut Vec<u8>) {
        let (mut of_rest, mut of_next) = (None, None);
        for piece in &self.0 {
            let bytes = match piece {
                Piece::Text(bytes) => bytes,
                Piece::Group(group) => &text[groups.get(*group).cloned().flatten().unwrap_or(0..0)],
                Piece::CaseOfRest(case) => {
                    (of_rest, of_next) = (*case, None);
                    continue;
                }
                Piece::CaseOfNext(case) => {
                    of_next = Some(*case);
                    continue;
                }
            };
            if of_rest.is_none() && of_next.is_none() {
                output.extend(bytes);
                continue;
            }
            for character in characters(bytes, is_bytewise) {
                let case = of_next.take().or(of_rest);
                let converted = case.and_then(|case| case.convert(character));
                output.extend(converted.as_ref().map_or(character, |text| text.as_bytes()));
            }
        }
    }
}

impl Case {
    /// `None` for a stray byte, and where the other case takes several characters, as that of ß does.
    fn convert(self, character: &[u8]) -> Option<String> {
        let character = str::from_utf8(character).ok()?;
        let converted = match self {
            Self::Upper => character.to_uppercase(),
            Self::Lower => character.to_lowercase(),
        };
        (converted.chars().count() == 1).then_some(converted)
    }
}

/// The bytes of each character. A byte that is part of none counts as one.
pub fn characters(text: &[u8], is_bytewise: bool) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let start = rest[..rest.len().min(4)].utf8_chunks().next()?;
        let length =
            start.valid().chars().next().filter(|_| !is_bytewise).map_or(1, char::len_utf8);
        rest.split_off(..length)
    })
}
