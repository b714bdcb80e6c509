//! What an install of one harness proposes: repairs, server entries, and what comes with them.

use super::Options;
use super::proposal::Proposal;
use crate::change::Intent;
use crate::onboarding::{COMMANDS, MARKER};
use crate::receipt::{Part, Prose};
use crate::survey::{Found, State, Thing};
use crate::{Harness, Launch, Machine, Program, Scope, Survey, program};

pub(super) struct Install<'a> {
    pub machine: &'a Machine,
    pub survey: &'a Survey,
    pub harness: &'static Harness,
    pub options: Options<'a>,
    /// What the user's own entries are to start.
    pub program: Program,
}

impl<'a> Install<'a> {
    pub fn new(
        machine: &'a Machine,
        survey: &'a Survey,
        harness: &'static Harness,
        options: Options<'a>,
    ) -> Self {
        let teaches_commands = teaches_commands(survey, harness);
        let is_sandboxed = survey
            .of(harness.id)
            .any(|found| found.entry().is_some() && machine.is_in_flatpak(&found.path));
        let program = if teaches_commands && options.is_for_team() {
            // The guide names npx or `PATH`, so no copy is needed.
            Program::Stable(machine.executable.clone())
        } else if is_sandboxed || (teaches_commands && !program::is_on_path(machine)) {
            Program::Copied(Program::copy(machine))
        } else {
            Program::locate(machine)
        };
        Self { machine, survey, harness, options, program }
    }

    pub fn found(&self) -> impl Iterator<Item = &'a Found> + Clone + use<'a> {
        self.survey.of(self.harness.id)
    }

    /// The repairs of the files that are about to get an entry.
    pub fn repairs_of_configs(&self) -> Vec<Proposal> {
        let targets = self.targets();
        repairs(self.found().filter(|found| targets.iter().any(|entry| entry.path == found.path)))
    }

    pub fn other_repairs(&self) -> Vec<Proposal> {
        let targets = self.targets();
        repairs(self.found().filter(|found| targets.iter().all(|entry| entry.path != found.path)))
    }

    /// The marker that has to be there before the user's own entry is, if the harness needs one and lacks it.
    pub fn safeguard(&self) -> Proposal {
        let is_lacking = |found: &&Found| {
            matches!(found.thing, Thing::Safeguard { is_for_our_entry: true })
                && !found.is_present()
        };
        let create = |found: &Found| {
            let (prose, text) = Prose::of(&MARKER, None);
            found.write(Part::File(prose), Intent::Put { text, force: false })
        };
        Proposal {
            requests: self.found().filter(is_lacking).map(create).collect(),
            ..Proposal::default()
        }
    }

    /// The guides and hooks for an entry that has `launch`.
    pub fn companions(&self, launch: &Launch) -> Vec<Proposal> {
        let mut proposals =
            vec![Proposal { remarks: self.remarks_on_limits(), ..Proposal::default() }];
        proposals.extend(self.guides(launch.is_local()));
        proposals.extend(self.waker());
        proposals.extend(self.hooks(launch));
        proposals.extend(self.hooks_of_sharers(launch));
        proposals
    }

    /// The hooks of the other harnesses that use one of these entries follow it too.
    fn hooks_of_sharers(&self, launch: &Launch) -> Vec<Proposal> {
        let mut proposals = Vec::new();
        for entry in self.targets() {
            for harness in self.other_users_of(entry) {
                let options = Options { scope: Some(entry.scope), ..Options::default() };
                proposals.extend(
                    Install::new(self.machine, self.survey, harness, options).hooks(launch),
                );
            }
        }
        proposals
    }

    pub fn other_users_of(&self, entry: &Found) -> Vec<&'static Harness> {
        let others =
            entry.users.iter().filter(|user| entry.is_present() && *user != self.harness.id);
        others.filter_map(|user| Harness::find(user)).collect()
    }

    /// Says what was asked for that this harness cannot take.
    fn remarks_on_limits(&self) -> Vec<String> {
        let (&Harness { id, name, configs, .. }, options) = (self.harness, self.options);
        let mut remarks = Vec::new();
        if options.is_for_team() && !self.harness.has_project_config() && !configs.is_empty() {
            remarks.push(format!(
                "{name} has no project config for MCP servers, so the entry goes in your own config. Each teammate needs to run `zeromind install {id}`."
            ));
        }
        if options.additions.are_asked_for() && teaches_commands(self.survey, self.harness) {
            remarks.push(format!(
                "{name} does not start the MCP server, so --read-only, --toolsets and --env do not apply to it."
            ));
        }
        if options.hooks && !self.harness.has_hooks() {
            remarks.push(format!("ZeroMind has no hooks for {name}."));
        }
        remarks
    }

    /// The scope of the hooks and of the script that wakes the agent.
    pub fn scope_of_hooks(&self) -> Scope {
        self.options.scope.unwrap_or(Scope::User)
    }
}

/// Corrects what the TypeScript package left wrong among these things.
pub(super) fn repairs<'f>(found: impl Iterator<Item = &'f Found>) -> Vec<Proposal> {
    let repair = |found: &Found| match (&found.thing, &found.state) {
        (Thing::Leftover(repair), State::Outdated) => {
            Some(Proposal::of(Ok(found.request(Intent::Repair(repair.clone())))))
        }
        _ => None,
    };
    found.filter_map(repair).collect()
}

fn teaches_commands(survey: &Survey, harness: &Harness) -> bool {
    survey.of(harness.id).filter_map(Found::guide).any(|guide| guide.template.name == COMMANDS.name)
}
