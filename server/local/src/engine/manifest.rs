//! Turns a folder into an asset, with the help of its optional `asset.json`.

use serde::Deserialize;

use crate::store::assets::{NewAsset, check_kind};
use crate::{Error, Result};

const SUMMARY_CHARACTERS: usize = 300;

type Folder = [(String, Vec<u8>)];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    kind: Option<String>,
    description: Option<String>,
    tags: Vec<String>,
    license: Option<String>,
    capabilities: Vec<String>,
    conforms_to: Vec<String>,
    provides_schema: Vec<String>,
    pub dependencies: Vec<String>,
}

impl Manifest {
    pub fn of(name: &str, files: &Folder) -> Result<Self> {
        let invalid = |why: String| Error::Invalid(format!("{name}/asset.json: {why}"));
        let Some(text) = text_of(files, "asset.json") else { return Ok(Self::default()) };
        let manifest: Self = serde_json::from_str(&text).map_err(|why| invalid(why.to_string()))?;
        check_kind(manifest.kind.as_deref()).map_err(|why| invalid(why.to_string()))?;
        Ok(manifest)
    }
}

pub fn asset(name: &str, files: Vec<(String, Vec<u8>)>) -> Result<NewAsset> {
    let manifest = Manifest::of(name, &files)?;
    let summary = || Some(first_paragraph(&text_of(&files, "README.md")?));
    Ok(NewAsset {
        name: name.into(),
        kind: manifest.kind.unwrap_or_else(|| "module".into()),
        description: manifest.description.or_else(summary).unwrap_or_default(),
        tags: manifest.tags,
        license: manifest.license,
        capabilities: manifest.capabilities,
        conforms_to: manifest.conforms_to,
        provides_schema: manifest.provides_schema,
        dependencies: manifest.dependencies,
        files,
    })
}

fn text_of(files: &Folder, name: &str) -> Option<String> {
    let (_, content) = files.iter().find(|(path, _)| path.eq_ignore_ascii_case(name))?;
    Some(String::from_utf8_lossy(content).trim_start_matches('\u{feff}').to_owned())
}

pub fn first_paragraph(markdown: &str) -> String {
    let is_prose = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let lines = markdown.lines().map(str::trim).skip_while(|line| !is_prose(line));
    let paragraph = lines.take_while(is_prose).collect::<Vec<_>>().join(" ");
    paragraph.chars().take(SUMMARY_CHARACTERS).collect()
}
