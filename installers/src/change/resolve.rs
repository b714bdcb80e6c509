//! Works out the change that a request makes to a file as it is now.

use std::{path::Path, sync::Arc};

use super::draft::{Draft, is_unedited};
use super::{Change, Effect, FileState, Intent, Request};
use crate::error::Cause;
use crate::receipt::Part;

impl Request {
    pub fn resolve(
        &self,
        before: FileState,
        path: &Path,
        config_dir: &Path,
    ) -> Result<Change, Cause> {
        let old = before.text();
        let mut draft = Draft::new(self, &before);
        let written = draft.recorded().unwrap_or(&self.part).clone();
        let is_hooks = matches!(self.part, Part::Hooks(_));
        let new = match &self.intent {
            Intent::Put { text, force } => {
                let new = draft.put(text, *force)?;
                // Hooks that went with their file leave nothing to write.
                Some(new).filter(|new| !(is_hooks && old.is_none() && new.is_empty()))
            }
            Intent::Refresh { text }
                if (is_hooks && old.is_some()) || is_unedited(&written, old)? =>
            {
                Some(draft.put(text, false)?)
            }
            Intent::Refresh { .. } => draft.keep(Effect::Edited),
            Intent::Amend(fields) => draft.amend(fields)?,
            Intent::Repair(repair) => match old.and_then(repair.mend) {
                Some(mended) => {
                    draft.claim(self.part.clone());
                    Some(mended).filter(|text| !(text.is_empty() && repair.bundle.is_some()))
                }
                None => draft.keep(Effect::Unchanged),
            },
            Intent::Remove { claimants } => draft.remove(claimants, config_dir)?,
            Intent::RemoveIfUnedited => draft.remove_if_unedited()?,
            Intent::Forget(reason) => draft.forget(*reason),
        };
        let effect = match (old, new.as_deref()) {
            (old, new) if old == new => draft.reason_kept,
            (None, _) => Effect::Create,
            (_, None) => Effect::Delete,
            _ => Effect::Update,
        };
        let is_write = old != new.as_deref();
        let had_prose = old.is_some_and(|old| matches!(self.part.prose_in(old), Ok(Some(_))));
        let discards_text = is_write && had_prose && !is_unedited(&written, old)?;
        let backup = is_write.then(|| draft.note_write(path, new.as_deref(), discards_text));
        let Draft { record, restored, .. } = draft;
        let after = FileState { text: new.map(Arc::from), record };
        Ok(Change { before, after, effect, backup: backup.flatten(), restored, discards_text })
    }
}
