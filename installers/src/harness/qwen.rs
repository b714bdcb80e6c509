//! Qwen Code.

use super::{Config, Expansion, Harness, Onboarding, Places, nothing};
use crate::{edit::Format, onboarding::RULE};

pub static QWEN: Harness = Harness {
    id: "qwen",
    name: "Qwen Code",
    restart: "Start a new Qwen Code session.",
    programs: &["qwen"],
    traces: |machine| vec![machine.in_home(".qwen")],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![machine.in_home(".qwen/settings.json")],
            |machine| vec![machine.in_project(".qwen/settings.json")],
        ),
        format: Format::Jsonc,
        expansion: Expansion::Dollar,
        ..Config::USUAL
    }],
    onboarding: Places::user_first(
        |machine| vec![Onboarding::Block(machine.in_home(".qwen/QWEN.md"), &RULE)],
        |machine| vec![Onboarding::Block(machine.in_project("QWEN.md"), &RULE)],
    ),
    repairs: nothing,
};
