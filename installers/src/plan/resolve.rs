//! Works out the change that a request makes to a file as it is now.

use std::{path::Path, sync::Arc};

use super::draft::{Draft, is_as_written};
use super::{Change, Effect, Intent, Request, State};
use crate::{error::Cause, receipt::Part};

impl Request {
    pub fn resolve(&self, before: State, path: &Path, config_dir: &Path) -> Result<Change, Cause> {
        let old = before.text();
        let mut draft = Draft::new(&before, &self.part);
        let recorded = draft.claim.map(|index| &before.record.claims[index].part);
        let is_known_by_looks = matches!(self.intent, Intent::Clear)
            || matches!(self.part, Part::Block(_) | Part::File(_));
        let previous = recorded.or(is_known_by_looks.then_some(&self.part));
        let new = match &self.intent {
            Intent::Put { text, force } => {
                // Hooks that went with their file leave nothing to write.
                Some(draft.put(self, previous, text, *force)?).filter(|new| {
                    old.is_some() || !new.is_empty() || matches!(self.part, Part::File(_))
                })
            }
            Intent::Refresh { text } if is_as_written(previous, old)? => {
                Some(draft.put(self, previous, text, false)?)
            }
            Intent::Refresh { .. } => draft.keep(Effect::Edited),
            Intent::Repair(repair) => match old.and_then(repair.mend) {
                Some(mended) => {
                    draft.hold(self, self.part.clone());
                    Some(mended).filter(|text| !(text.is_empty() && repair.bundle.is_some()))
                }
                None => draft.keep(Effect::Unchanged),
            },
            Intent::Withdraw => draft.withdraw(&self.harness, config_dir)?,
            Intent::Clear => draft.clear(self, config_dir)?,
            Intent::Leave => draft.leave(),
            Intent::Yield => draft.give_way(self)?,
        };
        let effect = match (old, new.as_deref()) {
            (old, new) if old == new => draft.kept,
            (None, _) => Effect::Create,
            (_, None) => Effect::Delete,
            _ => Effect::Update,
        };
        let is_unasked = matches!(self.intent, Intent::Yield);
        let held_text = old.is_some_and(|old| matches!(self.part.prose_in(old), Ok(Some(_))));
        let is_written = old != new.as_deref();
        let discards_text = is_written && held_text && !is_as_written(previous, old)?;
        let backup = is_written
            .then(|| draft.note_write(path, new.as_deref(), is_unasked, discards_text))
            .flatten();
        let Draft { record, restored, .. } = draft;
        let after = State { text: new.map(Arc::from), record };
        Ok(Change { before, after, effect, backup, restored, discards_text })
    }
}
