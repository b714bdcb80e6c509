//! The modules that a new local library starts with.

use super::manifest;
use crate::store::assets::NewAsset;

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

pub fn starters() -> Vec<NewAsset> {
    let assets = STARTERS.iter().map(|(name, files)| {
        manifest::asset(name, files.map(|(path, text)| (path.into(), text.into())).into())
    });
    assets.flatten().collect()
}
