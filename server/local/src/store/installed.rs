//! The file by which a folder says that it is an installed asset or library, and not the world's own work.
//!
//! It is a file like any other, and not a hidden one, so it follows the folder through a move, an
//! undo, a fork and an export.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::blobs::{self, Blob};
use super::files::{Files, name, parent};
use super::packages::Package;
use crate::{Error, Result};

pub const RECORD: &str = "asset.lock";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Installed {
    version: u32,
    /// An asset's, or for a library its world's.
    pub guid: String,
    /// The world that published it.
    pub world: String,
    pub commit: String,
    /// The SHA-256 of each file as it was published, by its path in the folder.
    pub files: BTreeMap<String, String>,
}

pub fn is_record(path: &str) -> bool {
    name(path) == RECORD
}

/// Every record among the working files, by its folder.
pub fn all(files: &Files) -> Result<BTreeMap<String, Installed>> {
    let mut all = BTreeMap::new();
    for record in files.ending_in(&format!("/{RECORD}"))? {
        let folder = parent(&record);
        all.extend(
            Installed::in_folder(files, folder)?.map(|installed| (folder.into(), installed)),
        );
    }
    Ok(all)
}

impl Installed {
    pub fn of(files: &Files, package: &Package) -> Result<Self> {
        let hashed =
            |(path, blob): (&String, &Blob)| Ok((path.clone(), blobs::hash(files.db, *blob)?));
        Ok(Self {
            version: VERSION,
            guid: package.guid.clone(),
            world: package.world.clone(),
            commit: package.commit.clone(),
            files: package.files.iter().map(hashed).collect::<Result<_>>()?,
        })
    }

    pub fn in_folder(files: &Files, folder: &str) -> Result<Option<Self>> {
        let path = format!("{folder}/{RECORD}");
        files.blob(&path)?.map(|blob| Self::read(files, &path, blob)).transpose()
    }

    pub fn read(files: &Files, path: &str, blob: Blob) -> Result<Self> {
        let content = blobs::content(files.db, blob)?;
        let text = String::from_utf8_lossy(&content);
        let problem = match serde_json::from_str::<Self>(text.trim_start_matches('\u{feff}')) {
            Ok(installed) if installed.version == VERSION => return Ok(installed),
            Ok(_) => "a newer zeromind wrote it; update zeromind".into(),
            Err(cause) => format!("{cause}; restore it, or delete it to make the folder your own"),
        };
        Err(Error::Invalid(format!("cannot read {path}: {problem}")))
    }

    pub fn save(&self, files: &Files, folder: &str) -> Result<()> {
        files.write(
            &format!("{folder}/{RECORD}"),
            format!("{:#}\n", serde_json::json!(self)).as_bytes(),
        )
    }

    /// The files that the user has changed or deleted since the install.
    pub fn edited(&self, files: &Files, folder: &str) -> Result<Vec<&str>> {
        let mut edited = Vec::new();
        for (path, hash) in &self.files {
            if files.hash(&format!("{folder}/{path}"))?.as_ref() != Some(hash) {
                edited.push(path.as_str());
            }
        }
        Ok(edited)
    }
}
