//! Finds the world file that a `require` names.

use crate::engine::{
    World,
    path::{self, LIBRARIES},
};
use crate::store::files::{SOURCE, parent};
use crate::{Error, Result};

const ENDINGS: [&str; 5] = [".luau", ".lua", "/init.luau", "/init.lua", ""];

/// `from` is the file that asks, if it is a file.
pub fn resolve(world: &World, name: &str, from: Option<&str>) -> Result<String> {
    let here = from.map_or(SOURCE, parent);
    let base = match (name.strip_prefix("@self/"), name.strip_prefix('@')) {
        (Some(inner), _) => path::resolve(here, inner),
        (None, Some(mounted)) => path::resolve(LIBRARIES, mounted),
        _ if name.starts_with('.') => path::resolve(here, name),
        _ => path::resolve(SOURCE, name),
    }?;
    world.read(|files| {
        for ending in ENDINGS {
            let candidate = format!("{base}{ending}");
            if files.stat(&candidate)?.is_some_and(|entry| !entry.is_folder()) {
                return Ok(candidate);
            }
        }
        Err(Error::NotFound(format!(
            "no module '{name}': this world has neither {base}.luau nor {base}/init.luau"
        )))
    })
}
