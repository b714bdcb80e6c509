//! The stored identity: one file an issuer, so that a secret goes only where it came from.

mod borrowed;

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};
use zeromind_common::HOSTED_ISSUER;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use zeromind_common::{OrLog, files};

use crate::base::{
    CredentialSource, Credentials, Failure, Kind, Result, Settings, digest, disk, fail,
};

const FORMAT_VERSION: u32 = 1;
/// Longer than another window can take to register.
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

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

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IdentitySource {
    Stored,
    /// From the TypeScript package or the desktop engine.
    Borrowed,
    Environment,
    Local,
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
        let own = self.own()?;
        let is_unlinked = |own: &Arc<Credentials>| self.remembered_link(own) == Some(false);
        if own.is_some() && !(self.could_borrow() && own.as_ref().is_some_and(is_unlinked)) {
            return Ok(own);
        }
        Ok(self.borrowed().next().map(Arc::new).or(own))
    }

    pub fn source(&self) -> IdentitySource {
        match self.settings.credentials {
            CredentialSource::Environment(_) => IdentitySource::Environment,
            CredentialSource::Embedded(_) => IdentitySource::Local,
            CredentialSource::Stored if self.current() == self.own() => IdentitySource::Stored,
            CredentialSource::Stored => IdentitySource::Borrowed,
        }
    }

    /// The identity in our own file.
    pub fn own(&self) -> Result<Option<Arc<Credentials>>> {
        let mut loaded = self.loaded.lock();
        if loaded.as_ref().is_none_or(|it| modified(&it.path) != it.modified) {
            *loaded = self.load()?;
        }
        Ok(loaded.as_ref().map(|it| it.credentials.clone()))
    }

    pub fn could_borrow(&self) -> bool {
        matches!(self.settings.credentials, CredentialSource::Stored)
            && borrowed::paths(&self.settings).iter().any(|path| path.exists())
    }

    /// Those that may be linked, and that the user has not declined.
    fn borrowed(&self) -> impl Iterator<Item = Credentials> {
        borrowed::paths(&self.settings).into_iter().filter_map(|path| {
            let credentials = borrowed::read(&path, &self.settings)?;
            // Linking rewrites the file, so a refusal from before that is out of date.
            let is_unlinked = self.remembered_link(&credentials) == Some(false)
                && modified(&self.cache_file(&credentials, "linked")) >= modified(&path);
            (!is_unlinked && !self.declined_file(&credentials).exists()).then_some(credentials)
        })
    }

    /// Stops the use of every identity that can be borrowed now.
    pub fn decline_borrowed(&self) -> Result<()> {
        let found =
            borrowed::paths(&self.settings).map(|path| borrowed::read(&path, &self.settings));
        found.iter().flatten().try_for_each(|credentials| {
            let path = self.declined_file(credentials);
            files::write_private(&path, b"").map_err(|error| Failure::file(&path, error))
        })
    }

    /// It lies outside the cache, which may be deleted at any time.
    fn declined_file(&self, credentials: &Credentials) -> PathBuf {
        self.settings.config_dir.join("declined").join(digest(&credentials.install_secret))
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
                self.write(&path, stored).await.or_log("record the identity's issuer");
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
        disk::run(move || files::lock(&path, LOCK_TIMEOUT).map_err(|it| Failure::file(&path, it)))
            .await
    }

    pub async fn store(&self, credentials: Credentials, rest: Map<String, Value>) -> Result<()> {
        let [shared, own] = self.places();
        let shared_is_ours = self.unmarked_owner() == self.settings.issuer() && !shared.exists();
        let path = if shared_is_ours { shared } else { own };
        self.write(&path, Stored { version: FORMAT_VERSION, issuer: None, credentials, rest }).await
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
        self.own()?;
        Ok(self.loaded.lock().take_if(|it| *it.credentials == *credentials).map(|it| it.path))
    }

    pub fn take_notice(&self) -> Option<String> {
        self.notice.lock().take()
    }

    /// A file for state that belongs to one installation.
    pub fn cache_file(&self, credentials: &Credentials, name: &str) -> PathBuf {
        let install = credentials.id().unwrap_or(&credentials.install_secret);
        let key = digest(format!("{} {install}", self.settings.issuer()));
        self.settings.config_dir.join("cache").join(format!("{key}.{name}"))
    }

    /// What the service last said of the link, if it was ever asked.
    pub fn was_linked(&self) -> Option<bool> {
        if !self.settings.service().needs_account {
            return Some(true);
        }
        let Some(credentials) = self.current().ok()? else { return Some(false) };
        self.remembered_link(&credentials)
    }

    fn remembered_link(&self, credentials: &Credentials) -> Option<bool> {
        disk::read_json(&self.cache_file(credentials, "linked"))
    }

    pub async fn remember_link(&self, credentials: &Credentials, linked: bool) {
        // The time of a refusal counts for a borrowed identity, so that one is written each time.
        let is_news =
            self.remembered_link(credentials) != Some(linked) || (!linked && self.could_borrow());
        if is_news && self.settings.service().needs_account {
            disk::queue_json(self.cache_file(credentials, "linked"), linked);
            disk::flush().await;
        }
    }

    fn places(&self) -> [PathBuf; 2] {
        let own = format!("install-{}.json", digest(self.settings.issuer()));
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
                    let cause = format!("{} holds no usable identity.", path.display());
                    let remedy = "Correct it, or call zm_link or run `zeromind link`, which sets it aside and links anew.";
                    return Err(Failure::new(Kind::NotLinked, cause).advise(remedy));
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
            let path = path.display();
            fail!(NewerFormat, "{path} is from a newer ZeroMind.", "Update this one.");
        }
        let stored = serde_json::from_value::<Stored>(json).ok();
        Ok(stored
            .filter(|it| it.credentials.are_usable())
            .map_or(Contents::Unusable, Contents::Identity))
    }

    async fn write(&self, path: &Path, stored: Stored) -> Result<()> {
        let issuer = Some(self.settings.issuer().to_owned());
        let stored = Stored { version: FORMAT_VERSION, issuer, ..stored };
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let write =
            move || files::write_private_synced(&target, &serde_json::to_vec_pretty(&stored)?);
        disk::run(write).await.map_err(|error| Failure::file(path, error))
    }

    fn set_aside(&self, path: &Path, reason: &str) -> Result<()> {
        let kept =
            path.with_added_extension(format!("{}.bak", chrono::Utc::now().timestamp_millis()));
        fs::rename(path, &kept).map_err(|error| Failure::file(path, error))?;
        let (path, kept) = (path.display(), kept.display());
        *self.notice.lock() = Some(format!("{path} {reason} and was moved to {kept}."));
        Ok(())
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
