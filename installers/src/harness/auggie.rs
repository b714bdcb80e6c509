//! Auggie, Augment's CLI.

use std::path::PathBuf;

use super::{Config, Harness, expansion::Expansion};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Places, SHARED_SKILL};

pub static AUGGIE: Harness = Harness {
    id: "auggie",
    name: "Auggie",
    restart: "Start a new Auggie session.",
    programs: &["auggie"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![folder(machine).join("settings.json")],
            |machine| vec![machine.in_project(".augment/settings.json")],
        ),
        format: Format::Jsonc,
        expansion: Expansion::CommandLine,
        ..Config::USUAL
    }],
    onboarding: SHARED_SKILL,
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.in_home(".augment")
}
