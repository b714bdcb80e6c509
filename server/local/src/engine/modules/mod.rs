//! Finds the file that a `require` names: among a world's files, or among those of a commit.

mod navigation;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::json;
use zeromind_common::layout::{LUAU_CONFIG, luau_stem, name_and_type};

use super::path::{self, LIBS};
use super::syntax;
use crate::store::blobs::{self, Blob};
use crate::store::files::{Files, SOURCE, Tree, ancestors, is_within, name, parent};
use crate::{Error, Result};

/// The files in which modules are looked for.
pub struct Modules<'a> {
    pub files: &'a Files<'a>,
    /// Stands in for the working files.
    pub tree: Option<&'a Tree>,
}

pub struct Module {
    pub path: String,
    pub route: Route,
}

/// How a `require` got to its module, which says where else it would work.
pub enum Route {
    Relative {
        /// The folder nearest to the root that it passes through.
        highest: String,
        /// The folder of the `.luaurc` that has its alias.
        config_folder: Option<String>,
    },
    FromRoot,
    ByLibraryName,
}

impl Modules<'_> {
    /// `from` is the file that asks.
    pub fn resolve(&self, required: &str, from: &str) -> Result<Module> {
        let found = self.find(required, from);
        let Err(Error::NotFound(cause)) = found else { return found };
        let hint =
            self.other_spelling(required, from).map(|other| format!(". Write require({other:?})"));
        Err(Error::NotFound(format!("no module '{required}': {cause}{}", hint.unwrap_or_default())))
    }

    fn find(&self, required: &str, from: &str) -> Result<Module> {
        if let Some((library, dotted)) =
            required.strip_prefix('@').and_then(|rest| rest.split_once("::"))
        {
            let (folder, mut found) = (self.library(library, from)?, BTreeSet::new());
            self.follow_dotted(&folder, &Vec::from_iter(dotted.split('.')), &mut found)?;
            let path = only(found, || format!("{folder} has nothing of that name"))?;
            return Ok(Module { path, route: Route::ByLibraryName });
        }
        let (place, route) = if required.starts_with(['.', '@']) {
            self.follow_standard(required, from)?
        } else {
            // A library's files were written for a world whose `/source` is now the library's folder.
            let (place, root) = (path::parse(required)?, libraries_around(from).next());
            let moved = root
                .filter(|_| is_within(&place, SOURCE))
                .map(|root| root.to_owned() + &place[SOURCE.len()..]);
            (moved.unwrap_or(place), Route::FromRoot)
        };
        let path = only(self.files_at(&place)?, || {
            format!("there is neither {place}.luau nor {place}/init.luau")
        })?;
        Ok(Module { path, route })
    }

    fn follow_standard(&self, required: &str, from: &str) -> Result<(String, Route)> {
        let start = place_of(from);
        let uses_alias = required.starts_with('@') && !required.starts_with("@self/");
        let mut configs = HashMap::new();
        for folder in ancestors(start).filter(|_| uses_alias) {
            let path = format!("{folder}/{LUAU_CONFIG}");
            if let Some(blob) = self.blob(&path)? {
                configs
                    .insert(folder.into(), aliases(&path, &blobs::content(self.files.db, blob)?)?);
            }
        }
        let trip = navigation::follow(required, start, configs).map_err(|error| {
            let said = error.to_string();
            let first_line = said.lines().next().unwrap_or_default();
            Error::NotFound(
                first_line.split_once("\": ").map_or(first_line, |(_, cause)| cause).into(),
            )
        })?;
        Ok(match trip.unknown_alias {
            Some(alias) => {
                let folder = self.library(&alias, from)?;
                (path::parse(&format!("{folder}{}", trip.place))?, Route::ByLibraryName)
            }
            None => {
                let route =
                    Route::Relative { highest: trip.highest, config_folder: trip.config_folder };
                (path::parse(&trip.place)?, route)
            }
        })
    }

    /// The folder of a library. One that the asking library has brought along comes first.
    fn library(&self, library: &str, from: &str) -> Result<String> {
        let wanted = format!("@{library}");
        let inner = libraries_around(from).map(|folder| format!("{folder}/libs"));
        for libs in inner.chain([LIBS.into()]) {
            let names = self.names_in(&libs)?;
            let alike = names.iter().filter(|name| name.eq_ignore_ascii_case(&wanted));
            if let Some(name) = alike.max_by_key(|name| **name == wanted) {
                return Ok(format!("{libs}/{name}"));
            }
        }
        Err(Error::NotFound(match library {
            "builtin" => {
                "@builtin is the Zero engine's own library, and this engine does not have it".into()
            }
            _ => format!("{wanted} is neither a library in {LIBS} nor an alias in a {LUAU_CONFIG}"),
        }))
    }

    /// In a dotted path, an asset's folder may be named with its type or without.
    fn follow_dotted(
        &self,
        place: &str,
        parts: &[&str],
        found: &mut BTreeSet<String>,
    ) -> Result<()> {
        if parts.is_empty() {
            found.extend(self.files_at(place)?);
            return Ok(());
        }
        for child in self.names_in(place)? {
            let stem = luau_stem(&child).unwrap_or(&child);
            let without_type = name_and_type(&child).map(|(name, _)| name);
            for spelling in [stem].into_iter().chain(without_type) {
                if let Some(rest) = parts.strip_prefix(&Vec::from_iter(spelling.split('.'))[..]) {
                    self.follow_dotted(&format!("{place}/{stem}"), rest, found)?;
                }
            }
        }
        Ok(())
    }

    /// The files that are the module at `place`. A name may also have its ending.
    fn files_at(&self, place: &str) -> Result<BTreeSet<String>> {
        let as_written = luau_stem(place).map(|_| "");
        let mut found = BTreeSet::new();
        for ending in [".luau", ".lua", "/init.luau", "/init.lua"].into_iter().chain(as_written) {
            let path = format!("{place}{ending}");
            found.extend(self.blob(&path)?.map(|_| path));
        }
        Ok(found)
    }

    /// What the author most likely meant: a path from the folder of `init.luau`, or an asset's folder.
    fn other_spelling(&self, required: &str, from: &str) -> Option<String> {
        let is_init = place_of(from) == parent(from);
        let from_folder = match required.split_once('/') {
            Some((".", rest)) if is_init => format!("@self/{rest}"),
            Some(("..", rest)) if is_init && rest.starts_with("../") => rest.into(),
            Some(("..", rest)) if is_init => format!("./{rest}"),
            _ => required.into(),
        };
        let spellings = [required.into(), from_folder].into_iter();
        let mut spellings =
            spellings.flat_map(|spelling: String| [format!("{spelling}.module"), spelling]);
        spellings.find(|spelling| spelling != required && self.find(spelling, from).is_ok())
    }

    fn blob(&self, path: &str) -> Result<Option<Blob>> {
        self.tree.map_or_else(|| self.files.blob(path), |tree| Ok(tree.get(path).copied()))
    }

    /// Empty for what is no folder.
    fn names_in(&self, folder: &str) -> Result<BTreeSet<String>> {
        let Some(tree) = self.tree else {
            let is_folder = self.files.stat(folder)?.is_some_and(|entry| entry.is_folder());
            let children = if is_folder { self.files.children(folder)? } else { Vec::new() };
            return Ok(children.iter().map(|entry| entry.name().into()).collect());
        };
        let inside = tree.range(format!("{folder}/")..format!("{folder}0"));
        Ok(inside
            .filter_map(|(path, _)| path[folder.len() + 1..].split('/').next())
            .map(Into::into)
            .collect())
    }
}

/// The `require` by which `from` gets the file `to` wherever both are moved together.
pub fn relative_spelling(from: &str, to: &str) -> String {
    let (start, end) = (place_of(from), place_of(to));
    match path::between(start, end).split_once('/') {
        Some(("..", rest)) if rest.starts_with("../") => rest.into(),
        Some(("..", rest)) => format!("./{rest}"),
        _ => format!("@self/{}", path::between(start, end)),
    }
}

/// A file's place in the tree of modules.
fn place_of(file: &str) -> &str {
    let stem = luau_stem(file).unwrap_or(file);
    stem.strip_suffix("/init").unwrap_or(stem)
}

/// The folders of the libraries that hold a file, the innermost first.
fn libraries_around(file: &str) -> impl Iterator<Item = &str> {
    let is_in_library = path::library_of(file).is_some();
    ancestors(file).filter(move |folder| {
        is_in_library && name(folder).starts_with('@') && name(parent(folder)) == "libs"
    })
}

fn only(mut found: BTreeSet<String>, why_none: impl Fn() -> String) -> Result<String> {
    match (found.pop_first(), found.pop_first()) {
        (Some(path), None) => Ok(path),
        (Some(one), Some(other)) => {
            Err(Error::NotFound(format!("it could be {one} or {other}; rename one")))
        }
        _ => Err(Error::NotFound(why_none())),
    }
}

/// The aliases of a `.luaurc` as plain JSON. mlua would run any other text as Luau.
fn aliases(path: &str, content: &[u8]) -> Result<Vec<u8>> {
    #[derive(Default, Deserialize)]
    struct Config {
        #[serde(default)]
        aliases: BTreeMap<String, String>,
    }
    let config = syntax::parse_json::<Option<Config>>(content);
    let Config { mut aliases } = config
        .map_err(|cause| Error::Invalid(format!("cannot read {path}: {cause}")))?
        .unwrap_or_default();
    // Editors take a bare folder as relative to the file, and Luau itself as a path of the host's.
    for target in aliases.values_mut().filter(|target| !target.starts_with(['/', '@'])) {
        target.insert_str(0, "./");
    }
    Ok(json!({ "aliases": aliases }).to_string().into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::files::StepTag;

    #[test]
    fn each_form_leads_to_its_file_or_says_why_not() {
        let db = rusqlite::Connection::open_in_memory().unwrap();
        db.execute_batch(
            "CREATE TABLE blobs (id, content);
             INSERT INTO blobs VALUES (1, CAST(char(0xfeff) || '// Ours.
                 {\"aliases\": {\"Pkg\": \"a.module\", \"other\": \"@pkg/part\",}}' AS BLOB))",
        )
        .unwrap();
        let paths = ".luaurc a.module/init.luau a.module/part.luau b.lua two.luau two/init.luau \
                     libs/@Lib/modules/c.module/init.luau libs/@Lib/d.luau libs/@Lib/e.x/init.luau \
                     libs/@Lib/e.y/init.luau libs/@Lib/libs/@in/f.luau libs/@in/f.luau";
        let tree = paths.split_whitespace().map(|path| (format!("/source/{path}"), 1)).collect();
        let files = Files { db: &db, world: "", step: &StepTag::new("") };
        for (from, required, expected) in [
            ("a.module/init.luau", "./b", "/source/b.lua"),
            ("a.module/init.luau", "@self/part", "/source/a.module/part.luau"),
            ("a.module/part.luau", "./init", "/source/a.module/init.luau"),
            ("a.module/part.luau", "./", "/source/a.module/init.luau"),
            ("a.module/part.luau", "../b.lua", "/source/b.lua"),
            ("b.lua", "/zero/source/a.module", "/source/a.module/init.luau"),
            ("b.lua", "a.module/part", "/source/a.module/part.luau"),
            ("b.lua", "@pkg", "/source/a.module/init.luau"),
            ("b.lua", "@other", "/source/a.module/part.luau"),
            ("b.lua", "@Lib::modules.c", "/source/libs/@Lib/modules/c.module/init.luau"),
            ("b.lua", "@Lib::e.y", "/source/libs/@Lib/e.y/init.luau"),
            ("b.lua", "@Lib/d", "/source/libs/@Lib/d.luau"),
            ("b.lua", "@in::f", "/source/libs/@in/f.luau"),
            ("libs/@Lib/d.luau", "@in::f", "/source/libs/@Lib/libs/@in/f.luau"),
            ("libs/@Lib/d.luau", "/source/e.x", "/source/libs/@Lib/e.x/init.luau"),
            ("libs/@Lib/d.luau", "/source/b", "nor /source/libs/@Lib/b/init.luau"),
            ("a.module/init.luau", "./part", "Write require(\"@self/part\")"),
            ("a.module/init.luau", "../b", "Write require(\"./b\")"),
            ("b.lua", "./a", "Write require(\"./a.module\")"),
            ("b.lua", "./two", "rename one"),
            ("b.lua", "@Lib::e", "rename one"),
            ("b.lua", "@none/a", "nor an alias in a .luaurc"),
            ("b.lua", "../../../a", "could not get parent of component \"..\""),
        ] {
            let found = Modules { files: &files, tree: Some(&tree) }
                .resolve(required, &format!("/source/{from}"));
            let said = found.map_or_else(|error| error.to_string(), |module| module.path);
            assert!(said.ends_with(expected), "{required} in {from}: {said}");
        }
    }

    #[test]
    fn a_relative_spelling_is_standard_luaus() {
        for (from, to, spelling) in [
            ("/s/a/init.luau", "/s/b/init.luau", "./b"),
            ("/s/a/init.luau", "/s/a/c.luau", "@self/c"),
            ("/s/a/c.luau", "/s/b/d.lua", "../b/d"),
        ] {
            assert_eq!(relative_spelling(from, to), spelling);
        }
    }
}
