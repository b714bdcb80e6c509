//! Whether an asset will work for those who install it: its scripts parse, its dependencies
//! exist, and all that it requires comes with it.

use std::collections::{BTreeMap, HashMap};

use super::relative;
use crate::engine::manifest::{Draft, MANIFEST};
use crate::engine::{modules, syntax};
use crate::store::assets::NewAsset;
use crate::store::files::{Files, SOURCE, Tree, name};
use crate::store::{
    blobs,
    installed::{Installed, RECORD},
    packages,
};
use crate::{Error, Result};

pub struct Needs<'a> {
    files: &'a Files<'a>,
    user: &'a str,
    /// The assets of this push, by name and by guid.
    own: HashMap<&'a str, &'a NewAsset>,
    installed: &'a BTreeMap<String, Installed>,
}

/// An asset that is installed beside the one that needs it.
struct Neighbour {
    guid: String,
    name: String,
    files: Tree,
}

impl<'a> Needs<'a> {
    pub fn new(
        files: &'a Files,
        user: &'a str,
        drafts: &'a [Draft],
        installed: &'a BTreeMap<String, Installed>,
    ) -> Self {
        let assets = drafts.iter().map(|draft| &draft.asset);
        let own = assets.flat_map(|it| [(it.name.as_str(), it), (it.guid.as_str(), it)]).collect();
        Self { files, user, own, installed }
    }

    /// Gives the asset with guids for its dependencies, and adds what is wrong with it to `problems`.
    pub fn check(&self, draft: &Draft, problems: &mut Vec<String>) -> Result<NewAsset> {
        let mut neighbours = Vec::new();
        for dependency in &draft.asset.dependencies {
            match self.find(dependency) {
                Ok(neighbour) => neighbours.push(neighbour),
                Err(Error::NotFound(why)) => {
                    problems.push(format!("{}: {why}", draft.place_of(dependency)))
                }
                Err(other) => return Err(other),
            }
        }
        let asset = &draft.asset;
        for (file, blob) in asset.files.iter().filter(|(file, _)| syntax::is_luau(file)) {
            let path = format!("{SOURCE}/{}/{file}", asset.name);
            let source = blobs::content(self.files.db, *blob)?;
            if let Some(error) = syntax::check(&path, &source) {
                problems.push(format!("{path}:{}: {}", error.line, error.message));
                continue;
            }
            // With a dependency missing, each require of it would be reported again.
            if neighbours.len() < asset.dependencies.len() {
                continue;
            }
            for (line, module) in syntax::requires(&String::from_utf8_lossy(&source)) {
                let problem = unmet(module, &path, asset, &neighbours);
                problems
                    .extend(problem.map(|why| format!("{path}:{line}: require({module:?}) {why}")));
            }
        }
        let dependencies = neighbours.into_iter().map(|neighbour| neighbour.guid).collect();
        Ok(NewAsset { dependencies, ..asset.clone() })
    }

    /// A name means this world's asset, else the one installed here, else the library's only one.
    fn find(&self, dependency: &str) -> Result<Neighbour> {
        if let Some(NewAsset { guid, name, files, .. }) = self.own.get(dependency) {
            return Ok(Neighbour { guid: guid.clone(), name: name.clone(), files: files.clone() });
        }
        let (db, user) = (self.files.db, self.user);
        let beside = self.installed.get(&format!("{SOURCE}/{dependency}"));
        let elsewhere = || self.installed.iter().find(|(folder, _)| name(folder) == dependency);
        let installed = beside.or_else(|| Some(elsewhere()?.1));
        let guids = match installed {
            Some(installed) => vec![installed.guid.clone()],
            None => packages::named(db, user, dependency)?,
        };
        if guids.len() > 1 {
            return Err(Error::NotFound(format!(
                "several assets are named {dependency:?}; list one by its guid: {}",
                guids.join(", ")
            )));
        }
        match packages::fetch(db, user, guids.first().map_or(dependency, |guid| guid), None) {
            Ok(package) if package.world != self.files.world => {
                Ok(Neighbour { guid: package.guid, name: package.name, files: package.files })
            }
            Err(Error::NotFound(_)) if installed.is_some() => Err(Error::NotFound(format!(
                "the dependency {dependency:?} was withdrawn, or installed from another library; \
                 install a replacement, or delete its {RECORD} to publish it as yours"
            ))),
            // An asset of this world that is not in this push is about to be withdrawn.
            Ok(_) | Err(Error::NotFound(_)) => Err(Error::NotFound(format!(
                "the dependency {dependency:?} is neither a committed folder nor a published asset"
            ))),
            Err(other) => Err(other),
        }
    }
}

/// Why `require(module)` in the file `from` would fail where the asset is installed.
fn unmet(module: &str, from: &str, asset: &NewAsset, neighbours: &[Neighbour]) -> Option<String> {
    let Ok(candidates) = modules::candidates(module, Some(from)) else {
        return Some("names no path".into());
    };
    let folders = neighbours.iter().map(|it| (&it.name, &it.files));
    let folders: Vec<_> = folders.chain([(&asset.name, &asset.files)]).collect();
    let places = || candidates.iter().filter_map(|path| relative(path).split_once('/'));
    let files_of = |folder: &str| folders.iter().find(|(name, _)| *name == folder).map(|it| it.1);
    if places().any(|(folder, file)| files_of(folder).is_some_and(|it| it.contains_key(file))) {
        return None;
    }
    Some(match places().next().map(|(folder, _)| folder) {
        Some(folder) if files_of(folder).is_some() => {
            format!("names no published file of {folder}")
        }
        Some(folder) if !folder.is_empty() => {
            format!("needs {folder:?} under dependencies in {}/{MANIFEST}", asset.name)
        }
        _ => "names a file that is not installed with this asset; put its asset in /source, list \
              it under dependencies, and require it as \"../name\""
            .into(),
    })
}
