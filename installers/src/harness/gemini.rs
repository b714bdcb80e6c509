//! Gemini CLI.

use std::path::{Path, PathBuf};

use super::{
    Config, Harness, HookFile, OffSwitch, Plugin, Site, antigravity, expansion::Expansion,
};
use crate::Machine;
use crate::edit::Format;
use crate::launch::SERVER;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places, hiding, names, setting};
use crate::onboarding::RULE;

pub static GEMINI: Harness = Harness {
    id: "gemini",
    name: "Gemini CLI",
    restart: "Start a new Gemini CLI session, in a folder that it trusts.",
    programs: &["gemini"],
    traces,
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
        |machine| vec![user_onboarding(machine)],
        |machine| vec![project_onboarding(machine)],
    ),
    repairs: |machine| leftovers::gemini(folder(machine)),
    hooks: Some(&HOOKS),
    plugin,
    off_switch,
    other_guides: |machine| Onboarding::blocks_and_skill(machine, &[CONTEXT], ".gemini"),
    ..Harness::USUAL
};

const CONTEXT: &str = "GEMINI.md";

static HOOKS: HookFile = HookFile {
    files: Places::user_first(
        |machine| vec![user_config(machine)],
        |machine| vec![project_config(machine)],
    ),
    format: Format::Jsonc,
    prompt: "BeforeAgent",
    approvable: None,
    second: 1000,
    uses_powershell: true,
    allowed_hosts: None,
    consent: None,
};

/// An extension is on unless the last rule for this folder begins with `!`. The TypeScript
/// package's copy has no record of an install.
fn plugin(machine: &Machine) -> Option<Plugin> {
    let extensions = folder(machine).join("extensions");
    if !extensions.join(SERVER).join(".gemini-extension-install.json").is_file() {
        return None;
    }
    let record = extensions.join("extension-enablement.json");
    let rules = names(setting(&record, Format::Json, &[SERVER, "overrides"]));
    let here = crate::files::real_path(&machine.project).ok()?;
    let here = format!("/{}/", here.to_str()?.replace('\\', "/").trim_matches('/'));
    let covers = |rule: &&String| {
        let rule = rule.trim_start_matches('!');
        rule.strip_suffix('*').map_or(rule == here, |above| here.starts_with(above))
    };
    let disables = |rule: &String| rule.starts_with('!');
    (!rules.iter().rfind(covers).is_some_and(disables)).then(|| Plugin {
        is_everywhere: !rules.iter().any(disables),
        switch: "run `gemini extensions disable zeromind`",
    })
}

fn off_switch(machine: &Machine, _: &Site, server: &str) -> Option<OffSwitch> {
    let file = folder(machine).join("mcp-server-enablement.json");
    if setting(&file, Format::Json, &[server, "enabled"]).is_some_and(|it| it == false) {
        return Some(OffSwitch { file, setting: "enabled" });
    }
    excluding_list([project_config(machine), user_config(machine)], server)
}

/// The list in one of these settings files that leaves `server` out.
pub(super) fn excluding_list(files: [PathBuf; 2], server: &str) -> Option<OffSwitch> {
    files.into_iter().find_map(|file| {
        let lists_it = |key| {
            let list = setting(&file, Format::Jsonc, &["mcp", key])?;
            Some(names(Some(list)).iter().any(|name| matches(name, server)))
        };
        match (lists_it("excluded"), lists_it("allowed")) {
            (Some(true), _) => Some(OffSwitch { file, setting: "mcp.excluded" }),
            (_, Some(false)) => Some(OffSwitch { file, setting: "mcp.allowed" }),
            _ => None,
        }
    })
}

/// Qwen takes a name with `*` in it for a pattern.
fn matches(listed: &str, server: &str) -> bool {
    let (listed, server) = (listed.to_lowercase(), server.to_lowercase());
    match listed.split_once('*') {
        Some((start, end)) => server.starts_with(start) && server.contains(end.trim_matches('*')),
        None => listed == server,
    }
}

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("GEMINI_CLI_HOME", "").join(".gemini")
}

fn user_config(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}

fn project_config(machine: &Machine) -> PathBuf {
    machine.in_project(".gemini/settings.json")
}

/// Antigravity lives in the same folder.
fn traces(machine: &Machine) -> Vec<PathBuf> {
    let is_shared = antigravity::FOLDERS.iter().any(|name| folder(machine).join(name).exists());
    vec![if is_shared { user_config(machine) } else { folder(machine) }]
}

/// The names of the files that it loads, by the first of `configs` to set them.
pub(super) fn context_names(configs: &[PathBuf]) -> Vec<String> {
    let named =
        configs.iter().find_map(|config| setting(config, Format::Jsonc, &["context", "fileName"]));
    // A project's settings may be anyone's, and must not lead our writes out of its folder.
    names(named)
        .into_iter()
        .filter(|name| Path::new(name).file_name() == Some(name.as_ref()))
        .collect()
}

pub(super) fn context_name(configs: &[PathBuf], usual: &str) -> String {
    let first = context_names(configs).into_iter().min_by_key(|name| name != usual);
    first.unwrap_or_else(|| usual.into())
}

fn user_onboarding(machine: &Machine) -> Onboarding {
    Onboarding::Block(folder(machine).join(context_name(&[user_config(machine)], CONTEXT)), &RULE)
}

fn project_onboarding(machine: &Machine) -> Onboarding {
    let name = context_name(&[project_config(machine), user_config(machine)], CONTEXT);
    hiding::block(machine, &[&name], &name)
        .unwrap_or_else(|| Onboarding::skill(machine.in_project(".gemini")))
}
