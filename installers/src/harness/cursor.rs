//! Cursor.

use super::{Config, Harness, stdio_entry};
use crate::edit::Format;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places};
use crate::onboarding::CURSOR_RULE;

pub static CURSOR: Harness = Harness {
    id: "cursor",
    name: "Cursor",
    restart: "Restart Cursor, and see that zeromind is switched on in its MCP settings.",
    programs: &["cursor", "cursor-agent"],
    traces: |machine| vec![machine.in_home(".cursor")],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![machine.in_home(".cursor/mcp.json")],
            |machine| vec![machine.in_project(".cursor/mcp.json")],
        ),
        format: Format::Jsonc,
        entry: stdio_entry,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| {
            vec![Onboarding::File(machine.in_project(".cursor/rules/zeromind.mdc"), &CURSOR_RULE)]
        },
        |machine| vec![Onboarding::skill(machine.in_home(".cursor"))],
    ),
    repairs: leftovers::cursor,
    ..Harness::USUAL
};
