//! Which destination each folder of this machine is synced with.
//!
//! A folder is known by when it was made and by its number on the disk. Both follow a rename, and
//! neither passes to a copy, a clone or a worktree.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use zeromind_common::files;

use super::{Destination, Failure, Result, Settings, disk, fail};

const FORMAT_VERSION: u32 = 1;
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FolderIdentity {
    /// A path that is not Unicode is only shown and compared, so it may be spelled loosely.
    pub path: String,
    pub created: Option<SystemTime>,
    pub inode: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Binding {
    /// Names the record of the last sync.
    pub id: String,
    pub folder: FolderIdentity,
    pub service: String,
    pub destination: Destination,
    /// The world and the branch in the folder's `zeromind.toml`. If they change, the binding is over.
    pub in_project_file: (String, Option<String>),
}

#[derive(Default, Serialize, Deserialize)]
struct BindingsFile {
    version: u32,
    folders: Vec<Binding>,
}

/// Those of one service.
#[derive(Clone)]
pub(crate) struct Bindings {
    file: PathBuf,
    pub service: String,
}

impl FolderIdentity {
    pub fn of(folder: &Path) -> Option<Self> {
        let metadata = fs::metadata(folder).ok()?;
        #[cfg(unix)]
        let inode = Some(std::os::unix::fs::MetadataExt::ino(&metadata));
        #[cfg(not(unix))]
        let inode = None;
        let created = metadata.created().ok().or_else(|| birth_time(folder));
        Some(Self { path: folder.to_string_lossy().into(), created, inode })
    }

    fn is_now(&self, found: &Self) -> bool {
        let (is_same_path, is_same_inode) = (self.path == found.path, self.inode == found.inode);
        match self.created {
            _ if self.created != found.created => false,
            // Some disks number their folders anew at each mount.
            Some(_) => is_same_path || (is_same_inode && !self.is_in_place()),
            // Others keep no time, and may use a number again.
            None => is_same_path && is_same_inode,
        }
    }

    pub fn is_in_place(&self) -> bool {
        Self::of(self.path.as_ref()).is_some_and(|found| found.created == self.created)
    }
}

/// The standard library does not ask for it under musl.
#[cfg(target_os = "linux")]
fn birth_time(folder: &Path) -> Option<SystemTime> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    let found = statx(CWD, folder, AtFlags::empty(), StatxFlags::BTIME).ok()?;
    let since = Duration::new(found.stx_btime.tv_sec.try_into().ok()?, found.stx_btime.tv_nsec);
    (found.stx_mask & StatxFlags::BTIME.bits() != 0).then(|| SystemTime::UNIX_EPOCH + since)
}

#[cfg(not(target_os = "linux"))]
fn birth_time(_: &Path) -> Option<SystemTime> {
    None
}

impl Bindings {
    pub fn new(settings: &Settings) -> Self {
        let file = settings.config_dir.join("sync").join("bindings.json");
        Self { file, service: settings.service_name().into() }
    }

    pub fn of_folder(&self, folder: &Path) -> Result<Option<Binding>> {
        let Some(found) = FolderIdentity::of(folder) else { return Ok(None) };
        Ok(self.all()?.find(|binding| binding.folder.is_now(&found)))
    }

    fn to(&self, destination: &Destination) -> Result<impl Iterator<Item = Binding>> {
        Ok(self.all()?.filter(|binding| binding.destination.is_same_as(destination)))
    }

    /// Where a folder other than `own` last synced with a destination. It may have moved or gone since.
    pub fn other_folder_of(
        &self,
        destination: &Destination,
        own: &Path,
    ) -> Result<Option<PathBuf>> {
        let mut folders = self.to(destination)?.map(|binding| PathBuf::from(binding.folder.path));
        Ok(folders.find(|folder| folder != own))
    }

    /// The folders that are bound to a destination, and are still where they last synced.
    pub fn folders_of(&self, destination: &Destination) -> Result<Vec<PathBuf>> {
        let present =
            self.to(destination)?.map(|binding| binding.folder).filter(FolderIdentity::is_in_place);
        Ok(present.map(|folder| folder.path.into()).collect())
    }

    /// Gives the ids of the bindings that this one ends, on any service.
    pub fn save(&self, binding: Binding) -> Result<Vec<String>> {
        let failed = |error| Failure::file(&self.file, error);
        let _turn = files::lock(&self.file.with_extension("lock"), LOCK_TIMEOUT).map_err(failed)?;
        let mut folders = self.read()?;
        let earlier = folders.extract_if(.., |other| other.folder.is_now(&binding.folder));
        let ended = earlier.map(|other| other.id).filter(|id| *id != binding.id).collect();
        folders.push(binding);
        disk::write_json(&self.file, &BindingsFile { version: FORMAT_VERSION, folders })
            .map_err(failed)?;
        Ok(ended)
    }

    pub fn all(&self) -> Result<impl Iterator<Item = Binding>> {
        Ok(self.read()?.into_iter().filter(|binding| binding.service == self.service))
    }

    /// A damaged file loses no work: a folder that is not bound overwrites nothing.
    fn read(&self) -> Result<Vec<Binding>> {
        let stored: serde_json::Value = disk::read_json(&self.file).unwrap_or_default();
        if stored["version"].as_u64() > Some(FORMAT_VERSION.into()) {
            fail!(NewerFormat, "A newer zeromind has synced on this machine.", "Update zeromind.");
        }
        Ok(BindingsFile::deserialize(stored).unwrap_or_default().folders)
    }
}
