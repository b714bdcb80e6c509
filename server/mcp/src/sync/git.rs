//! What git makes of a folder's files: which it ignores, and whose line ends it converts.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    rc::Rc,
};

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path},
};
use zeromind_common::{Environment, OrLog, child, git};

use super::{has_any_at, names};

pub(super) const IGNORE_FILE: &str = ".gitignore";

/// The patterns that hold in one folder, the nearest file's first.
#[derive(Clone, Default)]
pub(super) struct Ignores(Option<Rc<(Gitignore, Ignores)>>);

/// A synced folder, which need not be in a repository.
pub(super) struct Checkout {
    folder: PathBuf,
    repository: Option<PathBuf>,
    /// The files that were added in spite of a pattern.
    forced: OnceCell<BTreeMap<String, ()>>,
}

impl Ignores {
    /// These, below the patterns of `file`, which start at `folder`.
    pub fn with(&self, folder: &Path, file: &Path) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        // As in git, a file that is missing and a line that is wrong count for nothing.
        builder.add(file);
        match builder.build() {
            Ok(patterns) if !patterns.is_empty() => Self(Some(Rc::new((patterns, self.clone())))),
            _ => self.clone(),
        }
    }

    pub fn matches(&self, file: &Path, is_folder: bool) -> bool {
        let Some((nearest, outer)) = self.0.as_deref() else { return false };
        match nearest.matched(file, is_folder) {
            Match::None => outer.matches(file, is_folder),
            verdict => verdict.is_ignore(),
        }
    }
}

impl Checkout {
    pub fn at(folder: &Path) -> Self {
        let repository =
            git::project_root(folder, &Environment::of_process().home).map(Path::to_owned);
        Self { folder: folder.into(), repository, forced: OnceCell::new() }
    }

    /// The folders above this one that are in its repository, from the top.
    pub fn outer_folders(&self) -> Vec<&Path> {
        let is_inside =
            |folder: &&Path| self.repository.as_ref().is_some_and(|top| folder.starts_with(top));
        let mut folders: Vec<_> = self.folder.ancestors().skip(1).take_while(is_inside).collect();
        folders.reverse();
        folders
    }

    /// Where the repository's hooks and settings are. A worktree shares those of the main checkout.
    pub fn git_folder(&self) -> Option<PathBuf> {
        let own = self.repository.as_ref()?.join(".git");
        if own.is_dir() {
            return Some(own);
        }
        Some(self.folder.join(self.ask(&["rev-parse", "--git-common-dir"], "")?.trim_end()))
    }

    pub fn is_linked_worktree(&self) -> bool {
        let folders =
            self.ask(&["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"], "");
        folders.is_some_and(|folders| folders.lines().next() != folders.lines().nth(1))
    }

    /// The patterns from outside the folder: the user's, the repository's and the outer folders'.
    pub fn outer_ignores(&self) -> Ignores {
        let Some(top) = &self.repository else { return Ignores::default() };
        let excludes = self.git_folder().map(|folder| folder.join("info").join("exclude"));
        let general = gitconfig_excludes_path().into_iter().chain(excludes);
        let ignores = general.fold(Ignores::default(), |outer, file| outer.with(top, &file));
        let add = |outer: Ignores, folder: &Path| outer.with(folder, &folder.join(IGNORE_FILE));
        self.outer_folders().into_iter().fold(ignores, add)
    }

    /// Whether git tracks this file, or one in this folder, although a pattern matches it.
    pub fn has_forced_at(&self, path: &str) -> bool {
        let list = || {
            let listing =
                self.ask(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], "");
            let paths = listing.iter().flat_map(|listing| listing.split_terminator('\0'));
            paths.map(|path| (names::composed(path).into(), ())).collect()
        };
        has_any_at(self.forced.get_or_init(list), path)
    }

    /// Those of these texts that git stores with LF, whatever the folder has.
    pub fn converted<'p>(&self, paths: &[&'p str]) -> Vec<&'p str> {
        let Some(setting) = self.ask(&["config", "--type=bool-or-str", "core.autocrlf"], "") else {
            return Vec::new();
        };
        let input: String = paths.iter().map(|path| format!("{path}\0")).collect();
        let listing =
            self.ask(&["check-attr", "-z", "--stdin", "text", "eol"], &input).unwrap_or_default();
        let fields: Vec<_> = listing.split('\0').collect();
        let is_converted = |[_, _, text, _, _, eol]: &&[&str; 6]| match *text {
            "unset" => false,
            "unspecified" => *eol != "unspecified" || matches!(setting.trim(), "true" | "input"),
            _ => true,
        };
        let converted: HashSet<_> =
            fields.as_chunks().0.iter().filter(is_converted).map(|row| row[0]).collect();
        paths.iter().copied().filter(|path| converted.contains(path)).collect()
    }

    /// `None` outside a repository, or with no git.
    fn ask(&self, arguments: &[&str], input: &str) -> Option<String> {
        let env = Environment::of_process();
        let path = child::path_outside(env, self.repository.as_ref()?);
        let program = which::which_in("git", Some(path), &env.home).ok()?;
        git::run(&program, &self.folder, arguments, input).or_log("ask git about a synced folder")
    }
}
