//! Our block in a Markdown file of the user's.

use std::ops::Range;

use super::text::{append_paragraph, eol, remove_lines, splice, split_bom, with_blank_line};
use super::{Refusal, normalized};

const BEGIN: &str = "<!-- BEGIN ZEROMIND -->";
const END: &str = "<!-- END ZEROMIND -->";

/// The text between the markers, with plain line ends and without the blank lines around it.
pub fn get(text: &str) -> Result<Option<String>, Refusal> {
    Ok(between_markers(text)?.map(|inside| match inside.trim_matches('\n') {
        "" => String::new(),
        body => format!("{body}\n"),
    }))
}

fn between_markers(text: &str) -> Result<Option<String>, Refusal> {
    let (_, text) = split_bom(text);
    Ok(find(text)?.map(|[begin, end]| normalized(&text[begin.end..end.start])))
}

/// The offset at which the block ends.
pub fn end(text: &str) -> Option<usize> {
    find(split_bom(text).1).ok()?.map(|[_, end]| end.end)
}

/// Replaces the block in place, or adds it at the end. `body` ends with a line end.
pub fn set(text: &str, body: &str) -> Result<String, Refusal> {
    // Formatters such as Prettier part the marker from a heading by a blank line.
    let inside = format!("\n{body}");
    if between_markers(text)?.is_some_and(|old| old.trim_end() == inside.trim_end()) {
        return Ok(text.into());
    }
    let (bom, text) = split_bom(text);
    let edited = match find(text)? {
        Some([begin, end]) => {
            splice(text, vec![(begin.end..end.start, &inside.replace('\n', eol(text)))])
        }
        None => append_paragraph(text, &format!("{BEGIN}\n{inside}{END}")),
    };
    if between_markers(&edited)? != Some(inside) {
        return Err(Refusal::new(text, text.len(), "a code fence is still open here"));
    }
    Ok([bom, &edited].concat())
}

pub fn remove(text: &str) -> Result<String, Refusal> {
    let (bom, body) = split_bom(text);
    let Some([begin, end]) = find(body)? else { return Ok(text.into()) };
    let block = begin.start..end.end;
    // Where text follows at once, the blank line is what parts it from the text above.
    let parts_texts = body[end.end..].lines().next().is_some_and(|line| !line.trim().is_empty());
    let block = if parts_texts { block } else { with_blank_line(body, block) };
    Ok([bom, &remove_lines(body, vec![block])].concat())
}

/// The lines of the two markers.
fn find(text: &str) -> Result<Option<[Range<usize>; 2]>, Refusal> {
    let (stray, cause) = match &markers(text)[..] {
        [] => return Ok(None),
        [(BEGIN, begin), (END, end)] => return Ok(Some([begin.clone(), end.clone()])),
        [(BEGIN, _), (END, _), (_, third), ..] => (third.start, "a second ZeroMind block".into()),
        [(BEGIN, begin), ..] => (begin.start, format!("this block has no {END}")),
        [(_, end), ..] => (end.start, format!("this block has no {BEGIN}")),
    };
    Err(Refusal::new(text, stray, cause))
}

/// Markers that have a line to themselves. Those in a code fence are only examples.
fn markers(text: &str) -> Vec<(&str, Range<usize>)> {
    let mut markers = Vec::new();
    let mut open_fence: Option<(&str, usize)> = None;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        let (fence, info) =
            content.split_at(content.len() - content.trim_start_matches(['`', '~']).len());
        match open_fence {
            _ if content == BEGIN || content == END => {
                markers.push((content, offset..offset + line.len()));
            }
            None if fence.len() >= 3 && !info.contains('`') => {
                open_fence = Some((fence, markers.len()));
            }
            Some((opening, markers_before)) if fence.starts_with(opening) && info.is_empty() => {
                markers.truncate(markers_before);
                open_fence = None;
            }
            _ => {}
        }
        offset += line.len();
    }
    markers
}
