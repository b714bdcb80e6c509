//! The machine that a plan is for. It is passed in, so that any system can be planned on any other.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use zeromind_common::{Environment, child, git};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
}

#[derive(Clone)]
pub struct Machine {
    pub env: Environment,
    pub project: PathBuf,
    /// Our own folder, for the receipt and the backups.
    pub config_dir: PathBuf,
    pub temp_dir: PathBuf,
    /// The running binary.
    pub executable: PathBuf,
}

impl Machine {
    /// The folder that `variable` names, else `default` under the home folder.
    pub(crate) fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.named_path(variable).unwrap_or_else(|| self.in_home(default))
    }

    /// The path that `variable` names. A relative one is given as it is, so that a plan refuses
    /// the files below it.
    pub(crate) fn named_path(&self, variable: &str) -> Option<PathBuf> {
        self.env.path(variable).unwrap_or_else(|_| self.env.get(variable).map(PathBuf::from))
    }

    /// The variables that may have led to this relative path.
    pub(crate) fn variables_behind(&self, path: &Path) -> Vec<String> {
        let names = self.env.variables.keys();
        names
            .filter(|name| self.env.get(name).is_some_and(|it| path.starts_with(it)))
            .cloned()
            .collect()
    }

    pub(crate) fn in_app_data(&self, relative: &str) -> PathBuf {
        below(&self.env.app_data(), relative)
    }

    pub(crate) fn in_local_data(&self, relative: &str) -> PathBuf {
        below(&self.env.local_data(), relative)
    }

    pub(crate) fn in_xdg_config(&self, relative: &str) -> PathBuf {
        below(&self.env.xdg_config(), relative)
    }

    /// A path from a harness's config, as that harness reads it in this project.
    pub(crate) fn resolve(&self, path: &Path) -> PathBuf {
        self.project.join(self.env.expand_home(path))
    }

    pub(crate) fn in_home(&self, relative: &str) -> PathBuf {
        below(&self.env.home, relative)
    }

    pub(crate) fn in_project(&self, relative: &str) -> PathBuf {
        below(&self.project, relative)
    }

    /// The project's folder, by a name that is the same however it was reached.
    pub(crate) fn real_project(&self) -> PathBuf {
        real_or_given(&self.project)
    }

    /// The root of the repository that the project is in, if it is in one.
    pub(crate) fn repository(&self) -> Option<&Path> {
        git::project_root(&self.project, &self.env.home)
    }

    /// The project's folder, and those above it up to the root of its repository.
    pub(crate) fn up_to_repository(&self) -> impl Iterator<Item = &Path> {
        let root = self.repository().unwrap_or(&self.project);
        self.project.ancestors().take_while(move |folder| folder.starts_with(root))
    }

    pub(crate) fn with_project(&self, project: &Path) -> Self {
        Self { project: project.into(), ..self.clone() }
    }

    /// Whether this config belongs to a Flatpak app, which has its own `/usr` and `XDG_CONFIG_HOME`.
    pub(crate) fn is_in_flatpak(&self, config: &Path) -> bool {
        config.starts_with(self.in_home(".var/app"))
    }

    pub(crate) fn real_home(&self) -> PathBuf {
        real_or_given(&self.env.home)
    }

    pub(crate) fn is_at_home(&self) -> bool {
        self.real_home() == self.real_project()
    }

    /// Where `path` leads, if it passes through a link below the home or the project.
    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let base = [&self.project, &self.env.home].into_iter().find(|it| path.starts_with(it));
        let mut parts = path.ancestors().take_while(|part| base.is_none_or(|base| part != base));
        parts.any(Path::is_symlink).then(|| real_or_given(path))
    }

    pub(crate) fn has_program(&self, name: &str) -> bool {
        self.programs(name).next().is_some()
    }

    pub fn trusted_path(&self) -> OsString {
        child::path_outside(&self.env, self.repository().unwrap_or(&self.project))
    }

    /// The file to start for a command, from the home folder. On Windows, `npx` gives `npx.cmd`.
    /// `own_path` is the `PATH` of an entry that sets one.
    pub fn find_program(&self, command: &str, own_path: Option<&str>) -> Option<PathBuf> {
        let path = own_path.map_or_else(|| self.trusted_path(), OsString::from);
        which::which_in(command, Some(path), &self.env.home).ok()
    }

    /// Every program of this name on `PATH`.
    pub(crate) fn programs(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        which::which_in_all(name, self.env.get("PATH"), &self.project).into_iter().flatten()
    }
}

pub(crate) fn real_or_given(path: &Path) -> PathBuf {
    crate::files::real_path(path).unwrap_or_else(|_| path.into())
}

/// Joins part by part, so that the path has the system's own separator throughout.
pub(crate) fn below(base: &Path, relative: &str) -> PathBuf {
    let mut path = base.to_path_buf();
    path.extend(relative.split_terminator('/'));
    path
}
