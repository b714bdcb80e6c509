//! The paths that a command is limited to.

use regex::Regex;

use crate::engine::{glob, path};
use crate::store::files::{Change, SOURCE, is_within};
use crate::{Error, Result};

/// With no places, it is all of `/source`.
pub struct Scope {
    pub places: Vec<Place>,
}

/// A file, a folder or, as in git, a pattern.
pub struct Place {
    pub path: String,
    pattern: Option<Regex>,
}

impl Place {
    fn of(cwd: &str, given: &str) -> Result<Self> {
        let path = path::resolve(cwd, given)?;
        if !is_within(&path, SOURCE) && path != "/" {
            return Err(Error::Invalid(format!("{path} is outside {SOURCE}, and has no history")));
        }
        let compile = || Regex::new(&format!("^(?s:{})$", glob::to_regex(&path))).ok();
        let pattern = given.contains(['*', '?', '[']).then(compile).flatten();
        Ok(Self { path, pattern })
    }

    pub fn covers(&self, path: &str) -> bool {
        is_within(path, &self.path) || self.pattern.as_ref().is_some_and(|it| it.is_match(path))
    }
}

impl Scope {
    pub fn of(cwd: &str, paths: &[String]) -> Result<Self> {
        Ok(Self { places: paths.iter().map(|path| Place::of(cwd, path)).collect::<Result<_>>()? })
    }

    pub fn narrow(&self, mut changes: Vec<Change>) -> Vec<Change> {
        let is_inside = |path: &str| self.places.iter().any(|place| place.covers(path));
        changes.retain(|change| self.places.is_empty() || is_inside(&change.path));
        changes
    }

    /// Refuses a place that holds none of the `known` paths.
    pub fn require<'a>(&self, known: impl Iterator<Item = &'a String> + Clone) -> Result<()> {
        let is_unknown = |place: &&Place| !known.clone().any(|path| place.covers(path));
        self.places.iter().find(is_unknown).map_or(Ok(()), |Place { path, .. }| {
            Err(Error::NotFound(format!(
                "no such file or folder is tracked: {path}; see zm status"
            )))
        })
    }
}
