//! Aider. It has no MCP, and loads only the files that `read:` names.

use std::path::{Path, PathBuf};

use zeromind_common::git;

use super::Harness;
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Onboarding, Places, names, setting};

pub static AIDER: Harness = Harness {
    id: "aider",
    name: "Aider",
    restart: "Start Aider again, in this folder.",
    programs: &["aider"],
    traces: |machine| {
        vec![machine.in_home(CONFIG), machine.in_home(".aider"), machine.in_project(CONFIG)]
    },
    configs: &[],
    onboarding: Places::project_first(project_onboarding, user_onboarding),
    other_guides: |machine| guide(machine, machine.in_project(CONFIG), PROJECT_GUIDE),
    ..Harness::USUAL
};

const CONFIG: &str = ".aider.conf.yml";
const PROJECT_GUIDE: &str = "CONVENTIONS.md";
const READ: &str = "read";

fn user_onboarding(machine: &Machine) -> Vec<Onboarding> {
    guide(machine, machine.in_home(CONFIG), "~/.aider/zeromind.md")
}

/// The nearest `read:` replaces the others, so ours joins the one in force.
fn project_onboarding(machine: &Machine) -> Vec<Onboarding> {
    let git_root = git::root(&machine.project);
    let folders =
        [Some(&*machine.project), git_root, Some(&*machine.env.home)].into_iter().flatten();
    match folders.map(|folder| folder.join(CONFIG)).find(|config| !names_read(config).is_empty()) {
        Some(config) if config == machine.in_home(CONFIG) => user_onboarding(machine),
        in_force => {
            guide(machine, in_force.unwrap_or_else(|| machine.in_project(CONFIG)), PROJECT_GUIDE)
        }
    }
}

fn guide(machine: &Machine, config: PathBuf, name: &'static str) -> Vec<Onboarding> {
    let file = machine.resolve(name.as_ref());
    let is_there =
        names_read(&config).iter().any(|listed| machine.resolve(listed.as_ref()) == file);
    vec![Onboarding::Commands(file), Onboarding::Listed { config, key: READ, name, is_there }]
}

fn names_read(config: &Path) -> Vec<String> {
    names(setting(config, Format::Yaml, &[READ]))
}
