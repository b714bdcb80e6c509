//! The modules that a new local library starts with.

use super::manifest::Draft;
use crate::Result;
use crate::store::assets::NewAsset;
use crate::store::files::{Files, SOURCE, Tree};
use crate::store::{assets, blobs};

macro_rules! embed {
    ($($name:literal: $guid:literal,)*) => {
        [$(($name, $guid, embed!($name => "README.md", "asset.json", "init.luau", "init.test.luau"))),*]
    };
    ($name:literal => $($file:literal),*) => {
        [$(($file, include_str!(concat!("../../starters/", $name, "/", $file)))),*]
    };
}

/// A file's name and text.
type File = (&'static str, &'static str);

/// The guids are fixed, so that a starter which one machine installed and committed to git is
/// known on every other.
const STARTERS: [(&str, &str, [File; 4]); 6] = embed! {
    "easing": "ast_e4b83af0d2c95716a1d0",
    "inventory": "ast_7c1d95b20e6f48a3b9c4",
    "noise": "ast_2f90c6e7a41b4d58830e",
    "pathfinding": "ast_b65a08d3f7924c1e9a27",
    "signal": "ast_51e7fb4c9d034a6286bd",
    "state_machine": "ast_9a3c27d18b5e4f70bc61",
};

/// Publishes them, and leaves them as working files too, which is what a fork copies.
pub fn starters(files: &Files) -> Result<()> {
    let mut assets = Vec::new();
    for (name, guid, texts) in STARTERS {
        let mut tree = Tree::new();
        for (file, text) in texts {
            let blob = blobs::store(files.db, text.as_bytes())?;
            files.write_blob(&format!("{SOURCE}/{name}/{file}"), blob)?;
            tree.insert(file.into(), blob);
        }
        assets.push(NewAsset { guid: guid.into(), ..Draft::of(files, name, tree)?.asset });
    }
    assets::publish(files.db, files.world, env!("CARGO_PKG_VERSION"), &assets).map(drop)
}
