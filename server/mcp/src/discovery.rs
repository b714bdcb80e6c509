//! Finds the tools that are not built in: once for a command, and again and again for a server.

use std::{convert::Infallible, future::pending};

use crate::{Result, Session, Toolset, platform::Platform};

impl Session {
    pub async fn discover(&self) -> Result<()> {
        match self.platform() {
            Some(platform) => platform.poll(&self.inventory).await,
            None => Ok(()),
        }
    }

    /// Runs beside the server, which answers without waiting for it.
    pub async fn keep_discovering(&self) -> Infallible {
        let Some(platform) = self.platform() else { return pending().await };
        loop {
            let _ = platform.poll(&self.inventory).await;
            tokio::time::sleep(self.service.settings.discovery_interval).await;
        }
    }

    fn platform(&self) -> Option<std::sync::Arc<Platform>> {
        let is_wanted =
            self.inventory.selection.has(Toolset::Platform) && !self.service.settings.is_embedded();
        is_wanted.then(|| Platform::new(self.service.clone()))
    }
}
