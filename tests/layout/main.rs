//! Holds the source to the layers that docs/maintainers/architecture.md shows.
#![allow(clippy::unwrap_used, reason = "a test may panic")]

mod source;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use source::{Crate, ItemPath};

const CRATES: [&str; 5] = ["cli", "common", "installers", "server/local", "server/mcp"];

/// From the top down, each with the names of its modules.
type Layers = Vec<Vec<String>>;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn read(name: &str) -> Crate {
    Crate::read(&root().join(name).join("src"))
}

/// The first column of the table under a crate's heading.
fn documented_layers(name: &str) -> Layers {
    let page = fs::read_to_string(root().join("docs/maintainers/architecture.md")).unwrap();
    let section = page.split(&format!("### `{name}`")).nth(1).unwrap_or_default();
    let lines = section.lines().take_while(|line| !line.starts_with('#'));
    let cells = lines.filter(|line| line.starts_with("| `")).map(|row| row.split('|').nth(1));
    cells
        .map(|cell| cell.unwrap().split('`').skip(1).step_by(2).map(Into::into).collect())
        .collect()
}

fn upward_imports(source: &Crate, layers: &Layers) -> Vec<String> {
    let depth = |path: &ItemPath| match path.first() {
        Some(top) => layers.iter().position(|layer| layer.contains(top)),
        None => None,
    };
    let upward = source.imports().into_iter().filter(|(user, used)| depth(used) < depth(user));
    upward.map(|(user, used)| format!("{} uses {}", user.join("::"), used.join("::"))).collect()
}

/// The imports between siblings that lead back to where they start. A folder counts with all that
/// is in it. A module and the folder that holds it may use each other.
fn cycles(source: &Crate) -> Vec<String> {
    let mut uses = BTreeMap::<ItemPath, BTreeSet<ItemPath>>::new();
    for (user, used) in source.imports() {
        if let Some(fork) = user.iter().zip(&used).position(|(a, b)| a != b) {
            uses.entry(user[..=fork].into()).or_default().insert(used[..=fork].into());
        }
    }
    let leads_to = |start: &ItemPath, goal: &ItemPath| {
        let (mut seen, mut unvisited) = (BTreeSet::new(), vec![start]);
        while let Some(module) = unvisited.pop() {
            unvisited.extend(uses.get(module).into_iter().flatten().filter(|it| seen.insert(*it)));
        }
        seen.contains(goal)
    };
    let imports = uses.iter().flat_map(|(user, all)| all.iter().map(move |used| (user, used)));
    let circular = imports.filter(|(user, used)| leads_to(used, user));
    circular.map(|(user, used)| format!("{} uses {}", user.join("::"), used.join("::"))).collect()
}

#[track_caller]
fn assert_none(faults_of: impl Fn(&str) -> Vec<String>) {
    let in_crate = |name| faults_of(name).into_iter().map(move |it| format!("{name}: {it}\n"));
    let faults: String = CRATES.into_iter().flat_map(in_crate).collect();
    assert!(faults.is_empty(), "\n{faults}");
}

#[test]
fn the_docs_name_every_module_and_no_other() {
    assert_none(|name| {
        let found: BTreeSet<_> = read(name).0.keys().filter_map(|it| it.first().cloned()).collect();
        let documented = documented_layers(name).concat().into_iter().collect();
        found.symmetric_difference(&documented).cloned().collect()
    });
}

#[test]
fn no_import_goes_up_a_layer() {
    assert_none(|name| upward_imports(&read(name), &documented_layers(name)));
}

#[test]
fn no_modules_form_a_cycle() {
    assert_none(|name| cycles(&read(name)));
}

#[test]
fn a_types_name_means_one_thing_in_a_crate() {
    assert_none(|name| {
        let mut definers = BTreeMap::<String, Vec<String>>::new();
        for (path, module) in read(name).0 {
            // Each command has its `Args`, which mean the same everywhere.
            for name in module.types.into_iter().filter(|name| name != "Args") {
                definers.entry(name).or_default().push(path.join("::"));
            }
        }
        let repeated = definers.into_iter().filter(|(_, modules)| modules.len() > 1);
        repeated.map(|(name, modules)| format!("{name} in {}", modules.join(" and "))).collect()
    });
}

#[test]
fn an_upward_import_is_found_however_it_is_spelled() {
    let layers = vec![vec!["high".to_owned()], vec!["low".to_owned()]];
    let with = |text: &str| {
        let mut source = Crate::default();
        source.add("lib.rs", "mod high; mod low; pub use high::Thing;");
        source.add("high.rs", "use crate::low; pub struct Thing;");
        source.add("low/mod.rs", "mod inner;");
        source.add("low/inner.rs", text);
        (upward_imports(&source, &layers), cycles(&source).len())
    };
    assert_eq!(with("use std::fs; // crate::high"), (vec![], 0));
    for text in [
        "use crate::high::Thing;",
        "use crate::{low::{self}, high::{Thing}};",
        "use crate::Thing;",
        "use super::super::high;",
        "fn f() { format!(\"{:?}\", crate::high::Thing); }",
    ] {
        assert_eq!(with(text), (vec!["low::inner uses high".to_owned()], 2), "{text}");
    }
}
