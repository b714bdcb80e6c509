//! The checks of our hooks.

use zeromind_common::Os;

use super::Finding;
use super::examiner::Examiner;
use crate::Scope;
use crate::harness::HookCommand;
use crate::launch::{ISSUER, SERVER};
use crate::survey::{Found, FoundHooks, State, Thing};

impl Examiner<'_> {
    pub fn check_hooks(&self) -> Vec<Finding> {
        let check = |found: &Found| match &found.thing {
            Thing::Hooks(hooks) => Some(self.check_hook_file(found, hooks)?.about(&found.path)),
            _ => None,
        };
        self.found().filter_map(check).collect()
    }

    fn check_hook_file(&self, found: &Found, hooks: &FoundHooks) -> Option<Finding> {
        let path = found.path.display();
        let failed =
            |fault: &str| self.repairable("hooks", format!("{path} {fault}"), self.fix_for(found));
        let is_projects = found.scope == Scope::Project;
        match &found.state {
            State::Unreadable(error) => {
                let is_config_too =
                    self.found().any(|other| other.entry().is_some() && other.path == found.path);
                let matters =
                    found.is_present() || (is_projects && self.has_entry_in(Scope::Project));
                return (matters && !is_config_too).then(|| Finding::of_error("hooks", error));
            }
            State::Missing if self.is_missing(found) => {
                return Some(failed("lacks a hook that ZeroMind wrote"));
            }
            State::Absent | State::Missing => return None,
            _ => {}
        }
        let entry = self.survey.used_launch(self.harness, found.scope);
        let any_hook = |is_so: &dyn Fn(&HookCommand) -> bool| hooks.commands.iter().any(is_so);
        Some(if hooks.lacks_event && !self.only_project {
            failed("lacks a hook that ZeroMind wrote")
        } else if any_hook(&|hook| hook.can_block) {
            failed("has a hook of an older form, which can block prompts")
        } else if is_projects
            && any_hook(&|hook| {
                hook.program != SERVER || hook.needs_sh || hook.has_personal_settings
            })
        {
            failed("has a hook that works on one machine only")
        } else if self.machine.env.os == Os::Windows && any_hook(&|hook| hook.needs_sh) {
            failed("has a hook that PowerShell cannot run")
        } else if entry.is_some_and(|entry| any_hook(&|hook| hook.is_local != entry.is_local())) {
            failed("has hooks that use a different service (local or hosted) from the server entry")
        } else if is_projects
            && entry.is_some_and(|entry| {
                any_hook(&|hook| {
                    hook.issuer.is_some() && hook.issuer.as_ref() != entry.env.get(ISSUER)
                })
            })
        {
            failed("has hooks that name another service than the server entry does")
        } else if hooks.lacks_program && !is_projects {
            failed("names a program that is missing")
        } else if hooks.lacks_program && self.is_on_machine {
            Finding::note(
                "hooks",
                "the project's hooks do nothing until `zeromind` is on your PATH",
            )
        } else if let State::Edited = found.state {
            Finding::note("hooks", format!("{path} has hooks that you edited"))
        } else {
            Finding::passed("hooks", path.to_string())
        })
    }
}
