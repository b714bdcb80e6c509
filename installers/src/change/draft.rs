//! Adding and removing a part of a file, in its text and its record alike.
//!
//! | The record has | That means | Removing the last claim |
//! |---|---|---|
//! | no claim | this user has put nothing in the file, and the next write backs it up as the original | |
//! | claims, and `written` matches the text | only we have changed it | restores the original, or deletes a file that we created |
//! | claims, and no match | someone else has changed it since | takes out our part alone |

use std::{collections::BTreeSet, path::Path};

use serde_json::Value;

use super::{Effect, FileState, Intent, Request, entry, groups};
use crate::edit::{markdown, normalized};
use crate::error::Cause;
use crate::files::{self, digest};
use crate::receipt::{Claim, Part, Receipt, Record};
use crate::{Scope, stamp};

/// A record on its way to the next state. Its methods give the file's new text, or `None` for no file.
pub struct Draft<'a> {
    request: &'a Request,
    old: Option<&'a str>,
    pub record: Record,
    /// The position of the claim that the request is about.
    claim: Option<usize>,
    /// Whether the old text is the one to give back on uninstall.
    is_original: bool,
    pub reason_kept: Effect,
    pub restored: Option<String>,
}

impl<'a> Draft<'a> {
    pub fn new(request: &'a Request, before: &'a FileState) -> Self {
        let (old, record) = (before.text(), before.record.clone());
        Self {
            request,
            old,
            claim: record.claims.iter().position(|claim| claim.part.is_in_place_of(&request.part)),
            is_original: old.is_none() || record.claims.is_empty(),
            record,
            reason_kept: Effect::Unchanged,
            restored: None,
        }
    }

    /// The part as the receipt has it.
    pub fn recorded(&self) -> Option<&Part> {
        self.claim.map(|position| &self.record.claims[position].part)
    }

    pub fn put(&mut self, text: &str, force: bool) -> Result<String, Cause> {
        let (mut part, recorded) = (self.request.part.clone(), self.recorded().cloned());
        let prose = self.old.map(|old| part.prose_in(old)).transpose()?.flatten();
        let current = prose.filter(|prose| stamp::is_up_to_date(prose, text));
        let new = match (&mut part, self.old) {
            (Part::Entry(wanted), old) => {
                let recorded =
                    if let Some(Part::Entry(entry)) = &recorded { Some(entry) } else { None };
                entry::put(self.request, old.unwrap_or(text), wanted, recorded, force)?
            }
            (Part::Hooks(wanted), old) => {
                let recorded =
                    if let Some(Part::Hooks(hooks)) = &recorded { Some(hooks) } else { None };
                groups::put(old.unwrap_or(text), wanted, recorded, force)?
            }
            (Part::Block(_), old) => {
                markdown::set(old.unwrap_or_default(), current.as_deref().unwrap_or(text))?
            }
            (Part::File(_), Some(old)) if current.is_some() || normalized(old) == text => {
                old.into()
            }
            (Part::File(_), Some(_))
                if !is_unedited(recorded.as_ref().unwrap_or(&self.request.part), self.old)? =>
            {
                self.is_original = true;
                force.then(|| text.into()).ok_or(Cause::NotOurs)?
            }
            (Part::File(_) | Part::Repair(_), _) => text.into(),
        };
        match (&self.request.intent, self.claim) {
            (Intent::Put { .. }, _) => self.claim(part),
            (_, Some(position)) => self.record.claims[position].part = part,
            _ => {}
        }
        Ok(new)
    }

    pub fn claim(&mut self, part: Part) {
        let Request { harness, project, lock, is_shared, .. } = self.request;
        if self.record.claims.is_empty() {
            self.record.project = project.clone();
        }
        self.record.is_shared |= is_shared;
        self.record.lock = lock.clone().or(self.record.lock.take());
        match self.claim.map(|position| &mut self.record.claims[position]) {
            Some(claim) => {
                if let Some(users) = &self.request.entry_users {
                    claim.harnesses.retain(|claimant| users.contains(claimant));
                }
                claim.harnesses.insert(harness.clone());
                claim.part = part;
            }
            None => self.record.claims.push(Claim { harnesses: [harness.clone()].into(), part }),
        }
    }

    pub fn amend(&mut self, fields: &Value) -> Result<Option<String>, Cause> {
        let (Part::Entry(entry), Some(old)) = (&self.request.part, self.old) else {
            return Ok(self.keep(Effect::Unchanged));
        };
        let Some(new) = entry::amend(self.request, old, entry, fields)? else {
            return Ok(self.keep(Effect::Edited));
        };
        if let Some(position) = self.claim
            && let Part::Entry(recorded) = &mut self.record.claims[position].part
        {
            entry::merge(&mut recorded.value, fields);
        }
        Ok(Some(new))
    }

    pub fn remove(
        &mut self,
        claimants: &BTreeSet<String>,
        config_dir: &Path,
    ) -> Result<Option<String>, Cause> {
        let is_recorded = self.claim.is_some();
        let part = match self.claim {
            Some(position) => {
                let harnesses = &mut self.record.claims[position].harnesses;
                harnesses.retain(|harness| !claimants.contains(harness));
                if !harnesses.is_empty() {
                    return Ok(self.keep(Effect::Shared));
                }
                self.record.claims.remove(position).part
            }
            None => {
                // Nothing says who made the file, and one with nothing left in it is no loss.
                self.record.created |=
                    self.record.claims.is_empty() && !self.request.is_behind_link;
                self.request.part.clone()
            }
        };
        let mut part = part.allowing_comments();
        let is_in_project = self.request.scope() == Scope::Project;
        let is_untouched =
            self.is_untouched() || (self.old.is_none() && matches!(part, Part::Repair(_)));
        let original = (is_untouched || is_in_project).then(|| self.original(config_dir)).flatten();
        // It came with a clone, or from an install whose receipt was lost.
        let was_in_original =
            original.as_ref().is_some_and(|text| self.is_installed_in(&part, text));
        let is_backup_lost = original.is_none() && self.record.original.is_some();
        if is_untouched && self.record.claims.is_empty() && !was_in_original && !is_backup_lost {
            self.restored = self.record.original.clone();
            return Ok(original);
        }
        // Teammates install too, so only a backup shows that a project's container is not ours.
        if was_in_original || (is_in_project && !(is_recorded && original.is_some())) {
            part.entries().iter_mut().for_each(|entry| entry.found = 0);
        }
        self.record.created |= (was_in_original || is_in_project) && !self.request.is_behind_link;
        self.record.written.take_if(|_| was_in_original);
        let Some(old) = self.old else { return Ok(None) };
        let rest = match &part {
            Part::Repair(_) => return Ok(self.keep(Effect::Unchanged)),
            Part::Entry(entry) => entry::withdraw(self.request, old, entry, is_recorded)?,
            Part::Hooks(hooks) => Some(groups::withdraw(old, hooks, false)?),
            Part::Block(_) => Some(markdown::remove(old)?),
            Part::File(_) if is_unedited(&part, self.old)? => return Ok(None),
            Part::File(_) => None,
        };
        Ok(match rest {
            Some(rest) if rest == old => self.keep(Effect::Unchanged),
            Some(rest) => self.none_if_empty(rest),
            None => self.keep(Effect::Edited),
        })
    }

    fn original(&self, config_dir: &Path) -> Option<String> {
        files::read(&Receipt::backups(config_dir).join(self.record.original.as_ref()?)).ok()?
    }

    /// Whether an install had put something in the place of `part` in this text.
    fn is_installed_in(&self, part: &Part, text: &str) -> bool {
        match part {
            Part::Entry(entry) => entry::is_installed_in(self.request, text, entry),
            Part::Hooks(hooks) => !groups::found(text, &hooks.groups).is_empty(),
            Part::Block(_) => matches!(markdown::get(text), Ok(Some(_))),
            Part::File(_) => stamp::read(&normalized(text)).is_some(),
            Part::Repair(_) => false,
        }
    }

    pub fn forget(&mut self, reason: Effect) -> Option<String> {
        if let Some(position) = self.claim {
            let harnesses = &mut self.record.claims[position].harnesses;
            harnesses.remove(&self.request.harness);
            if harnesses.is_empty() {
                self.record.claims.remove(position);
                // Restoring the original would take away the part that is to stay.
                self.record.written = None;
            }
        }
        self.keep(reason)
    }

    /// What the user has changed stays on record, for an uninstall.
    pub fn remove_if_unedited(&mut self) -> Result<Option<String>, Cause> {
        let Some(position) = self.claim else { return Ok(self.keep(Effect::Unchanged)) };
        let Claim { harnesses, part } = &self.record.claims[position];
        if harnesses.len() > 1 {
            return Ok(self.keep(Effect::Shared));
        }
        let rest = match (part, self.old) {
            (_, None) => None,
            (Part::Entry(entry), Some(old)) => {
                match entry::withdraw_if_unedited(self.request, old, entry)? {
                    Some(rest) => Some(rest),
                    None => return Ok(self.keep(Effect::Edited)),
                }
            }
            (Part::Hooks(hooks), Some(old)) => {
                let rest = groups::withdraw(old, hooks, true)?;
                if hooks.groups.iter().any(|group| groups::is_in(&rest, group)) {
                    self.reason_kept = Effect::Edited;
                    return Ok(Some(rest));
                }
                Some(rest)
            }
            _ if !is_unedited(part, self.old)? => return Ok(self.keep(Effect::Edited)),
            (Part::Block(_), Some(old)) => Some(markdown::remove(old)?),
            (Part::File(_) | Part::Repair(_), _) => None,
        };
        self.record.claims.remove(position);
        Ok(rest.and_then(|rest| self.none_if_empty(rest)))
    }

    /// A file that we created is deleted with the last thing in it.
    fn none_if_empty(&self, rest: String) -> Option<String> {
        let is_empty = matches!(normalized(&rest).trim(), "" | "{}");
        Some(rest).filter(|_| !(is_empty && self.record.created))
    }

    pub fn keep(&mut self, reason: Effect) -> Option<String> {
        self.reason_kept = reason;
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
        has_edits: bool,
    ) -> Option<String> {
        let is_untouched = !self.is_original && self.is_untouched();
        // The user did not ask for this removal, so it can always be taken back.
        let is_unasked = matches!(self.request.intent, Intent::RemoveIfUnedited);
        let backup = self.old.filter(|_| is_unasked || !is_untouched).map(|old| {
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

/// Whether the file has a block or a whole guide in the place of `part`, and nobody has edited that.
pub fn is_unedited(part: &Part, text: Option<&str>) -> Result<bool, Cause> {
    let prose = text.map(|text| part.prose_in(text)).transpose()?.flatten();
    Ok(prose.is_some_and(|prose| part.is_unedited(&prose)))
}
