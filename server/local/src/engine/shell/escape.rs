//! Carries any bytes through an interpreter whose variables and text tools hold only UTF-8.
//!
//! Inside the shell, a byte that is not part of a character is one of 128 private-use characters.
//! Where those characters really occur, their own bytes are escaped, so decoding is exact.

use std::ops::RangeInclusive;

use regex::Captures;

use super::pattern::pattern;

/// The escapes of the bytes 0x80 to 0xFF. bashkit uses none of them as a marker.
const ESCAPES: RangeInclusive<char> = '\u{ef80}'..='\u{efff}';
/// bashkit gives these a meaning in `read`, so they are escaped as well.
const MARKERS: RangeInclusive<char> = '\u{f0000}'..='\u{fffff}';
const MARKER_LEAD: u8 = 0xf3;
/// In UTF-8 an escape is this, then 0xBE or 0xBF, then the low six bits of its byte.
const LEAD: u8 = 0xee;

/// How a command sees content.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// As it is stored.
    Raw,
    /// As characters, with an escape for each byte that is not part of one.
    Characters,
    /// With an escape for each byte outside ASCII, so that a text tool counts and sorts bytes.
    Bytes,
}

impl View {
    pub fn encode(self, content: Vec<u8>) -> Vec<u8> {
        let text = match self {
            Self::Raw => return content,
            _ if content.is_ascii() => return content,
            Self::Characters => encode(&content),
            Self::Bytes => {
                let mut text = String::with_capacity(content.len());
                push_escaped(&mut text, &content);
                text
            }
        };
        text.into_bytes()
    }

    pub fn encode_text(self, text: &str) -> String {
        String::from_utf8_lossy(&self.encode(text.into())).into()
    }

    pub fn decode(self, content: Vec<u8>) -> Vec<u8> {
        if self == Self::Raw { content } else { decode(content) }
    }
}

/// What `has_reserved` finds, in the words of a refusal.
pub const RESERVED: &str = "private-use characters that the shell would count wrongly";

/// Whether there are characters that become several escapes.
pub fn has_reserved(content: &[u8]) -> bool {
    memchr::memchr2(LEAD, MARKER_LEAD, content).is_some()
        && content.utf8_chunks().any(|chunk| chunk.valid().chars().any(is_reserved))
}

fn is_reserved(character: char) -> bool {
    ESCAPES.contains(&character) || MARKERS.contains(&character)
}

pub fn encode(content: &[u8]) -> String {
    let mut text = String::with_capacity(content.len());
    for chunk in content.utf8_chunks() {
        let valid = chunk.valid();
        if has_reserved(valid.as_bytes()) {
            for character in valid.chars() {
                if is_reserved(character) {
                    push_escaped(&mut text, character.to_string().as_bytes());
                } else {
                    text.push(character);
                }
            }
        } else {
            text.push_str(valid);
        }
        push_escaped(&mut text, chunk.invalid());
    }
    text
}

fn push_escaped(text: &mut String, bytes: &[u8]) {
    for &byte in bytes {
        let code = if byte < 0x80 { byte as u32 } else { 0xef00 | byte as u32 };
        text.push(char::from_u32(code).unwrap_or_default());
    }
}

/// Works in place, since content can be large. Bytes that were never escaped pass unchanged.
pub fn decode(mut content: Vec<u8>) -> Vec<u8> {
    let Some(first) = memchr::memchr(LEAD, &content) else { return content };
    let (bytes, mut from, mut to) = (content.as_mut_slice(), first, first);
    while from < bytes.len() {
        let is_escape = bytes[from] == LEAD
            && from + 2 < bytes.len()
            && matches!((bytes[from + 1], bytes[from + 2]), (0xbe | 0xbf, 0x80..=0xbf));
        if is_escape {
            bytes[to] = (bytes[from + 1] << 6) | (bytes[from + 2] & 0x3f);
            from += 3;
        } else {
            bytes[to] = bytes[from];
            from += 1;
        }
        to += 1;
    }
    content.truncate(to);
    content
}

/// The text that an argument or a name stands for, unless it is not UTF-8.
pub fn decode_text(text: &str) -> Option<String> {
    String::from_utf8(decode(text.into())).ok()
}

/// For an argument of `echo` or `printf`: the bytes that `\xHH` and octal escapes above 127 stand for.
/// bashkit would take each for a Latin-1 letter, or lose it in a variable. `octal` is what comes
/// between the backslash and the three digits.
pub fn expand_high_bytes(text: &str, octal: &str) -> String {
    let byte = |escape: &str| match escape.strip_prefix('x') {
        Some(digits) => u8::from_str_radix(digits, 16).ok(),
        None => u8::from_str_radix(escape.strip_prefix(octal).filter(|it| it.len() == 3)?, 8).ok(),
    };
    if !text.contains('\\') {
        return text.into();
    }
    let run = pattern!(r"\\\\|(?:\\(?:x[89a-fA-F][[:xdigit:]]|0?[23][0-7][0-7]))+");
    let expanded = run.replace_all(text, |run: &Captures| {
        let bytes: Option<Vec<_>> = run[0].split('\\').skip(1).map(byte).collect();
        bytes.map_or_else(|| run[0].to_owned(), |bytes| encode(&bytes))
    });
    expanded.into()
}
