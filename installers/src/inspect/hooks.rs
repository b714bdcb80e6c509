//! The checks of our hooks, and of a plugin beside a direct install.

use super::{Examiner, Finding, Fix, finding::FixScope};
use crate::harness::NEVER_BLOCK;
use crate::launch::LOCAL;
use crate::plan::groups;
use crate::receipt::{Hooks, Part};
use crate::{Error, Planner, Scope, Subject, files};

impl Examiner<'_> {
    /// Tells whether the plugin stands in for every entry, so that none is left to check.
    pub(super) fn check_plugin(&mut self) -> Result<bool, Error> {
        let harness = self.report.harness;
        let Some(plugin) = (harness.plugin)(self.machine) else { return Ok(false) };
        let mut planner = Planner::new(self.machine)?;
        let (shared, plan) =
            (planner.team_entry(harness), planner.make_way(harness, &plugin, false));
        let is_double = plan.as_ref().is_ok_and(|plan| plan.changes_anything());
        let stays = plan.err().or(shared);
        let finding = match stays {
            _ if is_double => {
                let detail =
                    "enabled, but the agent is also set up without it, so ZeroMind loads twice";
                let repair = Fix { share: FixScope::Double, ..self.install() };
                repair.offer(self.machine, "plugin", detail)
            }
            Some(_) if !planner.has_entry(harness) => Finding::passed("plugin", "enabled here"),
            Some(reason) => Finding::note("plugin", "enabled").advise(&plugin.doubles(reason)),
            None => Finding::passed("plugin", "provides the server, the guide and the hooks"),
        };
        self.report.findings.push(finding);
        Ok(stays.is_none())
    }

    pub(super) fn check_hooks(&mut self) {
        let Some(file) = self.report.harness.hooks else { return };
        let planner = self.planner;
        for scope in planner.scopes().filter(|it| self.scopes().contains(it)).collect::<Vec<_>>() {
            let commands = planner.hook_commands(self.report.harness, scope);
            let entries = planner.agents_of(self.report.harness);
            let is_local = entries.iter().find(|it| it.scope == scope).map(|it| it.is_local);
            for path in file.files.locate(self.machine, Some(scope)).1 {
                let held = self.claims(&path).find_map(|part| match part {
                    Part::Hooks(hooks) => Some(hooks),
                    _ => None,
                });
                let Hooks { groups, program } = held.unwrap_or_default();
                let text = files::text_or_empty(&path);
                let may_have_ours =
                    text.contains("zeromind hook ") && file.format.get(&text, &[]).is_err();
                if groups.is_empty() && commands.is_empty() && !may_have_ours {
                    continue;
                }
                let share = FixScope::File(Subject::Hooks, path.clone());
                let repair = Fix { scope: Some(scope), share, ..self.install() };
                let shown = path.display();
                let failed =
                    |state: &str| repair.offer(self.machine, "hooks", format!("{shown} {state}"));
                let finding = if let Err(refusal) = file.format.get(&text, &[]) {
                    Finding::failed("hooks", format!("{shown}: {refusal}"), "Correct the file.")
                } else if !groups.iter().all(|it| groups::is_in(&text, it)) {
                    let finding = failed("lacks a hook that ZeroMind wrote");
                    match finding.repair {
                        Some(_) => finding,
                        None => {
                            Finding::note("hooks", format!("{shown} has hooks that you edited"))
                        }
                    }
                } else if !commands.iter().all(|command| command.ends_with(NEVER_BLOCK)) {
                    failed("has a hook of an older form, which can block prompts")
                } else if scope == Scope::Project
                    && !commands.iter().all(|it| it.starts_with("zeromind "))
                {
                    failed("has a hook that works on one machine only")
                } else if commands.iter().any(|it| is_local == Some(!it.contains(LOCAL))) {
                    failed(
                        "has hooks that use a different service (local or hosted) from the server entry",
                    )
                } else if program.is_some_and(|it| !it.is_file()) {
                    failed("names a program that is missing")
                } else if self.is_here
                    && scope == Scope::Project
                    && !self.machine.has_program("zeromind")
                {
                    Finding::note(
                        "hooks",
                        "the project's hooks do nothing until `zeromind` is on your PATH",
                    )
                } else {
                    Finding::passed("hooks", shown.to_string())
                };
                self.add(finding, &path);
            }
        }
    }
}
