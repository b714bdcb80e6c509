//! The folder that a client works in. Editors start a server in the home folder, and name their
//! project only afterwards.

use std::{
    env,
    path::{Path, PathBuf},
};

use zeromind_common::{Environment, files::real_path};

use super::{PROJECT_FILE, Result, excerpt, fail};

const VARIABLE: &str = "ZEROMIND_PROJECT";

#[derive(Clone)]
pub struct ProjectFolder {
    path: PathBuf,
    source: FolderSource,
}

/// How the folder became known, which decides how far it can be taken for the project.
#[derive(Clone, Copy, PartialEq)]
enum FolderSource {
    /// The user named it, or typed a command in it. Nothing overrides that.
    User,
    Client,
    /// The server was started there. That counts unless it is the home folder, or above.
    Start,
    /// The server was started there by a client whose project may be another.
    Unknown,
    /// The client has several folders open that each name a world.
    Rivalled,
}

impl ProjectFolder {
    /// For a command.
    pub fn current() -> Self {
        Self::at(env::current_dir().unwrap_or_else(|_| ".".into()))
    }

    pub fn at(path: PathBuf) -> Self {
        Self { path, source: FolderSource::User }
    }

    /// For a server: the folder that its entry names, or else the one that it was started in.
    pub fn of_server() -> Self {
        // A placeholder that the harness did not fill in is no absolute path, and names nothing.
        let named = Environment::of_process().path(VARIABLE).ok().flatten();
        let started_in = || Self { source: FolderSource::Start, ..Self::current() };
        named.filter(|folder| folder.is_dir()).map_or_else(started_in, Self::at)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The project among the folders that the client has open. This one stays if it is in one of them.
    pub(crate) fn among(&self, open: &[PathBuf]) -> Self {
        let mut open: Vec<_> = open.iter().filter_map(|folder| real_path(folder).ok()).collect();
        open.retain(|folder| folder.is_dir());
        if open.is_empty() || self.source == FolderSource::User {
            return self.clone();
        }
        let here = real_path(&self.path);
        if here.is_ok_and(|here| open.iter().any(|folder| here.starts_with(folder))) {
            return Self { source: FolderSource::Client, ..self.clone() };
        }
        if open.len() > 1 {
            open.retain(|folder| folder.join(PROJECT_FILE).is_file());
        }
        match &open[..] {
            [only] => Self { path: only.clone(), source: FolderSource::Client },
            [] => self.doubted(),
            _ => Self { source: FolderSource::Rivalled, ..self.clone() },
        }
    }

    /// For a client that starts us in a folder which says nothing of its project.
    pub(crate) fn doubted(&self) -> Self {
        let source = if self.source == FolderSource::User {
            FolderSource::User
        } else {
            FolderSource::Unknown
        };
        Self { source, ..self.clone() }
    }

    pub(crate) fn has_rival_projects(&self) -> bool {
        self.source == FolderSource::Rivalled
    }

    /// Refuses a relative path that would be looked for in some other folder than the agent means.
    pub(crate) fn resolve(&self, path: &Path) -> Result<PathBuf> {
        if path.is_relative() && !self.is_the_project() {
            let path = excerpt(&path.to_string_lossy(), 200);
            fail!(
                InvalidArgument,
                "{path:?} is a relative path, and the MCP client has not said which project this is.",
                "Give the absolute path, or have the user set {VARIABLE} in this server's entry."
            );
        }
        Ok(self.path.join(path))
    }

    fn is_the_project(&self) -> bool {
        let holds_home = |folder: PathBuf| {
            real_path(&Environment::of_process().home).is_ok_and(|home| home.starts_with(folder))
        };
        match self.source {
            FolderSource::User | FolderSource::Client => true,
            FolderSource::Start => !real_path(&self.path).map_or(true, holds_home),
            FolderSource::Unknown | FolderSource::Rivalled => false,
        }
    }
}
