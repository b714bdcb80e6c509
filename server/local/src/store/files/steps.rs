//! Undo and redo. A step holds each path that one call changed, as it was before.
//!
//! To undo a step is to swap what it holds with what is there now. To redo it is the same swap.

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Change, Files, WITHIN, ancestors};
use crate::Result;
use crate::store::blobs::Blob;
use crate::store::sql::{Sql, new_id, record};

const MAX_STEPS: usize = 200;
const MAX_BYTES: i64 = 1 << 30;

/// Changes with the same tag make one step.
#[derive(Clone, Serialize, Deserialize)]
pub struct StepTag {
    pub call: String,
    /// What the user is told made the step.
    pub tool: String,
}

impl StepTag {
    pub fn new(tool: &str) -> Self {
        Self { call: new_id("call"), tool: tool.into() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Undo,
    Redo,
}

record!(Step { id: i64, tool: String });
record!(Held { path: String, existed: bool, blob: Option<Blob> });

impl Files<'_> {
    /// Notes how everything at or under `path` is, before it changes.
    pub(super) fn remember(&self, path: &str) -> Result<()> {
        self.hold(self.open_step(&[path])?, path)
    }

    pub(super) fn remember_move(&self, from: &str, to: &str) -> Result<()> {
        let step = self.open_step(&[from, to])?;
        self.hold(step, from)?;
        let sql = format!(
            "INSERT OR IGNORE INTO step_entries SELECT ?3, ?4 || substr(path, length(?2) + 1), 0, NULL
             FROM entries WHERE world = ?1 AND {WITHIN}"
        );
        self.db.run(&sql, params![self.world, from, step, to]).map(drop)
    }

    /// A path that the step already holds stays as it was first seen.
    fn hold(&self, step: i64, path: &str) -> Result<()> {
        let sql = format!(
            "INSERT OR IGNORE INTO step_entries
             SELECT ?3, path, 1, blob FROM entries WHERE world = ?1 AND {WITHIN}"
        );
        self.db.run(&sql, params![self.world, path, step])?;
        if self.stat(path)?.is_none() {
            self.db.run(
                "INSERT OR IGNORE INTO step_entries VALUES (?, ?, 0, NULL)",
                params![step, path],
            )?;
        }
        Ok(())
    }

    /// The step for a change to `paths`. Steps are undone newest first, so a call cannot go on in
    /// its own step where a newer one has changed the same place.
    fn open_step(&self, paths: &[&str]) -> Result<i64> {
        self.count_change()?;
        self.db.run("DELETE FROM steps WHERE world = ? AND undone = 1", [self.world])?;
        let sql = "SELECT id FROM steps INDEXED BY steps_by_call
                   WHERE call = ? AND world = ? ORDER BY id DESC";
        if let Some(own) = self.db.first(sql, [&self.step.call, self.world])?
            && !self.is_changed_after(own, paths)?
        {
            return Ok(own);
        }
        self.drop_old_steps()?;
        let sql = "INSERT INTO steps (world, call, tool) VALUES (?, ?, ?)";
        self.db.run(sql, [self.world, &self.step.call, &self.step.tool])?;
        Ok(self.db.last_insert_rowid())
    }

    fn count_change(&self) -> Result<()> {
        self.db
            .run("UPDATE worlds SET revision = revision + 1 WHERE guid = ?", [self.world])
            .map(drop)
    }

    /// While this stays the same, so do the files.
    pub fn revision(&self) -> Result<i64> {
        self.db.one("SELECT revision FROM worlds WHERE guid = ?", [self.world])
    }

    fn is_changed_after(&self, step: i64, paths: &[&str]) -> Result<bool> {
        let sql = "SELECT id FROM steps WHERE world = ? AND undone = 0 AND id > ?";
        for newer in self.db.all::<i64>(sql, params![self.world, step])? {
            let holds = |condition: &str, path: &str| -> Result<bool> {
                let sql = format!("SELECT step FROM step_entries WHERE step = ?1 AND {condition}");
                Ok(self.db.first::<i64>(&sql, params![newer, path])?.is_some())
            };
            for path in paths {
                let places = ancestors(path).map(|folder| ("path = ?2", folder));
                for (condition, place) in places.chain([(WITHIN, *path)]) {
                    if holds(condition, place)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// Makes room for one more. The newest stays whatever its size, since it is the likeliest mistake.
    fn drop_old_steps(&self) -> Result<()> {
        let sql = "SELECT id, bytes FROM steps WHERE world = ? AND undone = 0 ORDER BY id DESC";
        let steps: Vec<(i64, i64)> = self.db.all(sql, [self.world])?;
        let mut total = 0;
        for (age, (step, bytes)) in steps.into_iter().enumerate().skip(1) {
            total += bytes;
            if age + 1 >= MAX_STEPS || total > MAX_BYTES {
                self.db.run("DELETE FROM steps WHERE id = ?", [step])?;
            }
        }
        Ok(())
    }

    /// The steps that can be taken in a direction, the next one first.
    pub fn steps(&self, direction: Direction) -> Result<Vec<Step>> {
        let sql = match direction {
            Direction::Undo => {
                "SELECT * FROM steps WHERE world = ? AND undone = 0 ORDER BY id DESC"
            }
            Direction::Redo => "SELECT * FROM steps WHERE world = ? AND undone = 1 ORDER BY id",
        };
        self.db.all(sql, [self.world])
    }

    /// The paths that a step holds.
    pub fn paths_of(&self, step: &Step) -> Result<Vec<String>> {
        self.db.all("SELECT path FROM step_entries WHERE step = ? ORDER BY path", [step.id])
    }

    /// The files that this call has written, and that are still there.
    pub fn written(&self) -> Result<Vec<String>> {
        self.db.all(
            "SELECT DISTINCT path FROM steps INDEXED BY steps_by_call
             CROSS JOIN step_entries ON step = id CROSS JOIN entries USING (world, path)
             WHERE call = ? AND world = ? AND entries.blob NOTNULL",
            [&self.step.call, self.world],
        )
    }

    /// Undoes or redoes the next step, and tells how that changed the files. Nothing if the step
    /// had put back all that it changed; such a step is forgotten.
    pub fn take(&self, step: &Step) -> Result<Option<Vec<Change>>> {
        let held: Vec<Held> =
            self.db.all("SELECT * FROM step_entries WHERE step = ? ORDER BY path", [step.id])?;
        self.count_change()?;
        let mut changes: Option<Vec<Change>> = None;
        for Held { path, existed, blob } in held {
            let now = self.stat(&path)?.map(|entry| entry.blob);
            if now == existed.then_some(blob) {
                continue;
            }
            if existed {
                self.put(&path, blob)?;
            } else {
                self.db
                    .run("DELETE FROM entries WHERE world = ? AND path = ?", [self.world, &path])?;
            }
            self.db.run(
                "UPDATE step_entries SET existed = ?, blob = ? WHERE step = ? AND path = ?",
                params![now.is_some(), now.flatten(), step.id, path],
            )?;
            let change = Change { path, old: now.flatten(), new: blob };
            changes.get_or_insert_default().extend((change.old != change.new).then_some(change));
        }
        let sql = match changes {
            Some(_) => "UPDATE steps SET undone = NOT undone WHERE id = ?",
            None => "DELETE FROM steps WHERE id = ?",
        };
        self.db.run(sql, [step.id])?;
        Ok(changes)
    }
}
