//! Windsurf, now Devin Desktop. Releases from before the new name read a config of their own.

use std::path::PathBuf;

use zeromind_common::Os;

use super::{Config, Harness, nothing};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Onboarding, Places, first_existing, hiding};
use crate::machine::below;
use crate::onboarding::{RULE, TRIGGER_RULE};

pub static WINDSURF: Harness = Harness {
    id: "windsurf",
    name: "Windsurf",
    restart: "Restart Windsurf or Devin Desktop.",
    programs: &["windsurf", "devin", "devin-desktop"],
    traces: |machine| vec![cascade(machine), devin(machine)],
    configs: &[
        Config {
            files: Places::user_first(
                |machine| if_older(machine, cascade(machine).join(FILE)),
                nothing,
            ),
            ..Config::USUAL
        },
        Config {
            files: Places::user_first(
                |machine| vec![devin(machine).join(FILE)],
                |machine| vec![machine.in_project(".devin").join(FILE)],
            ),
            format: Format::Jsonc,
            ..Config::USUAL
        },
    ],
    onboarding: Places::project_first(|machine| vec![project_onboarding(machine)], user_onboarding),
    other_guides: project_guides,
    ..Harness::USUAL
};

const FILE: &str = "mcp_config.json";
const RULE_FOLDERS: [&str; 2] = [".devin/rules", ".windsurf/rules"];
/// Cascade reads this many characters of the file.
const MAX_GLOBAL_RULES: usize = 6000;

fn cascade(machine: &Machine) -> PathBuf {
    machine.in_home(".codeium/windsurf")
}

fn devin(machine: &Machine) -> PathBuf {
    match machine.env.os {
        Os::Windows => machine.in_app_data("devin"),
        _ => machine.in_xdg_config("devin"),
    }
}

/// `place`, unless there is a sign of the newer releases alone.
fn if_older<T>(machine: &Machine, place: T) -> Vec<T> {
    Vec::from_iter((cascade(machine).exists() || !devin(machine).exists()).then_some(place))
}

fn user_onboarding(machine: &Machine) -> Vec<Onboarding> {
    let mut files = if_older(machine, below(&cascade(machine), "memories/global_rules.md"));
    files.retain(|rules| hiding::fits(rules, MAX_GLOBAL_RULES));
    files.push(devin(machine).join("AGENTS.md"));
    files.into_iter().map(|file| Onboarding::Block(file, &RULE)).collect()
}

fn project_onboarding(machine: &Machine) -> Onboarding {
    // The second folder is read only while there is no first.
    let rules = || first_existing(&machine.project, &RULE_FOLDERS);
    hiding::block(machine, &["AGENTS.md"], "AGENTS.md")
        .unwrap_or_else(|| Onboarding::rule(rules(), &TRIGGER_RULE))
}

fn project_guides(machine: &Machine) -> Vec<Onboarding> {
    let mut guides = Onboarding::blocks(machine, &["AGENTS.md"]);
    guides.extend(Onboarding::rules(machine, &RULE_FOLDERS, &TRIGGER_RULE));
    guides
}
