//! What every request shares.

use std::{io, path::PathBuf, sync::Arc};

use rusqlite::{Connection, Transaction};

use crate::engine::{self, Engines};
use crate::hub::Hub;
use crate::store::{
    OWNER, Store,
    identity::{self, Credential, Install},
};
use crate::{Error, Result};

#[derive(Clone)]
pub struct App {
    pub store: Store,
    pub engines: Arc<Engines>,
    pub hub: Arc<Hub>,
    /// The secret's hash and the install of an embedded stack's only client.
    embedder: Option<Arc<(String, Install)>>,
}

impl App {
    pub fn new(data_dir: PathBuf, embedder: Option<&Credential>) -> Self {
        let store = Store::new(data_dir, engine::starters);
        let embedder = embedder.map(|credential| {
            let id = credential.install_id.clone();
            let install = Install { id, user: Some(OWNER.into()), made_account: false };
            Arc::new((identity::hash(&credential.install_secret), install))
        });
        let hub = Arc::new(Hub::default());
        let announcer = hub.clone();
        let engines = Engines::new(store.clone(), move || announcer.refresh());
        Self { engines: engines.into(), store, hub, embedder }
    }

    /// Refuses, in an embedded stack, what only a stack of its own does.
    pub fn standalone(&self) -> Result<()> {
        match self.embedder {
            Some(_) => Err(Error::Forbidden(
                "this stack is embedded in one MCP server and always linked to it; \
                 run `zeromind local` for one that links and unlinks installs",
            )),
            None => Ok(()),
        }
    }

    pub async fn install(&self, secret: &str) -> Result<Install> {
        let hash = identity::hash(secret);
        let install = match self.embedder.as_deref() {
            Some((own, install)) => (*own == hash).then(|| install.clone()),
            None => self.read(move |db| identity::install(db, &hash)).await?,
        };
        install.ok_or(Error::Unauthorized("this stack does not know the install; register again"))
    }

    pub async fn read<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|store| store.read(job)).await
    }

    pub async fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Transaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|store| store.write(job)).await
    }

    async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce(Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.store.clone();
        tokio::task::spawn_blocking(|| job(store)).await.map_err(io::Error::from)?
    }
}
