//! Whether anything still starts the user's copy of the program.

use std::{collections::BTreeSet, path::PathBuf};

use super::{Extent, Survey};
use crate::machine::real_or_given;
use crate::receipt::Receipt;
use crate::snapshot::Snapshot;
use crate::{HARNESSES, Machine, Subject, program};

/// A config, hook or guide of any harness that names the copy. The user may have written it, in any
/// words, so this searches the files' text.
pub(crate) fn file_naming_copy(snapshot: &Snapshot) -> Option<PathBuf> {
    // Installs that have another config folder share the copy.
    let config_dir = snapshot.machine.env.default_config_dir();
    let usual_receipt = Receipt::load(&Machine { config_dir, ..snapshot.machine.clone() });
    let mut paths: BTreeSet<_> =
        usual_receipt.into_iter().flat_map(|receipt| receipt.files.into_keys()).collect();
    for found in Survey::take(snapshot, Extent::ProjectAnd(HARNESSES), &[]).found {
        // Claude Code also reads hooks from `settings.local.json`.
        let is_hooks = found.subject() == Subject::Hooks;
        paths.extend(is_hooks.then(|| found.path.with_extension("local.json")));
        paths.insert(found.path);
    }
    paths.into_iter().find(|path| {
        matches!(snapshot.read(&real_or_given(path)), Ok(Some(text)) if program::is_named_in(&text))
    })
}
