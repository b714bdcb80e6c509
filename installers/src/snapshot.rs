//! The receipt and the files, as the plans that have been made so far will leave them.

use std::{
    cell::RefCell,
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use zeromind_common::files::folder_of;

use crate::error::{At, Cause};
use crate::git::Repository;
use crate::machine::{below, real_or_given};
use crate::receipt::Receipt;
use crate::{Error, Machine, files};

const LONGEST_LINK_TARGET: u64 = 1024;
const MAX_CHAINED_LINKS: usize = 8;

/// A file's text, shared. Making an `Arc<str>` would copy it.
pub(crate) type Text = Arc<String>;

pub(crate) struct Snapshot<'m> {
    pub machine: &'m Machine,
    pub receipt: Receipt,
    /// By real path. `None` is a file that does not exist.
    texts: RefCell<HashMap<PathBuf, Option<Text>>>,
    /// What git said of each file that might have been a link.
    links: RefCell<HashMap<PathBuf, Option<bool>>>,
}

impl<'m> Snapshot<'m> {
    pub fn load(machine: &'m Machine) -> Result<Self, Error> {
        Ok(Self::with_receipt(machine, Receipt::load(machine)?))
    }

    pub fn with_receipt(machine: &'m Machine, receipt: Receipt) -> Self {
        Self { machine, receipt, texts: RefCell::default(), links: RefCell::default() }
    }

    pub fn real_path(&self, path: &Path) -> Result<PathBuf, Error> {
        if path.is_relative() {
            return Err(Cause::Relative(self.machine.variables_behind(path)).at(path));
        }
        files::real_path(path).at(path)
    }

    pub fn read(&self, real_path: &Path) -> Result<Option<Text>, Cause> {
        if let Some(known) = self.texts.borrow().get(real_path) {
            return Ok(known.clone());
        }
        let text = files::read(real_path)?.map(Arc::new);
        self.assume(real_path, text.clone());
        Ok(text)
    }

    /// Makes later reads give this text.
    pub fn assume(&self, real_path: &Path, text: Option<Text>) {
        self.texts.borrow_mut().insert(real_path.into(), text);
    }

    /// Where a project's path leads, if it passes through a link that git checked out as a file
    /// holding the link's target. Git does that where it may not create links, as on Windows.
    pub fn follow_text_links(&self, path: &Path) -> Result<Option<PathBuf>, Error> {
        let mut followed = None;
        for _ in 0..MAX_CHAINED_LINKS {
            match self.follow_text_link(followed.as_deref().unwrap_or(path))? {
                Some(target) => followed = Some(target),
                None => return Ok(followed),
            }
        }
        Err(Cause::NotAFile.at(path))
    }

    fn follow_text_link(&self, path: &Path) -> Result<Option<PathBuf>, Error> {
        let mut existing = path.ancestors().filter_map(|it| Some((it, fs::metadata(it).ok()?)));
        let Some((file, metadata)) = existing.next() else { return Ok(None) };
        if !metadata.is_file() || !(1..=LONGEST_LINK_TARGET).contains(&metadata.len()) {
            return Ok(None);
        }
        // Git is started only for a file that could be a path.
        let content = files::text_or_empty(file);
        if content.is_empty() || content.contains(['\n', '{']) {
            return Ok(None);
        }
        let Some(repository) = Repository::of(self.machine) else { return Ok(None) };
        let file_in_git = real_or_given(file);
        let ask_git = || {
            let tracked = repository.tracked(&[&file_in_git]).ok()?;
            Some(tracked.get(&file_in_git).is_some_and(|tracked| tracked.is_link))
        };
        let is_link = *self.links.borrow_mut().entry(file.into()).or_insert_with(ask_git);
        // On Windows, even a look at `//host/share` would contact that host with the user's credentials.
        if content.starts_with('/') || content.contains(['\\', ':']) {
            return match is_link {
                Some(true) => Err(Cause::LeavesProject(content.into()).at(file)),
                _ => Ok(None),
            };
        }
        let mut target = below(folder_of(&file_in_git), &content);
        match is_link {
            Some(true) => {
                target.extend(path.strip_prefix(file).into_iter().flatten());
                Ok(Some(real_or_given(&target)))
            }
            None if target.exists() => Err(Cause::MayBeLink.at(file)),
            _ => Ok(None),
        }
    }
}
