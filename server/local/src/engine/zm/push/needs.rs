//! What each asset needs, in the exact versions that it was built with: whatever it requires, and
//! whatever its manifest lists.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use zeromind_common::layout::{LUAU_CONFIG, name_and_type};

use super::super::relative;
use crate::engine::install::{Library, Placed};
use crate::engine::manifest::Draft;
use crate::engine::modules::{Module, Modules, Route, relative_spelling};
use crate::engine::{path, syntax};
use crate::store::assets::NewAsset;
use crate::store::blobs;
use crate::store::files::{Files, SOURCE, Tree, ancestors, is_within, name, parent};
use crate::store::installed::{Installed, RECORD};
use crate::store::packages::{self, Pin};
use crate::{Error, Result};

pub struct Needs<'a> {
    files: &'a Files<'a>,
    library: Library<'a>,
    /// The files that those who install will have, at their paths in this world.
    tree: Tree,
    /// Other worlds' assets and libraries, by their folders.
    installed: BTreeMap<String, Installed>,
    /// The guids of this push's assets, by their folders.
    own: BTreeMap<String, String>,
    /// What `pins_of` has given for each folder. It compares every file there.
    pinned: RefCell<BTreeMap<String, Vec<Pin>>>,
}

/// `Error::NotFound` is a problem with the push, and is added to the others.
fn noting<T>(
    result: Result<T>,
    place: impl Fn() -> String,
    problems: &mut Vec<String>,
) -> Result<Option<T>> {
    match result {
        Err(Error::NotFound(problem) | Error::Invalid(problem)) => {
            problems.push(format!("{}: {problem}", place()));
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl<'a> Needs<'a> {
    pub fn new(
        files: &'a Files,
        library: Library<'a>,
        own: &Tree,
        committed: &Tree,
        installed: BTreeMap<String, Installed>,
    ) -> Result<Self> {
        let mut tree = files.working_tree()?;
        tree.extend(committed.clone());
        tree.retain(|path, _| ancestors(path).any(|folder| installed.contains_key(folder)));
        tree.extend(own.clone());
        Ok(Self {
            files,
            library,
            tree,
            installed,
            own: BTreeMap::new(),
            pinned: RefCell::default(),
        })
    }

    /// Gives the assets with their pins, and the pins of the loose files. Adds whatever would not load to `problems`.
    pub fn settle(
        mut self,
        drafts: &[Draft],
        own: &Tree,
        problems: &mut Vec<String>,
    ) -> Result<(Vec<NewAsset>, Vec<Pin>)> {
        self.own = drafts.iter().map(|draft| (draft.folder(), draft.asset.guid.clone())).collect();
        let mut listed = Vec::new();
        for draft in drafts {
            let mut folders = BTreeSet::new();
            for dependency in &draft.dependencies {
                let found = self.folder_of_listed(dependency, parent(&draft.folder()));
                folders.extend(noting(found, || draft.place_of(dependency), problems)?);
            }
            listed.push(folders);
        }
        // With a dependency missing, each require of it would be reported again.
        if !problems.is_empty() {
            return Ok(Default::default());
        }
        let mut required = BTreeMap::new();
        for (path, blob) in own.iter().filter(|(path, _)| syntax::is_luau(path)) {
            let source = blobs::content(self.files.db, *blob)?;
            required.insert(
                &**path,
                self.required_by(path, &String::from_utf8_lossy(&source), problems)?,
            );
        }
        let loose = self.pins_of_loose_files(&required, problems)?;
        let settle_one = |(draft, listed)| self.with_pins(draft, listed, &required, problems);
        Ok((drafts.iter().zip(listed).map(settle_one).collect::<Result<_>>()?, loose))
    }

    fn pins_of_loose_files(
        &self,
        required: &BTreeMap<&str, Vec<(usize, Module)>>,
        problems: &mut Vec<String>,
    ) -> Result<Vec<Pin>> {
        let (mut needed, mut pins) = (BTreeMap::new(), Vec::new());
        let is_loose = |path: &str| !ancestors(path).any(|folder| self.own.contains_key(folder));
        for (path, modules) in required.iter().filter(|(path, _)| is_loose(path)) {
            for (line, module) in modules {
                needed.extend(
                    self.installed_around(&module.path).map(|folder| (folder, (path, line))),
                );
            }
        }
        for (folder, (path, line)) in needed {
            let found = noting(self.pins_of(folder), || format!("{path}:{line}"), problems)?;
            pins.extend(found.unwrap_or_default());
        }
        Ok(pins)
    }

    fn installed_around<'p>(&self, path: &'p str) -> Option<&'p str> {
        ancestors(path).find(|above| self.installed.contains_key(*above))
    }

    /// Each module that a file requires, with the line that does.
    fn required_by(
        &self,
        path: &str,
        source: &str,
        problems: &mut Vec<String>,
    ) -> Result<Vec<(usize, Module)>> {
        let (modules, mut found) =
            (Modules { files: self.files, tree: Some(&self.tree) }, Vec::new());
        for (line, required) in syntax::requires(source) {
            let module = modules
                .resolve(required, path)
                .map_err(|missing| self.why_not_published(required, path, missing));
            // Zero has that library in every world.
            let is_built_in =
                required.starts_with("@builtin::") || required.starts_with("@builtin/");
            let is_optional = || {
                source.lines().nth(line - 1).is_some_and(|text| {
                    text.split("require").next().is_some_and(|before| before.contains("pcall("))
                })
            };
            if is_built_in || (module.is_err() && is_optional()) {
                continue;
            }
            let module = noting(module, || format!("{path}:{line}"), problems)?;
            found.extend(module.map(|module| (line, module)));
        }
        Ok(found)
    }

    /// For a module that the published files lack. The world may have it all the same.
    fn why_not_published(&self, required: &str, from: &str, missing: Error) -> Error {
        let found = Modules { files: self.files, tree: None }.resolve(required, from);
        match found.as_ref().ok().and_then(|module| path::library_of(&module.path)) {
            Some(library) => Error::NotFound(format!(
                "it needs {library}, which has no {RECORD} to say what version it is; install that \
                 library again with zeromind_install"
            )),
            None => missing,
        }
    }

    fn with_pins(
        &self,
        draft: &Draft,
        mut needed: BTreeSet<String>,
        required: &BTreeMap<&str, Vec<(usize, Module)>>,
        problems: &mut Vec<String>,
    ) -> Result<NewAsset> {
        let folder = draft.folder();
        let mut reach = Some(parent(&folder));
        for path in draft.asset.files.keys().map(|file| format!("{folder}/{file}")) {
            for (line, module) in required.get(&*path).into_iter().flatten() {
                let owner = self.owner_of(module, &path, &folder);
                needed.extend(noting(owner, || format!("{path}:{line}"), problems)?);
                match &module.route {
                    Route::Relative { highest, .. }
                        if path::library_of(&module.path).is_none()
                            && is_within(highest, SOURCE) =>
                    {
                        reach = reach
                            .map(|reach| if is_within(highest, reach) { reach } else { highest })
                    }
                    Route::ByLibraryName => {}
                    _ => reach = None,
                }
            }
        }
        needed.remove(&folder);
        let (mut direct, mut indirect) = (Vec::new(), Vec::new());
        for needed in &needed {
            let pins =
                noting(self.pins_of(needed), || folder.clone(), problems)?.unwrap_or_default();
            direct.extend(pins.first().cloned());
            indirect.extend(pins.into_iter().skip(1));
        }
        Ok(NewAsset {
            dependencies: direct
                .iter()
                .filter(|pin| !pin.is_library())
                .map(|pin| pin.guid.clone())
                .collect(),
            pins: [direct, indirect].concat(),
            reach: reach.map(|reach| reach[SOURCE.len()..].trim_start_matches('/').into()),
            ..draft.asset.clone()
        })
    }

    /// The folder of the asset or library that has `module`, for the file `from` of the asset in `folder`.
    fn owner_of(&self, module: &Module, from: &str, folder: &str) -> Result<String> {
        let path = &module.path;
        if let Route::Relative { config_folder: Some(config), .. } = &module.route
            && !is_within(config, folder)
        {
            return Err(Error::NotFound(format!(
                "its alias is in {config}/{LUAU_CONFIG}, which is not installed with this asset; write require({:?})",
                relative_spelling(from, path)
            )));
        }
        let installed = self.installed_around(path);
        let own = || ancestors(path).find(|above| self.own.contains_key(*above));
        let owner = installed.or(is_within(path, folder).then_some(folder)).or_else(own);
        owner.map(Into::into).ok_or_else(|| {
            Error::NotFound(format!(
                "it requires {path}, which is in no asset and so is not installed with this one; move it \
                 into a folder such as NAME.module"
            ))
        })
    }

    /// The pin of what is in `folder`, and then those of all that this needs from other worlds.
    fn pins_of(&self, folder: &str) -> Result<Vec<Pin>> {
        if let Some(guid) = self.own.get(folder) {
            return Ok(vec![Pin {
                guid: guid.clone(),
                commit: None,
                path: relative(folder).into(),
            }]);
        }
        if let Some(pins) = self.pinned.borrow().get(folder) {
            return Ok(pins.clone());
        }
        let source =
            self.installed.get(folder).map(|record| self.library.source_of(record, folder));
        let Some(source) = source.transpose()?.flatten() else {
            return Err(Error::NotFound(format!(
                "it needs {folder}, which was withdrawn, or installed from another library; install it \
                 again or a replacement, or delete its {RECORD} to publish it as yours"
            )));
        };
        let mut pins = Vec::new();
        for Placed { folder, package } in self.library.with_dependencies(vec![source])? {
            let Some(record) =
                self.installed.get(&folder).filter(|record| record.guid == package.guid)
            else {
                continue;
            };
            for (file, hash) in &record.files {
                let blob = self.tree.get(&format!("{folder}/{file}"));
                if blob.map(|blob| blobs::hash(self.files.db, *blob)).transpose()?.as_ref()
                    != Some(hash)
                {
                    return Err(Error::NotFound(format!(
                        "it needs {folder}, in which you have changed {file}, and others would get it \
                         unchanged; install it again with overwrite = true, or delete its {RECORD} to \
                         publish it as yours"
                    )));
                }
            }
            pins.push(Pin {
                guid: package.guid,
                commit: Some(record.commit.clone()),
                path: relative(&folder).into(),
            });
        }
        self.pinned.borrow_mut().insert(folder.into(), pins.clone());
        Ok(pins)
    }

    /// A name means this world's asset, else the one installed here, else the library's only one.
    /// That one then counts as installed in the folder `beside`, at its latest version.
    fn folder_of_listed(&mut self, dependency: &str, beside: &str) -> Result<String> {
        let is_it = |(folder, guid): &(&String, &String)| {
            let without_type = name_and_type(name(folder)).map(|(name, _)| name);
            [guid, name(folder), relative(folder)].contains(&dependency)
                || without_type == Some(dependency)
        };
        let installed = self.installed.iter().map(|(folder, record)| (folder, &record.guid));
        let own = Vec::from_iter(self.own.iter().filter(is_it));
        let mut here = if own.is_empty() { installed.filter(is_it).collect() } else { own };
        if here.iter().any(|(folder, _)| parent(folder) == beside) {
            here.retain(|(folder, _)| parent(folder) == beside);
        }
        let Library { db, user } = self.library;
        let candidates = match here[..] {
            [] => packages::named(db, user, dependency)?,
            [(folder, _)] => return Ok(folder.clone()),
            _ => here.iter().map(|(folder, _)| relative(folder).into()).collect(),
        };
        if candidates.len() > 1 {
            let list = candidates.join(", ");
            return Err(Error::NotFound(format!(
                "several assets are named {dependency:?}; list one of {list}"
            )));
        }
        let plan = match self.library.plan(
            candidates.first().map_or(dependency, |guid| guid),
            None,
            beside,
        ) {
            Ok(plan) if plan[0].package.world != self.files.world => plan,
            // An asset of this world that is not in this push is about to be withdrawn.
            Ok(_) | Err(Error::NotFound(_)) => {
                return Err(Error::NotFound(format!(
                    "the dependency {dependency:?} is neither a committed folder nor a published asset"
                )));
            }
            Err(other) => return Err(other),
        };
        for Placed { folder, package } in &plan {
            if !self.installed.contains_key(folder) {
                self.installed.insert(folder.clone(), Installed::of(self.files, package)?);
                self.tree.extend(
                    package.files.iter().map(|(file, blob)| (format!("{folder}/{file}"), *blob)),
                );
            }
        }
        Ok(plan[0].folder.clone())
    }
}
