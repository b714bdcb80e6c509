//! Paths inside a world. They never name anything on the host.

use crate::{
    Error, Result,
    error::at_most,
    store::files::{MAX_PATH_CHARACTERS, SOURCE},
};

/// Where installed libraries are mounted.
pub const LIBRARIES: &str = "/libraries";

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
