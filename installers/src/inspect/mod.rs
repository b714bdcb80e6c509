//! Examines what the harnesses' files hold, for the user and in this project. It writes nothing
//! and runs nothing.

mod command;
mod entries;
mod finding;
mod hooks;
mod planned;

use std::path::{Path, PathBuf};

use finding::Share;
pub use finding::{Finding, Repair, Status};

pub use crate::launch::SERVICE_VARIABLES;
use crate::{
    Error, HARNESSES, Harness, Launch, Machine, Planner, Scope, Subject, files,
    harness::Site,
    receipt::{Part, Receipt, Record},
};

pub struct Examination {
    pub harness: &'static Harness,
    pub findings: Vec<Finding>,
    /// The commands of its entries, whether or not they work.
    pub launches: Vec<Launch>,
    pub servers: Vec<Server>,
}

/// An entry that is safe to start.
pub struct Server {
    pub launch: Launch,
    pub path: PathBuf,
    /// None for a command of the user's own.
    pub repair: Option<Repair>,
    /// Where among the findings the outcome of starting it belongs.
    pub position: usize,
}

/// Examines the harnesses that are in the receipt or on the machine, or that another installer set up.
pub fn examine(machine: &Machine) -> Result<Vec<Examination>, Error> {
    let receipt = &Receipt::load(&machine.config_dir)?;
    let installed = Planner::new(machine)?.installed();
    let known = HARNESSES.iter().filter(|it| {
        installed.contains(it.id) || it.is_detected(machine) || has_been_set_up(it, machine)
    });
    known
        .map(|harness| {
            let (findings, launches, servers) = Default::default();
            let report = Examination { harness, findings, launches, servers };
            Examiner { machine, receipt, report, scoped: Vec::new() }
                .run(installed.contains(harness.id))
        })
        .collect()
}

/// Detection takes no account of files that hold only our entry, such as the TypeScript package's.
fn has_been_set_up(harness: &Harness, machine: &Machine) -> bool {
    let mut paths =
        harness.configs.iter().flat_map(|it| it.files.locate(machine, Some(Scope::User)).1);
    paths.any(|path| files::text_or_empty(&path).contains("zeromind"))
        || (harness.repairs)(machine).iter().any(|repair| repair.is_needed())
}

struct Examiner<'a> {
    machine: &'a Machine,
    receipt: &'a Receipt,
    report: Examination,
    /// The command of each entry, with its scope.
    scoped: Vec<(Scope, Launch)>,
}

impl Examiner<'_> {
    fn run(mut self, is_installed: bool) -> Result<Examination, Error> {
        let sites = self.sites();
        let planned = self.plan(&sites)?;
        if self.check_plugin()? {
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
        let has_only_guides =
            self.report.findings.iter().all(|it| ["guide", "waker"].contains(&it.check));
        if has_only_guides && self.report.launches.is_empty() {
            let remedy = format!("`{}` sets it up.", self.install().command());
            let finding = match (is_installed, sites.is_empty()) {
                (true, true) => Finding::note("entry", "in no file that we know here"),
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
        for config in self.report.harness.configs {
            for asked in [Scope::User, Scope::Project] {
                let (scope, paths) = config.files.locate(self.machine, Some(asked));
                for path in paths {
                    let is_same = |it: &Site| {
                        it.path == path && (it.config.at)(self.machine) == (config.at)(self.machine)
                    };
                    if !sites.iter().any(is_same) {
                        sites.push(Site { config, scope, path });
                    }
                }
            }
        }
        sites
    }

    /// Notes an entry in both scopes, and a config that has appeared since the install.
    fn note_coverage(&mut self, used: &[&Site], unused: &[&Site]) {
        let uses = |scope| used.iter().any(|site| site.scope == scope);
        if uses(Scope::User) && uses(Scope::Project) {
            let detail = "both your config and the project's have one; the harness picks which";
            self.report.findings.push(Finding::note("entry", detail));
        }
        for site in unused.iter().filter(|site| site.scope == Scope::User && uses(Scope::User)) {
            let remedy = format!("`{}` adds it.", self.install().command());
            let detail = format!("none in {}", site.path.display());
            self.add(Finding::note("entry", detail).advise(&remedy), &site.path);
        }
    }

    fn install(&self) -> Repair {
        let like = self.report.launches.first().cloned();
        Repair { harness: self.report.harness, scope: None, like, share: Share::Whole }
    }

    fn record(&self, path: &Path) -> Option<&Record> {
        self.receipt.files.get(&files::real_path(path).ok()?)
    }

    /// What the receipt says that we wrote in a file for this harness.
    fn claims(&self, path: &Path) -> impl Iterator<Item = &Part> {
        let claims = self.record(path).into_iter().flat_map(|record| &record.claims);
        claims.filter(|it| it.harnesses.contains(self.report.harness.id)).map(|it| &it.part)
    }

    /// Whether a file that cannot be parsed may hold an entry of ours.
    fn concerns_us(&self, path: &Path) -> bool {
        let text = || files::read(path).ok().flatten();
        self.claims(path).count() > 0 || text().is_some_and(|text| text.contains("zeromind"))
    }

    fn add(&mut self, finding: Finding, path: &Path) {
        self.report.findings.push(finding.about(path));
    }
}
