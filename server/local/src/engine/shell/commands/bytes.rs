//! The commands that copy and cut content without reading it as text.

use std::io::{self, ErrorKind};

use super::bundled;
use crate::engine::shell::escape;
use crate::engine::shell::invocation::{Invocation, is_stream};

pub fn cat(call: &mut Invocation) -> io::Result<()> {
    if !call.options.given.is_empty() {
        return bundled::on_raw(call);
    }
    call.for_each(&call.options.operands_or("-"), |call, name| {
        let mut content = call.read(name)?;
        call.printed.stdout.append(&mut content);
        Ok(())
    })
}

pub fn tee(call: &mut Invocation) -> io::Result<()> {
    let (input, options) = (call.read("-")?, call.options);
    if !options.operands.is_empty() {
        call.for_each(&options.operands, |call, name| {
            if options.has("a") && !is_stream(name) && !name.ends_with('/') {
                let encoded = escape::encode(&input);
                return call.disk.append(&call.path(name)?, encoded.as_bytes());
            }
            call.write(name, &input)
        })?;
    }
    call.print(input);
    Ok(())
}

pub fn cmp(call: &mut Invocation) -> io::Result<()> {
    call.printed.status = 2;
    let [one, other] = &call.options.operands[..] else {
        return Err(call.refuse("give two files; - is standard input"));
    };
    let contents = [call.read(one)?, call.read(other)?];
    call.printed.status = i32::from(contents[0] != contents[1]);
    if call.printed.status == 0 || call.options.has("s") {
        return Ok(());
    }
    match contents[0].iter().zip(&contents[1]).position(|(one, other)| one != other) {
        Some(at) => {
            let line = memchr::memchr_iter(b'\n', &contents[0][..at]).count() + 1;
            call.print(format!("{one} {other} differ: byte {}, line {line}\n", at + 1));
        }
        None if contents[0].len() < contents[1].len() => call.complain(format!("EOF on {one}")),
        None => call.complain(format!("EOF on {other}")),
    }
    Ok(())
}

/// bashkit's `xxd` is right about its usual format only.
pub fn xxd(call: &mut Invocation) -> io::Result<()> {
    const PLAIN_COLUMNS: usize = 30;
    let options = call.options;
    let is_plain = options.has("p") && !options.has("s") && !options.has("g");
    if options.operands.len() > 1 || (!is_plain && (options.has("r") || options.has("p"))) {
        return Err(call.refuse("give one file; -r needs -p, which takes only -l and -c"));
    } else if !is_plain {
        return bundled::on_raw(call);
    }
    let mut content = call.read(&options.operands_or("-")[0])?;
    if options.has("r") {
        content.retain(|byte| !byte.is_ascii_whitespace());
        call.printed.stdout = hex::decode(content).map_err(|error| call.refuse(error))?;
        return Ok(());
    }
    content.truncate(options.value("l").map_or(Ok(usize::MAX), |length| call.size(length))?);
    let columns = options.value("c").map_or(Ok(PLAIN_COLUMNS), |columns| call.size(columns))?;
    let rows = content.chunks(if columns == 0 { usize::MAX } else { columns });
    rows.for_each(|row| call.print(hex::encode(row) + "\n"));
    Ok(())
}

/// The units in which `head`, `tail` and `split` count.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Byte,
    Line,
}

impl Unit {
    /// Where the first `count` units end.
    fn after_first(self, count: usize, content: &[u8]) -> usize {
        match (self, count.checked_sub(1)) {
            (Self::Line, Some(skipped)) => {
                memchr::memchr_iter(b'\n', content).nth(skipped).map_or(content.len(), |at| at + 1)
            }
            _ => count.min(content.len()),
        }
    }

    /// Where the last `count` units start.
    fn before_last(self, count: usize, content: &[u8]) -> usize {
        match (self, count.checked_sub(1)) {
            (Self::Line, Some(skipped)) => {
                let lines = content.strip_suffix(b"\n").unwrap_or(content);
                memchr::memrchr_iter(b'\n', lines).nth(skipped).map_or(0, |at| at + 1)
            }
            _ => content.len().saturating_sub(count),
        }
    }
}

pub fn head(call: &mut Invocation) -> io::Result<()> {
    print_parts(call, |call, name, unit, sign, count| {
        let wanted = (unit == Unit::Byte && sign != "-").then_some(count);
        let mut content = call.read_or_generate(name, wanted)?;
        content.truncate(match sign {
            "-" => unit.before_last(count, &content),
            _ => unit.after_first(count, &content),
        });
        Ok(content)
    })
}

pub fn tail(call: &mut Invocation) -> io::Result<()> {
    print_parts(call, |call, name, unit, sign, count| {
        let mut content = call.read(name)?;
        Ok(content.split_off(match sign {
            "+" => unit.after_first(count.saturating_sub(1), &content),
            _ => unit.before_last(count, &content),
        }))
    })
}

/// Prints `part` of each input, under a heading if there are several.
fn print_parts(
    call: &mut Invocation,
    part: fn(&Invocation, &str, Unit, &str, usize) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    let (options, inputs) = (call.options, call.options.operands_or("-"));
    let option = options.last_of(&["n", "c"]).unwrap_or("n");
    let unit = if option == "c" { Unit::Byte } else { Unit::Line };
    let amount = options.value(option).unwrap_or("10");
    let (sign, count) = amount.split_at(usize::from(amount.starts_with(['+', '-'])));
    let count = call.size(count)?;
    if inputs[0].starts_with('+') {
        return Err(call.refuse("a count needs -n before it"));
    }
    let has_headings = options.last_of(&["q", "v"]).map_or(inputs.len() > 1, |last| last == "v");
    let mut gap = "";
    call.for_each(&inputs, |call, name| {
        let content = part(call, name, unit, sign, count);
        let is_opened =
            content.as_ref().err().is_none_or(|it| it.kind() == ErrorKind::IsADirectory);
        if has_headings && is_opened {
            call.print(format!(
                "{gap}==> {} <==\n",
                if name == "-" { "standard input" } else { name }
            ));
            gap = "\n";
        }
        content.map(|content| call.print(content))
    })
}

pub fn split(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    let (unit, count) = match (options.value("b"), options.value("l")) {
        (Some(bytes), None) => (Unit::Byte, call.size(bytes)?),
        (None, lines) => (Unit::Line, call.size(lines.unwrap_or("1000"))?),
        _ => return Err(io::Error::other("cannot split in more than one way")),
    };
    let width = options.value("a").map(|width| call.size(width)).transpose()?;
    if count == 0 || options.operands.len() > 2 || width.is_some_and(|it| !(1..=16).contains(&it)) {
        return Err(call.refuse("give a count above 0, a file, a prefix, and 1 to 16 for -a"));
    }
    let content = call.read(&options.operands_or("-")[0])?;
    let prefix = options.operands.get(1).map_or("x", String::as_str);
    let digits = if options.has("d") { "0123456789" } else { "abcdefghijklmnopqrstuvwxyz" };
    let ending = options.value("additional-suffix").unwrap_or_default();
    let (mut pieces, mut rest) = (Vec::new(), &content[..]);
    while !rest.is_empty() {
        let too_many = || call.refuse("there are more pieces than suffixes; raise -a");
        let suffix = suffix(pieces.len(), digits.as_bytes(), width).ok_or_else(too_many)?;
        let piece;
        (piece, rest) = rest.split_at(unit.after_first(count, rest));
        pieces.push((call.path(&format!("{prefix}{suffix}{ending}"))?, piece));
    }
    pieces.first().map_or(Ok(()), |(path, _)| call.disk.check_parent(path))?;
    call.disk.change(|files| pieces.iter().try_for_each(|(path, piece)| files.write(path, piece)))
}

/// Without a fixed width, suffixes grow so that they stay in order: `yz` is followed by `zaaa`.
fn suffix(mut index: usize, digits: &[u8], fixed_width: Option<usize>) -> Option<String> {
    let (base, mut width, mut grown) = (digits.len(), fixed_width.unwrap_or(2), 0);
    while fixed_width.is_none() && index >= (base - 1) * base.pow(width as u32 - 1) {
        index -= (base - 1) * base.pow(width as u32 - 1);
        (width, grown) = (width + 1, grown + 1);
    }
    let mut suffix = vec![digits[base - 1]; grown + width];
    for place in suffix[grown..].iter_mut().rev() {
        (*place, index) = (digits[index % base], index / base);
    }
    String::from_utf8(suffix).ok().filter(|_| index == 0)
}

pub fn dd(call: &mut Invocation) -> io::Result<()> {
    let (mut from, mut to, mut keeps_rest) = ("-", None, false);
    let (mut block, mut count, mut skip, mut seek) = (512, None, 0, 0);
    for operand in &call.options.operands {
        match operand.split_once('=').unwrap_or_default() {
            ("if", name) => from = name,
            ("of", name) => to = Some(name),
            ("bs", size) if call.size(size)? > 0 => block = call.size(size)?,
            ("count", blocks) => count = Some(call.size(blocks)?),
            ("skip", blocks) => skip = call.size(blocks)?,
            ("seek", blocks) => seek = call.size(blocks)?,
            ("conv", "notrunc") => keeps_rest = true,
            ("status", "none") => {}
            _ => {
                let known = "if, of, bs, count, skip, seek, conv=notrunc and status=none";
                return Err(call.refuse(format!("{operand} is not supported; there are {known}")));
            }
        }
    }
    let [skip, seek] = [skip, seek].map(|blocks| blocks.saturating_mul(block));
    let count = count.map(|blocks| blocks.saturating_mul(block));
    let input = call.read_or_generate(from, count.map(|count| count.saturating_add(skip)))?;
    let input = input.get(skip..).unwrap_or_default();
    let input = &input[..count.unwrap_or(usize::MAX).min(input.len())];
    let Some(to) = to else {
        if seek > 0 {
            return Err(call.refuse("seek needs a file; name it with of="));
        }
        call.print(input);
        return Ok(());
    };
    if !keeps_rest && call.path(from).ok() == call.path(to).ok() {
        return Err(call.refuse("it would empty its own input; write to another file"));
    }
    let end = call.within_file_limit(seek.saturating_add(input.len()))?;
    let mut content = if is_stream(to) { Vec::new() } else { content_or_nothing(call, to)? };
    if !keeps_rest || !input.is_empty() {
        resize(&mut content, end, keeps_rest);
        content[seek..end].copy_from_slice(input);
    }
    call.write(to, &content)
}

pub fn truncate(call: &mut Invocation) -> io::Result<()> {
    let amount = call.options.value("s").ok_or_else(|| io::Error::other("-s is missing"))?;
    let (sign, size) = amount.split_at(usize::from(amount.starts_with(['+', '-'])));
    let size = call.size(size)?;
    call.for_each(&call.options.operands, |call, name| {
        let mut content = content_or_nothing(call, name)?;
        let size = match sign {
            "+" => content.len().saturating_add(size),
            "-" => content.len().saturating_sub(size),
            _ => size,
        };
        resize(&mut content, call.within_file_limit(size)?, false);
        call.write(name, &content)
    })
}

fn resize(content: &mut Vec<u8>, size: usize, only_grows: bool) {
    content.append(&mut vec![0; size.saturating_sub(content.len())]);
    if !only_grows {
        content.truncate(size);
    }
}

fn content_or_nothing(call: &Invocation, name: &str) -> io::Result<Vec<u8>> {
    let path = call.path(name)?;
    call.disk.find(&path)?.map_or(Ok(Vec::new()), |_| call.disk.read(&path))
}
