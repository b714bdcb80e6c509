//! Lines and splices, for every editor.

use std::ops::Range;

pub const BLANKS: [char; 2] = [' ', '\t'];

pub fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len())
}

/// The text without the marks of how it was saved.
pub fn normalized(text: &str) -> String {
    split_bom(text).1.replace("\r\n", "\n")
}

/// The line end that the text uses.
pub fn eol(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((line, _)) if line.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

pub fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Where the line at `offset` ends, before its line end.
pub fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(['\r', '\n']).map_or(text.len(), |length| offset + length)
}

/// The lines that `range` touches, with their line ends.
pub fn whole_lines(text: &str, range: Range<usize>) -> Range<usize> {
    let end = text[range.end..].find('\n').map_or(text.len(), |length| range.end + length + 1);
    line_start(text, range.start)..end
}

/// The indentation of the line at `offset`.
pub fn indentation(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..];
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

pub fn starts_line(text: &str, offset: usize) -> bool {
    text[..offset].trim_end_matches(BLANKS).ends_with('\n')
}

/// Replaces each range with its text.
pub fn splice(text: &str, mut edits: Vec<(Range<usize>, &str)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let added: usize = edits.iter().map(|(_, replacement)| replacement.len()).sum();
    let mut result = String::with_capacity(text.len() + added);
    let mut done = 0;
    for (range, replacement) in edits {
        result += &text[done..range.start.max(done)];
        result += replacement;
        done = range.end.max(done);
    }
    result + &text[done..]
}

/// Adds lines at the end, after a blank one. A text with no final line end stays without.
pub fn append_paragraph(text: &str, paragraph: &str) -> String {
    let eol = eol(text);
    let paragraph = paragraph.replace('\n', eol);
    match text {
        "" => [&paragraph, eol].concat(),
        _ if text.ends_with('\n') => [text, eol, &paragraph, eol].concat(),
        _ => [text, eol, eol, &paragraph].concat(),
    }
}

/// Grows whole `lines` over the blank line that [`append_paragraph`] put before them.
pub fn with_blank_line(text: &str, lines: Range<usize>) -> Range<usize> {
    let before = without_eol(&text[..lines.start]);
    let is_blank = before.ends_with('\n');
    if is_blank { before.len()..lines.end } else { lines }
}

/// Removes whole lines. A text with no final line end stays without.
pub fn remove_lines(text: &str, lines: Vec<Range<usize>>) -> String {
    let result = splice(text, lines.into_iter().map(|range| (range, "")).collect());
    if text.ends_with('\n') { result } else { without_eol(&result).into() }
}

fn without_eol(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)
}
