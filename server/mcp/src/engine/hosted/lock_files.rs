//! Files by which the processes of one install know which conversation holds which destination.
//!
//! Each conversation that may hold an engine has a file, `<id>.pin`. Whoever calls in that
//! conversation from another process holds the file's lock shared, and whoever moves the pin holds
//! it alone. A window also keeps `<id>.alive` locked for as long as it lives.

use std::{
    fs::{File, TryLockError},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use zeromind_common::{OrLog, files};

use crate::base::{Destination, Project, Settings, digest, random_id, random_token};
use crate::service::Service;

pub(super) const WINDOW_PREFIX: &str = "zeromind-window-";
const LOCK_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub(super) struct PinPath(PathBuf);

/// A conversation's file, whose lock is held.
pub(super) struct LockFile(File);

/// A file's content. Windows of earlier releases read and write it too.
#[derive(Serialize, Deserialize)]
struct PinnedAt {
    world: String,
    branch: Option<String>,
}

impl PinPath {
    pub fn of(service: &Service, conversation: &str) -> Option<Self> {
        Some(Self(folder(service)?.join(conversation).with_extension("pin")))
    }

    pub fn all(service: &Service) -> Vec<Self> {
        let paths = folder(service).map(|folder| files::children(&folder)).unwrap_or_default();
        paths
            .into_iter()
            .filter(|path| path.extension() == Some("pin".as_ref()))
            .map(Self)
            .collect()
    }

    pub fn conversation(&self) -> String {
        self.0.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub fn belongs_to_window(&self) -> bool {
        self.conversation().starts_with(WINDOW_PREFIX)
    }

    pub fn belongs_to_live_window(&self) -> bool {
        let file = File::open(self.alive_path());
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The window counts as alive until the result is dropped, or the process ends.
    pub fn keep_alive(&self) -> io::Result<File> {
        files::lock(&self.alive_path(), Duration::from_secs(1))
    }

    pub fn create(&self) -> io::Result<File> {
        files::open_private(&self.0)
    }

    pub async fn lock_shared(&self) -> Option<LockFile> {
        LockFile::locked(File::open(&self.0).ok()?, File::try_lock_shared).await.ok()
    }

    pub async fn lock(&self) -> io::Result<LockFile> {
        LockFile::locked(self.create()?, File::try_lock).await
    }

    pub fn lock_if_unused(&self) -> Option<LockFile> {
        let file = File::open(&self.0).ok().filter(|_| !self.belongs_to_live_window())?;
        file.try_lock().ok().map(|()| LockFile(file))
    }

    pub fn remove(&self) {
        for path in [&self.0, &self.alive_path()] {
            files::remove(path).or_log("remove a conversation's file");
        }
    }

    fn alive_path(&self) -> PathBuf {
        self.0.with_extension("alive")
    }
}

impl LockFile {
    async fn locked(
        file: File,
        lock: fn(&File) -> std::result::Result<(), TryLockError>,
    ) -> io::Result<Self> {
        loop {
            match lock(&file) {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_INTERVAL).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    /// `None` while the pin is being moved, or where the service may have set it by itself.
    pub fn destination(&mut self) -> Option<Destination> {
        self.0.rewind().ok()?;
        let PinnedAt { world, branch } =
            serde_json::from_str(&io::read_to_string(&self.0).ok()?).ok()?;
        Some(Destination::new(world, branch))
    }

    pub fn write(&mut self, destination: Option<Destination>) -> io::Result<()> {
        let content =
            destination.map(|Destination { guid, branch, .. }| PinnedAt { world: guid, branch });
        self.0.set_len(0).and(self.0.rewind())?;
        self.0.write_all(&serde_json::to_vec(&content)?)
    }
}

fn folder(service: &Service) -> Option<PathBuf> {
    let credentials = service.identity.current().ok()??;
    Some(service.identity.cache_file(&credentials, "conversations"))
}

/// The same for all commands in a project and a context, and on no other machine.
pub(super) fn shell_id(settings: &Settings, project: &Project) -> String {
    let machine = machine_id(&settings.config_dir.join("cache").join("machine"));
    let machine = machine.or_log("name this machine").unwrap_or_else(random_id);
    let key = format!("{machine} {} {:?}", project.key(), settings.context);
    format!("zeromind-shell-{}", digest(key))
}

fn machine_id(path: &Path) -> io::Result<String> {
    let mut file = files::lock(path, Duration::from_secs(1))?;
    let mut id = io::read_to_string(&file)?;
    if id.is_empty() {
        id = random_token()?;
        file.write_all(id.as_bytes())?;
    }
    Ok(id)
}
