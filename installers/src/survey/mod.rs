//! What is installed, whose it is, and which harnesses use it. Only this module reads the receipt
//! and the harnesses' files to find that out. Plans and checks are functions of its list.

mod agents;
mod copies;
mod entries;
mod found;
mod guides;
mod hooks;
mod ownership;
#[cfg(test)]
pub(crate) mod sample;
mod surveyor;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use self::surveyor::Surveyor;
use crate::git::Repository;
use crate::harness::{
    Plugin,
    shape::{EntryKind, disabling_key},
};
use crate::launch::Pin;
use crate::receipt::Receipt;
use crate::snapshot::Snapshot;
use crate::{Error, HARNESSES, Harness, Launch, Machine, Scope, Subject};

pub use agents::Agent;
pub(crate) use copies::file_naming_copy;
pub(crate) use found::{Found, FoundHooks, Guide, Owner, ServerEntry, State, Thing};

pub struct Survey {
    /// In the order of [`HARNESSES`].
    pub(crate) found: Vec<Found>,
    /// The real path of the project that was looked at.
    pub(crate) project: PathBuf,
    plugins: BTreeMap<&'static str, Plugin>,
    /// The harnesses that the receipt knows, in any project.
    recorded_harnesses: BTreeSet<String>,
}

/// How much to look at. A user's config can be huge, so a command reads only those that it needs.
#[derive(Clone, Copy)]
pub(crate) enum Extent<'h> {
    /// The project's files, for every harness.
    Project,
    /// Those, and the user's own files for these harnesses.
    ProjectAnd(&'h [&'static Harness]),
    /// All of both, and each other project that the receipt has.
    Everywhere,
}

impl Survey {
    /// The user's own files and the project's.
    pub fn here(machine: &Machine) -> Result<Self, Error> {
        Ok(Self::take(&Snapshot::load(machine)?, Extent::ProjectAnd(HARNESSES), &[]))
    }

    /// For the harnesses in `thorough`, it also finds what keeps a thing from working.
    pub(crate) fn take(snapshot: &Snapshot, extent: Extent, thorough: &[&'static Harness]) -> Self {
        let machine = snapshot.machine;
        let personal = match extent {
            Extent::Project => &[],
            Extent::ProjectAnd(harnesses) => harnesses,
            Extent::Everywhere => HARNESSES,
        };
        let mut found = look(snapshot, machine, personal, thorough);
        found.extend(only_recorded(&snapshot.receipt, &found));
        ownership::attribute(&mut found);
        let project = machine.real_project();
        if let Extent::Everywhere = extent {
            attribute_in_other_projects(snapshot, &project, &mut found);
        }
        let plugin_of = |harness: &&Harness| Some((harness.id, (harness.plugin)(machine)?));
        let plugins = personal.iter().filter_map(plugin_of).collect();
        Self { found, project, plugins, recorded_harnesses: snapshot.receipt.harnesses() }
    }

    /// Counts each guide of the user's own that they have committed as the team's, since teammates now rely on it.
    pub(crate) fn give_committed_guides_to_team(&mut self, machine: &Machine) {
        let is_committed = |found: &Found| {
            let machine = machine.with_project(found.project.as_ref()?);
            let repository = Repository::of(&machine)?;
            let file = repository.tracked(&[&found.real_path]).ok()?.remove(&found.real_path)?;
            Some(found.part.is_in(&repository.text_of(&file).ok()?))
        };
        for found in self.found.iter_mut().filter(|found| found.owner == Owner::User) {
            if found.is_present() && is_committed(found) == Some(true) {
                found.owner = Owner::Team;
            }
        }
    }

    pub(crate) fn of<'s>(&'s self, harness: &'s str) -> impl Iterator<Item = &'s Found> + Clone {
        self.found.iter().filter(move |found| found.harness == harness)
    }

    pub(crate) fn is_in_project(&self, found: &Found) -> bool {
        found.project.as_ref() == Some(&self.project)
    }

    pub(crate) fn plugin(&self, harness: &Harness) -> Option<&Plugin> {
        self.plugins.get(harness.id)
    }

    /// The entry that counts in each of a harness's configs: the one named `zeromind`, else one that
    /// the receipt has, else one that starts ZeroMind under another name and that `suits`.
    pub(crate) fn main_entries(
        &self,
        harness: &Harness,
        suits: impl Fn(&Launch) -> bool,
    ) -> Vec<&Found> {
        let entries: Vec<_> = self
            .found
            .iter()
            .filter(|found| found.harness == harness.id && found.entry().is_some())
            .collect();
        let is_suitable = |found: &&&Found| {
            let value = found.entry().and_then(|entry| entry.value.as_ref());
            value.and_then(disabling_key).is_none() && found.launch().is_some_and(&suits)
        };
        // Each config's entries begin with the one of the usual name.
        let configs =
            entries.chunk_by(|_, next| !next.is_usual_place).filter_map(<[_]>::split_first);
        let choose = configs.map(|(&usual, others)| {
            let recorded = others.iter().find(|found| found.claim.is_some());
            let other = recorded.or_else(|| others.iter().find(is_suitable));
            other.copied().filter(|_| !usual.is_present()).unwrap_or(usual)
        });
        choose.collect()
    }

    /// What the harness starts, going by its configs in one scope.
    pub(crate) fn used_launch(&self, harness: &Harness, scope: Scope) -> Option<&Launch> {
        let entries = self.main_entries(harness, |_| true).into_iter();
        entries.filter(|entry| entry.scope == scope && entry.is_used()).find_map(Found::launch)
    }

    /// Whether the guide that teaches a harness our command line has `--local`. `None` without one.
    pub(crate) fn is_taught_local(&self, harness: &Harness) -> Option<bool> {
        let taught_in = |scope| {
            let mut guides = self.of(harness.id).filter(|found| found.scope == scope);
            guides.find_map(|found| Some(found.guide()?.invocation.as_ref()?.local))
        };
        taught_in(Scope::Project).or_else(|| taught_in(Scope::User))
    }

    /// The ids of the harnesses that are in the receipt, whichever project they are set up in.
    pub fn recorded_harnesses(&self) -> &BTreeSet<String> {
        &self.recorded_harnesses
    }

    /// Detection takes no account of files that hold only our things, so this finds the harnesses that it misses.
    pub(crate) fn is_set_up_for_user(&self, harness: &Harness) -> bool {
        let is_sign = |found: &Found| {
            matches!(found.thing, Thing::Entry(_) | Thing::Leftover(_)) && found.is_present()
        };
        self.recorded_harnesses.contains(harness.id)
            || self.of(harness.id).any(|found| found.scope == Scope::User && is_sign(found))
    }

    /// Whether the harness has our hooks, or the script that wakes it.
    pub fn has_hooks(&self, harness: &Harness) -> bool {
        let is_hook = |found: &&Found| matches!(found.subject(), Subject::Hooks | Subject::Waker);
        self.of(harness.id)
            .filter(is_hook)
            .any(|found| found.is_present() && !matches!(found.thing, Thing::Recorded))
    }

    /// Whether this user installed an entry into this project, as opposed to cloning one.
    pub fn has_recorded_project_entry(&self) -> bool {
        self.found
            .iter()
            .any(|found| found.entry().is_some() && found.project.is_some() && found.is_claimed())
    }

    /// Whether the TypeScript package 0.8 set this harness up for the user, which shows that it is used.
    pub fn has_remote_entry(&self, harness: &Harness) -> bool {
        self.of(harness.id).filter(|found| found.scope == Scope::User).any(|found| {
            match &found.thing {
                Thing::Entry(entry) => matches!(entry.kind, Some(EntryKind::OldRemote(_))),
                Thing::Leftover(repair) => repair.issuer.is_some(),
                _ => false,
            }
        })
    }

    /// What one of this project's entries is pinned to, if that is older than this release.
    pub fn older_pin(&self) -> Option<String> {
        let teams =
            self.found.iter().filter(|found| found.owner == Owner::Team && found.is_present());
        teams.filter_map(|found| found.command()?.pin().cloned()).find(Pin::is_older)?.text()
    }
}

/// Every harness's things in the project, and those of the harnesses in `personal` among the user's own files.
fn look(
    snapshot: &Snapshot,
    machine: &Machine,
    personal: &[&'static Harness],
    thorough: &[&'static Harness],
) -> Vec<Found> {
    let project = Some(machine.real_project()).filter(|_| !machine.is_at_home());
    let mut found = Vec::new();
    for &harness in HARNESSES {
        let is_among =
            |harnesses: &[&Harness]| harnesses.iter().any(|other| other.id == harness.id);
        let surveyor = Surveyor {
            snapshot,
            machine,
            project: project.as_deref(),
            harness,
            is_thorough: is_among(thorough),
        };
        if is_among(personal) {
            found.extend(surveyor.survey(Scope::User));
        }
        found.extend(surveyor.survey(Scope::Project));
    }
    found
}

/// The receipt's claims that are not among the things in `seen`.
fn only_recorded(receipt: &Receipt, seen: &[Found]) -> Vec<Found> {
    let claimed: Vec<_> = seen.iter().filter(|found| found.is_claimed()).collect();
    let mut all = Vec::new();
    for (path, record) in &receipt.files {
        // The files of a project that is gone are nobody's to keep.
        let project = record.project.clone().filter(|project| project.exists());
        for (claim, harness) in
            record.claims.iter().flat_map(|claim| claim.harnesses.iter().map(move |id| (claim, id)))
        {
            let found = Found {
                harness: harness.clone(),
                path: path.clone(),
                real_path: path.clone(),
                text_link: None,
                is_behind_link: false,
                scope: if project.is_some() { Scope::Project } else { Scope::User },
                project: project.clone(),
                bounds: None,
                is_usual_place: false,
                part: claim.part.clone(),
                thing: Thing::Recorded,
                state: State::Current,
                owner: if record.is_shared && project.is_some() {
                    Owner::Team
                } else {
                    Owner::User
                },
                users: BTreeSet::new(),
                claim: Some(claim.clone()),
                is_recorded_as_shared: record.is_shared,
            };
            if !claimed.iter().any(|seen| seen.harness == *harness && seen.is_same_as(&found)) {
                all.push(found);
            }
        }
    }
    all
}

/// Whether a file in another project is the team's depends on what else that project has.
fn attribute_in_other_projects(snapshot: &Snapshot, here: &Path, found: &mut [Found]) {
    let projects: BTreeSet<_> = found
        .iter()
        .filter_map(|found| found.project.clone())
        .filter(|project| project != here)
        .collect();
    for project in projects {
        let mut there = look(snapshot, &snapshot.machine.with_project(&project), &[], &[]);
        ownership::attribute(&mut there);
        for recorded in found.iter_mut().filter(|found| found.project.as_ref() == Some(&project)) {
            if there.iter().any(|seen| seen.is_same_as(recorded) && seen.owner != Owner::User) {
                recorded.owner = Owner::Team;
            }
        }
    }
}

impl Machine {
    /// The same, in the nearest folder of this repository that is set up for a team or has a broken config.
    pub fn in_nearest_project(self) -> Self {
        let receipt = Receipt::load(&self).unwrap_or_default();
        let is_set_up = |machine: &Self| {
            let survey = Survey::take(
                &Snapshot::with_receipt(machine, receipt.clone()),
                Extent::Project,
                &[],
            );
            survey.found.iter().filter(|found| survey.is_in_project(found)).any(|found| match found
                .entry()
            {
                Some(_) => !matches!(found.state, State::Absent | State::Missing),
                None => {
                    found.owner == Owner::Team
                        && found.is_used()
                        && found.path.starts_with(&machine.project)
                }
            })
        };
        let folders: Vec<_> =
            self.up_to_repository().map(|folder| self.with_project(folder)).collect();
        // With one folder there is nothing to choose.
        Some(folders)
            .filter(|all| all.len() > 1)
            .into_iter()
            .flatten()
            .find(is_set_up)
            .unwrap_or(self)
    }
}
