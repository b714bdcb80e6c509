//! Adding to and removing from a bracketed, comma-separated container, in any format.

use super::text::{BLANKS, eol, indentation, line_end, splice, starts_line, whole_lines};
use super::tree::Node;

/// The indentation of the container's members, if they stand on lines of their own.
pub fn member_indentation<'t>(text: &'t str, container: &Node) -> Option<&'t str> {
    let member = container.children().iter().rfind(|member| starts_line(text, member.start))?;
    Some(indentation(text, member.start))
}

/// Adds `member` beside the last one, after a comma and `gap`.
pub fn push_inline(text: &str, container: &Node, gap: &str, member: &str) -> String {
    let (at, addition) = match last_end(container) {
        Some(end) => (end, format!(",{gap}{member}")),
        None => (container.span.start + 1, member.into()),
    };
    splice(text, vec![(at..at, &addition)])
}

/// Adds `member` on a line of its own, below the last member and any comments after it.
pub fn push_line(text: &str, container: &Node, indent: &str, member: &str) -> String {
    let eol = eol(text);
    let close = container.span.end - 1;
    let at = line_end(text, text[..close].trim_end().len()).min(close);
    let mut addition = format!("{eol}{indent}{}", member.replace('\n', &format!("{eol}{indent}")));
    let mut edits = Vec::new();
    match last_end(container) {
        Some(end) if comma_after(text, end).is_some() => addition.push(','),
        Some(end) => edits.push((end..end, ",")),
        None if at == close => addition.extend([eol, indentation(text, container.span.start)]),
        None => {}
    }
    edits.push((at..at, &addition));
    splice(text, edits)
}

/// Removes `member` and one comma. Comments beside it stay.
pub fn remove(text: &str, container: &Node, member: &Node) -> String {
    let (start, end) = (member.start, member.span.end);
    let previous = container.children().iter().rfind(|other| other.start < start);
    let before = previous.and_then(|previous| comma_after(text, previous.span.end));
    let after = comma_after(text, end);
    let is_empty = |gap: &str| matches!(gap.trim(), "" | ",");
    let inside = container.span.start + 1..container.span.end - 1;

    if is_empty(&text[inside.start..start]) && is_empty(&text[end..inside.end]) {
        return splice(text, vec![(inside, "")]);
    }
    let cut = match before {
        Some(comma) if text[comma + 1..start].trim_matches(BLANKS).is_empty() => {
            return splice(text, vec![(comma..end, "")]);
        }
        // The closing bracket goes back to the line above, unless a comment would swallow it.
        Some(comma)
            if is_empty(&text[end..inside.end])
                && line_end(text, end) > inside.end
                && !["#", "//"].iter().any(|mark| text[comma..start].contains(mark)) =>
        {
            text[..start].trim_end().len()..end
        }
        _ if starts_line(text, start) && is_empty(&text[end..line_end(text, end)]) => {
            whole_lines(text, start..end)
        }
        _ => start..end,
    };
    let comma = after.or(before).map(|comma| (comma..comma + 1, ""));
    splice(text, comma.into_iter().chain([(cut, "")]).collect())
}

fn last_end(container: &Node) -> Option<usize> {
    container.children().iter().map(|member| member.span.end).max()
}

/// The comma that follows the value that ends at `offset`, past any comments.
fn comma_after(text: &str, offset: usize) -> Option<usize> {
    let mut rest = text[offset..].trim_start();
    while rest.starts_with(['/', '#']) {
        let comment_end = rest.strip_prefix("/*").map(|comment| comment.split_once("*/"));
        rest = comment_end.unwrap_or_else(|| rest.split_once('\n'))?.1.trim_start();
    }
    rest.starts_with(',').then_some(text.len() - rest.len())
}
