//! Zed.

use std::path::PathBuf;

use super::{Config, Expansion, Harness, Onboarding, Places, Repair, SERVER, repair, under};
use crate::{Machine, Os, edit::Format};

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
    repairs,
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

fn repairs(machine: &Machine) -> Vec<Repair> {
    let extension = machine.in_home(".local/share/zed/extensions/installed/zeromind");
    let mut repairs = Repair::bundle(extension, &["extension.toml", "README.md"], repair::PACKAGE);
    repairs.push(Repair::edit(
        user_config(machine),
        "a nested `command`, a form that Zed has retired",
        flattened,
    ));
    repairs
}

/// Lifts the fields out of the nested command, so that variables added to it are kept.
fn flattened(text: &str) -> Option<String> {
    let mut nested =
        repair::old_entry(Format::Jsonc, text, &["context_servers", SERVER, "command"])?;
    nested["command"] = nested.as_object_mut()?.remove("path")?;
    Format::Jsonc.set(text, &under("context_servers"), &nested).ok()
}
