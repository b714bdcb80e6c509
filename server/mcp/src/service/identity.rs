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
use zeromind_common::files;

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
    names_issuer: bool,
}

enum Contents {
    Missing,
    /// Perhaps only for a moment, while someone edits it.
    Unusable,
    Identity(Stored),
}

pub(crate) struct Identity {
    settings: Arc<Settings>,
    loaded: Mutex<Option<Loaded>>,
    /// What happened to a file that was set aside, until someone has been told.
    notice: Mutex<Option<String>>,
}

impl Identity {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self { settings, loaded: Mutex::default(), notice: Mutex::default() }
    }

    /// The credentials as they are now: another window may have changed the file. It writes nothing.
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

    /// The same, for a request. A file that names no issuer is first marked as this one's.
    pub async fn for_request(&self) -> Result<Option<Arc<Credentials>>> {
        let credentials = self.current()?;
        let unmarked =
            self.loaded.lock().as_ref().filter(|it| !it.names_issuer).map(|it| it.path.clone());
        // A read-only folder cannot record the owner, and its identity must still work.
        if let Some(path) = unmarked.filter(|_| !self.settings.config_dir_is_default)
            && let Ok(_lock) = self.lock().await
        {
            if let Contents::Identity(stored @ Stored { issuer: None, .. }) = self.read(&path)? {
                let _ = self.write(&path, stored);
            }
            return self.current();
        }
        Ok(credentials)
    }

    /// Makes room for a new identity if the file holds none. Only a request to link or unlink may.
    pub async fn set_aside_unusable(&self) -> Result<()> {
        if self.current().is_ok() {
            return Ok(());
        }
        let _lock = self.lock().await?;
        for path in self.places() {
            if matches!(self.read(&path)?, Contents::Unusable) && self.may_own(&path) {
                self.set_aside(&path, "held no usable identity")?;
            }
        }
        Ok(())
    }

    pub fn is_current(&self, credentials: &Credentials) -> bool {
        self.current().is_ok_and(|current| current.as_deref() == Some(credentials))
    }

    /// Keeps other processes from changing the identity until the result is dropped.
    pub async fn lock(&self) -> Result<fs::File> {
        let path = self.settings.config_dir.join("install.lock");
        let file = files::open_private(&path).map_err(|error| Failure::file(&path, error))?;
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

    /// Deletes the identity, unless another window has already replaced `unwanted`.
    pub fn delete(&self, unwanted: &Credentials) -> Result<()> {
        let Some(path) = self.take_file_of(unwanted)? else { return Ok(()) };
        fs::remove_file(&path).map_err(|error| Failure::file(&path, error))
    }

    /// Makes room for a new identity, unless another window has already replaced `refused`.
    pub fn retire(&self, refused: &Credentials) -> Result<()> {
        let path = self.take_file_of(refused)?;
        path.map_or(Ok(()), |path| self.set_aside(&path, "was refused by the service"))
    }

    fn take_file_of(&self, credentials: &Credentials) -> Result<Option<PathBuf>> {
        self.current()?;
        Ok(self.loaded.lock().take_if(|it| *it.credentials == *credentials).map(|it| it.path))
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

    /// Whether a file that does not say whose it is may be this issuer's.
    fn may_own(&self, path: &Path) -> bool {
        let [_, own] = self.places();
        path == own || (self.unmarked_owner() == self.settings.issuer() && !own.exists())
    }

    fn load(&self) -> Result<Option<Loaded>> {
        for path in self.places() {
            let modified = modified(&path);
            match self.read(&path)? {
                Contents::Identity(Stored { issuer, credentials, .. })
                    if issuer.as_deref().unwrap_or(self.unmarked_owner())
                        == self.settings.issuer() =>
                {
                    let (credentials, names_issuer) = (Arc::new(credentials), issuer.is_some());
                    return Ok(Some(Loaded { path, modified, credentials, names_issuer }));
                }
                Contents::Unusable if self.may_own(&path) => {
                    let advice = "Correct it, or call zm_link or run `zeromind link`, which sets it aside and links anew.";
                    let message = format!("{} holds no usable identity. {advice}", path.display());
                    return Err(Failure::new("not_linked", message));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn read(&self, path: &Path) -> Result<Contents> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Contents::Missing),
            bytes => bytes.map_err(|error| Failure::file(path, error))?,
        };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let json = Value::Object(identity_fields(&text));
        if json["version"].as_u64().is_some_and(|version| version > FORMAT_VERSION.into()) {
            let message = format!("{} is from a newer ZeroMind. Update this one.", path.display());
            return Err(Failure::new("newer_format", message));
        }
        let stored = serde_json::from_value::<Stored>(json).ok();
        Ok(stored
            .filter(|it| it.credentials.are_usable())
            .map_or(Contents::Unusable, Contents::Identity))
    }

    fn write(&self, path: &Path, stored: Stored) -> Result<()> {
        let issuer = Some(self.settings.issuer().to_owned());
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        serde_json::to_vec_pretty(&Stored { version: FORMAT_VERSION, issuer, ..stored })
            .map_err(io::Error::from)
            .and_then(|content| files::write_private_synced(&target, &content))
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
                let notice = format!("{path} {reason} and was moved to {kept}.");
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
