//! Tells a folder that a world only installed from one that is its own work.

use rusqlite::Connection;
use sha2::{Digest, Sha256};

use super::{assets::Package, sql::Sql};
use crate::Result;

pub fn record(db: &Connection, world: &str, package: &Package) -> Result<()> {
    let digest = digest(&package.name, &package.files);
    db.run("INSERT OR REPLACE INTO installed VALUES (?, ?, ?)", [world, &digest, &package.guid])
        .map(drop)
}

/// The asset that the folder `name` is an unchanged copy of. What a world already publishes is its
/// own, so that installing never withdraws an asset.
pub fn origin(
    db: &Connection,
    world: &str,
    name: &str,
    files: &[(String, Vec<u8>)],
) -> Result<Option<String>> {
    db.first(
        "SELECT asset FROM installed WHERE world = ?1 AND digest = ?2
         AND NOT EXISTS (SELECT 1 FROM assets WHERE world = ?1 AND name = ?3 AND published)",
        [world, &digest(name, files), name],
    )
}

/// `files` come in the order of their paths.
fn digest(name: &str, files: &[(String, Vec<u8>)]) -> String {
    let mut hash = Sha256::new_with_prefix(name);
    for (path, content) in files {
        hash.update(format!("\0{path}\0{}\0", content.len()));
        hash.update(content);
    }
    hex::encode(hash.finalize())
}
