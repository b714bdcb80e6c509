//! What a watch carries from one pass to the next.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use tokio::time::Instant;

use super::listing::{Base, LinkTarget};
use super::reconcile::{Amount, Plan, Transfer};
use super::scan::Scan;
use super::{Exclusion, Side};
use crate::base::random_id;

/// Deletions wait until there have been no more for this long, so that `rm -r` is seen whole.
pub(super) const DELETION_PAUSE: Duration = Duration::from_millis(300);
const LONGEST_DELETION: Duration = Duration::from_secs(5);
/// Deletions that are this close together count as one.
const DELETION_MEMORY: Duration = Duration::from_secs(60);

/// A longer pause ends a run of saves.
const LONGEST_PAUSE_IN_RUN: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct WatchMemory {
    /// The folders and what was left out, as of the last full pass.
    pub folders: Vec<PathBuf>,
    pub left_out: BTreeMap<String, Exclusion>,
    link_targets: BTreeMap<String, LinkTarget>,
    /// Whether the last pass left something for a full pass that should follow shortly.
    pub has_put_off: bool,
    pending: Option<PendingDeletions>,
    deleted: Vec<(Instant, [Amount; 2])>,
    /// The last step, and the one file that it wrote.
    step: (String, Option<String>),
    last_sent: Option<Instant>,
}

struct PendingDeletions {
    paths: Vec<String>,
    first_seen: Instant,
    last_changed: Instant,
}

impl WatchMemory {
    /// Learns from a full scan, or adds to a partial one the links that it could not see.
    pub fn exchange_with(&mut self, Scan { listing, folders, .. }: &mut Scan, is_full: bool) {
        let is_waiting =
            listing.left_out.values().any(|exclusion| *exclusion == Exclusion::StillBeingWritten);
        if is_full {
            (self.folders, self.has_put_off) = (std::mem::take(folders), is_waiting);
            (self.left_out, self.link_targets) =
                (listing.left_out.clone(), listing.link_targets.clone());
        } else {
            self.has_put_off |= is_waiting;
            listing.link_targets.extend(self.link_targets.clone());
        }
    }

    pub fn deleted_lately(&self) -> [Amount; 2] {
        let recent = self.deleted.iter().filter(|(time, _)| time.elapsed() < DELETION_MEMORY);
        recent.fold(Default::default(), |[folder, world], (_, more)| {
            [folder + more[0], world + more[1]]
        })
    }

    /// Whether the plan is carried out now. A pass over single files only sends them.
    pub fn approves(&mut self, plan: &Plan, base: &Base, is_full: bool) -> bool {
        let is_approved = match is_full {
            true => self.have_deletions_ended(plan),
            false => plan
                .transfers
                .iter()
                .all(|transfer| transfer.to == Side::World && transfer.new.is_some()),
        };
        self.has_put_off |= !is_approved;
        if is_approved && self.pending.take_if(|_| is_full).is_some() {
            self.deleted.retain(|(time, _)| time.elapsed() < DELETION_MEMORY);
            self.deleted
                .push((Instant::now(), Side::BOTH.map(|side| plan.deleted_from(side, base))));
        }
        is_approved
    }

    fn have_deletions_ended(&mut self, plan: &Plan) -> bool {
        let deletions = plan.transfers.iter().filter(|transfer| transfer.new.is_none());
        let (paths, now): (Vec<_>, _) =
            (deletions.map(|transfer| transfer.path.clone()).collect(), Instant::now());
        if paths.is_empty() {
            return true;
        }
        let pending = self.pending.get_or_insert(PendingDeletions {
            paths: Vec::new(),
            first_seen: now,
            last_changed: now,
        });
        if pending.paths != paths {
            (pending.paths, pending.last_changed) = (paths, now);
        }
        now >= pending.last_changed + DELETION_PAUSE || now >= pending.first_seen + LONGEST_DELETION
    }

    /// A run of saves to one file is one step.
    pub fn step_for(&mut self, transfers: &[Transfer]) -> &String {
        let sent: Vec<_> = transfers.iter().filter(|transfer| transfer.to == Side::World).collect();
        let saved = match sent[..] {
            [] => return &self.step.0,
            [only] if only.new.is_some() => Some(only.path.clone()),
            _ => None,
        };
        let has_paused = self
            .last_sent
            .replace(Instant::now())
            .is_some_and(|last| last.elapsed() > LONGEST_PAUSE_IN_RUN);
        if has_paused || saved.is_none() || saved != self.step.1 {
            self.step = (random_id(), saved);
        }
        &self.step.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::content::Hash;

    #[test]
    fn a_run_of_saves_ends_at_another_file_or_a_pause() {
        let mut memory = WatchMemory::default();
        let mut last_step = String::new();
        for (path, pause, is_new_step) in
            [("a", 0, true), ("a", 9, false), ("b", 0, true), ("b", 11, true)]
        {
            memory.last_sent = Instant::now().checked_sub(Duration::from_secs(pause));
            let save = Transfer {
                path: path.into(),
                to: Side::World,
                old: None,
                new: Some(Hash::of(b"")),
                is_by_preference: false,
            };
            let step = memory.step_for(&[save]).clone();
            assert_eq!(
                std::mem::replace(&mut last_step, step) != last_step,
                is_new_step,
                "{path} {pause}"
            );
        }
    }
}
