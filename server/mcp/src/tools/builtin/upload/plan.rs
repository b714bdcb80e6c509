//! Lists what an upload will send, and checks the limits before anything is sent.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};
use zeromind_common::{
    Environment,
    files::real_path,
    secrets::{self, Places},
};

use crate::base::{Failure, FileNote, ProjectFolder, Result, fail, failure};

pub(super) struct Survey {
    pub root: PathBuf,
    pub destination: String,
    pub places: Places,
    pub max_bytes: u64,
    pub max_files: u64,
}

#[derive(Clone)]
pub(super) struct File {
    pub local: PathBuf,
    pub remote: String,
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct Plan {
    pub files: Vec<File>,
    pub skipped: Vec<FileNote>,
}

impl Survey {
    /// With no destination and no limits.
    pub fn of(local_path: &str, project: &ProjectFolder) -> Result<Self> {
        let env = Environment::of_process();
        let path = project.resolve(&env.expand_home(local_path.as_ref()))?;
        let root =
            std::path::absolute(path).map_err(|error| Failure::file(local_path.as_ref(), error))?;
        let places = Places::new(env, project.path());
        Ok(Self {
            root,
            destination: String::new(),
            places,
            max_bytes: u64::MAX,
            max_files: u64::MAX,
        })
    }

    pub fn plan(self) -> Result<Plan> {
        if let Some(reason) = self.places.in_named_path(&self.root) {
            return Err(self.refusal(&reason.to_string()));
        }
        let root = real_path(&self.root).map_err(|error| Failure::file(&self.root, error))?;
        let (mut plan, mut total) = (Plan::default(), 0);
        let mut walk = WalkDir::new(&root).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let unreadable = |error: walkdir::Error| {
                let path = error.path().unwrap_or(&root).to_owned();
                Failure::file(&path, error.into())
            };
            let entry = entry.map_err(unreadable)?;
            let relative = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            if let Some(reason) = self.reason_to_skip(&entry) {
                if entry.depth() == 0 {
                    return Err(self.refusal(&reason));
                }
                plan.skipped.push(FileNote { path: slashed(relative), reason });
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
            } else if entry.file_type().is_file() {
                let bytes = entry.metadata().map_err(unreadable)?.len();
                total += bytes;
                let remote = self.remote(relative)?;
                plan.files.push(File { remote, local: entry.into_path(), bytes });
                over(plan.files.len() as u64, self.max_files, "files")?;
                over(total, self.max_bytes, "bytes")?;
            }
        }
        Ok(plan)
    }

    fn reason_to_skip(&self, entry: &DirEntry) -> Option<String> {
        let kind = entry.file_type();
        if !kind.is_dir() && !kind.is_file() {
            return Some(
                if kind.is_symlink() { "it is a link" } else { "it is not a regular file" }.into(),
            );
        }
        let by_name = secrets::in_found_name(&entry.file_name().to_string_lossy())
            .filter(|_| entry.depth() > 0);
        // A file that cannot be read here cannot be sent either, and is reported then.
        let by_content =
            || if kind.is_file() { secrets::in_file(entry.path()).ok()? } else { None };
        by_name
            .or_else(|| self.places.in_location(entry.path()))
            .or_else(by_content)
            .map(|it| it.to_string())
    }

    fn refusal(&self, reason: &str) -> Failure {
        let path = self.root.display();
        failure!(Refused, "{path} is not uploaded: {reason}.", "Choose another path.")
    }

    /// A single file takes the destination's name, unless that ends in a slash.
    fn remote(&self, relative: &Path) -> Result<String> {
        let name = match self.root.file_name() {
            _ if relative != Path::new("") => relative,
            Some(name) if self.destination.ends_with('/') => name.as_ref(),
            _ => return Ok(self.destination.clone()),
        };
        // Either kind of name would change on its way, and could land on another file's.
        if !name.iter().all(|part| part.to_str().is_some_and(|part| !part.contains('\\'))) {
            let fault = "is not Unicode or has a backslash, so a world cannot hold it";
            fail!(Refused, "Nothing was sent: the name {name:?} {fault}.", "Rename it.");
        }
        Ok(format!("{}/{}", self.destination.trim_end_matches('/'), slashed(name)))
    }
}

fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn over(count: u64, limit: u64, unit: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    let cause = format!("There are more than {limit} {unit} to upload. Nothing was sent.");
    Err(failure!(TooLarge, "{cause}", "Upload less, or raise max_{unit}."))
}
