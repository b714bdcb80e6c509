//! The steps of a world. A step holds each path that one call changed, as it was before, and knows
//! what the call left there.

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Files, PRIVATE, WITHIN, ancestors, is_within};
use crate::Result;
use crate::store::blobs::Blob;
use crate::store::sql::{Sql, new_id};

const MAX_STEPS: usize = 200;
const MAX_BYTES: i64 = 1 << 30;

/// Changes with the same tag make one step.
#[derive(Clone, Serialize, Deserialize)]
pub struct StepTag {
    pub call: String,
    /// What the user is told made the step.
    pub tool: String,
    /// Whose step it is: one agent's, or that of a project's shell commands.
    pub caller: String,
}

impl StepTag {
    pub fn new(tool: &str) -> Self {
        Self { call: new_id("call"), tool: tool.into(), caller: String::new() }
    }
}

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Occupant {
    Nothing,
    Folder,
    File(Blob),
}

impl Occupant {
    /// As in the column `expected`.
    pub fn code(self) -> i64 {
        match self {
            Self::Nothing => -1,
            Self::Folder => 0,
            Self::File(blob) => blob,
        }
    }

    pub fn of_code(code: i64) -> Self {
        match code {
            -1 => Self::Nothing,
            0 => Self::Folder,
            blob => Self::File(blob),
        }
    }

    pub fn blob(self) -> Option<Blob> {
        if let Self::File(blob) = self { Some(blob) } else { None }
    }
}

impl Files<'_> {
    /// Notes how everything at or under `path` is, before `next` takes its place.
    pub(super) fn remember(&self, path: &str, next: Occupant) -> Result<()> {
        self.count_change()?;
        if is_within(path, PRIVATE) {
            return Ok(());
        }
        self.hold(self.open_step(&[path])?, path, next)
    }

    pub(super) fn remember_move(&self, from: &str, to: &str) -> Result<()> {
        self.count_change()?;
        let [leaves_step, enters_step] = [from, to].map(|path| !is_within(path, PRIVATE));
        if !leaves_step && !enters_step {
            return Ok(());
        }
        let step = self.open_step(&[from, to])?;
        if leaves_step {
            self.hold(step, from, Occupant::Nothing)?;
        }
        if enters_step {
            let sql = format!(
                "INSERT INTO step_entries
                 SELECT ?3, ?4 || substr(path, length(?2) + 1), 0, NULL, coalesce(blob, 0)
                 FROM entries WHERE world = ?1 AND {WITHIN}
                 ON CONFLICT DO UPDATE SET expected = excluded.expected"
            );
            self.db.run(&sql, params![self.world, from, step, to])?;
        }
        Ok(())
    }

    /// A path that the step already holds stays as it was first seen.
    fn hold(&self, step: i64, path: &str, next: Occupant) -> Result<()> {
        let sql = format!(
            "INSERT INTO step_entries SELECT ?3, path, 1, blob, ?4 FROM entries WHERE world = ?1 AND {WITHIN}
             ON CONFLICT DO UPDATE SET expected = ?4"
        );
        if self.db.run(&sql, params![self.world, path, step, next.code()])? == 0 {
            let sql = "INSERT INTO step_entries VALUES (?1, ?2, 0, NULL, ?3)
                       ON CONFLICT DO UPDATE SET expected = ?3";
            self.db.run(sql, params![step, path, next.code()])?;
        }
        Ok(())
    }

    /// The step for a change to `paths`. A caller's steps are undone newest first, so a call cannot go
    /// on in its own step where a newer one has changed the same place.
    fn open_step(&self, paths: &[&str]) -> Result<i64> {
        if let Some((own, turn)) = self.step_of_call()?
            && !self.is_changed_after(turn, paths)?
        {
            return Ok(own);
        }
        self.drop_old_steps()?;
        let StepTag { call, tool, caller } = self.step;
        let sql = "INSERT INTO steps (world, call, tool, caller, turn) VALUES (?, ?, ?, ?, ?)";
        self.db.run(sql, params![self.world, call, tool, caller, self.revision()?])?;
        Ok(self.db.last_insert_rowid())
    }

    /// The id and the turn of this call's newest step, if it has changed anything.
    pub fn step_of_call(&self) -> Result<Option<(i64, i64)>> {
        let sql = "SELECT id, turn FROM steps INDEXED BY steps_by_call
                   WHERE call = ? AND world = ? AND NOT undone ORDER BY id DESC";
        self.db.first(sql, [&self.step.call, self.world])
    }

    pub(super) fn count_change(&self) -> Result<()> {
        self.db
            .run("UPDATE worlds SET revision = revision + 1 WHERE guid = ?", [self.world])
            .map(drop)
    }

    /// While this stays the same, so do the files.
    pub fn revision(&self) -> Result<i64> {
        self.db.one("SELECT revision FROM worlds WHERE guid = ?", [self.world])
    }

    fn is_changed_after(&self, turn: i64, paths: &[&str]) -> Result<bool> {
        let sql = "SELECT id FROM steps WHERE world = ? AND turn > ?";
        for newer in self.db.all::<i64>(sql, params![self.world, turn])? {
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
        let sql = "SELECT id, bytes FROM steps WHERE world = ? ORDER BY turn DESC";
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

    /// The files that this call has written, and that are still there.
    pub fn written(&self) -> Result<Vec<String>> {
        self.db.all(
            "SELECT DISTINCT path FROM steps INDEXED BY steps_by_call
             CROSS JOIN step_entries ON step = id CROSS JOIN entries USING (world, path)
             WHERE call = ? AND world = ? AND entries.blob NOTNULL",
            [&self.step.call, self.world],
        )
    }
}
