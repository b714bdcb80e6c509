//! Windsurf, now Devin Desktop. Its two agents, Cascade and Devin Local, have a config each.

use std::path::PathBuf;

use zeromind_common::Os;

use super::{Config, Harness};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Onboarding, Places, first_existing, hiding};
use crate::machine::below;
use crate::onboarding::{RULE, TRIGGER_RULE};

pub static WINDSURF: Harness = Harness {
    id: "windsurf",
    name: "Windsurf",
    restart: "Restart Windsurf or Devin Desktop.",
    programs: &["windsurf"],
    traces: |machine| vec![cascade(machine), devin(machine)],
    configs: &[
        Config {
            files: Places::user_only(|machine| {
                if_used(machine, cascade, cascade(machine).join(FILE))
            }),
            ..Config::USUAL
        },
        Config {
            files: Places::user_first(
                |machine| if_used(machine, devin, devin(machine).join(FILE)),
                project_config,
            ),
            format: Format::Jsonc,
            ..Config::USUAL
        },
    ],
    onboarding: Places::project_first(|machine| vec![project_onboarding(machine)], user_onboarding),
    ..Harness::USUAL
};

const FILE: &str = "mcp_config.json";

fn cascade(machine: &Machine) -> PathBuf {
    machine.in_home(".codeium/windsurf")
}

fn devin(machine: &Machine) -> PathBuf {
    match machine.env.os {
        Os::Windows => machine.in_app_data("devin"),
        _ => machine.in_home(".config/devin"),
    }
}

/// `place`, if that agent is here. With no sign of either, both are served.
fn if_used<T>(machine: &Machine, agent: fn(&Machine) -> PathBuf, place: T) -> Vec<T> {
    let is_unknown = !cascade(machine).exists() && !devin(machine).exists();
    Vec::from_iter((is_unknown || agent(machine).exists()).then_some(place))
}

fn project_config(machine: &Machine) -> Vec<PathBuf> {
    let file = machine.in_project(".devin").join(FILE);
    if file.exists() { vec![file] } else { if_used(machine, devin, file) }
}

fn user_onboarding(machine: &Machine) -> Vec<Onboarding> {
    let block = |agent: fn(&Machine) -> PathBuf, file| {
        if_used(machine, agent, Onboarding::Block(below(&agent(machine), file), &RULE))
    };
    block(cascade, "memories/global_rules.md")
        .into_iter()
        .chain(block(devin, "AGENTS.md"))
        .collect()
}

fn project_onboarding(machine: &Machine) -> Onboarding {
    // The second folder is read only while there is no first.
    let rules = || first_existing(&machine.project, &[".devin/rules", ".windsurf/rules"]);
    hiding::block(machine, &["AGENTS.md"], "AGENTS.md")
        .unwrap_or_else(|| Onboarding::rule(rules(), &TRIGGER_RULE))
}
