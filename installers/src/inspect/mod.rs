//! Examines what the harnesses' files hold, for the user and in this project. It writes nothing
//! and runs nothing.

mod command;
mod entries;
mod finding;
mod hooks;
mod planned;
mod team;

use std::path::{Path, PathBuf};

use self::finding::FixScope;
use crate::harness::Site;
use crate::receipt::Part;
use crate::{Error, HARNESSES, Harness, Launch, Machine, Planner, Scope, Subject, files};

pub use finding::{Finding, Fix, Status};
pub use team::RENEW_PROJECT;

pub struct Examination {
    pub harness: &'static Harness,
    pub findings: Vec<Finding>,
    pub servers: Vec<Startable>,
}

/// An entry that is safe to start.
pub struct Startable {
    pub launch: Launch,
    pub scope: Scope,
    pub path: PathBuf,
    /// None for a command of the user's own.
    pub repair: Option<Fix>,
    /// Where among the findings the outcome of starting it belongs.
    pub position: usize,
}

/// Examines the harnesses that are in the receipt, on the machine or in the project's files. With
/// `only_project`, it looks at nothing that a bare machine would lack.
pub fn examine(machine: &Machine, only_project: bool) -> Result<Vec<Examination>, Error> {
    let planner = &Planner::new(machine)?;
    let (installed, mut examinations) = (planner.installed(), Vec::new());
    for &harness in HARNESSES {
        let is_installed = installed.contains(harness.id);
        let is_here = !only_project
            && (is_installed || harness.is_detected(machine) || has_been_set_up(harness, machine));
        let report = Examination { harness, findings: Vec::new(), servers: Vec::new() };
        let examiner =
            Examiner { machine, planner, report, has_entry: false, is_here, only_project };
        let has_project_files = examiner.has_project_files();
        if is_here || has_project_files {
            examinations.push(examiner.run(is_installed || has_project_files)?);
        }
    }
    Ok(examinations)
}

/// Detection takes no account of files that hold only our entry, such as the TypeScript package's.
fn has_been_set_up(harness: &Harness, machine: &Machine) -> bool {
    let sites = harness.sites(machine, Some(Scope::User));
    sites.iter().any(|site| files::text_or_empty(&site.path).contains("zeromind"))
        || (harness.repairs)(machine).iter().any(|repair| repair.is_needed())
}

struct Examiner<'a> {
    machine: &'a Machine,
    /// One that plans nothing, and so knows the files as they are.
    planner: &'a Planner<'a>,
    report: Examination,
    /// Whether an entry was found, or a guide that stands in for one.
    has_entry: bool,
    /// Whether the user has the harness. If not, only the project's files are checked.
    is_here: bool,
    only_project: bool,
}

impl Examiner<'_> {
    fn has_project_files(&self) -> bool {
        let is_broken = |site: &Site| site.fault().is_some() && self.concerns_us(site);
        let (harness, sites) = (self.report.harness, self.sites());
        let has_only_guide = sites.is_empty() && self.planner.has_project_guide(harness);
        !self.machine.is_at_home()
            && (has_only_guide
                || !self.planner.teams_launches(harness).is_empty()
                || sites.iter().any(is_broken))
    }

    fn scopes(&self) -> &'static [Scope] {
        if self.is_here { &[Scope::User, Scope::Project] } else { &[Scope::Project] }
    }

    fn run(mut self, is_installed: bool) -> Result<Examination, Error> {
        let sites = self.sites();
        let planned = self.plan(&sites)?;
        if self.is_here && self.check_plugin()? {
            self.check_leftovers(&planned);
            self.note_old_skills(&planned);
            return Ok(self.report);
        }
        let awaits_repair = |site: &Site| {
            planned.iter().any(|(_, it)| it.subject == Subject::Repair && it.path == site.path)
        };
        let (used, unused): (Vec<_>, Vec<_>) =
            sites.iter().partition(|it| self.check_site(it, awaits_repair(it)));
        self.note_coverage(&used, &unused);
        self.check_leftovers(&planned);
        if is_installed || !used.is_empty() {
            self.check_guides(&used, &planned)?;
        }
        self.check_hooks();
        if used.iter().any(|site| site.scope == Scope::User) {
            self.check_safeguard();
        }
        let has_only_guides =
            self.report.findings.iter().all(|it| ["guide", "waker"].contains(&it.check));
        if has_only_guides && !self.has_entry && self.is_here {
            let remedy = format!("`{}` sets it up.", self.install().command());
            let finding = match (is_installed, sites.is_empty()) {
                (true, true) => Finding::note(
                    "entry",
                    "not found in the config files that ZeroMind checks for this folder",
                ),
                (true, _) => Finding::note("entry", "set up elsewhere, not here").advise(&remedy),
                (false, _) => Finding::note("entry", "not set up").advise(&remedy),
            };
            self.report.findings.insert(0, finding);
        }
        self.note_old_skills(&planned);
        Ok(self.report)
    }

    fn sites(&self) -> Vec<Site> {
        let mut sites: Vec<Site> = Vec::new();
        for &scope in self.scopes() {
            for site in self.report.harness.sites_in(self.machine, scope) {
                let place = |it: &Site| (it.path.clone(), (it.config.at)(self.machine));
                if sites.iter().all(|other| place(other) != place(&site)) {
                    sites.push(site);
                }
            }
        }
        sites
    }

    /// Notes an entry in both scopes, and a config that has appeared since the install.
    fn note_coverage(&mut self, used: &[&Site], unused: &[&Site]) {
        let uses = |scope| used.iter().any(|site| site.scope == scope);
        if uses(Scope::User) && uses(Scope::Project) {
            let detail = "both your config and the project's have a ZeroMind entry. That is fine: the agent uses only one, usually the project's";
            self.report.findings.push(Finding::note("entry", detail));
        }
        for site in unused.iter().filter(|site| site.scope == Scope::User && uses(Scope::User)) {
            let remedy = format!("`{}` adds it.", self.install().command());
            let detail = format!("none in {}", site.path.display());
            self.add(Finding::note("entry", detail).advise(&remedy), &site.path);
        }
    }

    fn check_safeguard(&mut self) {
        if let Some(marker) = self.planner.missing_safeguard(self.report.harness) {
            let share = FixScope::File(Subject::Safeguard, marker.clone());
            let repair = Fix { scope: Some(Scope::User), share, ..self.install() };
            let detail = format!(
                "without {}, the agent will stop asking before shell commands",
                marker.display()
            );
            self.add(repair.offer(self.machine, "safety", detail), &marker);
        }
    }

    fn install(&self) -> Fix {
        Fix {
            harness: self.report.harness,
            scope: None,
            has_entry: self.has_entry,
            share: FixScope::Whole,
        }
    }

    /// What the receipt says that we wrote in a file for this harness.
    fn claims(&self, path: &Path) -> impl Iterator<Item = Part> + use<> {
        self.planner.parts_in(self.report.harness, path).into_iter()
    }

    /// Whether a file that cannot be parsed may hold an entry of ours.
    fn concerns_us(&self, Site { scope, path, .. }: &Site) -> bool {
        let has_guide = || self.planner.has_project_guide(self.report.harness);
        self.claims(path).count() > 0
            || files::text_or_empty(path).contains("zeromind")
            || (*scope == Scope::Project && (self.only_project || has_guide()))
    }

    fn add(&mut self, finding: Finding, path: &Path) {
        self.report.findings.push(finding.about(path));
    }
}
