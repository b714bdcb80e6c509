//! Two people share a project, and set it up in random steps. A model says which agents must work.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::TempDir;
use zeromind_installers::{
    Applier, Harness, Machine, Options, Plan, Planner, Reach, Scope, Service,
    inspect::{Status, examine},
};

use crate::plans::{machine, write};

/// Each shares an entry, a guide or a folder with another.
const AGENTS: [&str; 13] = [
    "claude", "copilot", "codex", "junie", "amp", "qwen", "gemini", "roo", "zoo", "pi", "zed",
    "opencode", "aider",
];
const PROSE: [&str; 3] = ["AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"];
const CONFIGS: [&str; 3] = [".mcp.json", ".roo/mcp.json", ".gemini/settings.json"];
const SEEDS: u64 = 12;
const STEPS: usize = 24;
const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Person {
    _home: TempDir,
    machine: Machine,
    /// The agents that are set up in their own config.
    own_agents: BTreeSet<&'static str>,
}

#[derive(Default)]
struct Model {
    /// The project's agents, and whether each has hooks.
    agents: BTreeMap<&'static str, bool>,
    /// What people have written, by file: lines of prose, or the names of other servers.
    written: BTreeMap<&'static str, Vec<String>>,
    steps: Vec<String>,
}

/// Every file below `folder`, and every empty folder as a file with no text.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(next) = folders.pop() {
        for path in zeromind_common::files::children(&next) {
            let name = path.strip_prefix(folder).unwrap().to_owned();
            match fs::read_to_string(&path) {
                Ok(text) => _ = found.insert(name, Some(text)),
                Err(_) if fs::read_dir(&path).unwrap().count() == 0 => _ = found.insert(name, None),
                Err(_) => folders.push(path),
            }
        }
    }
    found
}

impl Person {
    fn new() -> Self {
        let (home, machine) = machine();
        fs::create_dir(&machine.project).unwrap();
        Self { _home: home, machine, own_agents: BTreeSet::new() }
    }

    /// Gets the other's files, and no empty folder, as with git.
    fn pull(&self, other: &Self) {
        fs::remove_dir_all(&self.machine.project).unwrap();
        fs::create_dir(&self.machine.project).unwrap();
        for (name, text) in tree(&other.machine.project) {
            text.inspect(|text| write(&self.machine, &format!("project/{}", name.display()), text));
        }
    }

    fn carry_out(&self, model: &Model, plan: impl FnOnce(&mut Planner) -> Vec<Plan>) {
        for plan in plan(&mut Planner::new(&self.machine).unwrap()) {
            let done = Applier::lock(&self.machine).unwrap().apply(plan);
            assert!(done.problems.is_empty(), "{:?} after {:#?}", done.problems, model.steps);
        }
    }

    fn edit(&self, name: &str, change: impl FnOnce(String) -> String) {
        let old = fs::read_to_string(self.machine.project.join(name)).unwrap_or_default();
        write(&self.machine, &format!("project/{name}"), &change(old));
    }

    fn take_step(&mut self, rng: &mut Rng, model: &mut Model) {
        let id = rng.choice(AGENTS).unwrap();
        let harness = Harness::find(id).unwrap();
        let service = rng.choice([None, Some(Service::Local), Some(Service::Hosted)]).unwrap();
        let mark = format!("mine-{}", model.steps.len());
        match rng.u8(..12) {
            0..=3 => {
                let hooks = rng.bool();
                model.steps.push(format!("install {id} --project, {service:?}, hooks: {hooks}"));
                let options =
                    Options { scope: Some(Scope::Project), service, hooks, ..Options::default() };
                self.carry_out(model, |planner| vec![planner.install(harness, options)]);
                *model.agents.entry(id).or_default() |= hooks && harness.has_hooks();
            }
            4 | 5 => {
                let id = rng
                    .choice(model.agents.keys().copied())
                    .filter(|_| rng.u8(..4) > 0)
                    .unwrap_or(id);
                model.steps.push(format!("uninstall {id} --project"));
                self.carry_out(model, |planner| planner.uninstall(&[id], Reach::Project));
                model.agents.remove(id);
            }
            // Aider's own guide would be in the project's place as well.
            6 if id != "aider" => {
                let is_installed = self.own_agents.remove(id);
                model
                    .steps
                    .push(format!("{}install {id} --global", if is_installed { "un" } else { "" }));
                let options = Options { scope: Some(Scope::User), service, ..Options::default() };
                self.carry_out(model, |planner| match is_installed {
                    true => planner.uninstall(&[id], Reach::User),
                    false => vec![planner.install(harness, options)],
                });
                self.own_agents.extend((!is_installed).then_some(id));
            }
            7 => {
                model.steps.push("lower the pins, and update --project".into());
                for (name, _) in tree(&self.machine.project)
                    .iter()
                    .filter(|(name, _)| name.extension() != Some("md".as_ref()))
                {
                    self.edit(name.to_str().unwrap(), |text| {
                        text.replace(&format!("zeromind@{VERSION}"), "zeromind@0.7.0")
                    });
                }
                self.carry_out(model, |planner| planner.update_project());
                assert!(
                    !format!("{:?}", tree(&self.machine.project)).contains("@0.7.0"),
                    "{:#?}",
                    model.steps
                );
            }
            8 | 9 => {
                let name = rng.choice(PROSE).unwrap();
                model.steps.push(format!("add a line to {name}"));
                self.edit(name, |text| {
                    format!("{mark}\n{}{text}", if text.starts_with('<') { "\n" } else { "" })
                });
                model.written.entry(name).or_default().push(mark);
            }
            10 => {
                let name = rng.choice(CONFIGS).unwrap();
                model.steps.push(format!("add a server to {name}, and format it"));
                self.edit(name, |text| {
                    let mut config: Value = text.parse().unwrap_or_default();
                    config["mcpServers"][&mark] = json!({ "command": "theirs" });
                    format!("{config:#}\n")
                });
                model.written.entry(name).or_default().push(mark);
            }
            _ => {
                model.steps.push("lose the receipt".into());
                fs::remove_file(self.machine.config_dir.join("setup-receipt.json")).ok();
            }
        }
    }

    /// The checks that `doctor` passes for each agent. It must fail none.
    fn passed_checks(
        &self,
        model: &Model,
        only_project: bool,
    ) -> BTreeSet<(&'static str, &'static str)> {
        let mut passed = BTreeSet::new();
        for examination in examine(&self.machine, only_project).unwrap().harnesses {
            for finding in examination.findings {
                let (id, detail) = (examination.harness.id, &finding.detail);
                // No program exists on these machines.
                let is_of_machine =
                    !only_project && ["command", "hooks", "waker"].contains(&finding.check);
                // A pull may have changed the project's files, which the team's check judges.
                let is_personal = self.own_agents.contains(id) && !detail.contains("/project/");
                let must_pass = only_project || (is_personal && !is_of_machine);
                let has_failed = finding.status == Status::Failed;
                assert!(!(must_pass && has_failed), "{id}: {detail} after {:#?}", model.steps);
                passed.extend((finding.status == Status::Passed).then_some((id, finding.check)));
            }
        }
        passed
    }
}

impl Model {
    fn check(&self, actor: &Person, fresh_clone: &Person) {
        let passed = fresh_clone.passed_checks(self, true);
        for id in AGENTS {
            let has =
                |checks: &[&'static str]| checks.iter().any(|check| passed.contains(&(id, *check)));
            let (is_set_up, has_hooks) =
                (self.agents.contains_key(id), self.agents.get(id) == Some(&true));
            let expected = [is_set_up && id != "aider", is_set_up, has_hooks];
            let found = [has(&["entry"]), has(&["guide"]), has(&["hooks", "waker"])];
            assert_eq!(
                found, expected,
                "the entry, guide and hooks of {id} after {:#?}",
                self.steps
            );
        }
        let passed = actor.passed_checks(self, false);
        for &id in &actor.own_agents {
            assert!(
                passed.contains(&(id, "entry")) && passed.contains(&(id, "guide")),
                "{id} after {:#?}",
                self.steps
            );
        }
    }

    /// The project holds what people wrote, and nothing else.
    fn check_is_clean(&self, person: &Person) {
        let marks = |text: &str| -> Vec<String> {
            match text.parse::<Value>() {
                Ok(Value::Object(config)) if config.len() == 1 => {
                    config["mcpServers"].as_object().unwrap().keys().cloned().collect()
                }
                _ => text.lines().rev().filter(|line| !line.is_empty()).map(String::from).collect(),
            }
        };
        let left = tree(&person.machine.project).into_iter();
        let left: BTreeMap<_, _> =
            left.map(|(name, text)| (name, marks(&text.unwrap_or_default()))).collect();
        let written = self.written.iter().map(|(name, marks)| (PathBuf::from(name), marks.clone()));
        assert_eq!(left, written.collect(), "after {:#?}", self.steps);
    }
}

#[test]
fn no_step_breaks_another_agent_and_the_last_uninstall_leaves_nothing() {
    let seeds = std::env::var("ZEROMIND_TEAM_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (mut rng, mut model) = (Rng::with_seed(seed), Model::default());
        model.steps.push(format!("seed {seed}"));
        let (mut people, fresh_clone) = ([Person::new(), Person::new()], Person::new());
        let mut turn = |model: &mut Model, act: &dyn Fn(&mut Person, &mut Rng, &mut Model)| {
            if rng.bool() {
                people[1].pull(&people[0]);
                people.swap(0, 1);
                model.steps.push("the other person pulls".into());
            }
            act(&mut people[0], &mut rng, model);
            fresh_clone.pull(&people[0]);
            model.check(&people[0], &fresh_clone);
        };
        for _ in 0..STEPS {
            turn(&mut model, &|person, rng, model| person.take_step(rng, model));
        }
        while !model.agents.is_empty() {
            turn(&mut model, &|person, rng, model| {
                let id = rng.choice(model.agents.keys().copied()).unwrap();
                model.steps.push(format!("uninstall {id} --project"));
                person.carry_out(model, |planner| planner.uninstall(&[id], Reach::Project));
                model.agents.remove(id);
            });
        }
        model.check_is_clean(&people[0]);
        for person in &people {
            person.carry_out(&model, |planner| planner.uninstall(&AGENTS, Reach::Everywhere));
            let mut left = tree(&person.machine.env.home);
            left.retain(|name, _| !name.starts_with("project") && !name.starts_with("state"));
            assert!(
                !format!("{left:?}").to_lowercase().contains("zeromind"),
                "{left:?} after {:#?}",
                model.steps
            );
        }
    }
}
