//! `tr`, which works on bytes.

use std::io;

use crate::engine::shell::invocation::Invocation;

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    let (deletes, squeezes) = (options.has("d"), options.has("s"));
    let sets =
        options.operands.iter().map(|set| expand(set.as_bytes())).collect::<Option<Vec<_>>>();
    let mut sets =
        sets.ok_or_else(|| call.refuse("a set may have only characters, ranges and classes"))?;
    if let Some(first) = sets.first_mut().filter(|_| options.has("c")) {
        *first = (0..=u8::MAX).filter(|byte| !first.contains(byte)).collect();
    }
    let mut map: [Option<u8>; 256] = std::array::from_fn(|byte| Some(byte as u8));
    match &sets[..] {
        [first, rest @ ..] if deletes && rest.len() == usize::from(squeezes) => {
            first.iter().for_each(|byte| map[usize::from(*byte)] = None);
        }
        [from, to] if !deletes && (!to.is_empty() || from.is_empty()) => {
            for (at, byte) in from.iter().enumerate() {
                map[usize::from(*byte)] = to.get(at).or(to.last()).copied();
            }
        }
        [_] if squeezes && !deletes => {}
        _ => return Err(io::Error::other("a set is missing, or there is one too many")),
    }
    let mut content = call.read("-")?;
    content.retain_mut(|byte| map[usize::from(*byte)].map(|new| *byte = new).is_some());
    if let Some(squeezed) = sets.last().filter(|_| squeezes) {
        content.dedup_by(|byte, before| byte == before && squeezed.contains(byte));
    }
    call.printed.stdout = content;
    Ok(())
}

fn expand(mut set: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while !set.is_empty() {
        let class_end = set.strip_prefix(b"[:").and_then(|rest| memchr::memmem::find(rest, b":]"));
        if let Some(end) = class_end {
            let is_member = class(&set[2..end + 2])?;
            bytes.extend((0..=u8::MAX).filter(is_member));
            set = &set[end + 4..];
        } else if matches!(
            set,
            [b'[', b'=', _, b'=', ..] | [b'[', _, b'*', _, ..] | [b'[', b'\\', _, b'*', ..]
        ) {
            return None;
        } else {
            let first = take(&mut set)?;
            let is_range = matches!(set, [b'-', _, ..]) && set.split_off_first().is_some();
            let last = if is_range { take(&mut set).filter(|last| *last >= first)? } else { first };
            bytes.extend(first..=last);
        }
    }
    Some(bytes)
}

/// The next byte, which may be written as an escape.
fn take(set: &mut &[u8]) -> Option<u8> {
    let byte = *set.split_off_first()?;
    if byte != b'\\' || set.is_empty() {
        return Some(byte);
    }
    let digits = set.iter().take(3).take_while(|it| matches!(it, b'0'..=b'7')).count();
    if digits > 0 {
        return u8::from_str_radix(str::from_utf8(set.split_off(..digits)?).ok()?, 8).ok();
    }
    let letter = *set.split_off_first()?;
    Some(b"abtnvfr".iter().zip(7..).find(|(it, _)| **it == letter).map_or(letter, |(_, code)| code))
}

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| b" \t".contains(byte),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
