//! A folder as a test run sees it: the files that its world would have, and every test file besides.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::time::timeout;
use walkdir::WalkDir;
use zeromind_common::{capped, layout, secrets};

use super::content::MAX_FILE_MIB;
use super::events::Events;
use super::rules::{Exclusion, check_root};
use super::scan::Folder;
use super::walk::{Inclusion, Walk, Walked};
use super::{last_part, links};
use crate::base::{Failure, PROJECT_FILE, ProjectFile, Result};

/// A link may lead anywhere, so the search for tests in what is left out has to end.
const MAX_SEARCHED: usize = 200_000;

#[derive(Default)]
pub struct TestFolder {
    pub root: PathBuf,
    /// Each path that the world would have, with its file.
    files: Vec<(String, PathBuf)>,
    /// The test files that cannot be run, each with the reason.
    pub unusable_tests: Vec<(String, String)>,
    /// Folders inside that are projects of their own, and are tested as such.
    pub inner_projects: Vec<PathBuf>,
    /// Those in which a change may matter.
    folders: Vec<PathBuf>,
}

impl TestFolder {
    pub fn read(folder: &Path) -> Result<Self> {
        let root = check_root(folder)?;
        let Folder { rules, places, .. } =
            Folder::new(root.clone(), ProjectFile::in_folder(&root)?.as_ref())?;
        let rules = rules.with_built_in_library();
        let walk =
            Walk::new(&root, &rules, &places).map_err(|error| Failure::file(&root, error))?;
        let mut found = Self { root, ..Self::default() };
        for Walked { path, file, inclusion } in walk {
            match inclusion {
                Inclusion::Folder => found.folders.push(file),
                Inclusion::Included { .. } if places.in_location(&file).is_some() => {}
                Inclusion::Included { .. } => found.files.push((path, file)),
                Inclusion::Skipped(Exclusion::Expected) => {}
                // Hidden folders hold other programs' copies, such as an agent's worktrees.
                Inclusion::Skipped(_) if last_part(&path).starts_with('.') && file.is_dir() => {}
                Inclusion::Skipped(_) => found.look_for_tests(&path, &file),
            }
        }
        Ok(found)
    }

    /// In a file or folder that no world would have.
    fn look_for_tests(&mut self, start: &str, place: &Path) {
        let is_searched = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0
                || !(entry.file_type().is_dir()
                    && (name.starts_with('.') || name == "node_modules"))
        };
        let mut entries = WalkDir::new(place)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_searched);
        for _ in 0..MAX_SEARCHED {
            let (file, problem) = match entries.next() {
                None => return,
                Some(Ok(entry)) => (entry.into_path(), None),
                Some(Err(error)) if error.loop_ancestor().is_some() => continue,
                Some(Err(error)) => (
                    error.path().unwrap_or(place).into(),
                    error.io_error().map(|cause| cause.kind()),
                ),
            };
            let path = links::relative(&self.root, &file).unwrap_or_else(|| start.into());
            let is_behind_link =
                || file.ancestors().take_while(|above| *above != self.root).any(Path::is_symlink);
            if file.is_dir() && problem.is_some() {
                self.unusable_tests.push((
                    path,
                    "this folder cannot be searched for tests; check its permissions".into(),
                ));
            } else if file.join(PROJECT_FILE).is_file() && !is_behind_link() {
                self.inner_projects.push(file);
                entries.skip_current_dir();
            } else if file.is_dir() {
                self.folders.push(file);
            } else if layout::is_test_file(&path) && is_behind_link() {
                let reason =
                    "it is behind a link, which is never followed; put the file itself here";
                self.unusable_tests.push((path, reason.into()));
            } else if layout::is_test_file(&path) {
                self.files.push((path, file));
            }
        }
        let reason = format!(
            "it has over {MAX_SEARCHED} entries, too many to search for tests; name a folder to test"
        );
        self.unusable_tests.push((start.into(), reason));
    }

    /// Each file's content, or why it cannot be had. A file that holds a secret is left out unless it is a test.
    pub fn contents(&self) -> impl Iterator<Item = (&str, std::io::Result<Vec<u8>>)> {
        let contents =
            self.files.iter().map(|(path, file)| (&**path, capped::file(file, MAX_FILE_MIB)));
        contents.filter(|(path, content)| {
            layout::is_test_file(path)
                || !content.as_ref().is_ok_and(|content| secrets::in_bytes(content).is_some())
        })
    }

    pub fn test_files(&self) -> BTreeSet<&str> {
        self.files
            .iter()
            .map(|(path, _)| &**path)
            .filter(|path| layout::is_test_file(path))
            .collect()
    }
}

/// Tells when a folder's tests are worth running again.
pub struct TestWatch {
    events: Events,
    /// The run's own reports, and the folders that it may make for them.
    outputs: Vec<PathBuf>,
}

impl TestWatch {
    pub fn new(outputs: Vec<PathBuf>) -> Self {
        Self { events: Events::new(), outputs }
    }

    pub fn is_listening(&self) -> bool {
        self.events.is_listening()
    }

    /// Call this before the files are read, so that no later save is missed.
    pub fn listen_to(&mut self, root: &Path, tested: &[TestFolder]) {
        let folders = tested.iter().flat_map(|folder| folder.folders.iter().chain([&folder.root]));
        self.events.listen_to(root, &Vec::from_iter(folders.cloned()));
    }

    pub async fn next_change(&mut self) {
        const SAVE_PAUSE: Duration = Duration::from_millis(50);
        let matters = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let is_ours = self.outputs.iter().any(|output| output.starts_with(file));
            !is_ours && !super::names::is_litter(&name) && !file.iter().any(|part| part == ".git")
        };
        while self.events.next().await.is_some_and(|event| !event.paths.iter().any(matters)) {}
        // An editor saves in several steps, and a checkout changes many files.
        for _ in 0..1000 {
            if timeout(SAVE_PAUSE, self.events.next()).await.is_err() {
                break;
            }
        }
    }
}
