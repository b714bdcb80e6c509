//! The modules that a new local library starts with.

use super::manifest::{AssetFolder, Draft};
use crate::Result;
use crate::store::files::{Files, SOURCE, Tree};
use crate::store::{assets, blobs};

macro_rules! embed {
    ($($name:literal: $guid:literal,)*) => {
        [$(($name, $guid, embed!($name => "README.md", "asset.json", "init.luau", "init.test.luau"))),*]
    };
    ($name:literal => $($file:literal),*) => {
        [$(($file, include_str!(concat!("../../starters/", $name, ".module/", $file)))),*]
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

/// Stands for a commit. It is the same on every machine, and must change whenever a starter does.
const VERSION: &str = "starters2";

/// Publishes them, and leaves them as working files too, which is what a fork copies.
pub fn starters(files: &Files) -> Result<()> {
    files.remove(SOURCE, true)?;
    let (known, mut assets) = (assets::known(files.db, files.world)?, Vec::new());
    for (name, guid, texts) in STARTERS {
        let (path, mut tree) = (format!("{name}.module"), Tree::new());
        for (file, text) in texts {
            let blob = blobs::store(files.db, text.as_bytes())?;
            files.write_blob(&format!("{SOURCE}/{path}/{file}"), blob)?;
            tree.insert(file.into(), blob);
        }
        // The earliest databases gave the starters guids of their own.
        let earlier = known.values().find(|old| old.name == name);
        let guid = earlier.map_or(guid, |old| &old.guid).into();
        let folder = AssetFolder { guid, path, name: name.into(), kind: None, files: tree };
        assets.push(Draft::of(files, folder)?.asset);
    }
    assets::publish(files.db, files.world, (VERSION, None), &assets).map(drop)
}
