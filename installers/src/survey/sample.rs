//! Surveys for table tests, made without any file.

use std::{collections::BTreeSet, path::PathBuf};

use zeromind_common::{Environment, Os};

use super::{Found, FoundHooks, Guide, Owner, ServerEntry, State, Survey, Thing, ownership};
use crate::harness::{Plugin, Site};
use crate::onboarding::RULE;
use crate::receipt::{Claim, Entry, Hooks, Part, Prose};
use crate::{Harness, Launch, Machine, Scope};

/// A path below this is the project's.
pub const PROJECT: &str = "/home/game";

pub fn machine() -> Machine {
    let env = Environment { os: Os::Linux, home: "/home".into(), variables: Default::default() };
    let unused = PathBuf::from("/unused");
    Machine {
        env,
        project: PROJECT.into(),
        config_dir: unused.clone(),
        temp_dir: unused.clone(),
        executable: unused,
    }
}

pub fn survey(mut found: Vec<Found>) -> Survey {
    ownership::attribute(&mut found);
    Survey {
        found,
        project: PROJECT.into(),
        plugins: Default::default(),
        recorded_harnesses: BTreeSet::new(),
    }
}

impl Survey {
    pub(crate) fn with_plugin(mut self, harness: &'static str, is_everywhere: bool) -> Self {
        self.plugins.insert(harness, Plugin { is_everywhere, switch: "switch it off" });
        self
    }
}

/// `name` is a path from the home, so the project's start with `game/`.
fn thing(harness: &str, name: &str, part: Part, thing: Thing) -> Found {
    let path = PathBuf::from("/home").join(name);
    let project = path.starts_with(PROJECT).then(|| PathBuf::from(PROJECT));
    Found {
        harness: harness.into(),
        real_path: path.clone(),
        path,
        text_link: None,
        is_behind_link: false,
        scope: if project.is_some() { Scope::Project } else { Scope::User },
        owner: if project.is_some() { Owner::Team } else { Owner::User },
        bounds: project.clone(),
        project,
        is_usual_place: true,
        part,
        thing,
        state: State::Current,
        users: BTreeSet::new(),
        claim: None,
        is_recorded_as_shared: false,
    }
}

/// An entry that runs `line` and has these labels. With an empty line, the place of one.
pub fn entry(harness: &str, name: &str, line: &str, labels: &str) -> Found {
    let (known, machine) = (Harness::find(harness).unwrap(), machine());
    let config = &known.configs[0];
    let launch = Launch::of_line(line).unwrap();
    let launch = if labels.is_empty() { launch } else { launch.labelled(labels.split(',')) };
    let (at, value) = ((config.at)(&machine), (config.entry)(&launch));
    let mut found = thing(
        harness,
        name,
        Part::Entry(Entry::new(config.format, at.clone(), value.clone())),
        Thing::Recorded,
    );
    let value = Some(value).filter(|_| !line.is_empty());
    match &value {
        Some(value) if known.is_installed_entry(value, found.scope) => {}
        Some(_) => found.owner = Owner::Handwritten,
        None => found.state = State::Absent,
    }
    let entry = ServerEntry {
        site: Site { config, scope: found.scope, path: found.path.clone() },
        at,
        kind: value.as_ref().map(|value| known.kind_of(value, found.scope, &[])),
        launch: value.as_ref().map(|_| launch),
        value,
        recorded: None,
        off_switch: None,
        missing_program: None,
        has_only_projects_program: false,
        obstacle: None,
    };
    Found { thing: Thing::Entry(entry.into()), ..found }
}

pub fn guide(harness: &str, name: &str) -> Found {
    let scope = if name.starts_with("game/") { Scope::Project } else { Scope::User };
    let is_in_default_scope = Harness::find(harness).unwrap().onboarding.default == scope;
    let guide = Guide { template: &RULE, invocation: None, has_stamp: true, is_in_default_scope };
    thing(harness, name, Part::Block(Prose::unrecorded(&RULE)), Thing::Guide(guide))
}

pub fn hooks(harness: &str, name: &str) -> Found {
    thing(harness, name, Part::Hooks(Hooks::default()), Thing::Hooks(FoundHooks::default()))
}

impl Found {
    /// The same, as this user's install wrote it.
    pub(crate) fn claimed(mut self) -> Self {
        self.claim =
            Some(Claim { harnesses: [self.harness.clone()].into(), part: self.part.clone() });
        if let Thing::Entry(entry) = &mut self.thing {
            entry.recorded = entry.launch.clone();
        }
        self
    }

    pub(crate) fn in_state(self, state: State) -> Self {
        Self { state, ..self }
    }
}
