//! All that a sync decides, from the last sync and the two listings. It reads and writes nothing.

mod clashes;
mod halt;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use itertools::{
    EitherOrBoth::{Both, Left, Right},
    Itertools,
};
use zeromind_common::layout::library_of;

use super::content::Hash;
use super::listing::{Base, FolderListing, Synced, WorldListing};
use super::{Exclusion, Rules, Side, SyncOptions, prefixes};

pub(super) use self::halt::{Amount, Asker, Halt};

/// How the folder stands to the world that it is about to be synced with.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Standing {
    #[default]
    Bound,
    Unbound {
        /// Whether its `zeromind.toml` names another destination.
        leaves_another: bool,
        /// Whether it has no `zeromind.toml`.
        is_new_project: bool,
        /// Another folder that is bound to the same destination.
        rival: Option<PathBuf>,
        is_worktree: bool,
    },
}

pub(super) struct Circumstances<'a> {
    pub options: SyncOptions,
    pub rules: &'a Rules,
    pub standing: Standing,
    /// The listings are of these files alone.
    pub only: Option<&'a [String]>,
    /// Whether a preference also answers a halt. In a watch it does so only at the start, when the
    /// user knew how things stood.
    pub may_settle_halts: bool,
    /// What a watch has just deleted from the folder, and from the world.
    pub deleted_lately: [Amount; 2],
}

/// Makes one side's file what the other's is. No hash means no file.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Transfer {
    pub path: String,
    pub to: Side,
    pub old: Option<Hash>,
    pub new: Option<Hash>,
    /// Whether the old version goes only because the other side was preferred.
    pub is_by_preference: bool,
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// What the record of the last sync should say of files that need no transfer, where it does not yet.
    pub corrections: Vec<(String, Synced)>,
    pub transfers: Vec<Transfer>,
    pub conflicts: Vec<String>,
    /// What the user should know has not travelled.
    pub left_out: BTreeMap<String, Exclusion>,
    /// The files that git ignores, and that go on because they were sent before.
    pub sent_though_ignored: Vec<String>,
    /// Whether any file that takes part is not the same on both sides.
    has_differences: bool,
}

struct Comparison<'a> {
    base: &'a Base,
    folder: &'a FolderListing,
    world: &'a WorldListing,
    given: &'a Circumstances<'a>,
}

pub(super) fn reconcile(
    base: &Base,
    folder: &FolderListing,
    world: &WorldListing,
    given: &Circumstances,
) -> Result<Plan, Halt> {
    let comparison = Comparison { base, folder, world, given };
    let is_settled = given.may_settle_halts && given.options.prefer.is_some();
    if world.has_gone_back && !is_settled {
        return Err(Halt::WorldHasGoneBack);
    }
    let plan = comparison.plan(&[]);
    comparison.check_may_bind(&plan)?;
    let losses: Vec<_> =
        Side::BOTH.into_iter().filter_map(|side| comparison.large_loss(&plan, side)).collect();
    match losses.first() {
        None => Ok(plan),
        Some(_) if is_settled => {
            Ok(comparison.plan(&Vec::from_iter(losses.iter().map(|loss| loss.side))))
        }
        Some(loss) => Err(Halt::LargeLoss(*loss)),
    }
}

impl Comparison<'_> {
    fn version(&self, side: Side, path: &str) -> Option<Hash> {
        match side {
            Side::Folder => self.folder.files.get(path).map(|file| file.hash),
            Side::World => self.world.files.get(path).copied(),
        }
    }

    /// A file that one of the `depleted` sides has lost counts as a conflict.
    fn plan(&self, depleted: &[Side]) -> Plan {
        let mut plan = Plan::default();
        for (path, exclusion) in &self.folder.left_out {
            plan.leave_out(path, exclusion.clone(), false);
        }
        for (path, reason) in &self.world.unreadable {
            plan.leave_out(path, Exclusion::Failed(reason.clone()), true);
        }
        let paths: BTreeSet<_> = match self.given.only {
            Some(paths) => paths.iter().collect(),
            None => self.unsettled_paths(),
        };
        for path in paths {
            self.decide(path, depleted, &mut plan);
        }
        let is_sent = |path: &&String| self.base.get(*path).is_some_and(|last| !last.is_held_back);
        let ignored = self
            .folder
            .files
            .iter()
            .filter(|(path, file)| file.is_git_ignored && library_of(path).is_none());
        plan.sent_though_ignored = ignored.map(|(path, _)| path).filter(is_sent).cloned().collect();
        clashes::settle(&mut plan, self.folder, self.given.options);
        plan
    }

    /// All but those of which the record and both sides say the same, which nearly all files are.
    fn unsettled_paths(&self) -> BTreeSet<&String> {
        let recorded = || self.base.iter();
        let in_folder =
            self.folder.files.iter().merge_join_by(recorded(), |(a, _), (b, _)| a.cmp(b));
        let in_folder = in_folder.filter_map(|pair| match pair {
            Both((_, file), (_, last)) if file.as_synced() == *last => None,
            Both((path, _), _) | Left((path, _)) | Right((path, _)) => Some(path),
        });
        let in_world = self.world.files.iter().merge_join_by(recorded(), |(a, _), (b, _)| a.cmp(b));
        let in_world = in_world.filter_map(|pair| match pair {
            Both((_, hash), (_, last)) if Some(*hash) == last.hash => None,
            Both((path, _), _) | Left((path, _)) | Right((path, _)) => Some(path),
        });
        in_folder
            .chain(in_world)
            .chain(self.folder.link_targets.keys().filter(|path| self.base.contains_key(*path)))
            .collect()
    }

    fn decide(&self, path: &String, depleted: &[Side], plan: &mut Plan) {
        let (now, last) = (|side| self.version(side, path), self.base.get(path));
        if self.world.has_gone_back && last.is_some_and(|last| last.hash != now(Side::World)) {
            // Otherwise the restored version would later pass for an edit in the world.
            plan.corrections.push((path.clone(), Synced::default()));
        }
        if let Some((start, exclusion)) = self.exclusion(path) {
            return plan.leave_out(start, exclusion, now(Side::World).is_some());
        }
        let file = self.folder.files.get(path);
        let library = library_of(path);
        let is_held_back = library.is_none()
            && file.is_some_and(|file| file.is_git_ignored)
            && last.is_none_or(|last| last.is_held_back);
        if now(Side::Folder) == now(Side::World) {
            let agreed =
                file.map(|file| Synced { is_held_back, ..file.as_synced() }).unwrap_or_default();
            if *last.unwrap_or(&Synced::default()) != agreed {
                plan.corrections.push((path.clone(), agreed));
            }
            return;
        }
        if let Some(library) = library {
            return self.mirror(path, library, plan);
        }
        // Deleting a held-back file in the folder does not delete the world's, which is downloaded again.
        let last = last.filter(|last| !last.is_held_back || file.is_some());
        let has_changed = |side| last.and_then(|last| last.hash) != now(side);
        let yields = self.given.options.prefer == Some(Side::World) && has_changed(Side::World);
        if is_held_back && has_changed(Side::Folder) && !yields {
            let exclusion = if now(Side::World).is_some() {
                Exclusion::Withheld
            } else {
                Exclusion::GitIgnored(path.clone())
            };
            return plan.leave_out(path, exclusion, true);
        }
        plan.has_differences = true;
        let is_doubted =
            self.world.has_gone_back || depleted.iter().any(|side| now(*side).is_none());
        let common = match last {
            None => Some(None),
            Some(_) if is_doubted => None,
            Some(last) => common_version(last, now),
        };
        let unchanged = Side::BOTH.into_iter().find(|side| Some(now(*side)) == common);
        let SyncOptions { prefer, only_change, .. } = self.given.options;
        let to = unchanged
            .or(prefer.map(Side::other))
            .filter(|to| only_change.is_none_or(|only| only == *to));
        let Some(to) = to else {
            return plan.conflicts.extend(unchanged.is_none().then(|| path.clone()));
        };
        if to == Side::Folder
            && let Some(exclusion) = self.protection(path)
        {
            return plan.leave_out(path, exclusion, true);
        }
        let (old, new) = (now(to), now(to.other()));
        let is_by_preference = unchanged.is_none() && old.is_some();
        plan.transfers.push(Transfer { path: path.clone(), to, old, new, is_by_preference });
    }

    /// A library's file that differs only ever comes down. An edit of it is replaced, and kept as a copy.
    fn mirror(&self, path: &str, library: &str, plan: &mut Plan) {
        let ([old, new], last) =
            (Side::BOTH.map(|side| self.version(side, path)), self.base.get(path));
        let has_come_down =
            last.is_some_and(|last| last.hash == old || last.underway == Some((Side::Folder, old)));
        let is_kept = new.is_none() && self.given.options.prefer == Some(Side::Folder);
        if is_kept {
            // Otherwise the next sync would delete it.
            plan.corrections.extend(last.map(|_| (path.into(), Synced::default())));
        }
        if is_kept || (new.is_none() && !has_come_down) {
            let reason = "a library's files are never sent, and the world lacks some of these; run zeromind_install with the world and commit in its asset.lock";
            plan.leave_out(library, Exclusion::Refused(reason.into()), true);
        } else if let Some(exclusion) = self.protection(path) {
            plan.leave_out(path, exclusion, true);
        } else if self.given.options.only_change != Some(Side::World) {
            let is_by_preference = old.is_some() && !has_come_down;
            plan.transfers.push(Transfer {
                path: path.into(),
                to: Side::Folder,
                old,
                new,
                is_by_preference,
            });
        }
    }

    /// The start of `path` that travels in neither direction, with the reason.
    fn exclusion<'p>(&self, path: &'p str) -> Option<(&'p str, Exclusion)> {
        if let Some(reason) = self.world.unreadable.get(path) {
            return Some((path, Exclusion::Failed(reason.clone())));
        }
        let at = |start: &'p str| {
            let secret_link = self.folder.link_targets.get(start).filter(|target| target.is_secret);
            let linked = || {
                Some(Exclusion::Refused(format!(
                    "{} links to it, and may hold secrets",
                    secret_link?.link
                )))
            };
            Some((start, self.folder.left_out.get(start).cloned().or_else(linked)?))
        };
        // The folder's own files have been judged as they were listed.
        let by_name = || {
            (!self.folder.files.contains_key(path)).then(|| self.given.rules.judge_whole(path))?
        };
        prefixes(path).find_map(at).or_else(by_name)
    }

    /// Why the world may not change this file of the folder.
    fn protection(&self, path: &str) -> Option<Exclusion> {
        let never = |reason: String| {
            Some(Exclusion::Refused(format!("{reason}, so the world's version is not taken")))
        };
        if self.folder.files.get(path).is_some_and(|file| file.is_executable) {
            return never("it is executable".into());
        }
        match prefixes(path).find_map(|start| self.folder.link_targets.get(start)) {
            Some(target) => never(format!("{} links to it", target.link)),
            None => self.given.rules.judge_arrival(path),
        }
    }
}

impl Plan {
    fn leave_out(&mut self, path: &str, exclusion: Exclusion, world_has_it: bool) {
        let named = match &exclusion {
            Exclusion::Expected => return,
            Exclusion::Ignored if !world_has_it || library_of(path).is_some() => {
                return;
            }
            Exclusion::GitIgnored(named) => named.clone(),
            _ => path.into(),
        };
        self.left_out.insert(named, exclusion);
    }
}

/// What both sides last had in common. After a kill, the side that was being changed tells whether
/// the transfer was made. If that side has since changed again, nothing does.
fn common_version(last: &Synced, now: impl Fn(Side) -> Option<Hash>) -> Option<Option<Hash>> {
    match last.underway {
        None => Some(last.hash),
        Some((to, new)) => [new, last.hash].into_iter().find(|version| *version == now(to)),
    }
}
