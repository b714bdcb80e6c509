//! openClaw.

use std::path::PathBuf;

use serde_json::Value;

use super::{Config, Harness};
use crate::edit::Format;
use crate::launch::SERVER;
use crate::locate::{Onboarding, Places, keys, setting};
use crate::{Machine, files};

pub static OPENCLAW: Harness = Harness {
    id: "openclaw",
    name: "openClaw",
    restart: "Restart openClaw's gateway.",
    programs: &["openclaw"],
    traces: |machine| vec![folder(machine), user_config(machine)],
    configs: &[Config {
        files: Places::user_only(|machine| vec![user_config(machine)]),
        format: Format::Json5,
        at: |_| keys(&["mcp", "servers", SERVER]),
        ..Config::USUAL
    }],
    onboarding: Places::user_first(
        |machine| vec![Onboarding::skill(skills_home(machine))],
        |machine| vec![Onboarding::skill(machine.project.clone())],
    ),
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    let home = machine.folder("OPENCLAW_HOME", "");
    let name = match machine.env.get("OPENCLAW_PROFILE").filter(|name| *name != "default") {
        Some(profile) => format!(".openclaw-{}", profile.display()),
        None => ".openclaw".into(),
    };
    machine.named_path("OPENCLAW_STATE_DIR").unwrap_or_else(|| home.join(name))
}

fn user_config(machine: &Machine) -> PathBuf {
    machine
        .named_path("OPENCLAW_CONFIG_PATH")
        .unwrap_or_else(|| folder(machine).join("openclaw.json"))
}

/// It loads skills from its workspace and its own folder, never from the shell's.
fn skills_home(machine: &Machine) -> PathBuf {
    let workspace =
        match setting(&user_config(machine), Format::Json5, &["agents", "defaults", "workspace"]) {
            Some(Value::String(named)) => machine.resolve(named.as_ref()),
            _ => folder(machine).join("workspace"),
        };
    let is_here = files::real_path(&workspace).ok() == files::real_path(&machine.project).ok();
    if is_here { workspace } else { folder(machine) }
}
