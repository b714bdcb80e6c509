//! Hooks, and the host that a sandboxed `zeromind` has to reach.

use super::install::Install;
use super::proposal::Proposal;
use crate::change::Intent;
use crate::harness::HookFile;
use crate::launch::{Addresses, ISSUER};
use crate::receipt::{Hooks, Part};
use crate::survey::{Found, Owner, Thing};
use crate::{Launch, Scope};

impl<'a> Install<'a> {
    /// Adds hooks if they are asked for. Otherwise those that are there follow the entry that has `launch`.
    pub fn hooks(&self, launch: &Launch) -> Vec<Proposal> {
        let Some(file) = self.harness.hooks else { return Vec::new() };
        let is_wanted =
            |found: &&Found| self.options.hooks || found.is_present() || found.is_claimed();
        let propose = |found: &Found| {
            let groups = file.groups(self.machine.env.os, found.scope, launch);
            let program = (found.scope == Scope::User).then(|| launch.command.as_str().into());
            let intent = match self.options.hooks || found.is_claimed() {
                true => Intent::Put { text: String::new(), force: self.options.hooks },
                false => Intent::Refresh { text: String::new() },
            };
            let mut proposal =
                Proposal::of(found.write(Part::Hooks(Hooks { groups, program }), intent));
            proposal.requests.extend(self.allowed_host(file, found, launch).requests);
            proposal.remarks_on_change.extend(file.consent.map(String::from));
            if found.scope == Scope::Project {
                proposal
                    .remarks_on_change
                    .push("The project's hooks run only where `zeromind` is on PATH.".into());
            }
            proposal
        };
        self.hook_files().filter(is_wanted).map(propose).collect()
    }

    pub fn hook_files(&self) -> impl Iterator<Item = &'a Found> + use<'a> {
        let scope = self.scope_of_hooks();
        self.found()
            .filter(move |found| matches!(found.thing, Thing::Hooks(_)) && found.scope == scope)
    }

    /// Puts the service's host in the sandbox's list, in place of one that we listed for another service.
    pub fn allowed_host(&self, file: &HookFile, hooks: &Found, launch: &Launch) -> Proposal {
        let issuer = launch.env.get(ISSUER).map(String::as_str);
        let wanted = file.allowed_host(issuer).filter(|_| !launch.is_local()).map(Part::Entry);
        let is_wanted =
            |host: &Found| wanted.as_ref().is_some_and(|wanted| wanted.is_in_place_of(&host.part));
        let mut listed = self
            .found()
            .filter(|found| matches!(found.thing, Thing::SandboxHost) && found.path == hooks.path);
        let outdated =
            listed.clone().filter(|host| host.owner != Owner::Handwritten && !is_wanted(host));
        let mut requests: Vec<_> = outdated.map(|host| Ok(host.remove())).collect();
        // A host that the user listed gets no claim, so that it outlasts an uninstall.
        let is_lacking = (self.options.hooks || !requests.is_empty()) && !listed.any(is_wanted);
        let is_users_service = hooks.scope == Scope::User
            || self.survey.own_services(self.machine).contains(&Addresses::of_launch(launch));
        if is_lacking && is_users_service {
            let put = |host| hooks.write(host, Intent::Put { text: String::new(), force: false });
            requests.extend(wanted.map(put));
        }
        Proposal { requests, ..Proposal::default() }
    }
}
