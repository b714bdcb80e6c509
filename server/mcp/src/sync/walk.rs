//! The one walk of a folder, for an upload, a sync or a test run. It follows no link.

use std::{
    collections::BTreeSet,
    fs::{self, DirEntry, Metadata},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use zeromind_common::secrets::Places;

use super::git::{Checkout, IGNORE_FILE, Ignores};
use super::names;
use super::rules::{Exclusion, Rules};
use crate::base::PROJECT_FILE;

pub(crate) struct Walked {
    /// As a world spells it.
    pub path: String,
    pub file: PathBuf,
    pub inclusion: Inclusion,
}

pub(crate) enum Inclusion {
    /// Its content comes next.
    Folder,
    /// One that git ignores is included only because it is synced already, or the world has it.
    Included {
        metadata: Metadata,
        is_git_ignored: bool,
    },
    Skipped(Exclusion),
}

/// Gives each folder's entries in the order of their names.
pub(crate) struct Walk<'a> {
    rules: &'a Rules,
    places: &'a Places,
    git: Option<GitRule<'a>>,
    /// The only files to visit, and the folders that lead to them.
    only: Option<&'a BTreeSet<&'a str>>,
    open: Vec<OpenFolder>,
}

pub(super) struct GitRule<'a> {
    pub checkout: &'a Checkout,
    /// Says of an ignored file or folder whether to look at it all the same.
    pub is_wanted: &'a dyn Fn(&str) -> bool,
}

struct OpenFolder {
    /// Its path and a slash, or nothing at the top.
    prefix: String,
    /// The last one first.
    entries: Vec<(String, DirEntry)>,
    ignores: Ignores,
    git_status: GitStatus,
}

#[derive(Clone, PartialEq)]
enum GitStatus {
    Taken,
    IgnoredButWanted,
    /// With the path of the outermost folder that has nothing wanted in it.
    Ignored(String),
}

impl<'a> Walk<'a> {
    pub fn new(root: &Path, rules: &'a Rules, places: &'a Places) -> io::Result<Self> {
        Self::following(root, rules, places, None, None)
    }

    pub(super) fn following(
        root: &Path,
        rules: &'a Rules,
        places: &'a Places,
        git: Option<GitRule<'a>>,
        only: Option<&'a BTreeSet<&'a str>>,
    ) -> io::Result<Self> {
        let outer = git.as_ref().map(|git| git.checkout.outer_ignores()).unwrap_or_default();
        let mut walk = Self { rules, places, git, only, open: Vec::new() };
        let top = walk.read(root, String::new(), &outer, GitStatus::Taken)?;
        walk.open.push(top);
        Ok(walk)
    }

    fn read(
        &self,
        folder: &Path,
        prefix: String,
        outer: &Ignores,
        git_status: GitStatus,
    ) -> io::Result<OpenFolder> {
        let named = |entry: DirEntry| {
            (names::composed(&entry.file_name().to_string_lossy()).into_owned(), entry)
        };
        let mut entries =
            fs::read_dir(folder)?.map(|entry| entry.map(named)).collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|(a, _), (b, _)| b.cmp(a));
        let mut folder_itself = OpenFolder { prefix, entries, ignores: outer.clone(), git_status };
        if self.git.is_some() && folder_itself.has(IGNORE_FILE) {
            folder_itself.ignores = outer.with(folder, &folder.join(IGNORE_FILE));
        }
        Ok(folder_itself)
    }

    /// `None` for an entry that has gone meanwhile. A folder that is to be entered comes with its entries.
    fn judge(
        &self,
        parent: &OpenFolder,
        path: &str,
        entry: &DirEntry,
        file: &Path,
    ) -> Option<(Inclusion, Option<OpenFolder>)> {
        let skipped = |exclusion| Some((Inclusion::Skipped(exclusion), None));
        let unreadable = |error: io::Error| match error.kind() {
            ErrorKind::NotFound => None,
            kind => skipped(Exclusion::Failed(kind.to_string())),
        };
        let kind = match entry.file_type() {
            Ok(kind) => kind,
            Err(error) => return unreadable(error),
        };
        if let Some(exclusion) = self.rules.judge(path, kind.is_dir()) {
            return skipped(exclusion);
        }
        let git_status = self.git_status(parent, path, file, kind.is_dir());
        if let GitStatus::Ignored(named) = &git_status
            && !(kind.is_dir() && self.rules.may_include_below(path))
        {
            return skipped(Exclusion::GitIgnored(named.clone()));
        }
        if file.file_name().is_some_and(|name| name.to_str().is_none()) {
            return skipped(Exclusion::Misnamed("is not Unicode"));
        }
        if !kind.is_dir() && !kind.is_file() {
            let kind = if kind.is_symlink() { "a link" } else { "not a regular file" };
            return skipped(Exclusion::Refused(format!("it is {kind}")));
        }
        if kind.is_file() {
            let is_git_ignored = git_status != GitStatus::Taken;
            return entry.metadata().map_or_else(unreadable, |metadata| {
                Some((Inclusion::Included { metadata, is_git_ignored }, None))
            });
        }
        if let Some(reason) = self.places.in_location(file) {
            return skipped(Exclusion::Refused(reason.to_string()));
        }
        match self.read(file, format!("{path}/"), &parent.ignores, git_status) {
            Ok(inner) if inner.has(PROJECT_FILE) && !self.rules.is_for_upload => {
                skipped(Exclusion::Refused(format!("it has a {PROJECT_FILE} of its own")))
            }
            Ok(inner) => Some((Inclusion::Folder, Some(inner))),
            Err(error) => unreadable(error),
        }
    }

    fn git_status(
        &self,
        parent: &OpenFolder,
        path: &str,
        file: &Path,
        is_folder: bool,
    ) -> GitStatus {
        let Some(GitRule { checkout, is_wanted }) = &self.git else { return GitStatus::Taken };
        let is_matched =
            parent.git_status != GitStatus::Taken || parent.ignores.matches(file, is_folder);
        if !is_matched || self.rules.includes(path, is_folder) {
            return GitStatus::Taken;
        }
        match &parent.git_status {
            GitStatus::Ignored(named) => GitStatus::Ignored(named.clone()),
            _ if !is_folder && checkout.has_forced_at(path) => GitStatus::Taken,
            _ if is_wanted(path) || checkout.has_forced_at(path) => GitStatus::IgnoredButWanted,
            _ => GitStatus::Ignored(format!("{path}{}", if is_folder { "/" } else { "" })),
        }
    }
}

impl OpenFolder {
    fn has(&self, name: &str) -> bool {
        self.entries.binary_search_by(|(other, _)| name.cmp(other)).is_ok()
    }
}

impl Iterator for Walk<'_> {
    type Item = Walked;

    fn next(&mut self) -> Option<Walked> {
        loop {
            let Some((name, entry)) = self.open.last_mut()?.entries.pop() else {
                self.open.pop();
                continue;
            };
            let parent = self.open.last()?;
            // iCloud leaves this in the place of a file that it has moved off the disk.
            let evicted = name.strip_prefix('.').and_then(|rest| rest.strip_suffix(".icloud"));
            let path = [&parent.prefix, evicted.unwrap_or(&name)].concat();
            if self.only.is_some_and(|only| !only.contains(&*path)) {
                continue;
            }
            let file = entry.path();
            if evicted.is_some() {
                let reason = "iCloud has moved it off this disk; download it in Finder";
                return Some(Walked {
                    path,
                    file,
                    inclusion: Inclusion::Skipped(Exclusion::Refused(reason.into())),
                });
            }
            if let Some((inclusion, inner)) = self.judge(parent, &path, &entry, &file) {
                self.open.extend(inner);
                return Some(Walked { path, file, inclusion });
            }
        }
    }
}
