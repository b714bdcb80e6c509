//! Turns a folder into an asset, with the help of its optional `asset.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

use crate::store::assets::{self, NewAsset, check_kind};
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

/// An asset whose dependencies are still as its author wrote them: names or guids.
pub struct Draft {
    pub asset: NewAsset,
    /// Keys of the manifest that mean nothing here. One may be a misspelling.
    pub unused_keys: Vec<String>,
    manifest_text: String,
}

impl Draft {
    /// `tree` has paths relative to the folder `name`.
    pub fn of(files: &Files, name: &str, tree: Tree) -> Result<Self> {
        let invalid = |why: String| Error::Invalid(format!("{SOURCE}/{name}/{MANIFEST}: {why}"));
        let manifest_text = text_of(files, &tree, MANIFEST)?;
        let manifest: Option<Manifest> =
            jsonc_parser::parse_to_serde_value(&manifest_text, &Default::default())
                .map_err(|why| invalid(why.to_string()))?;
        let manifest = manifest.unwrap_or_default();
        check_kind(manifest.kind.as_deref()).map_err(|why| invalid(why.to_string()))?;
        let summary = first_paragraph(&text_of(files, &tree, "README.md")?);
        let asset = NewAsset {
            guid: assets::guid_for(files.db, files.world, name)?,
            name: name.into(),
            kind: manifest.kind.unwrap_or_else(|| "module".into()),
            description: manifest.description.unwrap_or(summary),
            tags: manifest.tags,
            license: manifest.license,
            capabilities: manifest.capabilities,
            conforms_to: manifest.conforms_to,
            provides_schema: manifest.provides_schema,
            dependencies: manifest.dependencies,
            files: tree,
        };
        Ok(Self { asset, unused_keys: manifest.unused.into_keys().collect(), manifest_text })
    }

    /// The file and the line at which a dependency is listed.
    pub fn place_of(&self, dependency: &str) -> String {
        let text = &self.manifest_text;
        let list = text.find("\"dependencies\"").unwrap_or(0);
        let at = list + text[list..].find(&format!("\"{dependency}\"")).unwrap_or(0);
        let line = text[..at].matches('\n').count() + 1;
        format!("{SOURCE}/{}/{MANIFEST}:{line}", self.asset.name)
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
