//! The checks that ask the planner what an install would change: guides and leftovers.

use std::{collections::BTreeSet, path::Path};

use super::{Examiner, Finding, Fix, RENEW_PROJECT, Status, finding::FixScope};
use crate::edit::markdown;
use crate::harness::Site;
use crate::legacy::old_skills;
use crate::plan::Work;
use crate::receipt::{Part, Prose, Repaired};
use crate::{Action, Effect, Error, Options, Planner, Scope, Subject, files, stamp};

impl Examiner<'_> {
    /// The actions of an install in either scope, each once. Guides that cannot be read fail here.
    pub(super) fn plan(&mut self, sites: &[Site]) -> Result<Vec<(Scope, Action)>, Error> {
        let mut planned: Vec<(Scope, Action)> = Vec::new();
        let mut seen: BTreeSet<_> = sites.iter().map(|site| site.path.clone()).collect();
        for &scope in self.scopes() {
            // At home `--project` is refused, but an install with no flag puts its guide there.
            let asked = Some(scope).filter(|it| *it == Scope::User || !self.machine.is_at_home());
            let options = Options { scope: asked, force: true, ..Options::default() };
            let plan = Planner::new(self.machine)?.install_directly(self.report.harness, options);
            for problem in plan.problems {
                let is_ours = self.claims(&problem.path).count() > 0
                    || stamp::is_in(&files::text_or_empty(&problem.path))
                    || ((!self.is_here || self.teaches_team())
                        && problem.path.starts_with(&self.machine.project));
                if seen.insert(problem.path.clone()) && is_ours {
                    self.add(Finding::of_error("guide", &problem), &problem.path);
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

    /// What the TypeScript package left wrong, once for each kind.
    pub(super) fn check_leftovers(&mut self, planned: &[(Scope, Action)]) {
        let mut seen = BTreeSet::new();
        for (scope, action) in planned {
            if let Some(Part::Repair(Repaired { summary })) = part(action)
                && seen.insert(summary)
            {
                let repair = self.repair(Some(*scope), action);
                let detail = format!("{}: {summary}", action.path.display());
                self.add(repair.offer(self.machine, "leftover", detail), &action.path);
            }
        }
    }

    pub(super) fn note_old_skills(&mut self, planned: &[(Scope, Action)]) {
        for folder in planned.iter().flat_map(|(_, action)| old_skills(&action.path)) {
            let detail = format!(
                "{}: a skill from the earlier TypeScript version of ZeroMind, with outdated tool names",
                folder.display()
            );
            let remedy = "Delete this folder, after saving anything that you added to it.";
            self.add(Finding::note("leftover", detail).advise(remedy), &folder);
        }
    }

    pub(super) fn check_guides(
        &mut self,
        used: &[&Site],
        planned: &[(Scope, Action)],
    ) -> Result<(), Error> {
        let refresh = Planner::new(self.machine)?.refresh(self.report.harness.id);
        let refreshed = |action: &Action| {
            let real = files::real_path(&action.path).ok()?;
            refresh.actions.iter().find(|it| it.path == real).map(|it| it.effect)
        };
        let is_guide = |it: &Action| matches!(it.subject, Subject::Onboarding | Subject::Waker);
        let mut guides = planned.iter().filter(|it| is_guide(&it.1)).peekable();
        let has_channel = guides.peek().is_some();
        for (scope, action) in guides {
            // Naming a scope moves the command too, so it is named only if the user did.
            self.adopt_invocation(&action.path);
            let is_shared =
                self.teaches_team() || used.iter().any(|site| site.scope == Scope::Project);
            let usual = self.report.harness.onboarding.default;
            let scope = Some(*scope).filter(|scope| is_shared || *scope != usual);
            let (repair, path) = (self.repair(scope, action), action.path.display());
            let failed = |state| repair.offer(self.machine, "guide", format!("{path} is {state}"));
            let effects = [Some(action.effect), refreshed(action)];
            let finding = match holds_guide(action) {
                true if has_merge_conflict(action) => {
                    let remedy = format!("Resolve it, or run `{} --force`.", repair.command());
                    Finding::failed("guide", format!("{path} has a merge conflict"), &remedy)
                }
                true if effects.contains(&Some(Effect::Unchanged)) => {
                    Finding::passed("guide", path.to_string())
                }
                true if is_outdated(action) && is_shared && scope == Some(Scope::Project) => {
                    Finding::note("guide", format!("{path} is from an earlier release"))
                        .advise(RENEW_PROJECT)
                }
                true if is_outdated(action) => failed("out of date"),
                true => Finding::note(
                    "guide",
                    format!("{path} differs from the guide that ZeroMind writes"),
                )
                .advise(&format!("`{} --force` replaces it.", repair.command())),
                false if self.claims(&action.path).count() > 0 => failed("missing ZeroMind's text"),
                false => continue,
            };
            let check = if action.subject == Subject::Waker { "waker" } else { finding.check };
            self.add(Finding { check, ..finding }, &action.path);
        }
        // The planner skips the guides of a scope whose config is at fault.
        let is_told = |it: &Finding| it.check == "guide" || it.status == Status::Failed;
        if has_channel && !self.report.findings.iter().any(is_told) {
            let scope = used.iter().map(|site| site.scope).find(|it| *it == Scope::Project);
            let remedy = format!("`{}` adds one.", Fix { scope, ..self.install() }.command());
            self.report.findings.push(
                Finding::note("guide", "the agent has no ZeroMind guide for this folder")
                    .advise(&remedy),
            );
        }
        Ok(())
    }

    /// A guide that teaches our command line stands in for an entry.
    fn adopt_invocation(&mut self, guide: &Path) {
        let teaches = |part| matches!(part, Part::Block(Prose { invocation: Some(_), .. }));
        self.has_entry |= self.claims(guide).any(teaches) || self.teaches_team();
    }

    fn teaches_team(&self) -> bool {
        let harness = self.report.harness;
        harness.configs.is_empty() && !self.planner.teams_launches(harness).is_empty()
    }

    fn repair(&self, scope: Option<Scope>, action: &Action) -> Fix {
        let share = FixScope::File(action.subject, action.path.clone());
        Fix { scope, share, ..self.install() }
    }
}

fn part(action: &Action) -> Option<&Part> {
    if let Work::File(work) = &action.work { Some(&work.0.part) } else { None }
}

/// Whether it would replace a text that is as some release wrote it.
fn is_outdated(action: &Action) -> bool {
    matches!(&action.work, Work::File(work) if action.effect == Effect::Update && !work.1.discards_text)
}

fn has_merge_conflict(action: &Action) -> bool {
    let Work::File(work) = &action.work else { return false };
    let prose = work.1.before.text().and_then(|text| work.0.part.prose_in(text).ok()?);
    prose.is_some_and(|prose| prose.lines().any(|line| line.starts_with("<<<<<<< ")))
}

fn holds_guide(action: &Action) -> bool {
    let Work::File(work) = &action.work else { return false };
    work.1.before.text().is_some_and(|text| match work.0.part {
        Part::Block(_) => markdown::get(text).is_ok_and(|block| block.is_some()),
        Part::Entry(_) => action.effect == Effect::Unchanged,
        _ => true,
    })
}
