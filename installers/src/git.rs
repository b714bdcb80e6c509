//! Asking git about a project's files.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

use zeromind_common::git;

use crate::Machine;
use crate::machine::{below, real_or_given};

const LINK_MODE: &str = "120000";

pub(crate) struct Repository<'m> {
    machine: &'m Machine,
    /// Its real path.
    pub root: PathBuf,
}

/// A file in git's index, which is what the next commit will hold.
pub(crate) struct Tracked {
    pub is_link: bool,
    object: String,
}

impl<'m> Repository<'m> {
    pub fn of(machine: &'m Machine) -> Option<Self> {
        Some(Self { machine, root: real_or_given(machine.repository()?) })
    }

    /// The tracked files at or below these paths, by their paths below [`Self::root`].
    pub fn tracked(&self, paths: &[&Path]) -> io::Result<BTreeMap<PathBuf, Tracked>> {
        let names = self.names_of(paths);
        let mut arguments = vec!["--literal-pathspecs", "ls-files", "--stage", "-z", "--"];
        arguments.extend(names.iter().map(String::as_str));
        let listing = if names.is_empty() { String::new() } else { self.run(&arguments, "")? };
        let parse = |row: &str| {
            let (fields, name) = row.split_once('\t')?;
            let mut fields = fields.split(' ');
            let (is_link, object) = (fields.next()? == LINK_MODE, fields.next()?.into());
            Some((below(&self.root, name), Tracked { is_link, object }))
        };
        Ok(listing.split('\0').filter_map(parse).collect())
    }

    /// Those of these real paths that `git add` would pass over. They need not exist.
    pub fn ignored(&self, paths: &[&Path]) -> io::Result<BTreeSet<PathBuf>> {
        // After `./`, no name is read as a pattern's options.
        let names: String = self.names_of(paths).iter().map(|name| format!("./{name}\0")).collect();
        // With the index, git refuses a path inside a submodule.
        let listing = self.run(&["check-ignore", "--no-index", "--stdin", "-z"], &names)?;
        let names = listing.split_terminator('\0').map(|name| name.trim_start_matches("./"));
        let matching: Vec<_> = names.map(|name| below(&self.root, name)).collect();
        let tracked = self.tracked(&Vec::from_iter(matching.iter().map(PathBuf::as_path)))?;
        Ok(matching.into_iter().filter(|path| !tracked.contains_key(path)).collect())
    }

    pub fn text_of(&self, file: &Tracked) -> io::Result<String> {
        self.run(&["cat-file", "blob", &file.object], "")
    }

    pub fn all_tracked(&self) -> io::Result<Vec<PathBuf>> {
        self.list_files(&["ls-files", "-z"])
    }

    /// The files whose version in the index matches an extended regular expression: among `paths`, or else among all.
    pub fn staged_files_matching(
        &self,
        pattern: &str,
        paths: Option<&[&Path]>,
    ) -> io::Result<Vec<PathBuf>> {
        let names = paths.map(|paths| self.names_of(paths));
        if names.as_ref().is_some_and(BTreeSet::is_empty) {
            return Ok(Vec::new());
        }
        let options =
            ["--cached", "--no-textconv", "--no-recurse-submodules", "--no-color", "-alzE"];
        let mut arguments =
            [&["--literal-pathspecs", "grep"], &options[..], &["-e", pattern, "--"]].concat();
        arguments.extend(names.iter().flatten().map(String::as_str));
        self.list_files(&arguments)
    }

    fn list_files(&self, arguments: &[&str]) -> io::Result<Vec<PathBuf>> {
        let listing = self.run(arguments, "")?;
        Ok(listing.split_terminator('\0').map(|name| below(&self.root, name)).collect())
    }

    fn names_of(&self, paths: &[&Path]) -> BTreeSet<String> {
        let name = |path: &&Path| {
            let parts = path.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_str());
            Some(parts.collect::<Option<Vec<_>>>()?.join("/")).filter(|name| !name.is_empty())
        };
        paths.iter().filter_map(name).collect()
    }

    fn run(&self, arguments: &[&str], input: &str) -> io::Result<String> {
        let program = self.machine.find_program("git", None);
        let absent = || io::Error::new(io::ErrorKind::NotFound, "it is not on PATH");
        git::run(&program.ok_or_else(absent)?, &self.root, arguments, input)
    }
}
