//! Keeps the inventory in step with `tools.toml`.

use std::{convert::Infallible, time::Duration};

use tokio::time::sleep;

use super::ToolsFile;
use crate::{Toolset, inventory::Inventory};

/// An editor may empty a file before it writes it, so a change has to last this long.
const SETTLE_TIME: Duration = Duration::from_millis(250);

pub(crate) struct Reloader<'a> {
    file: ToolsFile,
    inventory: &'a Inventory,
    text: String,
}

impl<'a> Reloader<'a> {
    /// The tools are in the inventory when this returns.
    pub fn load(file: ToolsFile, inventory: &'a Inventory) -> Self {
        let text = file.read().unwrap_or_default();
        let mut reloader = Self { file, inventory, text: String::new() };
        if !text.is_empty() {
            reloader.adopt(text);
        }
        reloader
    }

    pub async fn follow(mut self, interval: Duration) -> Infallible {
        loop {
            sleep(interval).await;
            let Some(text) = self.file.read().ok().filter(|it| *it != self.text) else { continue };
            sleep(SETTLE_TIME).await;
            if self.file.read().is_ok_and(|it| it == text) {
                self.adopt(text);
            }
        }
    }

    /// Text that does not parse leaves the tools as they were.
    fn adopt(&mut self, text: String) {
        if let Ok(declared) = self.file.parse(&text) {
            self.inventory.replace(Toolset::Own, declared.tools);
        }
        self.text = text;
    }
}
