//! Claude Code.

use std::path::PathBuf;

use zeromind_common::{Os, git};

use super::{Config, Harness, HookFile, OffSwitch, Plugin, Site, plugin, stdio_entry};
use crate::edit::{Format, Step};
use crate::launch::SERVER;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places, keys, names, setting, under};
use crate::{Machine, Scope};

pub static CLAUDE: Harness = Harness {
    id: "claude",
    name: "Claude Code",
    restart: "Start a new Claude Code session, in a folder that it trusts.",
    programs: &["claude"],
    traces: |machine| vec![folder(machine), user_config(machine)],
    configs: &[
        Config {
            files: Places::user_first(
                |machine| vec![user_config(machine)],
                |machine| vec![machine.in_project(".mcp.json")],
            ),
            entry: stdio_entry,
            lock_suffix: Some(".lock"),
            ..Config::USUAL
        },
        // An entry that the user has for this project alone outranks both, so it is kept current too.
        Config {
            files: Places::user_only(|machine| {
                Vec::from_iter(local_entry(machine).map(|_| user_config(machine)))
            }),
            at: |machine| local_entry(machine).unwrap_or_else(|| under("mcpServers")),
            entry: stdio_entry,
            lock_suffix: Some(".lock"),
            ..Config::USUAL
        },
    ],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::skill(machine.in_project(".claude"))],
        |machine| vec![Onboarding::skill(folder(machine))],
    ),
    repairs: leftovers::claude,
    hooks: Some(&HOOKS),
    plugin,
    off_switch,
    ..Harness::USUAL
};

/// The servers that the user switched off in `/mcp`.
const DISABLED: &str = "disabledMcpServers";
/// The servers that a policy rules out.
const DENIED: &str = "deniedMcpServers";
/// The servers of a project's `.mcp.json` that the user declined.
const REJECTED: &str = "disabledMcpjsonServers";

static HOOKS: HookFile = HookFile {
    files: Places::user_first(
        |machine| vec![user_settings(machine)],
        |machine| vec![machine.in_project(".claude/settings.json")],
    ),
    format: Format::Json,
    prompt: "UserPromptSubmit",
    approvable: Some("^(Bash|mcp__zeromind__.+)$"),
    second: 1,
    uses_powershell: false,
    allowed_hosts: Some(&["sandbox", "network", "allowedDomains"]),
    consent: None,
};

/// The nearest settings that name the plugin decide whether it is on.
fn plugin(machine: &Machine) -> Option<Plugin> {
    let switch =
        |file: &PathBuf| setting(file, Format::Json, &["enabledPlugins", plugin::ID])?.as_bool();
    if !settings_files(machine).iter().find_map(switch)? {
        return None;
    }
    let record = folder(machine).join("plugins").join("installed_plugins.json");
    let installs = setting(&record, Format::Json, &["plugins", plugin::ID])?;
    let is_users = installs.as_array()?.iter().any(|install| install["scope"] == "user");
    Some(Plugin {
        is_everywhere: is_users && switch(&user_settings(machine)) == Some(true),
        switch: "run `claude plugin disable zeromind@zeromind`",
    })
}

fn off_switch(machine: &Machine, site: &Site, server: &str) -> Option<OffSwitch> {
    let lists_it = |file: &PathBuf, path: &[&str]| {
        names(setting(file, Format::Json, path)).iter().any(|name| name == server)
    };
    let (config, project) = (user_config(machine), project_key(machine)?);
    let for_project = |list| lists_it(&config, &["projects", &project, list]);
    if for_project(DISABLED) {
        return Some(OffSwitch { file: config, setting: DISABLED });
    }
    let denies_it = |file: &PathBuf| {
        let rules = setting(file, Format::Json, &[DENIED]).unwrap_or_default();
        rules.as_array().is_some_and(|rules| rules.iter().any(|rule| rule["serverName"] == server))
    };
    if let Some(file) = settings_files(machine).into_iter().find(denies_it) {
        return Some(OffSwitch { file, setting: DENIED });
    }
    let rejecting = OffSwitch::listing(settings_files(machine), Format::Json, REJECTED, server);
    let file = rejecting.map(|it| it.file).or(for_project(REJECTED).then(|| config.clone()));
    // When the project's entry is declined, the user's own takes its place.
    let has_own = setting(&config, Format::Json, &["mcpServers", server]).is_some();
    file.filter(|_| site.scope == Scope::Project && !has_own)
        .map(|file| OffSwitch { file, setting: REJECTED })
}

/// Nearest first.
fn settings_files(machine: &Machine) -> [PathBuf; 3] {
    [
        machine.in_project(".claude/settings.local.json"),
        machine.in_project(".claude/settings.json"),
        user_settings(machine),
    ]
}

fn user_settings(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// It lies beside the folder, but inside a relocated one.
fn user_config(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")
}

/// This project's key under `projects` in the user's config: the root of its repository.
fn project_key(machine: &Machine) -> Option<String> {
    let is_windows = machine.env.os == Os::Windows;
    let folder = if is_windows { machine.project.clone() } else { machine.real_project() };
    let root = git::root(&folder).unwrap_or(&folder).to_str()?;
    Some(if is_windows { root.replace('\\', "/") } else { root.into() })
}

/// The path to an entry of our name under this project in the user's config, if there is one.
fn local_entry(machine: &Machine) -> Option<Vec<Step>> {
    let project = project_key(machine)?;
    let at = ["projects", &project, "mcpServers", SERVER];
    setting(&user_config(machine), Format::Json, &at).map(|_| keys(&at))
}
