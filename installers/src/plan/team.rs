//! The files that a team has committed. They are known by their looks, since a teammate has no receipt.

use std::path::Path;

use super::{Options, Plan, Planner};
use crate::locate::Onboarding;
use crate::machine::real_or_given;
use crate::{Error, HARNESSES, Harness, Launch, Machine, Scope, files, launch::SERVER, stamp};

impl Machine {
    /// The same, in the nearest folder of this repository whose configs name us or are broken.
    pub fn in_nearest_project(self) -> Self {
        let has_entry = |machine: &Self| {
            let mut sites = HARNESSES.iter().flat_map(|it| it.sites_in(machine, Scope::Project));
            sites.any(|site| {
                files::text_or_empty(&site.path).contains(SERVER) || site.fault().is_some()
            })
        };
        let nearest =
            self.up_to_repository().map(|folder| self.with_project(folder)).find(has_entry);
        nearest.unwrap_or(self)
    }
}

impl Planner<'_> {
    /// The commands by which this project's files have a harness start us.
    pub(crate) fn teams_launches(&self, harness: &Harness) -> Vec<Launch> {
        if self.machine.is_at_home() {
            return Vec::new();
        }
        let entries = self.slots(harness, Scope::Project).flatten().filter_map(|(_, it)| it.launch);
        let guides = if harness.configs.is_empty() {
            self.guides_in(harness, Scope::Project)
        } else {
            Vec::new()
        };
        let taught = guides.iter().filter_map(|guide| match guide {
            Onboarding::Commands(path) => self.teams_command(path),
            _ => None,
        });
        entries.filter(|launch| !launch.is_for_another(harness.id)).chain(taught).collect()
    }

    /// Moves this project's pins and unedited guides up to this release. It adds no harness.
    pub fn renew_project(&mut self) -> Vec<Plan> {
        let is_ours = |it: &Launch| it.is_ours(Scope::Project, []);
        let mut harnesses = HARNESSES.to_vec();
        harnesses.retain(|harness| self.teams_launches(harness).iter().any(is_ours));
        let options =
            Options { scope: Some(Scope::Project), renews_pin: true, ..Options::default() };
        let mut plans = Vec::new();
        for harness in harnesses {
            // Harnesses can share a file. Once an earlier plan has labelled its entry, it is not this one's.
            if !self.teams_launches(harness).is_empty() {
                plans.push(self.install_directly(harness, options));
            }
        }
        for harness in HARNESSES.iter().filter(|_| !self.machine.is_at_home()) {
            let faults =
                harness.sites_in(self.machine, Scope::Project).filter_map(|site| site.fault());
            let is_news = |fault: &Error| !plans.iter().any(|it| it.has_problem_with(&fault.path));
            let problems: Vec<_> = faults.filter(is_news).collect();
            plans
                .extend((!problems.is_empty()).then(|| Plan { problems, ..Plan::new(harness.id) }));
        }
        plans
    }

    /// The version that one of this project's entries is pinned to, if it is older than this release.
    pub fn older_pin(&self) -> Option<String> {
        let mut launches = HARNESSES.iter().flat_map(|harness| self.teams_launches(harness));
        launches.find_map(|launch| launch.pin().filter(|pin| pin.is_older()))?.text()
    }

    /// Whether a file is in the project, and not on record as this user's own.
    pub(super) fn may_be_teams(&self, path: &Path) -> bool {
        let record = self.receipt.files.get(&real_or_given(path));
        path.starts_with(&self.machine.project)
            && !self.machine.is_at_home()
            && record.is_none_or(|it| it.is_shared)
    }

    /// Whether a harness that has an entry in the project loads this guide, and no record says so.
    pub(super) fn is_needed_unrecorded(&self, leaving: &str, path: &Path) -> bool {
        let needs_it = |other: &&Harness| {
            other.id != leaving
                && self.loads_project_guide(other, path)
                && self.has_installed_entry(other, Scope::Project)
        };
        let mut users = HARNESSES.iter().copied().filter(needs_it).peekable();
        users.peek().is_some() && users.all(|other| self.parts_in(other, path).is_empty())
    }

    /// Whether a file of the receipt came with `--project`, or serves an entry of its project.
    pub(super) fn is_teams(&self, harness: &str, path: &Path) -> bool {
        let Some(record) = self.receipt.files.get(path) else { return false };
        let Some(project) = &record.project else { return false };
        let machine = self.machine.with_project(project);
        let there = Planner::over(&machine, self.receipt.clone());
        let uses_it =
            |other: &Harness| other.id == harness || there.loads_project_guide(other, path);
        let has_entry =
            |other| there.slots(other, Scope::Project).flatten().any(|it| it.1.launch.is_some());
        record.is_shared || HARNESSES.iter().any(|other| has_entry(other) && uses_it(other))
    }

    fn loads_project_guide(&self, harness: &Harness, real_path: &Path) -> bool {
        self.guides_in(harness, Scope::Project)
            .iter()
            .any(|it| real_or_given(it.path()) == real_path)
    }

    /// Whether the project has a guide of ours that this harness loads.
    pub(crate) fn has_project_guide(&self, harness: &Harness) -> bool {
        let is_ours = |guide: &Onboarding| stamp::is_in(&self.text(guide.path()));
        self.guides_in(harness, Scope::Project).iter().any(is_ours)
    }
}
