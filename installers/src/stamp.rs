//! The last line of a guide: the release that wrote it, and a digest of the text above. With it,
//! any teammate's binary can tell our text from an edited one.

use crate::files;
use crate::version::{self, VERSION};

const DIGEST_LENGTH: usize = 12;

/// What stands before and after a comment.
pub type Comment = [&'static str; 2];
pub const MARKDOWN: Comment = ["<!--", " -->"];
pub const JAVASCRIPT: Comment = ["//", ""];

/// A guide that is as some release wrote it.
pub struct Stamped<'a> {
    digest: &'a str,
    version: &'a str,
}

pub fn add(body: &str, [open, close]: Comment) -> String {
    format!("{body}\n{open} zeromind {VERSION} {}{close}\n", short_digest(body))
}

/// None if `text` has no stamp, or has changed since. Its line ends are plain ones.
pub fn read(text: &str) -> Option<Stamped<'_>> {
    let (body, line) = text.trim_end().rsplit_once('\n')?;
    let [_, "zeromind", version, digest, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let is_alone = line.strip_suffix(MARKDOWN[1]).unwrap_or(line).ends_with(digest);
    (is_alone && digest == short_digest(body)).then_some(Stamped { digest, version })
}

/// Whether a guide has a stamp anywhere, whatever has happened to its text.
pub fn is_in(text: &str) -> bool {
    [MARKDOWN, JAVASCRIPT].iter().any(|[open, _]| text.contains(&format!("{open} zeromind ")))
}

/// Whether `found` is to stay in place of our text: it says the same, or a newer release wrote it.
pub fn is_up_to_date(found: &str, ours: &str) -> bool {
    read(found).zip(read(ours)).is_some_and(|(found, ours)| {
        found.digest == ours.digest || found.version.parse().is_ok_and(|it| version::is_newer(&it))
    })
}

/// Of the words alone, since a formatter may wrap the lines anew or add blank ones.
fn short_digest(body: &str) -> String {
    files::digest(&body.split_whitespace().collect::<Vec<_>>().join(" "))[..DIGEST_LENGTH].into()
}
