//! When a sync stops before it changes anything, and asks.

use std::{collections::HashMap, ops::Add, path::PathBuf};

use super::{Comparison, Plan, Standing};
use crate::base::{Destination, Failure, PROJECT_FILE, failure};
use crate::sync::Side;
use crate::sync::content::Hash;
use crate::sync::listing::Base;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::sync) enum Halt {
    WorldHasGoneBack,
    LargeLoss(Loss),
    NamesAnotherDestination,
    WorldIsAnothers(PathBuf),
    IsWorktree,
    WorldHasOtherFiles,
    WouldMerge,
}

/// `side` has lost files, which would now be deleted from the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::sync) struct Loss {
    pub side: Side,
    lost: Amount,
    all: Amount,
    /// How many of them a watch has deleted from the other side already.
    followed: u64,
    conflicts: usize,
}

/// Who is told of a halt.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::sync) enum Asker {
    Command,
    /// One whose first pass is over.
    Watch,
    Tool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::sync) struct Amount {
    pub files: u64,
    pub bytes: u64,
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { files: self.files + other.files, bytes: self.bytes + other.bytes }
    }
}

impl Amount {
    fn of_file(base: &Base, path: &str) -> Self {
        Self { files: 1, bytes: base.get(path).and_then(|synced| synced.size).unwrap_or(0) }
    }

    pub(super) fn is_large_share_of(self, all: Self) -> bool {
        let of_files = match self.files {
            0 => false,
            1..3 => self.files >= all.files,
            3..10 => self.files * 2 > all.files,
            10..500 => self.files * 3 >= all.files,
            500.. => true,
        };
        of_files || (self.bytes >= 10 << 20 && self.bytes * 3 >= all.bytes)
    }
}

impl Plan {
    /// What goes from a side for good. A file whose content arrives under another name has only moved.
    pub fn deleted_from(&self, side: Side, base: &Base) -> Amount {
        let transfers = || self.transfers.iter().filter(|transfer| transfer.to == side);
        let deletions =
            || transfers().filter(|transfer| transfer.new.is_none() && !transfer.is_by_preference);
        if deletions().next().is_none() {
            return Amount::default();
        }
        let mut arriving = HashMap::<_, usize>::new();
        transfers().for_each(|transfer| *arriving.entry(transfer.new).or_default() += 1);
        arriving.remove(&Some(Hash::of(b"")));
        let mut has_moved = |version| {
            arriving.get_mut(&version).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
        };
        let gone = deletions().filter(|transfer| !has_moved(transfer.old));
        gone.map(|transfer| Amount::of_file(base, &transfer.path)).fold(Amount::default(), Add::add)
    }
}

impl Comparison<'_> {
    /// `None` unless `side` has lost a large share of what was synced.
    pub(super) fn large_loss(&self, plan: &Plan, side: Side) -> Option<Loss> {
        let now = Some(plan.deleted_from(side.other(), self.base)).filter(|now| now.files > 0)?;
        let taking_part = self
            .base
            .iter()
            .filter(|(path, synced)| synced.hash.is_some() && self.exclusion(path).is_none());
        let lately = self.given.deleted_lately[side.other() as usize];
        let all =
            taking_part.map(|(path, _)| Amount::of_file(self.base, path)).fold(lately, Add::add);
        let loss = Loss {
            side,
            lost: now + lately,
            all,
            followed: lately.files,
            conflicts: plan.conflicts.len(),
        };
        loss.lost.is_large_share_of(all).then_some(loss)
    }

    /// Neither a name nor an equal file shows that a folder and a world belong together.
    pub(super) fn check_may_bind(&self, plan: &Plan) -> Result<(), Halt> {
        let Standing::Unbound { leaves_another, is_new_project, rival, is_worktree } =
            &self.given.standing
        else {
            return Ok(());
        };
        let has_files = |side| match side {
            Side::Folder => !self.folder.files.is_empty(),
            Side::World => {
                !self.world.unreadable.is_empty()
                    || self
                        .world
                        .files
                        .keys()
                        .any(|path| self.given.rules.judge_whole(path).is_none())
            }
        };
        let (options, would_mix) =
            (self.given.options, plan.has_differences && has_files(Side::World));
        if options.names_world {
            let would_merge = *leaves_another && would_mix && has_files(Side::Folder);
            return if would_merge && options.prefer.is_none() {
                Err(Halt::WouldMerge)
            } else {
                Ok(())
            };
        }
        match rival {
            _ if *leaves_another => Err(Halt::NamesAnotherDestination),
            Some(rival) => Err(Halt::WorldIsAnothers(rival.clone())),
            None if *is_worktree => Err(Halt::IsWorktree),
            None if would_mix && (has_files(Side::Folder) || !is_new_project) => {
                Err(Halt::WorldHasOtherFiles)
            }
            None => Ok(()),
        }
    }
}

impl Loss {
    fn into_failure(self) -> Failure {
        let Self { lost, all, followed, conflicts, .. } = self;
        let share = match lost.bytes >> 20 {
            _ if lost.files >= all.files => "all the files".into(),
            0 => format!("{} of the {} files", lost.files, all.files),
            mib => format!(
                "{} of the {} files ({mib} of {} MiB)",
                lost.files,
                all.files,
                all.bytes >> 20
            ),
        };
        let (side, kept) = (self.side.name(), self.side.other().name());
        let failure = failure!(
            SyncIncomplete,
            "The {side} has lost {share} of the last sync. The sync has stopped, and deletes no more.",
            "Run `zeromind sync --prefer {kept}` to bring them back, or `--prefer {side}` to delete them from the {kept} too."
        );
        let cautions = [
            (followed > 0).then(|| format!("Those that this watch has deleted already ({followed}) do not come back: restore them from the copies that it named.")),
            (conflicts > 0).then(|| format!("That also settles the files that both sides have changed ({conflicts}); add --dry-run to look first.")),
        ];
        cautions.into_iter().flatten().fold(failure, Failure::advise)
    }
}

impl Halt {
    pub fn into_failure(self, world: &Destination, asker: Asker) -> Failure {
        match (asker, self) {
            (Asker::Watch, Self::NamesAnotherDestination) => failure!(
                Refused,
                "The folder is no longer synced with {world}.",
                "Start the watch again, to follow the world that it has now."
            ),
            (Asker::Tool, halt) => halt.for_command(world).advise(
                "Ask the user first. This tool's `world` and `prefer` do what those flags do. In place of --create, call world_create and world_connect.",
            ),
            (_, halt) => halt.for_command(world),
        }
    }

    fn for_command(self, world: &Destination) -> Failure {
        let branch = world.side_branch().map_or("", |_| " --branch BRANCH");
        // The guid is safe to paste into any shell. The name may not be.
        let bind = format!("`zeromind sync --world {}{branch}`", world.guid);
        let own_world =
            "For a world of this folder's own, run `zeromind sync --world NEW_NAME --create`.";
        let own_or_shared = format!("{own_world} If they are meant to share, run {bind}.");
        match self {
            Self::WorldHasGoneBack => failure!(
                SyncIncomplete,
                "The world {world} is older than it was at the last sync, as after a restored backup. The sync has stopped.",
                "Run `zeromind sync --prefer folder` to keep the folder's newer files, or `--prefer world` to take the folder back too."
            ),
            Self::LargeLoss(loss) => loss.into_failure(),
            Self::IsWorktree => failure!(
                Refused,
                "Nothing was synced: this is a git worktree, and would share the files of {world} with its main checkout.",
                "{own_or_shared}"
            ),
            Self::NamesAnotherDestination => failure!(
                Refused,
                "{PROJECT_FILE} names another world or branch than {world}.",
                "To move the folder there, run {bind}."
            ),
            Self::WorldIsAnothers(rival) => {
                let rival = rival.display();
                failure!(
                    Refused,
                    "Nothing was synced: {world} is synced with another folder, last seen at {rival}, and this one would share its files.",
                    "{own_or_shared}"
                )
            }
            Self::WorldHasOtherFiles => failure!(
                Refused,
                "Nothing was synced: this folder has not been synced with {world} here, and that world has other files.",
                "If the two are one project, run {bind}. {own_world}"
            ),
            Self::WouldMerge => failure!(
                Refused,
                "{PROJECT_FILE} names another world or branch, and both this folder and {world} have files.",
                "Choose an empty world, or merge them with --prefer folder or --prefer world. That side wins where they differ, and a file that only one has is copied to the other."
            ),
        }
    }
}
