//! Paths inside a world. They never name anything on the host.

use zeromind_common::layout;

use crate::{
    Error, Result,
    error::at_most,
    store::files::{MAX_PATH_CHARACTERS, SOURCE},
};

/// Holds the folder of each library.
pub const LIBS: &str = "/source/libs";

/// The folder of the library that `path` is, or is in.
pub fn library_of(path: &str) -> Option<&str> {
    let library = layout::library_of(path.strip_prefix("/source/")?)?;
    Some(&path[..SOURCE.len() + 1 + library.len()])
}

/// The relative path that leads from the folder `from` to `to`.
pub fn between(from: &str, to: &str) -> String {
    let [from, to] =
        [from, to].map(|path| Vec::from_iter(path.split('/').filter(|part| !part.is_empty())));
    let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
    let steps = [&vec![".."; from.len() - shared], &to[shared..]].concat();
    if steps.is_empty() { ".".into() } else { steps.join("/") }
}

/// A path as users write it. A relative one starts at `/source`.
pub fn parse(path: &str) -> Result<String> {
    resolve(SOURCE, path)
}

/// Normalises `path` against the folder `base`. `/zero` is another name for the root.
pub fn resolve(base: &str, path: &str) -> Result<String> {
    at_most("a path", path, MAX_PATH_CHARACTERS)?;
    if path.is_empty() || path.contains(char::is_control) {
        return Err(Error::Invalid(format!(
            "{path:?} is not a path; write one like /source/a.luau"
        )));
    }
    let base = if path.starts_with('/') { "" } else { base };
    let mut parts = Vec::new();
    for part in base.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            "zero" if parts.is_empty() => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    let resolved = format!("/{}", parts.join("/"));
    at_most("a path", resolved.as_str(), MAX_PATH_CHARACTERS).map(|()| resolved)
}
