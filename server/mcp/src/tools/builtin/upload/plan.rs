//! Lists what an upload will send, and checks the limits before anything is sent.

use std::path::{Path, PathBuf};

use zeromind_common::{
    Environment,
    files::real_path,
    secrets::{self, Places},
};

use crate::base::{Failure, FileNote, ProjectFolder, Result, fail, failure};
use crate::sync::{Exclusion, Inclusion, Rules, Walk, Walked};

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
pub(super) struct UploadPlan {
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

    pub fn plan(self) -> Result<UploadPlan> {
        if let Some(reason) = self.places.in_named_path(&self.root) {
            return Err(self.refusal(&reason.to_string()));
        }
        let root = real_path(&self.root).map_err(|error| Failure::file(&self.root, error))?;
        let metadata = root.metadata().map_err(|error| Failure::file(&root, error))?;
        if metadata.is_dir() {
            return self.plan_folder(&root);
        }
        let irregular = (!metadata.is_file()).then(|| "it is not a regular file".into());
        if let Some(reason) = irregular.or_else(|| self.secret_in(&root)) {
            return Err(self.refusal(&reason));
        }
        over(metadata.len(), self.max_bytes, "bytes")?;
        let file =
            File { remote: self.remote_of_single_file()?, local: root, bytes: metadata.len() };
        Ok(UploadPlan { files: vec![file], skipped: Vec::new() })
    }

    fn plan_folder(&self, root: &Path) -> Result<UploadPlan> {
        let (mut plan, mut total, rules) = (UploadPlan::default(), 0, Rules::for_upload()?);
        for Walked { path, file, inclusion } in
            Walk::new(root, &rules, &self.places).map_err(|error| Failure::file(root, error))?
        {
            let reason = match inclusion {
                Inclusion::Folder | Inclusion::Skipped(Exclusion::Expected) => continue,
                Inclusion::Skipped(Exclusion::Misnamed(fault)) => {
                    fail!(Refused, "Nothing was sent: the name {path:?} {fault}.", "Rename it.")
                }
                Inclusion::Skipped(Exclusion::Failed(reason)) => {
                    fail!(FileError, "Nothing was sent: {path:?} cannot be read: {reason}.")
                }
                Inclusion::Skipped(exclusion) => exclusion.reason(&path),
                Inclusion::Included { metadata, .. } => match self.secret_in(&file) {
                    Some(reason) => reason,
                    None => {
                        total += metadata.len();
                        plan.files.push(File {
                            remote: self.remote(&path),
                            local: file,
                            bytes: metadata.len(),
                        });
                        over(plan.files.len() as u64, self.max_files, "files")?;
                        over(total, self.max_bytes, "bytes")?;
                        continue;
                    }
                },
            };
            plan.skipped.push(FileNote { path, reason });
        }
        Ok(plan)
    }

    fn secret_in(&self, file: &Path) -> Option<String> {
        // A file that cannot be read here cannot be sent either, and is reported then.
        let reason = self.places.in_location(file).or_else(|| secrets::in_file(file).ok()?)?;
        Some(reason.to_string())
    }

    fn refusal(&self, reason: &str) -> Failure {
        let path = self.root.display();
        failure!(Refused, "{path} is not uploaded: {reason}.", "Choose another path.")
    }

    fn remote(&self, path: &str) -> String {
        format!("{}/{path}", self.destination.trim_end_matches('/'))
    }

    /// It takes the destination's name, unless that ends in a slash.
    fn remote_of_single_file(&self) -> Result<String> {
        let Some(name) = self.root.file_name().filter(|_| self.destination.ends_with('/')) else {
            return Ok(self.destination.clone());
        };
        // Either kind of name would change on its way, and could land on another file's.
        match name.to_str().filter(|name| !name.contains('\\')) {
            Some(name) => Ok(self.remote(name)),
            None => fail!(
                Refused,
                "Nothing was sent: the name {name:?} is not Unicode or has a backslash.",
                "Rename it."
            ),
        }
    }
}

fn over(count: u64, limit: u64, unit: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    let cause = format!("There are more than {limit} {unit} to upload. Nothing was sent.");
    Err(failure!(TooLarge, "{cause}", "Upload less, or raise max_{unit}."))
}
