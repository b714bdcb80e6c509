//! The stored identity: one file an issuer, so that a secret goes only where it came from.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Failure, Result, Settings, private_files,
    settings::{CredentialSource, HOSTED_ISSUER},
};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Credentials {
    pub install_id: String,
    pub install_secret: String,
}

impl Credentials {
    /// Whether both parts can stand in an address and a header.
    pub fn are_usable(&self) -> bool {
        let usable = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_graphic());
        usable(&self.install_id) && usable(&self.install_secret)
    }
}

/// A file from the TypeScript package has no `version` and no `issuer`.
#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(default)]
    version: u32,
    issuer: Option<String>,
    #[serde(flatten)]
    credentials: Credentials,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

struct Loaded {
    path: PathBuf,
    modified: Option<SystemTime>,
    credentials: Arc<Credentials>,
}

pub(crate) struct Identity {
    settings: Arc<Settings>,
    loaded: Mutex<Option<Loaded>>,
    /// What happened to an unusable file, until someone has been told.
    notice: Mutex<Option<String>>,
}

impl Identity {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self { settings, loaded: Mutex::default(), notice: Mutex::default() }
    }

    /// The credentials as they are now: another window may have changed the file.
    pub fn current(&self) -> Result<Option<Arc<Credentials>>> {
        if let CredentialSource::Embedded(credentials)
        | CredentialSource::Environment(credentials) = &self.settings.credentials
        {
            return Ok(Some(Arc::new(credentials.clone())));
        }
        let mut loaded = self.loaded.lock();
        if loaded.as_ref().is_none_or(|it| modified(&it.path) != it.modified) {
            *loaded = self.load()?;
        }
        Ok(loaded.as_ref().map(|it| it.credentials.clone()))
    }

    pub fn is_current(&self, credentials: &Credentials) -> bool {
        self.current().is_ok_and(|current| current.as_deref() == Some(credentials))
    }

    /// Keeps other processes from changing the identity until the result is dropped.
    pub async fn lock(&self) -> Result<fs::File> {
        let path = self.settings.config_dir.join("install.lock");
        let file = private_files::lock_file(&path).map_err(|error| Failure::file(&path, error))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(fs::TryLockError::Error(error)) => return Err(Failure::file(&path, error)),
                Err(fs::TryLockError::WouldBlock) => {
                    tokio::time::sleep(Duration::from_millis(20)).await
                }
            }
        }
    }

    pub fn store(&self, credentials: Credentials, rest: Map<String, Value>) -> Result<()> {
        let [shared, own] = self.places();
        let shared_is_ours = self.unmarked_owner() == self.settings.issuer() && !shared.exists();
        let path = if shared_is_ours { shared } else { own };
        self.write(&path, Stored { version: FORMAT_VERSION, issuer: None, credentials, rest })
    }

    pub fn delete(&self) -> Result<()> {
        self.current()?;
        let Some(Loaded { path, .. }) = self.loaded.lock().take() else { return Ok(()) };
        fs::remove_file(&path).map_err(|error| Failure::file(&path, error))
    }

    /// Makes room for a new identity, unless another window has already replaced `refused`.
    pub fn retire(&self, refused: &Credentials) -> Result<()> {
        self.current()?;
        let loaded = self.loaded.lock().take_if(|it| *it.credentials == *refused);
        loaded.map_or(Ok(()), |it| self.set_aside(&it.path, "was refused by the service"))
    }

    pub fn take_notice(&self) -> Option<String> {
        self.notice.lock().take()
    }

    /// A file for state that belongs to one installation.
    pub fn cache_file(&self, credentials: &Credentials, name: &str) -> PathBuf {
        let key =
            private_files::digest(format!("{} {}", self.settings.issuer(), credentials.install_id));
        self.settings.config_dir.join("cache").join(format!("{key}.{name}"))
    }

    /// What the service last said of the link, if it was ever asked.
    pub fn was_linked(&self) -> Option<bool> {
        if self.settings.is_embedded() {
            return Some(true);
        }
        let Some(credentials) = self.current().ok()? else { return Some(false) };
        private_files::read_json(&self.cache_file(&credentials, "linked"))
    }

    pub fn remember_link(&self, credentials: &Credentials, linked: bool) {
        if self.was_linked() != Some(linked) {
            let _ = private_files::write_json(&self.cache_file(credentials, "linked"), &linked);
        }
    }

    fn places(&self) -> [PathBuf; 2] {
        let own = format!("install-{}.json", private_files::digest(self.settings.issuer()));
        ["install.json", &own].map(|name| self.settings.config_dir.join(name))
    }

    /// The issuer of a file that names none.
    fn unmarked_owner(&self) -> &str {
        if self.settings.config_dir_is_default { HOSTED_ISSUER } else { self.settings.issuer() }
    }

    fn load(&self) -> Result<Option<Loaded>> {
        for path in self.places() {
            let modified = modified(&path);
            let Some(stored) = self.read(&path)? else { continue };
            if stored.issuer.as_deref().unwrap_or(self.unmarked_owner()) != self.settings.issuer() {
                continue;
            }
            let credentials = Arc::new(stored.credentials.clone());
            if stored.issuer.is_none() && !self.settings.config_dir_is_default {
                // A read-only folder cannot record the owner, and its identity must still work.
                let _ = self.write(&path, stored);
            }
            return Ok(Some(Loaded { path, modified, credentials }));
        }
        Ok(None)
    }

    fn read(&self, path: &Path) -> Result<Option<Stored>> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(|error| Failure::file(path, error))?,
        };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let json = Value::Object(identity_fields(&text));
        if json["version"].as_u64().is_some_and(|version| version > FORMAT_VERSION.into()) {
            let message = format!("{} is from a newer ZeroMind. Update this one.", path.display());
            return Err(Failure::new("newer_format", message));
        }
        match serde_json::from_value::<Stored>(json) {
            Ok(stored) if stored.credentials.are_usable() => Ok(Some(stored)),
            _ => self.set_aside(path, "held no usable identity").map(|()| None),
        }
    }

    fn write(&self, path: &Path, stored: Stored) -> Result<()> {
        let issuer = Some(self.settings.issuer().to_owned());
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        serde_json::to_vec_pretty(&Stored { version: FORMAT_VERSION, issuer, ..stored })
            .map_err(io::Error::from)
            .and_then(|content| private_files::write_synced(&target, &content))
            .map_err(|error| Failure::file(path, error))
    }

    fn set_aside(&self, path: &Path, reason: &str) -> Result<()> {
        let kept =
            path.with_added_extension(format!("{}.bak", chrono::Utc::now().timestamp_millis()));
        match fs::rename(path, &kept) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Failure::file(path, error))
            }
            _ => {
                let (path, kept) = (path.display(), kept.display());
                let notice =
                    format!("{path} {reason} and was moved to {kept}. Link again with zm_link.");
                *self.notice.lock() = Some(notice);
                Ok(())
            }
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// Someone may have edited the file by hand, so comments and trailing commas are taken.
pub(super) fn identity_fields(text: &str) -> Map<String, Value> {
    let text = text.trim_start_matches('\u{feff}');
    jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or_default()
}
