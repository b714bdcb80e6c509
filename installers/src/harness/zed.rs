//! Zed.

use std::path::PathBuf;

use zeromind_common::Os;

use super::{Config, Harness, expansion::Expansion};
use crate::Machine;
use crate::edit::Format;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places, under};

pub static ZED: Harness = Harness {
    id: "zed",
    name: "Zed",
    restart: "Open a new thread in Zed's agent panel, in a project that it trusts.",
    programs: &["zeditor"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![user_config(machine)],
            |machine| vec![machine.in_project(".zed/settings.json")],
        ),
        format: Format::Jsonc,
        at: |_| under("context_servers"),
        expansion: Expansion::None,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::skill(machine.in_project(".agents"))],
        |machine| vec![Onboarding::skill(machine.in_home(".agents"))],
    ),
    repairs: |machine| leftovers::zed(machine, user_config(machine)),
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    match machine.env.os {
        Os::Linux => machine.in_xdg_config("zed"),
        Os::Mac => machine.in_home(".config/zed"),
        Os::Windows => machine.in_app_data("Zed"),
    }
}

fn user_config(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}
