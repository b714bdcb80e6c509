//! The marker that keeps a harness as safe with our entry as it was without.

use std::path::PathBuf;

use super::{Intent, Plan, Planner, Request};
use crate::harness::Safeguard;
use crate::onboarding::MARKER;
use crate::receipt::{Part, Prose};
use crate::{Harness, Subject};

impl Planner<'_> {
    /// Plans the marker if the harness needs it, and tells whether the entry may follow.
    pub(super) fn add_safeguard(&mut self, plan: &mut Plan, harness: &Harness) -> bool {
        let Some(marker) = self.missing_safeguard(harness) else { return true };
        let (prose, text) = Prose::of(&MARKER, None);
        let request =
            Request::new(harness.id, Part::File(prose), Intent::Put { text, force: false });
        plan.add(self.file(&marker, request))
    }

    /// For a user with settings of their own, what the harness does is none of our doing.
    pub(crate) fn missing_safeguard(&self, harness: &Harness) -> Option<PathBuf> {
        let safeguard = harness.safeguard.as_ref()?;
        let marker = (safeguard.marker)(self.machine);
        (!marker.exists() && self.all_configs(safeguard, safeguard.is_unused)).then_some(marker)
    }

    /// The marker goes only if no config is left that it protects.
    pub(super) fn withdraw_safeguard(&mut self, plan: &mut Plan, harness: &Harness) {
        let Some(safeguard) = &harness.safeguard else { return };
        let is_empty = |text: &str| (safeguard.is_unused)(text) && !text.contains("zeromind");
        let parts = self.parts_of(harness.id).into_iter();
        for (path, part) in parts.filter(|(_, part)| part.subject() == Subject::Safeguard) {
            let may_go = path == crate::machine::real_or_given(&(safeguard.marker)(self.machine))
                && self.all_configs(safeguard, is_empty);
            let intent = if may_go { Intent::Withdraw } else { Intent::Leave };
            plan.add(self.file(&path, Request::new(harness.id, part, intent)));
        }
    }

    fn all_configs(&self, safeguard: &Safeguard, holds: impl Fn(&str) -> bool) -> bool {
        (safeguard.configs)(self.machine).iter().all(|config| holds(&self.text(config)))
    }
}
