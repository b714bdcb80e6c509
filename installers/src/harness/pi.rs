//! Pi.

use std::path::PathBuf;

use super::{Config, Harness, OffSwitch, expansion::Expansion};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Places, SHARED_SKILL};

pub static PI: Harness = Harness {
    id: "pi",
    name: "Pi",
    restart: "Start a new Pi session. For a project's setup, trust the folder when it asks.",
    programs: &["pi"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![folder(machine).join("mcp.json")],
            |machine| vec![machine.in_project(".pi/mcp.json")],
        ),
        expansion: Expansion::DollarOrCommand,
        ..Config::USUAL
    }],
    onboarding: SHARED_SKILL,
    off_switch: |machine, _, _| {
        let files =
            [machine.in_project(".pi/settings.json"), folder(machine).join("settings.json")];
        OffSwitch::listing(files, Format::Json, "extensions", "-builtin:mcp")
    },
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("PI_CODING_AGENT_DIR", ".pi/agent")
}
