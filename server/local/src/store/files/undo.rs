//! Undo and redo. Both swap what a step holds with what is there now.

use rusqlite::params;

use super::steps::Occupant;
use super::{Change, Files, ancestors, parent};
use crate::store::blobs::Blob;
use crate::store::sql::{Sql, record};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Undo,
    Redo,
}

record!(Step { id: i64, tool: String, is_own: bool });
record!(Held { path: String, existed: bool, blob: Option<Blob>, expected: i64, now: i64 });

/// One path that taking a step would change.
struct Swap {
    path: String,
    wanted: Occupant,
    now: Occupant,
    /// Whether someone has changed it since the step.
    is_anothers: bool,
}

/// A step that is about to be taken.
pub struct Swaps {
    step: i64,
    in_order: Vec<Swap>,
}

impl Swaps {
    /// The paths at which later work would go.
    pub fn later_work(&self) -> Vec<&str> {
        self.in_order.iter().filter(|swap| swap.is_anothers).map(|swap| &*swap.path).collect()
    }
}

impl Files<'_> {
    /// Every caller's steps that can be taken in a direction, the next one first.
    pub fn steps(&self, direction: Direction) -> Result<Vec<Step>> {
        let sql = "SELECT id, tool, coalesce(caller = ?, 0) AS is_own FROM steps
                   WHERE world = ? AND undone = ? ORDER BY turn DESC";
        self.db.all(sql, params![self.step.caller, self.world, direction == Direction::Redo])
    }

    /// Gives how many there were.
    pub fn forget_steps(&self) -> Result<usize> {
        self.db.run("DELETE FROM steps WHERE world = ?", [self.world])
    }

    /// The paths that a step holds.
    pub fn paths_of(&self, step: &Step) -> Result<Vec<String>> {
        self.db.all("SELECT path FROM step_entries WHERE step = ? ORDER BY path", [step.id])
    }

    pub fn swaps_of(&self, step: &Step) -> Result<Swaps> {
        let sql = "SELECT path, existed, blob, expected, coalesce(
                       (SELECT coalesce(blob, 0) FROM entries WHERE world = ? AND path = held.path), -1
                   ) AS now
                   FROM step_entries held WHERE step = ? ORDER BY path";
        let swap = |Held { path, existed, blob, expected, now }| {
            let held = blob.map_or(Occupant::Folder, Occupant::File);
            let wanted = if existed { held } else { Occupant::Nothing };
            let [expected, now] = [expected, now].map(Occupant::of_code);
            let is_anothers = now != expected && now != wanted;
            (wanted != expected).then_some(Swap { path, wanted, now, is_anothers })
        };
        let held: Vec<Held> = self.db.all(sql, params![self.world, step.id])?;
        Ok(Swaps { step: step.id, in_order: held.into_iter().filter_map(swap).collect() })
    }

    /// Tells how the files changed. Nothing for a step that had put back all that it changed; such a
    /// step is forgotten.
    pub fn take(&self, Swaps { step, mut in_order }: Swaps) -> Result<Option<Vec<Change>>> {
        if in_order.is_empty() {
            return self.db.run("DELETE FROM steps WHERE id = ?", [step]).map(|_| None);
        }
        self.count_change()?;
        for swap in in_order.iter_mut().rev() {
            self.make_way_for(swap)?;
        }
        let (mut changes, mut known_folder) = (Vec::new(), String::new());
        for Swap { path, wanted, now, .. } in in_order {
            if wanted != Occupant::Nothing && wanted != now {
                if parent(&path) != known_folder {
                    self.restore_folders_of(&path)?;
                    known_folder = parent(&path).into();
                }
                self.put(&path, wanted.blob())?;
            }
            self.db.run(
                "UPDATE step_entries SET existed = ?, blob = ?, expected = ? WHERE step = ? AND path = ?",
                params![now != Occupant::Nothing, now.blob(), wanted.code(), step, path],
            )?;
            let change = Change { path, old: now.blob(), new: wanted.blob() };
            changes.extend((change.old != change.new).then_some(change));
        }
        let sql = "UPDATE steps SET undone = NOT undone, turn = ?2, bytes = (
                       SELECT sum(length(path) + coalesce(length(content), 0))
                       FROM step_entries LEFT JOIN blobs ON blobs.id = blob WHERE step = ?1
                   ) WHERE id = ?1";
        self.db.run(sql, [step, self.revision()?])?;
        Ok(Some(changes))
    }

    /// A folder in which others have put files stays.
    fn make_way_for(&self, Swap { path, wanted, now, .. }: &mut Swap) -> Result<()> {
        if *now == Occupant::Folder && *wanted != Occupant::Folder && !self.is_empty(path)? {
            if *wanted != Occupant::Nothing {
                return Err(in_the_way(path, "a folder with other files"));
            }
            *wanted = Occupant::Folder;
        }
        if *wanted == Occupant::Nothing {
            self.db.run("DELETE FROM entries WHERE world = ? AND path = ?", [self.world, path])?;
        }
        Ok(())
    }

    fn restore_folders_of(&self, path: &str) -> Result<()> {
        for folder in ancestors(path) {
            match self.stat(folder)? {
                Some(entry) if entry.is_folder() => break,
                Some(_) => return Err(in_the_way(folder, "a file")),
                None => self.put(folder, None)?,
            }
        }
        Ok(())
    }
}

fn in_the_way(path: &str, what: &str) -> Error {
    Error::Invalid(format!("nothing was changed: {path} is now {what}; move it away first"))
}
