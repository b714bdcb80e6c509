//! Qwen Code.

use super::{Config, Harness, expansion::Expansion, gemini};
use crate::edit::Format;
use crate::locate::{Onboarding, Places};
use crate::onboarding::RULE;

pub static QWEN: Harness = Harness {
    id: "qwen",
    name: "Qwen Code",
    restart: "Start a new Qwen Code session.",
    programs: &["qwen"],
    traces: |machine| vec![machine.in_home(".qwen")],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![machine.in_home(SETTINGS)],
            |machine| vec![machine.in_project(SETTINGS)],
        ),
        format: Format::Jsonc,
        expansion: Expansion::Dollar,
        ..Config::USUAL
    }],
    onboarding: Places::user_first(
        |machine| vec![Onboarding::Block(machine.in_home(".qwen/QWEN.md"), &RULE)],
        |machine| vec![Onboarding::Block(machine.in_project("QWEN.md"), &RULE)],
    ),
    off_switch: |machine, _, server| {
        gemini::excluding_list([machine.in_project(SETTINGS), machine.in_home(SETTINGS)], server)
    },
    ..Harness::USUAL
};

const SETTINGS: &str = ".qwen/settings.json";
