//! The three-way comparison. It reads and writes nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::state::Synced;
use super::{Hash, Hashes, Side, SyncOptions, prefixes};

/// Makes one side's file what the other's is. No hash means no file.
#[derive(Clone)]
pub(super) struct Transfer {
    pub path: String,
    pub to: Side,
    pub old: Option<Hash>,
    pub new: Option<Hash>,
    /// The old version exists nowhere else, and goes only because the other side was preferred.
    pub needs_backup: bool,
}

#[derive(Default)]
pub(super) struct SyncPlan {
    /// The files that are the same on both sides, where the state does not yet say so.
    pub agreed: Vec<(String, Option<Hash>)>,
    pub transfers: Vec<Transfer>,
    pub conflicts: Vec<String>,
}

pub(super) struct Comparison<'a> {
    pub folder: &'a Hashes,
    pub world: &'a Hashes,
    /// Only the files that this pass has looked for on both sides.
    pub last: BTreeMap<&'a String, &'a Synced>,
}

impl Comparison<'_> {
    fn side(&self, side: Side) -> &Hashes {
        if side == Side::Folder { self.folder } else { self.world }
    }

    /// The side that has none of the synced files left, under any name, while the other has.
    pub fn emptied_side(&self) -> Option<Side> {
        let synced = || {
            self.last
                .iter()
                .filter(|(_, it)| it.underway.is_none())
                .filter_map(|(path, it)| Some((*path, it.hash.as_ref()?)))
        };
        let has_any = |side| synced().any(|(path, _)| self.side(side).contains_key(path));
        let has_moved_any = |side| {
            let hashes: HashSet<_> = self.side(side).values().collect();
            synced().any(|(_, hash)| hashes.contains(hash))
        };
        let is_emptied =
            |side: &Side| !has_any(*side) && has_any(side.other()) && !has_moved_any(*side);
        [Side::Folder, Side::World].into_iter().find(is_emptied)
    }

    /// `emptied` is a side whose loss of everything the preference is to settle.
    pub fn plan(&self, options: SyncOptions, emptied: Option<Side>) -> SyncPlan {
        let mut plan = SyncPlan::default();
        let paths = self.folder.keys().chain(self.world.keys()).chain(self.last.keys().copied());
        for path in paths.collect::<BTreeSet<_>>() {
            let now = |side| self.side(side).get(path);
            let last = self.last.get(path);
            if now(Side::Folder) == now(Side::World) {
                if last
                    .is_none_or(|it| it.hash.as_ref() != now(Side::Folder) || it.underway.is_some())
                {
                    plan.agreed.push((path.clone(), now(Side::Folder).cloned()));
                }
                continue;
            }
            let is_lost = last.is_some() && emptied.is_some_and(|side| now(side).is_none());
            let base = last.map_or(Some(None), |last| base(last, now)).filter(|_| !is_lost);
            let unchanged =
                [Side::Folder, Side::World].into_iter().find(|side| Some(now(*side)) == base);
            let may_change = |side: &Side| options.only_change.is_none_or(|only| only == *side);
            match unchanged.or(options.prefer.map(Side::other)).filter(may_change) {
                Some(to) => plan.transfers.push(Transfer {
                    path: path.clone(),
                    to,
                    old: now(to).cloned(),
                    new: now(to.other()).cloned(),
                    needs_backup: unchanged.is_none() && now(to).is_some(),
                }),
                None if unchanged.is_none() => plan.conflicts.push(path.clone()),
                None => {}
            }
        }
        plan.settle_clashes(options);
        plan
    }
}

impl SyncPlan {
    /// A name that is a new file on one side and a new folder on the other is a conflict.
    fn settle_clashes(&mut self, options: SyncOptions) {
        let arriving = self.transfers.iter().filter(|it| it.old.is_none()).map(|it| &*it.path);
        let arriving: HashSet<&str> = arriving.collect();
        let mut clashing = HashSet::new();
        for path in &arriving {
            for file in prefixes(path).filter(|start| start != path && arriving.contains(start)) {
                clashing.extend([file.to_owned(), path.to_string()]);
            }
        }
        self.transfers.retain_mut(|transfer| {
            if !clashing.contains(&transfer.path) {
                return true;
            }
            match options.prefer {
                None => self.conflicts.push(transfer.path.clone()),
                Some(winner) if transfer.to == winner => {
                    (transfer.to, transfer.old) = (winner.other(), transfer.new.take());
                    transfer.needs_backup = true;
                }
                Some(_) => {}
            }
            options.prefer.is_some()
        });
    }
}

/// What both sides last had in common. After a kill, the side that was being changed tells whether
/// the transfer was made. If that side has since changed again, nothing does.
fn base<'a>(last: &'a Synced, now: impl Fn(Side) -> Option<&'a Hash>) -> Option<Option<&'a Hash>> {
    match &last.underway {
        None => Some(last.hash.as_ref()),
        Some((to, new)) => {
            [new.as_ref(), last.hash.as_ref()].into_iter().find(|it| *it == now(*to))
        }
    }
}
