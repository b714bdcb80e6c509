//! The plan for the texts that introduce ZeroMind to an agent, and for the script that wakes it.

use std::path::Path;

use zeromind_common::Os;

use super::{Intent, Options, Plan, Planner, Request, choices::service_change};
use crate::edit::{Format, Step, markdown};
use crate::launch::{LOCAL, NPX, SERVE, SERVER, shared_words};
use crate::legacy::old_skills;
use crate::locate::Onboarding;
use crate::machine::real_or_given;
use crate::onboarding::{COMMANDS, Invocation};
use crate::receipt::{Entry, Part, Prose};
use crate::{Harness, Launch, Machine, Program, Scope, program, stamp};

impl Planner<'_> {
    pub(super) fn guides(&mut self, plan: &mut Plan, harness: &Harness, options: Options) {
        let (scope, guides) = harness.onboarding.locate(self.machine, options.scope);
        let local = plan.launches.iter().any(Launch::is_local);
        if let Some(was_local) = self.taught_service(harness).filter(|it| *it != local) {
            let name = |local| Launch::shared(self.machine, harness.id, local).service_name();
            plan.remark(service_change(&name(was_local), &name(local)));
        }
        for guide in guides {
            // A name that is listed already may be the user's, and so is not ours to take out again.
            if matches!(guide, Onboarding::Listed { is_there: true, .. }) {
                continue;
            }
            let is_planned = self.guide(plan, harness, scope, &guide, options);
            if !is_planned && matches!(guide, Onboarding::Commands(_)) {
                return;
            }
        }
    }

    /// Adds the script if hooks are asked for. Otherwise one that we wrote is kept current.
    pub(super) fn waker(&mut self, plan: &mut Plan, harness: &Harness, options: Options) {
        let Some(waker) = &harness.waker else { return };
        let scope = options.scope.unwrap_or(Scope::User);
        let script = (waker.script)(self.machine, scope);
        let path = script.path();
        if options.hooks || (path.exists() && !self.parts_in(harness, path).is_empty()) {
            self.guide(plan, harness, scope, &script, options);
            plan.remark(format!("{} To avoid that, delete {}.", waker.cost, path.display()));
        }
    }

    fn guide(
        &mut self,
        plan: &mut Plan,
        harness: &Harness,
        scope: Scope,
        guide: &Onboarding,
        options: Options,
    ) -> bool {
        let local = plan.launches.iter().any(Launch::is_local);
        let (path, (part, text)) = (guide.path(), self.guide_part(guide, options, local));
        if options.renews_pin
            && !matches!(part.prose_in(&self.text(path)), Ok(Some(it)) if !it.is_empty())
        {
            return true;
        }
        for folder in old_skills(path) {
            plan.remark(format!(
                "{} is the TypeScript package's skill, with old tool names. Delete it.",
                folder.display()
            ));
        }
        let is_for_team = options.scope == Some(Scope::Project);
        let is_teams =
            scope == Scope::Project && self.may_be_teams(path) && stamp::is_in(&self.text(path));
        let spares_edits = options.renews_pin || (is_teams && !is_for_team && !options.force);
        let intent = match spares_edits && !matches!(guide, Onboarding::Listed { .. }) {
            true => Intent::Refresh { text },
            false => Intent::Put { text, force: options.force },
        };
        let is_shared = is_for_team && scope == Scope::Project;
        let request = Request { is_shared, ..self.request(harness, scope, path, part, intent) };
        plan.add(self.file(path, request))
    }

    /// Whether the guide that teaches a harness our command line has `--local`. None without one.
    pub(super) fn taught_service(&self, harness: &Harness) -> Option<bool> {
        if !harness.configs.is_empty() {
            return None;
        }
        let scopes = [Scope::Project, Scope::User].into_iter();
        let mut guides = scopes.flat_map(|it| harness.onboarding.locate(self.machine, Some(it)).1);
        guides.find_map(|guide| {
            let Onboarding::Commands(path) = guide else { return None };
            let in_file =
                markdown::get(&self.text(&path)).ok().flatten().map(|it| it.contains(LOCAL));
            in_file.or_else(|| {
                self.parts_in(harness, &path).into_iter().find_map(|part| match part {
                    Part::Block(prose) => Some(prose.invocation?.local),
                    _ => None,
                })
            })
        })
    }

    /// Our part of a guide's file, and that part's text.
    pub(super) fn guide_part(
        &self,
        guide: &Onboarding,
        options: Options,
        local: bool,
    ) -> (Part, String) {
        let (kind, (prose, text)): (fn(Prose) -> Part, _) = match guide {
            Onboarding::Block(_, template) => (Part::Block, Prose::of(template, None)),
            Onboarding::File(_, template) => (Part::File, Prose::of(template, None)),
            Onboarding::Commands(path) => {
                let teams = self.teams_command(path);
                let command = match teams.is_some() || options.scope == Some(Scope::Project) {
                    true => shared_words(
                        options.launcher,
                        options.renews_pin,
                        teams.and_then(|it| it.parse()).as_ref(),
                    )
                    .join(" "),
                    false => own_command(self.machine),
                };
                (Part::Block, Prose::of(&COMMANDS, Some(Invocation { command, local })))
            }
            &Onboarding::Listed { key, name, .. } => {
                let at = vec![key.into(), Step::Item(name.into())];
                return (Part::Entry(Entry::new(Format::Yaml, at, name.into())), String::new());
            }
        };
        (kind(prose), text)
    }

    /// The command that a guide teaches, if it was written for a team.
    pub(super) fn teams_command(&self, guide: &Path) -> Option<Launch> {
        let record = self.receipt.files.get(&real_or_given(guide));
        let recorded = || {
            record?.claims.iter().find_map(|claim| match &claim.part {
                Part::Block(prose) => Some(prose.invocation.clone()?.command),
                _ => None,
            })
        };
        let text = markdown::get(&self.text(guide)).ok()?.or_else(recorded)?;
        if let Some(package) = text.split_whitespace().find(|word| word.starts_with(NPX[2])) {
            return Launch::of_line(&format!("npx {} {SERVE}", package.trim_end_matches('`')));
        }
        (self.may_be_teams(guide) && !program::is_named_in(&text))
            .then(|| Launch::of_line(SERVER))?
    }
}

/// Words that start us in this user's shell. They may be committed, so they name nobody's home.
fn own_command(machine: &Machine) -> String {
    if program::is_on_path(machine) {
        return "zeromind".into();
    }
    let copy = Program::copy(machine);
    let in_home = copy.strip_prefix(&machine.env.home).ok().and_then(Path::to_str);
    let is_plain = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "/\\._-".contains(c));
    match (in_home.filter(is_plain), machine.env.os) {
        (Some(path), Os::Windows) => format!("\"%USERPROFILE%\\{}\"", path.replace('/', "\\")),
        (Some(path), _) => format!("~/{path}"),
        (None, Os::Windows) => r#""%LOCALAPPDATA%\zeromind\bin\zeromind.exe""#.into(),
        (None, _) => r#""$XDG_DATA_HOME/zeromind/bin/zeromind""#.into(),
    }
}
