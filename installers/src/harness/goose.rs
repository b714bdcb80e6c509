//! Goose. A database tool has the same name, so only its folder shows that it is here.

use std::path::PathBuf;

use serde_json::{Value, json};
use zeromind_common::Os;

use super::{Config, Harness};
use crate::edit::Format;
use crate::launch::SERVER;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places, under};
use crate::onboarding::RULE;
use crate::{Launch, Machine};

pub static GOOSE: Harness = Harness {
    id: "goose",
    name: "Goose",
    restart: "Start a new Goose session.",
    programs: &[],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_only(|machine| vec![user_config(machine)]),
        format: Format::Yaml,
        at: |_| under("extensions"),
        entry,
        ..Config::USUAL
    }],
    onboarding: Places::user_first(
        |machine| vec![Onboarding::Block(folder(machine).join(".goosehints"), &RULE)],
        |machine| vec![Onboarding::Block(machine.in_project(".goosehints"), &RULE)],
    ),
    repairs: |machine| leftovers::goose(user_config(machine)),
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    match (machine.named_path("GOOSE_PATH_ROOT"), machine.env.os) {
        (Some(root), _) => root.join("config"),
        (None, Os::Windows) => machine.in_app_data("Block/goose/config"),
        (None, _) => machine.in_xdg_config("goose"),
    }
}

fn user_config(machine: &Machine) -> PathBuf {
    folder(machine).join("config.yaml")
}

fn entry(launch: &Launch) -> Value {
    json!({"enabled": true, "type": "stdio", "name": SERVER, "cmd": launch.command, "args": launch.args, "envs": launch.env})
}
