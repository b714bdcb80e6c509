//! `zm ls-tree`, `zm grep` and `zm show` for what others have published, which is named `@GUID`.

use bashkit::clap;

use super::Printed;
use crate::engine::install::Library;
use crate::engine::matcher::{Matcher, Matching, Syntax, posix::Dialect};
use crate::store::blobs;
use crate::store::files::{Tree, is_within};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct ListArgs {
    /// An asset's or a world's guid after @, and perhaps :FOLDER
    #[arg(value_name = "@GUID")]
    source: String,
    /// Show each file's size in bytes too
    #[arg(short, long)]
    long: bool,
    /// Changes nothing: every depth is listed
    #[arg(short = 'r')]
    _recursive: bool,
    /// Changes nothing: only paths are listed
    #[arg(long = "name-only")]
    _name_only: bool,
}

#[derive(clap::Args)]
pub struct GrepArgs {
    pattern: String,
    /// An asset's or a world's guid after @, and perhaps :PATH
    #[arg(value_name = "@GUID")]
    source: String,
    /// Show line numbers
    #[arg(short = 'n', long)]
    line_number: bool,
    /// Show only the paths
    #[arg(short = 'l', long)]
    files_with_matches: bool,
    #[arg(short, long)]
    ignore_case: bool,
    #[arg(short = 'E', long)]
    extended_regexp: bool,
    #[arg(short = 'F', long)]
    fixed_strings: bool,
}

/// Whether a word names something published. `@` alone is git's name for `HEAD`.
pub fn is_named_by(word: &str) -> bool {
    word.strip_prefix('@').is_some_and(|guid| guid.starts_with(char::is_alphabetic))
}

/// The files that `@GUID` or `@GUID:PATH` names.
fn files_of(library: Library, source: &str) -> Result<Tree> {
    if !is_named_by(source) {
        return Err(Error::Invalid(format!(
            "{source} is no @GUID of an asset or a world; for this world's files, use ls and grep"
        )));
    }
    let (guid, path) = source[1..].split_once(':').unwrap_or((&source[1..], ""));
    let mut files = library.package(guid, None)?.files;
    files.retain(|file, _| path.is_empty() || is_within(file, path));
    if files.is_empty() {
        return Err(Error::NotFound(format!(
            "it has no {path}; zm ls-tree @{guid} lists its files"
        )));
    }
    Ok(files)
}

pub fn list(library: Library, args: &ListArgs) -> Result<Vec<String>> {
    let line = |(path, blob)| match args.long {
        true => Ok(format!("{}\t{path}", blobs::size(library.db, blob)?)),
        false => Ok(path),
    };
    files_of(library, &args.source)?.into_iter().map(line).collect()
}

/// A folder is shown as its list of files.
pub fn show(library: Library, source: &str) -> Result<Printed> {
    let files = files_of(library, source)?;
    Ok(match source.split_once(':').and_then(|(_, path)| files.get(path)) {
        Some(blob) => Printed { stdout: blobs::content(library.db, *blob)?, ..Printed::default() },
        None => Vec::from_iter(files.into_keys()).into(),
    })
}

pub fn grep(library: Library, args: &GrepArgs) -> Result<Printed> {
    let matching = Matching {
        syntax: if args.fixed_strings { Syntax::Fixed } else { Syntax::Posix },
        dialect: Dialect { is_extended: args.extended_regexp, ..Dialect::default() },
        ignores_case: args.ignore_case,
        ..Matching::default()
    };
    let matcher = Matcher::new(vec![args.pattern.clone()], matching).map_err(Error::Invalid)?;
    let mut found = Vec::new();
    for (path, blob) in files_of(library, &args.source)? {
        let text = super::patch::text(library.db, Some(blob))?.unwrap_or_default();
        for (line, number) in text.lines().zip(1..) {
            if !matcher.is_match(line.as_bytes()).map_err(Error::Invalid)? {
                continue;
            }
            if args.files_with_matches {
                found.push(path);
                break;
            }
            found.push(if args.line_number {
                format!("{path}:{number}:{line}")
            } else {
                format!("{path}:{line}")
            });
        }
    }
    Ok(Printed { status: found.is_empty().into(), ..found.into() })
}
