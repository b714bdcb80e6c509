//! Files by which the processes of one install know which conversation holds which world.
//!
//! Each conversation that may hold an engine has a note, `<id>.pin`. Whoever calls in that
//! conversation from another process holds the note's lock shared, and whoever moves the pin holds
//! it alone. A window also keeps `<id>.alive` locked for as long as it lives.

use std::{
    fs::{File, TryLockError},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use zeromind_common::{OrLog, files};

use super::sessions::Place;
use crate::base::{Project, Settings, digest, random_id, random_token};
use crate::service::Service;

pub(super) const WINDOW_PREFIX: &str = "zeromind-window-";
const LOCK_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub(super) struct NotePath(PathBuf);

/// A note whose lock is held.
pub(super) struct Note(File);

impl NotePath {
    pub fn of(service: &Service, conversation: &str) -> Option<Self> {
        Some(Self(folder(service)?.join(conversation).with_extension("pin")))
    }

    pub fn all(service: &Service) -> Vec<Self> {
        let paths = folder(service).map(|it| files::children(&it)).unwrap_or_default();
        paths
            .into_iter()
            .filter(|path| path.extension().is_some_and(|it| it == "pin"))
            .map(Self)
            .collect()
    }

    pub fn conversation(&self) -> String {
        self.0.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub fn is_a_windows(&self) -> bool {
        self.conversation().starts_with(WINDOW_PREFIX)
    }

    pub fn is_a_live_windows(&self) -> bool {
        let sign = File::open(self.sign_of_life());
        sign.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The window counts as alive until the result is dropped, or the process ends.
    pub fn keep_alive(&self) -> io::Result<File> {
        files::lock(&self.sign_of_life(), Duration::from_secs(1))
    }

    pub fn create(&self) -> io::Result<File> {
        files::open_private(&self.0)
    }

    pub async fn share(&self) -> Option<Note> {
        Note::locked(File::open(&self.0).ok()?, File::try_lock_shared).await.ok()
    }

    pub async fn take(&self) -> io::Result<Note> {
        Note::locked(self.create()?, File::try_lock).await
    }

    pub fn take_if_unused(&self) -> Option<Note> {
        let file = File::open(&self.0).ok().filter(|_| !self.is_a_live_windows())?;
        file.try_lock().ok().map(|()| Note(file))
    }

    pub fn remove(&self) {
        for path in [&self.0, &self.sign_of_life()] {
            files::remove(path).or_log("remove a conversation's note");
        }
    }

    fn sign_of_life(&self) -> PathBuf {
        self.0.with_extension("alive")
    }
}

impl Note {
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

    /// Nothing while the pin is on its way, or where the service may have set it by itself.
    pub fn place(&mut self) -> Option<Place> {
        self.0.rewind().ok()?;
        serde_json::from_str(&io::read_to_string(&self.0).ok()?).ok()
    }

    pub fn write(&mut self, place: Option<&Place>) -> io::Result<()> {
        self.0.set_len(0).and(self.0.rewind())?;
        self.0.write_all(&serde_json::to_vec(&place)?)
    }
}

fn folder(service: &Service) -> Option<PathBuf> {
    let credentials = service.identity.current().ok()??;
    Some(service.identity.cache_file(&credentials, "conversations"))
}

/// The same for all commands in a project and a context, and on no other machine.
pub(super) fn shell_id(settings: &Settings) -> String {
    let machine = machine_id(&settings.config_dir.join("cache").join("machine"));
    let machine = machine.or_log("name this machine").unwrap_or_else(random_id);
    let key = format!("{machine} {} {:?}", Project::current(settings).key(), settings.context);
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
