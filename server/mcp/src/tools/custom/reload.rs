//! Keeps the registry in step with `tools.toml`.

use std::{convert::Infallible, sync::Arc, time::Duration};

use tokio::time::sleep;
use tracing::warn;

use super::ToolsFile;
use crate::base::{Toolset, disk};
use crate::tools::Registry;

/// An editor may empty a file before it writes it, so a change has to last this long.
const SETTLE_TIME: Duration = Duration::from_millis(250);

pub(crate) struct Reloader {
    file: ToolsFile,
    registry: Arc<Registry>,
    text: String,
}

impl Reloader {
    /// The tools are in the registry when this returns.
    pub fn load(file: ToolsFile, registry: Arc<Registry>) -> Self {
        let text = file.read().unwrap_or_default();
        let mut reloader = Self { file, registry, text: String::new() };
        if !text.is_empty() {
            reloader.adopt(text);
        }
        reloader
    }

    pub async fn follow(mut self, interval: Duration) -> Infallible {
        loop {
            sleep(interval).await;
            let Some(text) = self.read().await.filter(|it| *it != self.text) else { continue };
            sleep(SETTLE_TIME).await;
            if self.read().await.is_some_and(|it| it == text) {
                self.adopt(text);
            }
        }
    }

    /// A file that cannot be read is for `doctor` to report.
    async fn read(&self) -> Option<String> {
        let file = self.file.clone();
        disk::run(move || file.read().ok()).await
    }

    /// Text that does not parse leaves the tools as they were.
    fn adopt(&mut self, text: String) {
        match self.file.parse(&text) {
            Ok(declared) => self.registry.replace(Toolset::Own, declared.tools),
            Err(problem) => warn!(line = problem.line, "tools.toml does not parse"),
        }
        self.text = text;
    }
}
