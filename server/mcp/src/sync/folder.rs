//! The folder's side: listing it, and changing its files without following a link.

use std::{
    collections::BTreeMap,
    fs::{self, Metadata},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use walkdir::WalkDir;
use zeromind_common::{
    Environment, capped,
    files::{self, Access, Staged, real_path},
    secrets::{self, Places},
};

use super::rules::{Exclusion, Rules, check_root};
use super::state::{Stamp, SyncState};
use super::{Hash, Hashes, hash, prefixes};
use crate::base::{Failure, PROJECT_FILE, ProjectFile, Result, fail};

const MAX_FILE_MIB: u64 = 64;

pub(super) struct Folder {
    pub root: PathBuf,
    pub rules: Rules,
    places: Places,
    /// Two names may be one file here, so a write's check and its rename must not be parted.
    committing: Mutex<()>,
}

#[derive(Default)]
pub(super) struct Scan {
    pub files: Hashes,
    /// Of the files that were read.
    pub stamps: BTreeMap<String, Option<Stamp>>,
    /// Files and folders that are left alone. None of them counts as deleted.
    pub excluded: BTreeMap<String, Exclusion>,
}

/// A write that was not made, because its file is no longer as it was listed.
pub(super) struct ChangedMeanwhile;

/// The path and the content of each file that a sync of `folder` would send.
pub fn source_files(
    folder: &Path,
) -> Result<impl Iterator<Item = Result<(String, Vec<u8>)>> + use<>> {
    let root = check_root(folder)?;
    let ignore = ProjectFile::in_folder(&root)?.map(|file| file.ignore).unwrap_or_default();
    let folder = Folder::new(root, &ignore)?;
    let scan = folder.scan(None, &SyncState::default())?;
    for (path, exclusion) in &scan.excluded {
        if let Exclusion::Failed(reason) = exclusion {
            fail!(FileError, "{path} cannot be used: {reason}.");
        }
    }
    Ok(scan.files.into_keys().map(move |path| {
        let content = folder.read(&path).map_err(|error| Failure::file(path.as_ref(), error))?;
        Ok((path, content.unwrap_or_default()))
    }))
}

impl Folder {
    pub fn new(root: PathBuf, ignore: &[String]) -> Result<Self> {
        let places = Places::new(Environment::of_process(), &root);
        Ok(Self { rules: Rules::new(ignore)?, places, root, committing: Mutex::default() })
    }

    /// A path inside the folder, as a world spells it.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let inside = path.strip_prefix(&self.root).ok()?;
        Some(inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }

    /// Lists the whole folder, or `only` these files. A file whose stamp is known is not read.
    pub fn scan(&self, only: Option<&[String]>, state: &SyncState) -> Result<Scan> {
        let mut scan = Scan::default();
        let Some(paths) = only else { return self.walk(state, scan) };
        for path in paths {
            for start in prefixes(path) {
                let metadata = fs::symlink_metadata(self.root.join(start));
                if !self.visit(start.into(), metadata, state, &mut scan) {
                    break;
                }
            }
        }
        Ok(scan)
    }

    fn walk(&self, state: &SyncState, mut scan: Scan) -> Result<Scan> {
        let mut walk = WalkDir::new(&self.root).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            match entry {
                Ok(entry) => {
                    let path = self.relative(entry.path()).unwrap_or_default();
                    let metadata = match entry.file_name().to_str() {
                        Some(_) => entry.metadata().map_err(Into::into),
                        None => Err(io::Error::other("its name is not Unicode; rename it")),
                    };
                    if !self.visit(path, metadata, state, &mut scan) && entry.file_type().is_dir() {
                        walk.skip_current_dir();
                    }
                }
                Err(error) => match error.path().and_then(|path| self.relative(path)) {
                    Some(path) if !path.is_empty() => {
                        let reason = io::Error::from(error).kind().to_string();
                        scan.excluded.insert(path, Exclusion::Failed(reason));
                    }
                    _ => return Err(Failure::file(&self.root, error.into())),
                },
            }
        }
        Ok(scan)
    }

    /// Adds what is at `path` to the scan. True for a folder that is to be entered.
    fn visit(
        &self,
        path: String,
        metadata: io::Result<Metadata>,
        state: &SyncState,
        scan: &mut Scan,
    ) -> bool {
        let is_folder = metadata.as_ref().is_ok_and(Metadata::is_dir);
        let exclusion = match (self.rules.judge(&path, is_folder), metadata) {
            (_, Err(error)) if error.kind() == ErrorKind::NotFound => return false,
            (Some(exclusion), _) => exclusion,
            (_, Err(error)) => Exclusion::Failed(error.to_string()),
            (_, Ok(_)) if is_folder => match self.judge_folder(&path) {
                Some(exclusion) => exclusion,
                None => return true,
            },
            (_, Ok(metadata)) => match self.add_file(&path, &metadata, state, scan) {
                Ok(()) => return false,
                Err(exclusion) => exclusion,
            },
        };
        scan.excluded.insert(path, exclusion);
        false
    }

    fn judge_folder(&self, path: &str) -> Option<Exclusion> {
        let folder = self.root.join(path);
        if folder.join(PROJECT_FILE).exists() {
            return Some(Exclusion::Usual(format!("it has a {PROJECT_FILE} of its own")));
        }
        self.places.in_location(&folder).map(|reason| Exclusion::Surprising(reason.to_string()))
    }

    fn add_file(
        &self,
        path: &str,
        metadata: &Metadata,
        state: &SyncState,
        scan: &mut Scan,
    ) -> Result<(), Exclusion> {
        if !metadata.is_file() {
            let kind = if metadata.is_symlink() { "a link" } else { "not a regular file" };
            return Err(Exclusion::Surprising(format!("it is {kind}")));
        }
        let stamp = stamp(metadata);
        if let Some(known) = stamp.and_then(|stamp| state.hash_at(path, stamp)) {
            scan.files.insert(path.into(), known.clone());
        } else if let Some(content) =
            self.read(path).map_err(|it| Exclusion::Failed(it.to_string()))?
        {
            if let Some(reason) = self.secret_in(path, &content) {
                return Err(Exclusion::Surprising(reason));
            }
            scan.files.insert(path.into(), hash(&content));
            scan.stamps.insert(path.into(), stamp);
        }
        Ok(())
    }

    pub fn secret_in(&self, path: &str, content: &[u8]) -> Option<String> {
        let by_place = || self.places.in_location(&self.root.join(path));
        secrets::in_bytes(content).or_else(by_place).map(|reason| reason.to_string())
    }

    /// Nothing where there is no file.
    pub fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        let file = self.root.join(path);
        match capped::file(&file, MAX_FILE_MIB) {
            Ok(content) => Ok(Some(content)),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(_) if file.is_dir() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Writes the file, or with no content deletes it, if it still has the hash `old`. That version
    /// is first saved in `replaced`.
    pub fn replace(
        &self,
        path: &str,
        old: Option<&Hash>,
        content: Option<&[u8]>,
        replaced: &Path,
    ) -> io::Result<Result<(), ChangedMeanwhile>> {
        let file = self.root.join(path);
        let staged = content.map(|content| self.stage(&file, content)).transpose()?;
        let _turn = self.committing.lock();
        self.check_is_itself(&file)?;
        let now = self.read(path)?;
        if now.as_deref().map(hash).as_ref() != old {
            return Ok(Err(ChangedMeanwhile));
        }
        if let Some((now, old)) = now.zip(old) {
            files::write_private(&replaced.join(replaced_name(path, old)), &now)?;
        }
        match staged {
            Some(staged) => remove_if_hollow(&file).and_then(|()| staged.rename(&file))?,
            None => {
                files::remove(&file)?;
                let folders = file.ancestors().skip(1).take_while(|folder| *folder != self.root);
                // The first that still holds something ends this.
                folders.map(fs::remove_dir).find(Result::is_err);
            }
        }
        Ok(Ok(()))
    }

    fn stage(&self, file: &Path, content: &[u8]) -> io::Result<Staged> {
        {
            let _turn = self.committing.lock();
            self.check_is_itself(file)?;
            files::create_folder(files::folder_of(file), Access::Usual)?;
        }
        let staged = Staged::beside(file, Access::Usual)?;
        staged.file().write_all(content)?;
        if let Some(old) = fs::metadata(file).ok().filter(Metadata::is_file) {
            staged.file().set_permissions(old.permissions())?;
        }
        // After a power cut, an empty file here would pass for the user's edit.
        staged.file().sync_data()?;
        Ok(staged)
    }

    /// The real path differs where a part is a link, or is another spelling of an existing name.
    fn check_is_itself(&self, file: &Path) -> io::Result<()> {
        let real = real_path(file)?;
        if real == file {
            return Ok(());
        }
        let other = self.relative(&real).unwrap_or("a place outside the folder".into());
        Err(io::Error::other(format!(
            "on this system that name leads to {other}; rename one of them"
        )))
    }

    /// Deletes the temporary files that a killed sync has left.
    pub fn sweep(&self, scan: &Scan) {
        let left = scan.excluded.keys().filter(|path| path.contains(Staged::PREFIX));
        left.for_each(|path| files::sweep::abandoned(files::folder_of(&self.root.join(path))));
    }
}

/// The end of the path, which is short enough for a name, after the start of its hash.
fn replaced_name(path: &str, hash: &Hash) -> String {
    let end = &path[path.ceil_char_boundary(path.len().saturating_sub(200))..];
    format!("{hash:.8}-{}", end.replace('/', "-"))
}

/// Makes way for a file where there are only empty folders.
fn remove_if_hollow(path: &Path) -> io::Result<()> {
    if !path.is_dir() {
        return Ok(());
    }
    let mut inside = WalkDir::new(path).contents_first(true).into_iter();
    inside
        .try_for_each(|entry| fs::remove_dir(entry?.path()))
        .map_err(|_| io::Error::other("a folder of that name is in the way"))
}

/// Nothing for a file so new that it could change again and keep the same time.
fn stamp(metadata: &Metadata) -> Option<Stamp> {
    let modified = metadata.modified().ok()?;
    // Programs can set the time of modification, but not this one.
    #[cfg(unix)]
    let (changed, inode) = {
        use std::os::unix::fs::MetadataExt;
        let since = Duration::new(
            metadata.ctime().try_into().ok()?,
            metadata.ctime_nsec().try_into().ok()?,
        );
        (SystemTime::UNIX_EPOCH + since, metadata.ino())
    };
    #[cfg(not(unix))]
    let (changed, inode) = (modified, 0);
    let is_coarse = changed.duration_since(SystemTime::UNIX_EPOCH).ok()?.subsec_nanos() == 0;
    let tick = Duration::from_millis(if is_coarse { 2000 } else { 50 });
    let stamp = BuildHasherDefault::<DefaultHasher>::new().hash_one((
        metadata.len(),
        modified,
        changed,
        inode,
    ));
    (changed.elapsed().ok()? > tick).then_some(stamp)
}
