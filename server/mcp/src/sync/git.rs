//! What git makes of a folder's files: which it ignores, and whose line ends it converts.

use std::{
    cell::OnceCell,
    collections::BTreeMap,
    path::{Path, PathBuf},
    rc::Rc,
};

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path},
};
use zeromind_common::{Environment, OrLog, child, git};

use super::{has_any_at, last_part, names, prefixes};

pub(super) const IGNORE_FILE: &str = ".gitignore";
/// Windows limits a command line to 32,767 characters.
const PATHS_OF_A_COMMAND: usize = 100;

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
        if !self.repository.as_ref().is_some_and(|top| top.join(".git").is_file()) {
            return false;
        }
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
        let command = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
        let list = || self.paths_from(&command, "").into_iter().map(|path| (path, ())).collect();
        has_any_at(self.forced.get_or_init(list), path)
    }

    /// Those of these paths that git itself would not add. They need not exist. Our own matching knows
    /// none of its settings, and serves to skip whole folders and where there is no git.
    pub fn ignored_among(&self, paths: &[&str], is_listed: impl Fn(&str) -> bool) -> Vec<String> {
        if paths.is_empty() {
            return Vec::new();
        }
        // The dot keeps a leading colon from being read as an option of the path.
        let input: String = paths.iter().map(|path| format!("./{path}\0")).collect();
        let Some(matched) = self.ask(&["check-ignore", "-z", "--stdin", "--no-index"], &input)
        else {
            return self.matched_by_patterns(paths, is_listed);
        };
        let matched = matched
            .split_terminator('\0')
            .map(|path| names::composed(path.trim_start_matches("./")));
        matched.filter(|path| !self.has_forced_at(path)).map(String::from).collect()
    }

    /// It opens only the files of patterns that the walk has listed.
    fn matched_by_patterns(&self, paths: &[&str], is_listed: impl Fn(&str) -> bool) -> Vec<String> {
        let (outer, mut by_folder) = (self.outer_ignores(), BTreeMap::new());
        let mut is_matched = |path: &str| {
            let mut ignores = outer.clone();
            prefixes(path).any(|start| {
                let folder = start.strip_suffix(last_part(start)).unwrap_or_default();
                let read = |file: &String| match is_listed(file) {
                    true => ignores.with(&self.folder.join(folder), &self.folder.join(file)),
                    false => ignores.clone(),
                };
                ignores = by_folder
                    .entry(format!("{folder}{IGNORE_FILE}"))
                    .or_insert_with_key(read)
                    .clone();
                ignores.matches(&self.folder.join(start), start != path)
            })
        };
        paths.iter().filter(|path| is_matched(path)).map(|path| path.to_string()).collect()
    }

    pub fn tracks(&self, path: &str) -> bool {
        !self.paths_from(&["ls-files", "-z", "--", path], "").is_empty()
    }

    /// The files that a sparse checkout keeps off the disk.
    pub fn sparse_files(&self) -> Vec<String> {
        let tagged = self.paths_from(&["ls-files", "-z", "-t"], "");
        tagged.iter().filter_map(|line| line.strip_prefix("S ")).map(String::from).collect()
    }

    /// Those of these files that git stores with LF, whatever the folder has.
    pub fn converted(&self, paths: &[String]) -> Vec<String> {
        let setting = self.ask(&["config", "--type=bool-or-str", "core.autocrlf"], "");
        let Some(converts_texts) =
            setting.map(|setting| matches!(setting.trim(), "true" | "input"))
        else {
            return Vec::new();
        };
        let list = |paths: &[String]| {
            let command =
                ["--literal-pathspecs", "ls-files", "-z", "--eol", "--cached", "--others", "--"];
            self.paths_from(
                &Vec::from_iter(command.into_iter().chain(paths.iter().map(String::as_str))),
                "",
            )
        };
        let if_converted = |line: String| {
            let (facts, path) = line.split_once('\t')?;
            is_converted(facts, converts_texts).then(|| path.into())
        };
        paths.chunks(PATHS_OF_A_COMMAND).flat_map(list).filter_map(if_converted).collect()
    }

    fn paths_from(&self, arguments: &[&str], input: &str) -> Vec<String> {
        let printed = self.ask(arguments, input).unwrap_or_default();
        printed.split_terminator('\0').map(|path| names::composed(path).into()).collect()
    }

    /// `None` outside a repository, or with no git.
    fn ask(&self, arguments: &[&str], input: &str) -> Option<String> {
        let env = Environment::of_process();
        let path = child::path_outside(env, self.repository.as_ref()?);
        let program = which::which_in("git", Some(path), &env.home).ok()?;
        git::run(&program, &self.folder, arguments, input).or_log("ask git about a synced folder")
    }
}

/// `facts` are from `git ls-files --eol`: the line ends in the index and on the disk, and the attributes.
fn is_converted(facts: &str, converts_texts: bool) -> bool {
    let has = |fact| facts.split_whitespace().any(|other| other == fact);
    let goes_by_content = has("attr/text=auto") || (has("attr/") && converts_texts);
    has("attr/text") || (goes_by_content && !["w/-text", "i/crlf", "i/mixed"].into_iter().any(has))
}
