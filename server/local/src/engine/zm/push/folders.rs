//! Which committed folders are assets.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zeromind_common::layout::name_and_type;

use crate::engine::manifest::{AssetFolder, MANIFEST};
use crate::engine::path;
use crate::store::assets::Known;
use crate::store::files::{SOURCE, Tree, ancestors, name, parent};
use crate::store::new_id;

/// The assets among a world's own files. `known` are those that it has ever published, by their paths.
pub fn assets_in(
    own: &Tree,
    known: &BTreeMap<String, Known>,
    notes: &mut BTreeSet<String>,
) -> Vec<AssetFolder> {
    let is_plain_asset = |folder: &str| {
        let has = |file: &str| own.contains_key(&format!("{folder}/{file}"));
        parent(folder) == SOURCE
            && (known.contains_key(name(folder))
                || [MANIFEST, "init.luau", "init.lua"].into_iter().any(has))
    };
    let (mut trees, mut loose) = (BTreeMap::<_, Tree>::new(), HashMap::new());
    for (path, blob) in own {
        let is_asset =
            |folder: &&str| name_and_type(name(folder)).is_some() || is_plain_asset(folder);
        let holders = Vec::from_iter(ancestors(path).filter(is_asset));
        for folder in &holders {
            trees.entry(*folder).or_default().insert(path[folder.len() + 1..].into(), *blob);
        }
        if let Some(top) = ancestors(path).find(|folder| parent(folder) == SOURCE) {
            *loose.entry(top).or_insert(true) &= holders.is_empty();
        }
    }
    for (top, _) in loose.into_iter().filter(|(_, is_loose)| *is_loose) {
        let remedy = format!("to make it one, give it a type, as in {}.bundle", name(top));
        notes.insert(format!("{top} is no asset, so it goes only with the whole world; {remedy}"));
    }
    let paths: BTreeSet<_> = trees.keys().map(|folder| path::between(SOURCE, folder)).collect();
    let mut vacated = Vec::from_iter(known.values().filter(|old| !paths.contains(&old.path)));
    vacated.sort_by_key(|old| !old.is_published);
    let identify = |(folder, files): (&str, Tree)| {
        let path = path::between(SOURCE, folder);
        // A dot in the name of a folder that was published as plain gives it no type.
        let was_plain = known.get(&path).is_some_and(|old| old.name == old.path);
        let typed = name_and_type(name(folder)).filter(|_| !was_plain);
        let (name, kind) = typed.map_or((name(folder), None), |(name, kind)| (name, Some(kind)));
        let is_its_earlier_self =
            |old: &&Known| old.name == name && (old.name == old.path || Some(&*old.kind) == kind);
        let earlier = known
            .get(&path)
            .or_else(|| Some(vacated.remove(vacated.iter().position(is_its_earlier_self)?)));
        if let Some(old) = earlier.filter(|old| old.path != path) {
            notes.insert(format!("{path} takes the place of {}, and its guid", old.path));
        }
        let guid = earlier.map_or_else(|| new_id("ast"), |old| old.guid.clone());
        AssetFolder { guid, name: name.into(), kind: kind.map(Into::into), path, files }
    };
    trees.into_iter().map(identify).collect()
}
