//! The plan of an uninstall: what the receipt records, then whatever else is ours by its looks.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    Action, Effect, Intent, Options, Plan, Planner, Reach, Request, Work, hooks::allowed_host,
};
use crate::edit::markdown;
use crate::harness::shape::Slot;
use crate::launch::{IDE_NAME, LOCAL, SERVE};
use crate::locate::Onboarding;
use crate::machine::real_or_given;
use crate::receipt::{Entry, Hooks, Part, Receipt};
use crate::{HARNESSES, Harness, Launch, Machine, Program, Scope, Subject, program};

impl Planner<'_> {
    /// `id` may be that of a harness which only the receipt knows.
    pub fn uninstall(&mut self, id: &str, reach: Reach) -> Plan {
        let mut plan = Plan::new(id);
        let is_recorded = self.installed().contains(id);
        if reach == Reach::Here
            && Harness::find(id).is_some_and(|it| !self.teams_launches(it).is_empty())
        {
            plan.remark("ZeroMind is removed from this project's files too, which affects the whole team once you commit. `--global` removes it from your own config only.");
        }
        self.withdraw_recorded(&mut plan, reach);
        if let Some(harness) = Harness::find(id) {
            if reach != Reach::Project {
                self.clear(&mut plan, harness, Scope::User);
                self.withdraw_safeguard(&mut plan, harness);
            }
            if !self.machine.is_at_home()
                && (reach != Reach::Everywhere
                    || self.is_own_by_looks(&mut plan, harness, is_recorded))
            {
                self.clear(&mut plan, harness, Scope::Project);
            }
        }
        // An entry that could not be removed still needs its program.
        if plan.problems.is_empty() && reach != Reach::Project {
            self.release_programs(&mut plan);
        }
        plan
    }

    fn withdraw_recorded(&mut self, plan: &mut Plan, reach: Reach) {
        let here = self.machine.real_project();
        let parts = self.parts_of(&plan.harness).into_iter();
        for (path, part) in parts.filter(|(_, part)| part.subject() != Subject::Safeguard) {
            let project = self.receipt.files.get(&path).and_then(|record| record.project.clone());
            match (reach, project.filter(|it| it.exists())) {
                (Reach::Project, project) if project.as_ref() != Some(&here) => {}
                (Reach::Here, Some(other)) if other != here => plan.remark(format!(
                    "ZeroMind is still set up in the project {}. To remove it, run this command there, or name that folder with `--cwd`.",
                    other.display()
                )),
                (Reach::Everywhere, Some(project)) if self.is_teams(&plan.harness, &path) => {
                    plan.remark(left_for_team(&project));
                }
                _ => {
                    let stays = part.subject() == Subject::Onboarding
                        && self.is_needed_unrecorded(&plan.harness, &path);
                    let intent = if stays { Intent::Leave } else { Intent::Withdraw };
                    plan.add(self.file(&path, Request::new(&plan.harness, part, intent)));
                }
            }
        }
    }

    /// A project's files may be a team's. They pass for the user's only where the receipt is lost.
    fn is_own_by_looks(&self, plan: &mut Plan, harness: &Harness, is_recorded: bool) -> bool {
        if self.has_installed_entry(harness, Scope::Project) {
            plan.remark(left_for_team(&self.machine.real_project()));
            return false;
        }
        let is_users_own = |guide: &Onboarding| matches!(guide, Onboarding::Commands(path) if program::is_named_in(&self.text(path)));
        !is_recorded
            && (!plan.actions.is_empty()
                || self.guides_in(harness, Scope::Project).iter().any(is_users_own))
    }

    /// Removes what is ours by its looks and is still there.
    fn clear(&mut self, plan: &mut Plan, harness: &Harness, scope: Scope) {
        let host =
            self.teams_launches(harness).first().and_then(|it| allowed_host(harness.hooks?, it));
        // One at a time, since two entries may be in one file.
        for site in harness.sites_in(self.machine, scope) {
            match self.slot(&site, Launch::is_installed_by_us) {
                Ok(Slot { at, launch: Some(launch), .. })
                    if is_installed_for(harness, scope, &launch) =>
                {
                    // A diff shows only what the part holds, and the user's additions may be secret.
                    let bare =
                        Launch { args: vec![SERVE.into()], env: Default::default(), ..launch };
                    let entry = Entry::new(site.config.format, at, (site.config.entry)(&bare));
                    let request = self.entry_request(harness, &site, entry, Intent::Clear);
                    self.clear_file(plan, &site.path, request);
                }
                Err(problem)
                    if self.text(&site.path).contains(IDE_NAME)
                        && !plan.has_problem_with(&site.path) =>
                {
                    plan.problems.push(problem);
                }
                _ => {}
            }
        }
        if !self.hook_commands(harness, scope).is_empty() {
            for path in harness.hook_files(self.machine, scope) {
                let part =
                    Part::Hooks(Hooks { groups: self.hook_events(harness, scope), program: None });
                let request = self.request(harness, scope, &path, part, Intent::Clear);
                self.clear_file(plan, &path, request);
                // It came with the project's hooks.
                if let Some(host) = host.clone().filter(|_| scope == Scope::Project) {
                    let request =
                        self.request(harness, scope, &path, Part::Entry(host), Intent::Clear);
                    self.clear_file(plan, &path, request);
                }
            }
        }
        let mut has_deleted_guide = false;
        for guide in self.guides_in(harness, scope) {
            let (path, text) = (guide.path(), self.text(guide.path()));
            let block = markdown::get(&text).ok().flatten();
            let is_there = match guide {
                Onboarding::Block(..) | Onboarding::Commands(_) => block.is_some(),
                Onboarding::File(..) => !text.is_empty(),
                Onboarding::Listed { is_there, .. } => is_there && has_deleted_guide,
            };
            if is_there && !self.serves_another(harness, scope, path) {
                let local = block.is_some_and(|block| block.contains(LOCAL));
                let (part, _) = self.guide_part(&guide, Options::default(), local);
                let request = self.request(harness, scope, path, part, Intent::Clear);
                self.clear_file(plan, path, request);
                has_deleted_guide = plan.has_action_on(path, Effect::Delete);
            }
        }
    }

    /// A file that stays is mentioned once at most, and not at all if it is another harness's.
    fn clear_file(&mut self, plan: &mut Plan, path: &Path, request: Request) {
        if plan.has_problem_with(path) || !request.is_in_bounds(&real_or_given(path)) {
            return;
        }
        let is_news =
            !plan.actions.iter().any(|action| real_or_given(&action.path) == real_or_given(path));
        match self.file(path, request) {
            Ok(action) if action.effect == Effect::Shared => {}
            Ok(action) if action.effect == Effect::Edited && !is_news => {}
            outcome => _ = plan.add(outcome),
        }
    }

    /// The guides and the waking script of one scope.
    pub(super) fn guides_in(&self, harness: &Harness, scope: Scope) -> Vec<Onboarding> {
        let (found, guides) = harness.onboarding.locate(self.machine, Some(scope));
        let waker = harness.waker.as_ref().map(|waker| (waker.script)(self.machine, scope));
        guides.into_iter().filter(|_| found == scope).chain(waker).collect()
    }

    /// Whether a harness that stays set up has its guide in the same file.
    fn serves_another(&self, leaving: &Harness, scope: Scope, path: &Path) -> bool {
        HARNESSES.iter().filter(|other| other.id != leaving.id).any(|other| {
            self.guides_in(other, scope).iter().any(|guide| guide.path() == path)
                && self.scopes().any(|scope| self.has_installed_entry(other, scope))
        })
    }

    pub(super) fn has_installed_entry(&self, harness: &Harness, scope: Scope) -> bool {
        let mut launches = self.slots(harness, scope).flatten().filter_map(|(_, slot)| slot.launch);
        launches.any(|launch| is_installed_for(harness, scope, &launch))
    }

    fn release_programs(&mut self, plan: &mut Plan) {
        let copy = real_or_given(&Program::copy(self.machine));
        if plan.changes_anything() && copy.exists() {
            self.receipt.programs.entry(copy).or_default();
        }
        for (path, mut users) in self.receipt.programs.clone() {
            // One that has no users stayed for a file that named it, which may have changed.
            if !users.remove(&plan.harness) && !users.is_empty() {
                continue;
            }
            let named_in = users.is_empty().then(|| self.file_naming_program()).flatten();
            let is_kept = !users.is_empty() || named_in.is_some();
            if is_kept && plan.actions.is_empty() && self.receipt.programs[&path] == users {
                continue;
            }
            let effect = if is_kept { Effect::Shared } else { Effect::Delete };
            plan.actions.push(Action::program(&path, effect, Work::ReleaseProgram { named_in }));
            plan.actions.extend((!is_kept).then(|| self.unlink_program()).flatten());
            match is_kept {
                true => self.receipt.programs.insert(path, users),
                false => self.receipt.programs.remove(&path),
            };
        }
    }

    /// A config, hook or guide of any harness that names the per-user copy of the program.
    pub(crate) fn file_naming_program(&self) -> Option<PathBuf> {
        // Installs that have another config folder share the copy.
        let config_dir = self.machine.env.default_config_dir();
        let usual = Receipt::load(&Machine { config_dir, ..self.machine.clone() });
        let mut paths: BTreeSet<_> =
            usual.into_iter().flat_map(|it| it.files.into_keys()).collect();
        paths.extend(self.receipt.files.keys().chain(self.texts.keys()).cloned());
        for (harness, scope) in
            HARNESSES.iter().flat_map(|it| self.scopes().map(move |scope| (it, scope)))
        {
            paths.extend(harness.sites(self.machine, Some(scope)).into_iter().map(|it| it.path));
            for path in harness.hook_files(self.machine, scope) {
                // Claude Code also reads hooks from `settings.local.json`.
                paths.extend([path.with_extension("local.json"), path]);
            }
            paths.extend(self.guides_in(harness, scope).iter().map(|it| it.path().to_owned()));
        }
        paths.into_iter().find(|path| program::is_named_in(&self.text(path)))
    }
}

impl Plan {
    pub(super) fn has_problem_with(&self, path: &Path) -> bool {
        self.problems.iter().any(|problem| real_or_given(&problem.path) == real_or_given(path))
    }

    fn has_action_on(&self, path: &Path, effect: Effect) -> bool {
        self.actions
            .iter()
            .any(|it| it.effect == effect && real_or_given(&it.path) == real_or_given(path))
    }
}

fn left_for_team(project: &Path) -> String {
    format!(
        "ZeroMind's files in {} are shared with your team, so they stay. To remove them, run `zeromind uninstall --project` there.",
        project.display()
    )
}

fn is_installed_for(harness: &Harness, scope: Scope, launch: &Launch) -> bool {
    launch.is_installed_by_us() && (scope == Scope::User || !launch.is_for_another(harness.id))
}
