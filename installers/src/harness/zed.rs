//! Zed.

use std::path::PathBuf;

use zeromind_common::Os;

use super::{Config, Harness, OffSwitch, expansion::Expansion};
use crate::edit::Format;
use crate::legacy::leftovers;
use crate::locate::{Places, SHARED_SKILL, existing_or_first, under};
use crate::{Machine, Scope};

pub static ZED: Harness = Harness {
    id: "zed",
    name: "Zed",
    restart: "Open a new thread in Zed's agent panel, in a project that it trusts.",
    programs: &["zeditor"],
    traces: folders,
    configs: &[Config {
        files: Places::user_first(
            |machine| folders(machine).iter().map(|folder| folder.join(SETTINGS)).collect(),
            |machine| vec![machine.in_project(".zed/settings.json")],
        ),
        format: Format::Jsonc,
        at: |_| under("context_servers"),
        expansion: Expansion::None,
        ..Config::USUAL
    }],
    onboarding: Places { default: Scope::Project, ..SHARED_SKILL },
    repairs: |machine| leftovers::zed(machine, folder(machine).join(SETTINGS)),
    off_switch: |machine, site, _| {
        let files = [site.path.clone(), folder(machine).join(SETTINGS)];
        OffSwitch::nearest(files, Format::Jsonc, "disable_ai", |is_off| is_off == true)
    },
    names_project: false,
    ..Harness::USUAL
};

const SETTINGS: &str = "settings.json";

fn folder(machine: &Machine) -> PathBuf {
    match machine.env.os {
        Os::Linux => machine.in_xdg_config("zed"),
        Os::Mac => machine.in_home(".config/zed"),
        Os::Windows => machine.in_app_data("Zed"),
    }
}

fn folders(machine: &Machine) -> Vec<PathBuf> {
    existing_or_first([folder(machine), machine.in_home(".var/app/dev.zed.Zed/config/zed")])
}
