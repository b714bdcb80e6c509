//! Prints changes in git's formats.

use bashkit::clap;
use diffy::{DiffOptions, Line, Patch, PatchFormatter};
use rusqlite::Connection;

use super::relative;
use crate::Result;
use crate::store::blobs::{self, Blob};
use crate::store::files::{Change, Files};

const MAX_BAR: usize = 40;

#[derive(clap::Args)]
pub struct Format {
    /// Show the changed lines
    #[arg(short, long)]
    patch: bool,
    /// Show how many lines changed in each file
    #[arg(long)]
    stat: bool,
    /// Show only the paths
    #[arg(long)]
    name_only: bool,
    /// Show only the paths, each after A, D or M
    #[arg(long)]
    name_status: bool,
    /// Lines of context
    #[arg(short = 'U', long, value_name = "N", default_value_t = 3)]
    unified: u16,
    /// Changes nothing: there is no colour
    #[arg(long = "no-color")]
    _no_color: bool,
}

impl Format {
    /// Whether any form was asked for by name.
    pub fn is_chosen(&self) -> bool {
        self.patch || self.stat || self.name_only || self.name_status
    }

    pub fn print(&self, files: &Files, changes: &[Change]) -> Result<Vec<String>> {
        if self.name_only || self.name_status {
            let line = |change: &Change| match self.name_status {
                true => format!("{}\t{}", change.letter(), relative(&change.path)),
                false => relative(&change.path).into(),
            };
            return Ok(changes.iter().map(line).collect());
        }
        let (mut counts, mut patches) = (Vec::new(), Vec::new());
        for change in changes {
            let path = relative(&change.path);
            let name = |side, blob: Option<Blob>| {
                blob.map_or("/dev/null".into(), |_| format!("{side}/{path}"))
            };
            let (old_name, new_name) = (name("a", change.old), name("b", change.new));
            let mut options = DiffOptions::new();
            options.set_context_len(self.unified.into());
            options.set_original_filename(old_name.clone()).set_modified_filename(new_name.clone());
            let texts = text(files.db, change.old)?.zip(text(files.db, change.new)?);
            let patch = texts.as_ref().map(|(old, new)| options.create_patch(old, new));
            counts.push((path, patch.as_ref().map(count)));
            if self.patch || !self.stat {
                patches.push(format!("diff --git a/{path} b/{path}"));
                patches.extend(change.old.is_none().then(|| "new file mode 100644".into()));
                patches.extend(change.new.is_none().then(|| "deleted file mode 100644".into()));
                patches.extend(match patch {
                    Some(patch) => unified(&patch),
                    None => Some(format!("Binary files {old_name} and {new_name} differ")),
                });
            }
        }
        let mut printed = if self.stat && !counts.is_empty() { stat(&counts) } else { Vec::new() };
        printed.extend((!printed.is_empty() && !patches.is_empty()).then(String::new));
        printed.extend(patches);
        Ok(printed)
    }
}

/// Empty for a file that is absent, and nothing for one that is not text.
pub fn text(db: &Connection, blob: Option<Blob>) -> Result<Option<String>> {
    let content = blob.map(|blob| blobs::content(db, blob)).transpose()?.unwrap_or_default();
    Ok(String::from_utf8(content).ok().filter(|text| !text.contains('\0')))
}

/// Nothing for an empty file that was added or deleted.
fn unified(patch: &Patch<str>) -> Option<String> {
    let text = PatchFormatter::new().suppress_blank_empty(false).fmt_patch(patch).to_string();
    text.strip_suffix('\n').filter(|_| !patch.hunks().is_empty()).map(Into::into)
}

/// Lines added, and lines deleted.
fn count(patch: &Patch<str>) -> [usize; 2] {
    let lines = || patch.hunks().iter().flat_map(|hunk| hunk.lines());
    let added = lines().filter(|line| matches!(line, Line::Insert(_)));
    let deleted = lines().filter(|line| matches!(line, Line::Delete(_)));
    [added.count(), deleted.count()]
}

fn stat(counts: &[(&str, Option<[usize; 2]>)]) -> Vec<String> {
    let width = counts.iter().map(|(path, _)| path.chars().count()).max().unwrap_or(0);
    let texts = || counts.iter().filter_map(|(_, count)| *count);
    let most = texts().map(|[added, deleted]| added + deleted).max().unwrap_or(0);
    let bar = |mark: &str, lines: usize| mark.repeat((lines * MAX_BAR).div_ceil(most.max(MAX_BAR)));
    let digits = most.to_string().len();
    let row = |(path, count): &(&str, Option<[usize; 2]>)| match *count {
        Some([added, deleted]) => {
            let (lines, bar) = (added + deleted, bar("+", added) + &bar("-", deleted));
            format!(" {path:width$} | {lines:digits$} {bar}").trim_end().into()
        }
        None => format!(" {path:width$} | Bin"),
    };
    let counted =
        |count: usize, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let mut total = format!(" {} changed", counted(counts.len(), "file"));
    for (column, noun, mark) in [(0, "insertion", '+'), (1, "deletion", '-')] {
        let lines = texts().map(|count| count[column]).sum();
        if lines > 0 {
            total += &format!(", {}({mark})", counted(lines, noun));
        }
    }
    counts.iter().map(row).chain([total]).collect()
}
