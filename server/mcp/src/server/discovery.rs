//! Finds the tools that are not built in: once for a command, and again and again for a server.

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use zeromind_common::OrLog;

use super::Server;
use crate::base::{Result, Toolset};
use crate::tools::{Platform, Reloader, ToolsFile};

const TOOLS_FILE_INTERVAL: Duration = Duration::from_secs(1);

impl Server {
    pub async fn discover(&self) -> Result<()> {
        self.load_tools_file();
        match self.platform() {
            Some(platform) => platform.poll(&self.registry).await,
            None => Ok(()),
        }
    }

    /// Loads the declared tools at once, so that the first listing has them. The future runs beside
    /// the server, which answers without waiting for it.
    pub fn keep_discovering(&self) -> impl Future<Output = Infallible> {
        let interval = self.service.settings.discovery_interval.min(TOOLS_FILE_INTERVAL);
        let following = self.load_tools_file().follow(interval);
        async {
            tokio::select! {
                never = following => never,
                never = self.follow_platform() => never,
            }
        }
    }

    /// Also with `own` off, since the file names secrets that no child may see.
    fn load_tools_file(&self) -> Reloader<'_> {
        Reloader::load(ToolsFile::in_folder(&self.service.settings.config_dir), &self.registry)
    }

    async fn follow_platform(&self) -> Infallible {
        let Some(platform) = self.platform() else { return pending().await };
        loop {
            let polled = platform.poll(&self.registry).await.map_err(|it| it.kind.code());
            polled.or_log("list the service's tools");
            tokio::time::sleep(self.service.settings.discovery_interval).await;
        }
    }

    fn platform(&self) -> Option<Arc<Platform>> {
        let is_wanted =
            self.registry.selection.has(Toolset::Platform) && !self.service.settings.is_embedded();
        is_wanted.then(|| Platform::new(self.service.clone()))
    }
}
