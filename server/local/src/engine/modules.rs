//! Finds the world file that a `require` names.

use super::World;
use super::path::{self, LIBRARIES};
use crate::store::files::{SOURCE, parent};
use crate::{Error, Result};

const ENDINGS: [&str; 5] = [".luau", ".lua", "/init.luau", "/init.lua", ""];

/// The paths that are tried, in order. `from` is the file that asks, if it is a file.
pub fn candidates(name: &str, from: Option<&str>) -> Result<[String; 5]> {
    let here = from.map_or(SOURCE, parent);
    let base = match (name.strip_prefix("@self/"), name.strip_prefix('@')) {
        (Some(inner), _) => path::resolve(here, inner),
        (None, Some(mounted)) => path::resolve(LIBRARIES, mounted),
        _ if name.starts_with('.') => path::resolve(here, name),
        _ => path::resolve(SOURCE, name),
    }?;
    Ok(ENDINGS.map(|ending| format!("{base}{ending}")))
}

pub fn resolve(world: &World, name: &str, from: Option<&str>) -> Result<String> {
    let candidates = candidates(name, from)?;
    world.read(|files| {
        for candidate in &candidates {
            if files.blob(candidate)?.is_some() {
                return Ok(candidate.clone());
            }
        }
        let [file, _, folder, ..] = &candidates;
        Err(Error::NotFound(format!("no module '{name}': there is neither {file} nor {folder}")))
    })
}
