//! Lists what an upload will send, and checks the limits before anything is sent.

use std::{
    fs,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::{LeftOut, secrets};
use crate::{Failure, Result};

pub(super) struct Survey {
    pub root: PathBuf,
    pub destination: String,
    pub config_dir: PathBuf,
    pub max_bytes: u64,
    pub max_files: u64,
}

pub(super) struct File {
    pub local: PathBuf,
    pub remote: String,
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct Plan {
    pub files: Vec<File>,
    pub skipped: Vec<LeftOut>,
}

impl Survey {
    pub fn plan(self) -> Result<Plan> {
        let root =
            fs::canonicalize(&self.root).map_err(|error| Failure::file(&self.root, error))?;
        let config_dir = fs::canonicalize(&self.config_dir).ok();
        let (mut plan, mut total) = (Plan::default(), 0);
        let mut walk = WalkDir::new(&root).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let unreadable = |error: walkdir::Error| {
                let path = error.path().unwrap_or(&root).to_owned();
                Failure::file(&path, error.into())
            };
            let entry = entry.map_err(unreadable)?;
            let relative = slashed(entry.path().strip_prefix(&root).unwrap_or(entry.path()));
            if let Some(reason) = reason_to_skip(&entry, config_dir.as_deref()) {
                if entry.depth() == 0 {
                    let message = format!("{} is not uploaded: {reason}.", self.root.display());
                    return Err(Failure::new("refused", message + " Choose another path."));
                }
                plan.skipped.push(LeftOut { path: relative, reason: reason.to_owned() });
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
            } else if entry.file_type().is_file() {
                let bytes = entry.metadata().map_err(unreadable)?.len();
                total += bytes;
                plan.files.push(File {
                    remote: self.remote(&relative),
                    local: entry.into_path(),
                    bytes,
                });
                over(plan.files.len() as u64, self.max_files, "files")?;
                over(total, self.max_bytes, "bytes")?;
            }
        }
        Ok(plan)
    }

    /// A single file takes the destination's name, unless that ends in a slash.
    fn remote(&self, relative: &str) -> String {
        let folder = self.destination.trim_end_matches('/');
        match (relative, self.root.file_name()) {
            ("", Some(name)) if self.destination.ends_with('/') => {
                format!("{folder}/{}", name.display())
            }
            ("", _) => self.destination.clone(),
            _ => format!("{folder}/{relative}"),
        }
    }
}

fn reason_to_skip(entry: &DirEntry, config_dir: Option<&Path>) -> Option<&'static str> {
    let kind = entry.file_type();
    let is_ours = config_dir
        .is_some_and(|folder| entry.path() == folder || entry.path().parent() == Some(folder));
    if is_ours && (kind.is_dir() || entry.depth() == 0) {
        Some(secrets::IDENTITY)
    } else if kind.is_symlink() {
        Some("link")
    } else if !kind.is_dir() && !kind.is_file() {
        Some("not a regular file")
    } else {
        // A folder that was asked for by name is meant, even if it is called node_modules.
        let by_name = secrets::by_name(&entry.file_name().to_string_lossy());
        let by_name = by_name.filter(|_| entry.depth() > 0 || kind.is_file());
        by_name.or_else(|| kind.is_file().then(|| secrets::by_content(entry.path()))?)
    }
}

fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn over(count: u64, limit: u64, unit: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    let advice = format!("Nothing was sent. Upload less, or raise max_{unit}.");
    Err(Failure::new(
        "too_large",
        format!("There are more than {limit} {unit} to upload. {advice}"),
    ))
}
