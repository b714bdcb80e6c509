//! Qwen Code.

use std::path::PathBuf;

use super::{Config, Harness, expansion::Expansion, gemini};
use crate::edit::{Format, markdown};
use crate::locate::{Onboarding, Places, hiding};
use crate::onboarding::RULE;
use crate::{Machine, files};

pub static QWEN: Harness = Harness {
    id: "qwen",
    name: "Qwen Code",
    restart: "Start a new Qwen Code session. For a project's setup, also run `qwen mcp approve zeromind`.",
    programs: &["qwen"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![user_config(machine)],
            |machine| vec![project_config(machine)],
        ),
        format: Format::Jsonc,
        expansion: Expansion::Dollar,
        ..Config::USUAL
    }],
    onboarding: Places::user_first(
        |machine| {
            let name = gemini::context_name(&[user_config(machine)], CONTEXT);
            vec![Onboarding::Block(folder(machine).join(name), &RULE)]
        },
        |machine| vec![project_onboarding(machine)],
    ),
    off_switch: |machine, _, server| {
        gemini::excluding_list([project_config(machine), user_config(machine)], server)
    },
    other_guides: |machine| Onboarding::blocks_and_skill(machine, &[CONTEXT, "AGENTS.md"], ".qwen"),
    ..Harness::USUAL
};

const CONTEXT: &str = "QWEN.md";

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("QWEN_HOME", ".qwen")
}

fn user_config(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}

fn project_config(machine: &Machine) -> PathBuf {
    machine.in_project(".qwen/settings.json")
}

/// Unless its settings name other files, it loads `AGENTS.md` too. There one block serves other
/// harnesses as well, and Qwen does not see it twice.
fn project_onboarding(machine: &Machine) -> Onboarding {
    let configs = [project_config(machine), user_config(machine)];
    let own = gemini::context_name(&configs, CONTEXT);
    let text = files::text_or_empty(&machine.in_project(&own));
    let has_block = markdown::get(&text).is_ok_and(|block| block.is_some());
    let name =
        if has_block || !gemini::context_names(&configs).is_empty() { &own } else { "AGENTS.md" };
    hiding::block(machine, &[name], name)
        .or_else(|| hiding::block(machine, &[&own], &own))
        .unwrap_or_else(|| Onboarding::skill(machine.in_project(".qwen")))
}
