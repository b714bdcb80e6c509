//! What an install consists of, and where each part goes.
//!
//! A dependency keeps the place that it had beside the asset in its author's world. So each relative
//! `require` still leads to it, for an editor too.

use std::collections::HashSet;

use rusqlite::Connection;

use crate::engine::path;
use crate::store::files::{SOURCE, is_within, name, parent};
use crate::store::installed::{Installed, RECORD};
use crate::store::packages::{self, Package, Pin};
use crate::{Error, Result};

pub struct Placed {
    pub folder: String,
    pub package: Package,
}

/// The assets that a user may install.
#[derive(Clone, Copy)]
pub struct Library<'a> {
    pub db: &'a Connection,
    pub user: &'a str,
}

impl Placed {
    /// At the path that it has in its own world.
    fn at_home(package: Package) -> Self {
        Self { folder: format!("{SOURCE}/{}", package.path), package }
    }

    /// Where this has what its own world had at `path`.
    fn counterpart(&self, path: &str) -> Result<String> {
        let [home, other] = [&self.package.path, path].map(|path| format!("{SOURCE}/{path}"));
        path::resolve(&self.folder, &path::between(&home, other.trim_end_matches('/')))
    }

    pub fn folder_of(&self, pin: &Pin) -> Result<String> {
        if pin.is_library() {
            Ok(format!("{SOURCE}/{}", pin.path))
        } else {
            self.counterpart(&pin.path)
        }
    }
}

impl Library<'_> {
    /// An asset, and then all that it needs, as they go into the folder `at`.
    pub fn plan(self, guid: &str, commit: Option<&str>, at: &str) -> Result<Vec<Placed>> {
        let asset = packages::fetch(self.db, self.user, guid, commit)?;
        let mut plan = self.with_dependencies(vec![Placed::at_home(asset)])?;
        let mut base = parent(&plan[0].folder).to_owned();
        for placed in plan.iter().filter(|placed| !placed.package.is_library()) {
            let reach = match &placed.package.reach {
                Some(reach) => placed.counterpart(reach)?,
                None if at == SOURCE => SOURCE.into(),
                None => {
                    return Err(Error::Invalid(format!(
                        "nothing was installed: {} requires files by their paths from {SOURCE}, so it \
                         works only there; leave out at",
                        placed.package.name
                    )));
                }
            };
            while !is_within(&reach, &base) || !is_within(parent(&placed.folder), &base) {
                base = parent(&base).into();
            }
        }
        for placed in plan.iter_mut().filter(|placed| !placed.package.is_library()) {
            placed.folder = path::resolve(at, &path::between(&base, &placed.folder))?;
        }
        Ok(plan)
    }

    /// A world's push as one package: its assets, its loose files, and all that they need.
    pub fn whole_world(self, world: &str, commit: Option<&str>) -> Result<Package> {
        let (mut whole, assets) = packages::fetch_world(self.db, self.user, world, commit)?;
        let mut parts = Vec::from_iter(assets.into_iter().map(Placed::at_home));
        for pin in std::mem::take(&mut whole.pins) {
            let folder = format!("{SOURCE}/{}", pin.path);
            if parts.iter().all(|part| part.folder != folder) {
                parts.push(Placed { folder, package: self.pinned(&pin, &whole)? });
            }
        }
        for Placed { folder, package } in self.with_dependencies(parts)? {
            let folder = path::between(SOURCE, &folder);
            whole.files.extend(
                package.files.into_iter().map(|(path, blob)| (format!("{folder}/{path}"), blob)),
            );
        }
        whole.files.remove(RECORD);
        Ok(whole)
    }

    /// An asset or a whole world, as `guid` says.
    pub fn package(self, guid: &str, commit: Option<&str>) -> Result<Package> {
        if guid.starts_with("wld_") {
            self.whole_world(guid, commit)
        } else {
            packages::fetch(self.db, self.user, guid, commit)
        }
    }

    /// The version that is installed in `folder`. `None` if this library does not have it.
    pub fn source_of(self, installed: &Installed, folder: &str) -> Result<Option<Placed>> {
        match self.package(&installed.guid, Some(&installed.commit)) {
            Ok(package) => Ok(Some(Placed { folder: folder.into(), package })),
            Err(Error::NotFound(_) | Error::Invalid(_)) => Ok(None),
            Err(other) => Err(other),
        }
    }

    /// Adds the dependencies, nearest first. Of two versions for one folder, the nearer counts.
    pub fn with_dependencies(self, mut plan: Vec<Placed>) -> Result<Vec<Placed>> {
        let mut taken: HashSet<_> = plan
            .iter()
            .map(|placed| (placed.folder.clone(), placed.package.guid.clone()))
            .collect();
        let mut next = 0;
        while let Some(placed) = plan.get(next) {
            let mut needed = Vec::new();
            for pin in &placed.package.pins {
                let folder = placed.folder_of(pin)?;
                if taken.insert((folder.clone(), pin.guid.clone())) {
                    needed.push(Placed { package: self.pinned(pin, &placed.package)?, folder });
                }
            }
            for new in needed {
                if let Some(other) = plan.iter().find(|other| other.folder == new.folder) {
                    return Err(Error::Invalid(format!(
                        "nothing was installed: it needs two assets named {}, {} and {}, and one \
                         folder cannot hold both",
                        name(&new.folder),
                        other.package.guid,
                        new.package.guid
                    )));
                }
                plan.push(new);
            }
            next += 1;
        }
        Ok(plan)
    }

    pub fn pinned(self, pin: &Pin, dependent: &Package) -> Result<Package> {
        let commit = pin.commit.as_deref().unwrap_or(&dependent.commit);
        self.package(&pin.guid, Some(commit)).map_err(|cause| match cause {
            Error::NotFound(cause) => Error::NotFound(format!(
                "nothing was installed: a dependency of {} is withdrawn or private: {cause}",
                dependent.name
            )),
            other => other,
        })
    }
}
