//! The ways in which git names commits, and how it tells them from paths.

use bashkit::clap;

use super::Scope;
use crate::store::files::{Change, Commit, Files, STAGED, Tree};
use crate::{Error, Result};

const SHORTEST_ID: usize = 4;

/// A world's commits. There is one branch, so a commit's age says all: `HEAD` is 0, its parent 1.
pub struct History<'a> {
    files: &'a Files<'a>,
    pub commits: Vec<Commit>,
}

#[derive(clap::Args)]
pub struct Operands {
    /// Commits, such as HEAD~2, an id or A..B, and then paths
    #[arg(value_name = "COMMIT|PATH")]
    words: Vec<String>,
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<String>,
}

impl Operands {
    pub fn only_word(&self) -> Option<&str> {
        self.words.first().filter(|_| self.words.len() == 1).map(String::as_str)
    }
}

impl<'a> History<'a> {
    pub fn of(files: &'a Files) -> Result<Self> {
        Ok(Self { files, commits: files.commits()? })
    }

    pub fn age(&self, name: &str) -> Result<usize> {
        self.find(name).filter(|age| *age < self.commits.len()).ok_or_else(|| {
            Error::NotFound(format!("there is no commit {name:?}; zm log lists the commits"))
        })
    }

    fn find(&self, name: &str) -> Option<usize> {
        let (base, mut rest) = name.split_at(name.find(['~', '^']).unwrap_or(name.len()));
        let mut age = match base {
            "HEAD" | "main" | "@" => 0,
            "origin/main" => self.commits.iter().position(|commit| commit.pushed)?,
            id if id.len() >= SHORTEST_ID => {
                let has_it = |commit: &Commit| commit.id.starts_with(id);
                let age = self.commits.iter().position(has_it)?;
                (self.commits.iter().rposition(has_it)? == age).then_some(age)?
            }
            _ => return None,
        };
        while let Some(after) = rest.strip_prefix(['~', '^']) {
            let (digits, more) = after.split_at(after.find(['~', '^']).unwrap_or(after.len()));
            let count = if digits.is_empty() { 1 } else { digits.parse().ok()? };
            // `^2` is a second parent, which only a merge has.
            if rest.starts_with('^') && count > 1 {
                return None;
            }
            (age, rest) = (age.checked_add(count)?, more);
        }
        Some(age)
    }

    /// Before the first commit there are no files.
    pub fn tree(&self, age: usize) -> Result<Tree> {
        self.with_files(age)?.map_or(Ok(Tree::new()), |commit| self.files.tree_at(commit.number))
    }

    pub fn changes(&self, age: usize) -> Result<Vec<Change>> {
        self.with_files(age + 1)?;
        self.with_files(age)?.map_or(Ok(Vec::new()), |commit| self.files.changes_of(commit.number))
    }

    fn with_files(&self, age: usize) -> Result<Option<&Commit>> {
        match self.commits.get(age) {
            Some(Commit { has_files: false, id, .. }) => Err(Error::NotFound(format!(
                "the files of commit {id} are not kept, because an older zeromind made it"
            ))),
            commit => Ok(commit),
        }
    }

    /// The ages of the commits that are named, with both ends of a range, and the paths after them.
    pub fn split(&self, cwd: &str, operands: &Operands) -> Result<(NamedCommits, Scope)> {
        let mut named = NamedCommits::default();
        let mut words = operands.words.as_slice();
        while let [word, rest @ ..] = words {
            let ends = word.split_once("...").or_else(|| word.split_once(".."));
            let end = |name: &str| self.age(if name.is_empty() { "HEAD" } else { name });
            let ages = match ends.filter(|_| word != "..") {
                Some((old, new)) => end(old).and_then(|old| Ok(vec![old, end(new)?])),
                None => self.age(word).map(|age| vec![age]),
            };
            match ages {
                Ok(ages) => {
                    named.is_range |= ages.len() == 2;
                    named.ages.extend(ages);
                }
                Err(unknown) if !operands.paths.is_empty() || !self.are_tracked(cwd, words)? => {
                    return Err(Error::NotFound(format!("{unknown}. Put -- before a path")));
                }
                Err(_) => break,
            }
            words = rest;
        }
        Ok((named, Scope::of(cwd, &[words, &operands.paths].concat())?))
    }

    fn are_tracked(&self, cwd: &str, words: &[String]) -> Result<bool> {
        let (staged, working) = (self.files.tree_at(STAGED)?, self.files.working_tree()?);
        Ok(Scope::of(cwd, words)?.require(staged.keys().chain(working.keys())).is_ok())
    }
}

#[derive(Default)]
pub struct NamedCommits {
    pub ages: Vec<usize>,
    pub is_range: bool,
}
