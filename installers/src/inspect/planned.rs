//! The checks that ask the planner what an install would change: guides and misplaced entries.

use std::collections::BTreeSet;

use super::{Examiner, Finding, Repair, entries::Site};
use crate::{
    Action, Effect, Error, Options, Planner, Scope, Subject, edit::markdown, files, plan::Work,
    receipt::Part,
};

impl Examiner<'_> {
    /// The actions of an install in either scope, each once. Guides that cannot be read fail here.
    pub(super) fn plan(&mut self, sites: &[Site]) -> Result<Vec<(Scope, Action)>, Error> {
        let mut planned: Vec<(Scope, Action)> = Vec::new();
        let mut seen: BTreeSet<_> = sites.iter().map(|site| site.path.clone()).collect();
        for scope in [Scope::User, Scope::Project] {
            let options = Options { scope: Some(scope), force: true, ..Options::default() };
            let plan = Planner::new(self.machine)?.install(self.report.harness, options);
            for problem in plan.problems {
                if seen.insert(problem.path.clone()) && self.claims(&problem.path).count() > 0 {
                    self.add(Finding::from_error("guide", &problem), &problem.path);
                }
            }
            for action in plan.actions {
                let is_same = |other: &Action| {
                    other.path == action.path
                        && part(other).zip(part(&action)).is_some_and(|(a, b)| a.is_in_place_of(b))
                };
                if !planned.iter().any(|(_, other)| is_same(other)) {
                    planned.push((scope, action));
                }
            }
        }
        Ok(planned)
    }

    /// An install removes what the TypeScript package put where the harness does not look.
    pub(super) fn check_misplaced(&mut self, sites: &[Site], scope: Scope, action: &Action) {
        let Some(Part::Entry(entry)) = part(action) else { return };
        let is_site = |site: &Site| site.path == action.path && (site.config.at)() == entry.at;
        if sites.iter().any(is_site) || !removes_entry(action) {
            return;
        }
        let mut repair = self.repair(scope, action);
        if self.report.launches.is_empty() {
            repair.only = None;
        }
        let detail = format!("{} holds an entry in the wrong place", action.path.display());
        let finding = Finding::failed("entry", detail, &format!("Run `{}`.", repair.command()));
        self.add(finding.repairable(self.machine, Some(&repair)), &action.path);
    }

    pub(super) fn check_guides(&mut self, planned: &[(Scope, Action)]) -> Result<(), Error> {
        let refresh = Planner::new(self.machine)?.refresh(self.report.harness.id);
        let is_outdated = |action: &Action| {
            let real = files::real_path(&action.path).ok();
            let mut updates = refresh.actions.iter().filter(|it| it.effect == Effect::Update);
            updates.any(|update| Some(&update.path) == real.as_ref())
        };
        let mut guides = planned.iter().filter(|it| it.1.subject == Subject::Onboarding).peekable();
        let has_channel = guides.peek().is_some();
        for (scope, action) in guides {
            let (repair, path) = (self.repair(*scope, action), action.path.display());
            let failed = |state| {
                let remedy = format!("Run `{}`.", repair.command());
                Finding::failed("guide", format!("{path} is {state}"), &remedy)
                    .repairable(self.machine, Some(&repair))
            };
            let finding = match holds_guide(action) {
                true if action.effect == Effect::Unchanged => {
                    Finding::passed("guide", path.to_string())
                }
                true if is_outdated(action) => failed("out of date"),
                true => Finding::note("guide", format!("{path} has other text than ours"))
                    .advise(&format!("`{} --force` replaces it.", repair.command())),
                false if self.claims(&action.path).count() > 0 => failed("missing our text"),
                false => continue,
            };
            self.add(finding, &action.path);
        }
        if has_channel && self.report.findings.iter().all(|finding| finding.check != "guide") {
            let remedy = format!("`{}` adds one.", self.install().command());
            self.report.findings.push(Finding::note("guide", "none applies here").advise(&remedy));
        }
        Ok(())
    }

    fn repair(&self, scope: Scope, action: &Action) -> Repair {
        let only = Some((action.subject, action.path.clone()));
        Repair { scope: Some(scope), only, ..self.install() }
    }
}

fn part(action: &Action) -> Option<&Part> {
    if let Work::File(work) = &action.work { Some(&work.0.part) } else { None }
}

fn holds_guide(action: &Action) -> bool {
    let Work::File(work) = &action.work else { return false };
    work.1.before.text.as_deref().is_some_and(|text| match work.0.part {
        Part::Block(_) => markdown::get(text).is_ok_and(|block| block.is_some()),
        _ => true,
    })
}

fn removes_entry(action: &Action) -> bool {
    let Work::File(work) = &action.work else { return false };
    let Part::Entry(entry) = &work.0.part else { return false };
    let [before, after] = [&work.1.before, &work.1.after]
        .map(|state| entry.format.get(state.text.as_deref()?, &entry.at).ok()?.value);
    before.is_some() && after.is_none()
}
