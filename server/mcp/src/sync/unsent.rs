//! The changes in a project's folder that its world has not been sent. It asks the engine nothing.

use std::path::{Path, PathBuf};

use super::bind::Pairing;
use super::listing::WorldListing;
use super::reconcile::{Asker, Circumstances, Standing, reconcile};
use super::scan::{Folder, ScanRequest};
use super::state::SyncState;
use super::{Exclusion, Side, SyncOptions};
use crate::base::{Destination, Project, Result, Settings, excerpt};

const NAMED_PATHS: usize = 5;

/// Whether a command line or a script may stage, commit or push. A needless yes costs only a look at the folder.
pub(crate) fn may_publish(code: &str) -> bool {
    let words = || code.split(|c: char| !c.is_ascii_alphanumeric());
    code.contains("zm")
        && words().any(|word| word == "zm")
        && words().any(|word| matches!(word, "add" | "commit" | "push"))
}

/// For a call that tests or publishes the world's files.
pub(crate) fn warning_of_unsent(
    settings: &Settings,
    project: &Project,
    world: &Destination,
) -> Option<String> {
    let warning = |folder: PathBuf| {
        let paths = unsent(settings, &folder, world).ok().filter(|paths| !paths.is_empty())?;
        let named: Vec<_> = paths
            .iter()
            .take(NAMED_PATHS)
            .map(|path| format!("{:?}", excerpt(path, 200)))
            .collect();
        let (folder, count, named) = (folder.display(), paths.len(), named.join(", "));
        Some(format!(
            "This used the world's files, without the unsynced changes in {folder} (files: {count}, such as {named}). To include them, sync with world_sync or `zeromind sync`, and then do this again."
        ))
    };
    project.folders_synced_with(world).into_iter().find_map(warning)
}

fn unsent(settings: &Settings, root: &Path, world: &Destination) -> Result<Vec<String>> {
    let pairing = Pairing::new(settings, root.into(), world.clone());
    let (relation, mut state) = (pairing.relation(false)?, SyncState::default());
    state.load(pairing.record_of(&relation.id))?;
    let (folder, base) = (Folder::new(root.into(), relation.file.as_ref())?, &state.files);
    let scan = folder.scan(ScanRequest {
        base: &|| base,
        world: &Default::default(),
        only: None,
        waits_for_writers: false,
    })?;
    let given = Circumstances {
        options: SyncOptions {
            only_change: Some(Side::World),
            prefer: Some(Side::Folder),
            ..SyncOptions::default()
        },
        rules: &folder.rules,
        standing: Standing::Bound,
        only: None,
        may_settle_halts: true,
        deleted_lately: Default::default(),
    };
    let plan = reconcile(base, &scan.listing, &WorldListing::as_of(base), &given)
        .map_err(|halt| halt.into_failure(world, Asker::Command))?;
    let is_stuck = |(path, exclusion): &(String, Exclusion)| {
        base.contains_key(path) && (exclusion.is_failure() || *exclusion == Exclusion::Withheld)
    };
    let stuck = plan.left_out.into_iter().filter(is_stuck).map(|(path, _)| path);
    Ok(plan.transfers.into_iter().map(|transfer| transfer.path).chain(stuck).collect())
}
