//! Making way for our plugin, so that the server, the guide and the hooks load once.

use serde_json::Value;

use super::install::{Install, repairs};
use super::proposal::Proposal;
use super::{Options, remarks};
use crate::change::{Intent, Request};
use crate::harness::Plugin;
use crate::launch::variables::is_network;
use crate::receipt::Part;
use crate::survey::{Found, Owner, State, Thing};
use crate::{Harness, Launch, Machine, Scope, Subject, Survey};

/// Why a direct install stays beside the plugin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ReasonToStay {
    Shared,
    OwnService,
    Additions,
    Edited,
    PluginIsPartial,
}

impl Plugin {
    pub(crate) fn explain_double(&self, reason: ReasonToStay) -> String {
        let reason = match reason {
            ReasonToStay::Shared => "the project's entry is for everyone who works on it",
            ReasonToStay::OwnService => "your entry names its own stack or service",
            ReasonToStay::Additions => "your entry has flags or variables of its own",
            ReasonToStay::Edited => "your entry has been edited",
            ReasonToStay::PluginIsPartial => "the plugin is not enabled for all your projects",
        };
        format!(
            "The ZeroMind plugin is enabled too, so ZeroMind may load twice. The server entry is kept because {reason}. To turn the plugin off, {}.",
            self.switch
        )
    }
}

/// The install for a harness that has the plugin, or the reason to make a direct one.
pub(super) fn install_beside(
    machine: &Machine,
    survey: &Survey,
    harness: &'static Harness,
    options: Options,
) -> Result<Vec<Proposal>, ReasonToStay> {
    let from_shell = Launch::shared(machine, harness.id, options.is_local(None));
    if options.is_for_team() {
        return Err(ReasonToStay::Shared);
    } else if options.additions.are_asked_for() {
        return Err(ReasonToStay::Additions);
    } else if !from_shell.choices().is_empty() {
        return Err(ReasonToStay::OwnService);
    }
    let mut proposals = make_way(machine, survey, harness, options.service.is_some())?;
    proposals.extend(repairs(survey.of(harness.id)));
    if let Some(file) = harness.hooks.filter(|_| options.hooks) {
        let install = Install::new(machine, survey, harness, options);
        proposals.extend(
            install.hook_files().map(|hooks| install.allowed_host(file, hooks, &from_shell)),
        );
    }
    Ok(proposals)
}

/// Removes the user's unedited entry, guides and hooks, or tells why they all stay.
/// With `wants_hosted`, an entry's earlier choice of another service is no reason.
pub(crate) fn make_way(
    machine: &Machine,
    survey: &Survey,
    harness: &'static Harness,
    wants_hosted: bool,
) -> Result<Vec<Proposal>, ReasonToStay> {
    let plugin = survey.plugin(harness).filter(|plugin| plugin.is_everywhere);
    let plugin = plugin.ok_or(ReasonToStay::PluginIsPartial)?;
    let mut proposals = Vec::new();
    for found in survey
        .main_entries(harness, |_| true)
        .into_iter()
        .filter(|found| found.scope == Scope::User)
    {
        let value = found.entry().and_then(|entry| entry.value.clone());
        if let Some(launch) = found.launch().filter(|launch| !launch.choices().is_empty()) {
            if !wants_hosted {
                return Err(ReasonToStay::OwnService);
            }
            let change = remarks::service_change(&launch.service_name(), "the hosted service");
            proposals.push(Proposal::of_remark(change));
        }
        let is_as_written = |value: &Value| {
            let written = found.claim.as_ref().map(|claim| &claim.part);
            matches!(written, Some(Part::Entry(written)) if without_shells_network(machine, value) == written.value)
        };
        if found.is_present() && !value.as_ref().is_some_and(is_as_written) {
            return Err(ReasonToStay::Edited);
        }
        if found.is_claimed() {
            let request = Request { whole_entry: value, ..found.request(Intent::RemoveIfUnedited) };
            proposals.push(Proposal::of(Ok(request)));
        }
    }
    // The receipt may know other files, from a profile of the harness that has no plugin.
    let comes_with_entry = |found: &&Found| {
        matches!(found.subject(), Subject::Onboarding | Subject::Hooks)
            && !matches!(
                (&found.thing, &found.state),
                (Thing::Recorded, _) | (_, State::Unreadable(_))
            )
            && found.owner == Owner::User
            && found.is_claimed()
    };
    let companions = survey.of(harness.id).filter(comes_with_entry);
    proposals
        .extend(companions.map(|found| Proposal::of(Ok(found.request(Intent::RemoveIfUnedited)))));
    proposals.push(Proposal::of_remark(format!(
        "The ZeroMind plugin already provides the server, the guide and the hooks, so they are not installed again. To install them without the plugin, first {}.",
        plugin.switch
    )));
    Ok(proposals)
}

/// An entry without the proxy and certificates that an install takes from this environment.
fn without_shells_network(machine: &Machine, entry: &Value) -> Value {
    let mut entry = entry.clone();
    if let Some(env) = entry.get_mut("env").and_then(Value::as_object_mut) {
        env.retain(|name, value| !is_network(name) || machine.env.text(name) != value.as_str());
    }
    entry
}

#[cfg(test)]
mod tests {
    use super::ReasonToStay::*;
    use super::*;
    use crate::survey::sample::{entry, guide, machine, survey};

    #[test]
    fn only_what_this_users_install_wrote_makes_way() {
        let own = |line| entry("claude", ".claude.json", line, "claude");
        let skill = || guide("claude", "game/SKILL.md").claimed();
        let teams = || entry("claude", "game/.mcp.json", "zeromind serve", "claude");
        for (case, found, is_everywhere, expected) in [
            ("as written", vec![own("zeromind serve").claimed(), skill()], true, Ok(2)),
            (
                "beside the team's",
                vec![own("zeromind serve").claimed(), teams(), skill()],
                true,
                Ok(1),
            ),
            ("nothing", vec![own("")], true, Ok(0)),
            ("not recorded", vec![own("zeromind serve"), skill()], true, Err(Edited)),
            ("local", vec![own("zeromind serve --local").claimed()], true, Err(OwnService)),
            (
                "in some projects",
                vec![own("zeromind serve").claimed()],
                false,
                Err(PluginIsPartial),
            ),
        ] {
            let survey = survey(found).with_plugin("claude", is_everywhere);
            let proposals = make_way(&machine(), &survey, Harness::find("claude").unwrap(), false);
            assert_eq!(
                proposals.map(|all| all.iter().flat_map(|proposal| &proposal.requests).count()),
                expected,
                "{case}"
            );
        }
    }
}
