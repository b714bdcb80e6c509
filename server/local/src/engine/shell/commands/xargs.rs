//! `xargs`. bashkit's gives only the status of the last command.

use std::io;

use crate::engine::shell::invocation::Invocation;

const A_COMMAND_FAILED: i32 = 123;
/// A command stops `xargs` by exiting with 255.
const STOPPED: i32 = 124;

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let (options, input) = (call.options, String::from_utf8(call.read("-")?));
    let input = input.map_err(|_| call.refuse("the input is not UTF-8; use while read"))?;
    let placeholder = options.value("I");
    let delimiter = match options.value("d").or(options.has("0").then_some(r"\0")) {
        Some(r"\0") => Some("\0"),
        Some(r"\n") => Some("\n"),
        Some(r"\t") => Some("\t"),
        Some(other) if other.len() != 1 => {
            return Err(call.refuse(r"-d takes one character, \n or \t"));
        }
        other => other,
    };
    if delimiter != Some("\0") && input.contains('\0') {
        return Err(call.refuse("the input has zero bytes; add -0"));
    }
    let lines = match delimiter {
        Some(delimiter) => input.split_terminator(delimiter).map(|it| vec![it.into()]).collect(),
        None => words_by_line(&input, placeholder.is_none())
            .ok_or_else(|| call.refuse(r"the input has an unmatched quote; add -d '\n'"))?,
    };
    let count = |name| match options.value(name).map(|count| call.size(count)).transpose()? {
        Some(0) => Err(io::Error::other("a count must be 1 or more")),
        count => Ok(count.unwrap_or(usize::MAX)),
    };
    let mut batches: Vec<Vec<String>> = match options.last_of(&["n", "L"]) {
        _ if placeholder.is_some() => lines,
        Some("L") => lines.chunks(count("L")?).map(<[_]>::concat).collect(),
        _ => lines.concat().chunks(count("n")?).map(<[_]>::to_vec).collect(),
    };
    if batches.is_empty() && !options.has("r") && placeholder.is_none() {
        batches.push(Vec::new());
    }
    for batch in batches {
        let command = options.operands_or("echo").into_iter();
        let words: Vec<_> = match placeholder {
            Some(placeholder) => {
                command.map(|it| it.replace(placeholder, &batch.concat())).collect()
            }
            None => command.chain(batch).collect(),
        };
        match call.execute(&words)? {
            0 => {}
            255 => {
                call.printed.status = STOPPED;
                break;
            }
            _ => call.printed.status = A_COMMAND_FAILED,
        }
    }
    Ok(())
}

/// The words of each line that has any, with quotes and backslashes taken away.
fn words_by_line(input: &str, splits_at_blanks: bool) -> Option<Vec<Vec<String>>> {
    let (mut lines, mut line, mut word) = (Vec::new(), Vec::new(), None::<String>);
    let mut rest = input.chars().chain(['\n']).peekable();
    while let Some(character) = rest.next() {
        match character {
            '\n' => {
                line.extend(word.take());
                lines.push(std::mem::take(&mut line));
            }
            ' ' | '\t' if splits_at_blanks => {
                line.extend(word.take());
                // A line that ends in a blank goes on in the next.
                while rest.next_if(|it| it.is_ascii_whitespace()).is_some() {}
            }
            _ if word.is_none() && character.is_ascii_whitespace() => {}
            '\\' => word.get_or_insert_default().extend(rest.next()),
            '\'' | '"' => loop {
                let word = word.get_or_insert_default();
                match rest.next().filter(|it| *it != '\n')? {
                    closing if closing == character => break,
                    quoted => word.push(quoted),
                }
            },
            _ => word.get_or_insert_default().push(character),
        }
    }
    lines.push(line);
    lines.retain(|line| !line.is_empty());
    Some(lines)
}
