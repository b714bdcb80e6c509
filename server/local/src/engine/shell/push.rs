//! `zm push`: which committed files become assets.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::{World, manifest};
use crate::store::files::{Files, SOURCE};
use crate::store::secrets::is_secret;
use crate::store::{assets, installed};
use crate::{Error, Result};

pub fn push(world: &World) -> Result<Vec<String>> {
    world.store.write(|tx| {
        let files = Files { db: tx, world: &world.guid };
        let head = files.commits()?.into_iter().next().ok_or_else(|| {
            Error::Invalid("nothing is committed; run zm add . and zm commit -m MESSAGE".into())
        })?;
        let mut skipped = BTreeSet::new();
        let mut folders = BTreeMap::<String, Vec<_>>::new();
        for (path, content) in files.committed()? {
            match place(&path, &content) {
                Ok((folder, file)) => {
                    folders.entry(folder.into()).or_default().push((file.into(), content));
                }
                Err(why) => drop(skipped.insert(why)),
            }
        }
        let mut own = Vec::new();
        for (name, files) in folders {
            match installed::origin(tx, &world.guid, &name, &files)? {
                None => own.push(manifest::asset(&name, files)?),
                Some(guid) => drop(skipped.insert(format!(
                    "{SOURCE}/{name}: installed and unchanged; an asset that needs it lists {guid} \
                     under dependencies in asset.json"
                ))),
            }
        }
        let published = assets::publish(tx, &world.guid, &head.id, &own)?;
        files.mark_pushed()?;
        let mut lines: Vec<_> = skipped.iter().map(|why| format!("skipped {why}")).collect();
        lines.extend(
            published.iter().map(|asset| format!("published {} {}", asset.name, asset.guid)),
        );
        lines.push(format!("pushed {} (assets: {})", head.id, published.len()));
        Ok(lines)
    })
}

/// A file's asset and its path in there, or what is skipped and why.
fn place<'a>(path: &'a str, content: &[u8]) -> Result<(&'a str, &'a str), String> {
    let dot_folder_end = path.find("/.").and_then(|at| Some(at + 1 + path[at + 1..].find('/')?));
    if let Some(end) = dot_folder_end {
        return Err(format!("{}: dot-folders are not published", &path[..end]));
    }
    match path.splitn(4, '/').collect::<Vec<_>>()[..] {
        _ if is_secret(path, content) => Err(format!("{path}: it may hold secrets")),
        [_, _, folder, file] => Ok((folder, file)),
        _ => Err(format!("{path}: only folders are published")),
    }
}
