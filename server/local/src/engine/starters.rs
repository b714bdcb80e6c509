//! The modules that a new local library starts with.

use super::manifest::Draft;
use crate::Result;
use crate::store::files::{Files, SOURCE, Tree};
use crate::store::{assets, blobs};

macro_rules! embed {
    ($($name:literal),*) => {
        [$(($name, embed!($name => "README.md", "asset.json", "init.luau", "init.test.luau"))),*]
    };
    ($name:literal => $($file:literal),*) => {
        [$(($file, include_str!(concat!("../../starters/", $name, "/", $file)))),*]
    };
}

const STARTERS: [(&str, [(&str, &str); 4]); 6] =
    embed!("easing", "inventory", "noise", "pathfinding", "signal", "state_machine");

/// Publishes them, and leaves them as working files too, which is what a fork copies.
pub fn starters(files: &Files) -> Result<()> {
    let mut assets = Vec::new();
    for (name, texts) in STARTERS {
        let mut tree = Tree::new();
        for (file, text) in texts {
            let blob = blobs::store(files.db, text.as_bytes())?;
            files.write_blob(&format!("{SOURCE}/{name}/{file}"), blob)?;
            tree.insert(file.into(), blob);
        }
        assets.push(Draft::of(files, name, tree)?.asset);
    }
    assets::publish(files.db, files.world, env!("CARGO_PKG_VERSION"), &assets).map(drop)
}
