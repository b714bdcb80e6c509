//! Crush.

use std::path::PathBuf;

use super::{Config, Harness, expansion::Expansion, stdio_entry, with_time_to_fetch};
use crate::Machine;
use crate::locate::{Onboarding, Places, merged_file, under};

pub static CRUSH: Harness = Harness {
    id: "crush",
    name: "Crush",
    restart: "Start a new Crush session.",
    programs: &["crush"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![folder(machine).join("crush.json")],
            |machine| vec![merged_file(&machine.project, &[".crush.json", "crush.json"], "mcp")],
        ),
        at: |_| under("mcp"),
        entry: |launch| with_time_to_fetch(stdio_entry(launch), "timeout", launch),
        expansion: Expansion::Shell,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::skill(machine.in_project(".crush"))],
        |machine| {
            let named = machine.named_path("CRUSH_SKILLS_DIR");
            vec![Onboarding::skill_in(
                named.unwrap_or_else(|| machine.in_xdg_config("crush/skills")),
            )]
        },
    ),
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.named_path("CRUSH_GLOBAL_CONFIG").unwrap_or_else(|| machine.in_xdg_config("crush"))
}
