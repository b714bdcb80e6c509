//! Turns a folder into an asset, with the help of its optional `asset.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use zeromind_common::layout::is_type;

use super::syntax;
use crate::store::assets::NewAsset;
use crate::store::blobs;
use crate::store::files::{Files, SOURCE, Tree};
use crate::{Error, Result};

pub const MANIFEST: &str = "asset.json";
const SUMMARY_CHARACTERS: usize = 300;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    kind: Option<String>,
    description: Option<String>,
    tags: Vec<String>,
    license: Option<String>,
    capabilities: Vec<String>,
    conforms_to: Vec<String>,
    provides_schema: Vec<String>,
    dependencies: Vec<String>,
    #[serde(flatten)]
    unused: BTreeMap<String, IgnoredAny>,
}

pub struct AssetFolder {
    pub guid: String,
    /// From `/source`.
    pub path: String,
    pub name: String,
    /// `None` for a folder whose name has no type.
    pub kind: Option<String>,
    /// By their paths in the folder.
    pub files: Tree,
}

/// An asset whose dependencies are not yet found and pinned.
pub struct Draft {
    pub asset: NewAsset,
    /// As its author listed them: names or guids.
    pub dependencies: Vec<String>,
    /// Keys of the manifest that mean nothing here. One may be a misspelling.
    pub unused_keys: Vec<String>,
    manifest_text: String,
}

impl Draft {
    pub fn of(files: &Files, folder: AssetFolder) -> Result<Self> {
        let AssetFolder { guid, path, name, kind, files: tree } = folder;
        let invalid = |why: String| Error::Invalid(format!("{SOURCE}/{path}/{MANIFEST}: {why}"));
        let manifest_text = text_of(files, &tree, MANIFEST)?;
        let manifest: Option<Manifest> =
            syntax::parse_json(manifest_text.as_bytes()).map_err(|why| invalid(why.to_string()))?;
        let manifest = manifest.unwrap_or_default();
        let kind = match (kind, manifest.kind) {
            (Some(suffix), Some(listed)) if suffix != listed => {
                return Err(invalid(format!(
                    "kind is {listed:?}, but the folder's name says {suffix}; delete that key"
                )));
            }
            (suffix, listed) => suffix.or(listed).unwrap_or_else(|| "module".into()),
        };
        if !is_type(&kind) {
            return Err(invalid(format!("kind {kind:?} is no word; write one such as module")));
        }
        let summary = first_paragraph(&text_of(files, &tree, "README.md")?);
        let asset = NewAsset {
            guid,
            path,
            name,
            kind,
            description: manifest.description.unwrap_or(summary),
            tags: manifest.tags,
            license: manifest.license,
            capabilities: manifest.capabilities,
            conforms_to: manifest.conforms_to,
            provides_schema: manifest.provides_schema,
            reach: Some(String::new()),
            files: tree,
            ..NewAsset::default()
        };
        let unused_keys = manifest.unused.into_keys().collect();
        Ok(Self { asset, dependencies: manifest.dependencies, unused_keys, manifest_text })
    }

    pub fn folder(&self) -> String {
        format!("{SOURCE}/{}", self.asset.path)
    }

    /// The file and the line at which a dependency is listed.
    pub fn place_of(&self, dependency: &str) -> String {
        let text = &self.manifest_text;
        let list = text.find("\"dependencies\"").unwrap_or(0);
        let at = list + text[list..].find(&format!("\"{dependency}\"")).unwrap_or(0);
        let line = text[..at].matches('\n').count() + 1;
        format!("{}/{MANIFEST}:{line}", self.folder())
    }
}

/// Empty for a file that is absent.
fn text_of(files: &Files, tree: &Tree, name: &str) -> Result<String> {
    let found = tree.iter().find(|(path, _)| path.eq_ignore_ascii_case(name));
    let content = found.map(|(_, blob)| blobs::content(files.db, *blob)).transpose()?;
    Ok(String::from_utf8_lossy(&content.unwrap_or_default()).trim_start_matches('\u{feff}').into())
}

pub fn first_paragraph(markdown: &str) -> String {
    let is_prose = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let lines = markdown.lines().map(str::trim).skip_while(|line| !is_prose(line));
    let paragraph = lines.take_while(is_prose).collect::<Vec<_>>().join(" ");
    paragraph.chars().take(SUMMARY_CHARACTERS).collect()
}
