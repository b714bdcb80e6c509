//! `zeromind.toml`, which says what world a folder belongs to. It is committed, so it may be a
//! stranger's: it can choose a world and the local stack, and nothing else.

use std::{
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use toml_edit::{DocumentMut, Item, value};
use zeromind_common::{
    Environment, capped,
    files::{Access, Staged, real_path},
};

use super::{Binding, Bindings, Destination, Failure, MAIN_BRANCH, Result, excerpt, fail, failure};

pub const PROJECT_FILE: &str = "zeromind.toml";
const FORMAT_VERSION: i64 = 1;
const MAX_MIB: u64 = 1;
const KEYS: [&str; 7] = ["version", "world", "name", "branch", "local", "ignore", "include"];
const NEW_FILE: &str =
    "# The world that `zeromind sync` keeps this folder the same as. Commit this file.\n";

#[derive(Clone)]
pub struct ProjectFile {
    /// The real path of the folder that holds it.
    pub folder: PathBuf,
    /// A guid, or a name.
    pub world: String,
    /// Each machine has its own local stack, so a local world is also looked for by this.
    pub name: Option<String>,
    pub(crate) branch: Option<String>,
    pub local: bool,
    pub(crate) ignore: Vec<String>,
    pub(crate) include: Vec<String>,
    /// Whether the world, its name and the branch are those that the folder is bound to on this machine.
    pub(crate) is_bound: bool,
}

impl ProjectFile {
    /// The one in `folder` or above it. The home folder is no one project, so the search ends below it.
    pub fn nearest(folder: &Path) -> Result<Option<Self>> {
        let Ok(folder) = std::path::absolute(folder).and_then(|it| real_path(&it)) else {
            return Ok(None);
        };
        let home = real_path(&Environment::of_process().home).ok();
        let mut above = folder.ancestors().take_while(|it| Some(*it) != home.as_deref());
        above.find_map(|folder| Self::in_folder(folder).transpose()).transpose()
    }

    pub(crate) fn in_folder(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(PROJECT_FILE);
        let Some(text) = read(&path)? else { return Ok(None) };
        let document = parse(&path, &text)?;
        let invalid = |why: String| invalid(&path, &why);
        match document.get("version").and_then(Item::as_integer) {
            Some(FORMAT_VERSION) => {}
            Some(newer) if newer > FORMAT_VERSION => {
                let path = path.display();
                fail!(NewerFormat, "{path} has version {newer}.", "Update zeromind.")
            }
            _ => return Err(invalid(format!("it needs the line `version = {FORMAT_VERSION}`"))),
        }
        if let Some((key, _)) = document.iter().find(|(key, _)| !KEYS.contains(key)) {
            let key = excerpt(key, 40);
            return Err(invalid(format!("it has no key {key:?}; it takes {}", KEYS.join(", "))));
        }
        let text_of = |item: &Item| item.as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        let texts_of =
            |item: &Item| item.as_array()?.iter().map(|it| Some(it.as_str()?.into())).collect();
        let patterns =
            |key| optional(&document, key, "a list of strings", texts_of).map_err(invalid);
        let world = optional(&document, "world", "a string", text_of).map_err(invalid)?;
        Ok(Some(Self {
            folder: folder.into(),
            world: world.ok_or_else(|| invalid("it needs `world`, a guid or a name".into()))?,
            name: optional(&document, "name", "a string", text_of).map_err(invalid)?,
            local: optional(&document, "local", "true or false", Item::as_bool).map_err(invalid)?
                == Some(true),
            branch: optional(&document, "branch", "a string", text_of).map_err(invalid)?,
            ignore: patterns("ignore")?.unwrap_or_default(),
            include: patterns("include")?.unwrap_or_default(),
            is_bound: false,
        }))
    }

    pub(crate) fn world_and_branch(&self) -> (String, Option<String>) {
        (self.world.clone(), self.branch.clone())
    }

    /// Whether it still names what it did when the binding was made.
    pub(crate) fn upholds(&self, binding: &Binding) -> bool {
        binding.in_project_file == self.world_and_branch()
    }

    /// What the file means on this machine. A local world has another guid on each, and a worktree may
    /// have a world of its own.
    pub(crate) fn with_binding(self, bindings: &Bindings) -> Result<Self> {
        let binding = bindings.of_folder(&self.folder)?;
        let Some(binding) = binding.filter(|binding| self.upholds(binding)) else {
            return Ok(self);
        };
        let Destination { guid, name, branch } = binding.destination;
        Ok(Self { world: guid, name, branch, is_bound: true, ..self })
    }

    /// The name to look for, if no world has the guid.
    pub(crate) fn fallback_name(&self) -> Option<&String> {
        self.name.as_ref().filter(|_| self.local && !self.is_bound)
    }

    /// With none in the file, a sync goes to the main one.
    pub(crate) fn synced_branch(&self) -> &str {
        self.branch.as_deref().unwrap_or(MAIN_BRANCH)
    }

    /// Whether a user who types this name or guid means the file's world.
    pub fn is_called(&self, typed: &str) -> bool {
        self.world == typed || self.name.as_deref() == Some(typed)
    }

    /// For a clone whose world is missing. It does not quote the file, which may be a stranger's.
    pub const HOW_TO_CREATE_WORLD: &str =
        "In a new clone or worktree, `zeromind sync --world NAME --create` makes a world for it.";

    /// Where its world is, for a message.
    pub fn service(&self) -> &'static str {
        if self.local { "the local stack" } else { "the hosted service" }
    }

    /// Whether it means this world, of the local stack or of the other service.
    pub(crate) fn names(&self, world: &Destination, local: bool) -> bool {
        let has_name = |own: &String| Some(own) == world.name.as_ref();
        local == self.local
            && (self.world == world.guid
                || has_name(&self.world)
                || self.fallback_name().is_some_and(has_name))
    }

    /// Whether it means this world, and this branch of it.
    pub(crate) fn is_for(&self, destination: &Destination, local: bool) -> bool {
        self.names(destination, local) && self.synced_branch() == destination.branch_or_main()
    }

    /// Creates the file, or changes its world and keeps the rest of it.
    pub(crate) fn record(folder: &Path, world: &Destination, local: bool) -> Result<()> {
        let path = folder.join(PROJECT_FILE);
        let old = read(&path)?.unwrap_or_else(|| format!("{NEW_FILE}version = {FORMAT_VERSION}\n"));
        let mut document = parse(&path, &old)?;
        for (key, new) in [
            ("world", Some(value(&world.guid))),
            ("name", world.name.as_ref().map(value)),
            ("branch", world.side_branch().map(value)),
            ("local", Some(value(local))),
        ] {
            let comments = document.get(key).and_then(Item::as_value).map(|it| it.decor().clone());
            document[key] = new.unwrap_or_default();
            if let Some((value, comments)) = document[key].as_value_mut().zip(comments) {
                *value.decor_mut() = comments;
            }
        }
        let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let text = document.to_string().replace("\r\n", "\n").replace('\n', line_end);
        let write = || -> io::Result<()> {
            let staged = Staged::beside(&path, Access::Usual)?;
            staged.file().write_all(text.as_bytes())?;
            staged.rename(&path)
        };
        write().map_err(|error| Failure::file(&path, error))
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    match capped::file(path, MAX_MIB) {
        Ok(bytes) => zeromind_common::text(bytes)
            .map(Some)
            .map_err(|cause| invalid(path, &format!("it is {cause}"))),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(Failure::file(path, error)),
    }
}

/// The parser's own message would quote the line, and the file may be a link to a secret one.
fn parse(path: &Path, text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start).min(text.len())];
        let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
        invalid(path, &format!("line {line}: {}", error.message()))
    })
}

fn optional<T>(
    document: &DocumentMut,
    key: &str,
    expected: &str,
    convert: impl Fn(&Item) -> Option<T>,
) -> Result<Option<T>, String> {
    document
        .get(key)
        .map(|item| convert(item).ok_or(format!("`{key}` takes {expected}")))
        .transpose()
}

fn invalid(path: &Path, why: &str) -> Failure {
    let path = path.display();
    failure!(InvalidSetting, "{path} cannot be used: {why}.", "Correct it, or delete it.")
}
