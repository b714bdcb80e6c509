//! Looks at every place of one harness. It says what is there; `ownership` then says whose it is.

use std::path::{Path, PathBuf};

use zeromind_common::files::folder_of;

use super::{Found, Owner, State, Thing};
use crate::error::{At, Cause};
use crate::launch::{SERVER, variables};
use crate::machine::real_or_given;
use crate::onboarding::MARKER;
use crate::receipt::{Part, Prose, Repaired};
use crate::snapshot::{Snapshot, Text};
use crate::{Error, Harness, Machine, Scope};

pub(super) struct Surveyor<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub machine: &'a Machine,
    /// The project's real path. `None` in the home folder, where its files would be the user's own.
    pub project: Option<&'a Path>,
    pub harness: &'static Harness,
    /// Whether to look for what keeps a thing from working, which takes further files.
    pub is_thorough: bool,
}

/// A file that a harness reads.
pub(super) struct Place {
    pub path: PathBuf,
    pub real_path: PathBuf,
    text_link: Option<PathBuf>,
    scope: Scope,
    bounds: Option<PathBuf>,
    pub text: Result<Option<Text>, Error>,
}

impl Surveyor<'_> {
    pub fn survey(&self, scope: Scope) -> Vec<Found> {
        let mut found = Vec::new();
        // An install in the home folder puts a guide in the project's place, but nothing else.
        if scope == Scope::User || self.project.is_some() {
            found.extend(self.entries(scope));
            found.extend(self.hooks(scope));
        }
        found.extend(self.guides(scope));
        if scope == Scope::User {
            found.extend(self.leftovers().chain(self.safeguard()));
        }
        found
    }

    pub(super) fn open(&self, path: &Path, scope: Scope) -> Place {
        let bounds = self.bounds_of(path).filter(|_| scope == Scope::Project);
        let target =
            if bounds.is_some() { self.snapshot.follow_text_links(path) } else { Ok(None) };
        let (path, text_link) = match &target {
            Ok(Some(target)) => (target.clone(), Some(path.to_owned())),
            _ => (path.to_owned(), None),
        };
        let real_path = target.and_then(|_| self.snapshot.real_path(&path));
        let text = real_path.clone().and_then(|real| self.snapshot.read(&real).at(&path));
        Place {
            real_path: real_path.unwrap_or_else(|_| path.clone()),
            path,
            text_link,
            scope,
            bounds,
            text,
        }
    }

    fn bounds_of(&self, path: &Path) -> Option<PathBuf> {
        let (project, folder) = (self.project?, folder_of(path));
        if path.starts_with(&self.machine.project) {
            return Some(project.into());
        }
        // Aider's list may lie above the project, at the root of its repository.
        let is_above = self.machine.project.starts_with(folder) && folder != self.machine.env.home;
        is_above.then(|| real_or_given(folder))
    }

    /// The thing in the place of `part`, before anything is known of the file's content.
    pub(super) fn at(&self, place: &Place, part: Part, thing: Thing) -> Found {
        let record = self.snapshot.receipt.files.get(&place.real_path);
        let claim = record.and_then(|record| {
            record.claims.iter().find(|claim| claim.part.is_in_place_of(&part)).cloned()
        });
        let project = place.bounds.as_ref().and(self.project).map(Path::to_path_buf);
        let mut found = Found {
            harness: self.harness.id.into(),
            path: place.path.clone(),
            real_path: place.real_path.clone(),
            text_link: place.text_link.clone(),
            is_behind_link: project.is_some()
                && (place.text_link.is_some() || self.machine.link_target(&place.path).is_some()),
            scope: place.scope,
            owner: if project.is_some() { Owner::Team } else { Owner::User },
            project,
            bounds: place.bounds.clone(),
            is_usual_place: true,
            part,
            thing,
            state: State::Absent,
            users: Default::default(),
            claim,
            is_recorded_as_shared: record.is_some_and(|record| record.is_shared),
        };
        if !found.stays_in_project() {
            // The link may lead to the user's own config, whose claim is not the project's.
            (found.owner, found.claim) = (Owner::Handwritten, None);
        }
        if found.is_claimed() {
            found.state = State::Missing;
        }
        if let Err(error) = &place.text {
            found.mark_unreadable(place, error.clone());
        }
        found
    }

    /// A project's file does not choose where else we look: on Windows, a path can name another host.
    pub(super) fn has_program(&self, scope: Scope, program: &str, own_path: Option<&str>) -> bool {
        let machine = self.machine;
        match scope {
            Scope::User => machine.find_program(program, own_path).is_some(),
            Scope::Project if variables::is_absolute(program) || program.contains(':') => false,
            Scope::Project if program.contains(['/', '\\']) => {
                which::which_in(program, None::<&str>, &machine.project).is_ok()
            }
            Scope::Project => machine.has_program(program),
        }
    }

    fn leftovers(&self) -> impl Iterator<Item = Found> {
        (self.harness.repairs)(self.machine).into_iter().map(|repair| {
            let place = self.open(&repair.path, Scope::User);
            let is_needed = place.text().and_then(repair.mend).is_some();
            let part = Part::Repair(Repaired { summary: repair.summary.into() });
            let found = self.at(&place, part, Thing::Leftover(repair));
            let state = if is_needed { State::Outdated } else { State::Absent };
            Found { state, owner: Owner::Handwritten, ..found }
        })
    }

    fn safeguard(&self) -> Option<Found> {
        let safeguard = self.harness.safeguard.as_ref()?;
        let is_unused = |config: &PathBuf| {
            (safeguard.is_unused)(self.open(config, Scope::User).text().unwrap_or_default())
        };
        let is_for_our_entry = (safeguard.configs)(self.machine).iter().all(is_unused);
        let place = self.open(&(safeguard.marker)(self.machine), Scope::User);
        let part = Part::File(Prose::unrecorded(&MARKER));
        let mut found = self.at(&place, part, Thing::Safeguard { is_for_our_entry });
        if place.text().is_some() {
            found.state = State::Current;
            // The harness creates the same file.
            if found.claim.is_none() {
                found.owner = Owner::Handwritten;
            }
        }
        Some(found)
    }
}

impl Place {
    pub fn text(&self) -> Option<&str> {
        self.text.as_ref().ok()?.as_deref().map(String::as_str)
    }

    /// Whether the file may hold something of ours. One that does not need not be parsed, and one
    /// that cannot be parsed is known only by this.
    pub fn mentions_us(&self) -> bool {
        self.text().is_some_and(|text| text.contains(SERVER) || text.contains("ZEROMIND"))
    }
}

impl Found {
    pub(super) fn mark_unreadable(&mut self, place: &Place, error: Error) {
        let conflict = place.text().and_then(merge_conflict);
        self.state = State::Unreadable(conflict.map_or(error, |cause| cause.at(&place.path)));
        if self.claim.is_none() && !place.mentions_us() {
            self.owner = Owner::Handwritten;
        }
    }
}

pub(super) fn merge_conflict(text: &str) -> Option<Cause> {
    let position = text.lines().position(|line| line.starts_with("<<<<<<< "))?;
    Some(Cause::MergeConflict { line: position + 1 })
}
