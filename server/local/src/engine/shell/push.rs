//! `zm push`: which committed files become assets.

use std::collections::{BTreeMap, BTreeSet};

use zeromind_common::secrets;

use crate::engine::{World, manifest};
use crate::store::{
    assets,
    files::{Files, SOURCE},
    installed,
};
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
            match path.splitn(4, '/').collect::<Vec<_>>()[..] {
                [_, _, folder, file] => {
                    folders.entry(folder.into()).or_default().push((file.into(), content))
                }
                _ => drop(skipped.insert(format!("{path}: only folders are published"))),
            }
        }
        let mut own = Vec::new();
        for (name, mut files) in folders {
            // An asset that was published with a hidden file is installed with it, too.
            let as_committed = installed::origin(tx, &world.guid, &name, &files)?;
            files.retain(|(file, content)| {
                let path = format!("{SOURCE}/{name}/{file}");
                let withheld = secrets::in_world_file(&path, content);
                skipped.extend(withheld.map(|(path, reason)| format!("{path}: {reason}")));
                withheld.is_none()
            });
            match as_committed.or(installed::origin(tx, &world.guid, &name, &files)?) {
                None if files.is_empty() => {}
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
