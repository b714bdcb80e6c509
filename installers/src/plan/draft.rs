//! Adding and withdrawing a claim on a file, in its text and its record alike.
//!
//! | The record has | That means | Withdrawing the last claim |
//! |---|---|---|
//! | no claim | nothing of ours is in the file, and the next write backs it up as the original | |
//! | claims, and `written` matches the text | only we have changed it | restores the original, or deletes a file that we created |
//! | claims, and no match | someone else has changed it since | takes out our part alone |

use std::path::Path;

use super::{Effect, Request, State, entry, groups};
use crate::edit::{markdown, normalized};
use crate::error::Cause;
use crate::files::{self, digest};
use crate::receipt::{Claim, Part, Receipt, Record};
use crate::stamp;

/// A record on its way to the next state.
pub struct Draft<'s> {
    old: Option<&'s str>,
    pub record: Record,
    /// The index of the claim that the request is about.
    pub claim: Option<usize>,
    /// Whether the old text is the one to give back, and not an earlier one.
    is_original: bool,
    /// Why the text stays, if it does.
    pub kept: Effect,
    pub restored: Option<String>,
}

impl<'s> Draft<'s> {
    pub fn new(before: &'s State, part: &Part) -> Self {
        let (old, record) = (before.text(), before.record.clone());
        Self {
            old,
            claim: record.claims.iter().position(|claim| claim.part.is_in_place_of(part)),
            is_original: old.is_none() || record.claims.is_empty(),
            record,
            kept: Effect::Unchanged,
            restored: None,
        }
    }

    pub fn put(
        &mut self,
        request: &Request,
        previous: Option<&Part>,
        text: &str,
        force: bool,
    ) -> Result<String, Cause> {
        let mut part = request.part.clone();
        let found = self.old.map(|old| part.prose_in(old)).transpose()?.flatten();
        // It was there before this user's install, so it came with the clone.
        self.record.is_shared |= request.project.is_some()
            && self.claim.is_none()
            && found.as_deref().is_some_and(stamp::is_in);
        let is_up_to_date = found.is_some_and(|found| stamp::is_up_to_date(&found, text));
        let new = match (&mut part, self.old) {
            (_, Some(old)) if is_up_to_date => old.into(),
            (Part::Entry(wanted), old) => {
                let previous =
                    if let Some(Part::Entry(entry)) = previous { Some(entry) } else { None };
                entry::put(request, old.unwrap_or(text), wanted, previous, force)?
            }
            (Part::Hooks(wanted), old) => {
                let previous =
                    if let Some(Part::Hooks(hooks)) = previous { Some(hooks) } else { None };
                groups::put(old.unwrap_or(text), wanted, previous, force)?
            }
            (Part::Block(_), old) => markdown::set(old.unwrap_or_default(), text)?,
            (Part::File(_), Some(old)) if normalized(old) == text => old.into(),
            (Part::File(_), Some(old)) if !is_as_written(previous, Some(old))? => {
                self.is_original = true;
                force.then(|| text.into()).ok_or(Cause::NotOurs)?
            }
            (Part::File(_) | Part::Repair(_), _) => text.into(),
        };
        // A clone has it already. Nothing says who made its file or containers, and empty ones are no loss.
        if request.project.is_some() && self.claim.is_none() && self.old == Some(&new) {
            self.record.created |= self.record.claims.is_empty();
            part.entries().iter_mut().for_each(|entry| entry.found = 0);
        }
        self.hold(request, part);
        Ok(new)
    }

    pub fn hold(&mut self, request: &Request, part: Part) {
        if self.record.claims.is_empty() {
            self.record.project = request.project.clone();
        }
        self.record.is_shared |= request.is_shared;
        let mut harnesses = [request.harness.clone()].into();
        match self.claim.map(|index| &mut self.record.claims[index]) {
            Some(claim) => {
                claim.harnesses.append(&mut harnesses);
                claim.part = part;
            }
            None => self.record.claims.push(Claim { harnesses, part }),
        }
        self.record.lock = request.lock.clone().or(self.record.lock.take());
    }

    pub fn withdraw(&mut self, harness: &str, config_dir: &Path) -> Result<Option<String>, Cause> {
        let Some(index) = self.claim else { return Ok(self.keep(Effect::Unchanged)) };
        let harnesses = &mut self.record.claims[index].harnesses;
        harnesses.remove(harness);
        if !harnesses.is_empty() {
            return Ok(self.keep(Effect::Shared));
        }
        let part = self.record.claims.remove(index).part.allowing_comments();
        let is_last = self.record.claims.is_empty();
        let is_removed_by_us = self.old.is_none() && matches!(part, Part::Repair(_));
        if is_last && (self.is_untouched() || is_removed_by_us) {
            let Some(name) = &self.record.original else { return Ok(None) };
            if let Ok(Some(original)) = files::read(&Receipt::backups(config_dir).join(name)) {
                self.restored = Some(name.clone());
                return Ok(Some(original));
            }
        }
        let Some(old) = self.old else { return Ok(None) };
        let rest = match &part {
            Part::Repair(_) => return Ok(self.keep(Effect::Unchanged)),
            Part::Entry(entry) => match entry::withdraw(harness, old, entry)? {
                Some(rest) => rest,
                None => return Ok(self.keep(Effect::Edited)),
            },
            Part::Hooks(hooks) => groups::withdraw(old, hooks, false)?,
            Part::Block(_) => markdown::remove(old)?,
            Part::File(_) if is_as_written(Some(&part), Some(old))? => return Ok(None),
            Part::File(_) => return Ok(self.keep(Effect::Edited)),
        };
        Ok(self.unless_hollow(rest))
    }

    /// Withdraws a part as if the receipt had it. If another harness has it on record, it stays.
    pub fn clear(&mut self, request: &Request, config_dir: &Path) -> Result<Option<String>, Cause> {
        if self.claim.is_none() {
            // Nothing says who made the file, and one with nothing left in it is no loss.
            self.record.created |= self.record.claims.is_empty();
            self.hold(request, request.part.clone());
            self.claim = Some(self.record.claims.len() - 1);
        }
        self.withdraw(&request.harness, config_dir)
    }

    pub fn leave(&mut self) -> Option<String> {
        if let Some(index) = self.claim {
            self.record.claims.remove(index);
        }
        self.keep(Effect::Unchanged)
    }

    /// What the user has changed stays on record, for an uninstall.
    pub fn give_way(&mut self, request: &Request) -> Result<Option<String>, Cause> {
        let Some(index) = self.claim else { return Ok(self.keep(Effect::Unchanged)) };
        let Claim { harnesses, part } = &self.record.claims[index];
        if harnesses.len() > 1 {
            return Ok(self.keep(Effect::Shared));
        }
        let rest = match (part, self.old) {
            (_, None) => None,
            (Part::Entry(entry), Some(old)) => match entry::give_way(request, old, entry)? {
                Some(rest) => Some(rest),
                None => return Ok(self.keep(Effect::Edited)),
            },
            (Part::Hooks(hooks), Some(old)) => {
                let rest = groups::withdraw(old, hooks, true)?;
                if hooks.groups.iter().any(|group| groups::is_in(&rest, group)) {
                    self.kept = Effect::Edited;
                    return Ok(Some(rest));
                }
                Some(rest)
            }
            _ if !is_as_written(Some(part), self.old)? => return Ok(self.keep(Effect::Edited)),
            (Part::Block(_), Some(old)) => Some(markdown::remove(old)?),
            (Part::File(_) | Part::Repair(_), _) => None,
        };
        self.record.claims.remove(index);
        Ok(rest.and_then(|rest| self.unless_hollow(rest)))
    }

    /// A file that we created goes with the last thing in it.
    fn unless_hollow(&self, rest: String) -> Option<String> {
        let is_hollow = matches!(normalized(&rest).trim(), "" | "{}");
        Some(rest).filter(|_| !(self.record.claims.is_empty() && is_hollow && self.record.created))
    }

    pub fn keep(&mut self, reason: Effect) -> Option<String> {
        self.kept = reason;
        self.old.map(String::from)
    }

    /// Whether every change since the original was ours.
    fn is_untouched(&self) -> bool {
        self.record.written.is_some() && self.record.written == self.old.map(digest)
    }

    /// Records that `new` is written, and names the backup that the old text needs.
    pub fn note_write(
        &mut self,
        path: &Path,
        new: Option<&str>,
        always: bool,
        has_edits: bool,
    ) -> Option<String> {
        let is_untouched = !self.is_original && self.is_untouched();
        let backup = self.old.filter(|_| always || !is_untouched).map(|old| {
            let (text, place) = (digest(old), digest(&path.to_string_lossy()));
            // Backups with the user's edits are counted apart, so routine ones do not push them out.
            let kind = if has_edits { "edited-" } else { "" };
            let file = path.file_name().unwrap_or_default().display();
            format!("{}-{}-{kind}{file}", &text[..12], &place[..12])
        });
        if self.is_original {
            self.record.original = backup.clone();
            self.record.created = self.old.is_none();
        }
        self.record.written = new.filter(|_| self.is_original || is_untouched).map(digest);
        backup
    }
}

/// Whether a block or a whole file still has the text that we, or another release, gave it.
pub fn is_as_written(part: Option<&Part>, text: Option<&str>) -> Result<bool, Cause> {
    let (Some(part @ (Part::Block(written) | Part::File(written))), Some(text)) = (part, text)
    else {
        return Ok(false);
    };
    let is_ours = |found: String| digest(&found) == written.digest || stamp::read(&found).is_some();
    Ok(part.prose_in(text)?.is_some_and(is_ours))
}
