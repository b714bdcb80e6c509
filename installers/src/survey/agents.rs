//! The ways in which the harnesses start ZeroMind, and which of them may be started or asked.

use zeromind_common::Environment;

use super::{Found, Survey};
use crate::harness::shape::disabling_key;
use crate::launch::{Addresses, FOLDER_VARIABLES, SERVICE_VARIABLES, is_placeholder, variables};
use crate::{Doubt, HARNESSES, Harness, Launch, Machine, Scope};

/// One way in which a harness starts ZeroMind.
pub struct Agent {
    pub harness: &'static Harness,
    pub scope: Scope,
    pub is_local: bool,
    /// Whether its server learns which project it is in.
    pub knows_project: bool,
    /// What its server is started with. Its service is not asked if that is in doubt.
    pub env: Result<Environment, Doubt>,
}

impl Survey {
    /// The entries that are switched on, for this user and in this project. A plugin, or a guide
    /// that teaches our command line, counts as one.
    pub fn agents(&self, machine: &Machine) -> Vec<Agent> {
        HARNESSES.iter().flat_map(|harness| self.agents_of(machine, harness)).collect()
    }

    fn agents_of(&self, machine: &Machine, harness: &'static Harness) -> Vec<Agent> {
        let agent = |found: &Found| {
            let (entry, launch) = (found.entry()?.value.as_ref()?, found.launch()?);
            let env = self.environment(machine, found, launch);
            let knows_project = harness.names_project
                || found.scope == Scope::Project
                || launch.env.contains_key("ZEROMIND_PROJECT");
            let agent = Agent {
                harness,
                scope: found.scope,
                is_local: launch.is_local(),
                knows_project,
                env,
            };
            (found.is_used() && disabling_key(entry).is_none()).then_some(agent)
        };
        let agents: Vec<_> =
            self.main_entries(harness, |_| true).into_iter().filter_map(agent).collect();
        if !agents.is_empty() {
            return agents;
        }
        // Both of these kinds run with the shell's own variables.
        let is_local = self.is_taught_local(harness).or(self.plugin(harness).map(|_| false));
        let in_shell = |is_local| Agent {
            harness,
            scope: Scope::User,
            is_local,
            knows_project: true,
            env: Ok(machine.env.clone()),
        };
        Vec::from_iter(is_local.map(in_shell))
    }

    fn environment(
        &self,
        machine: &Machine,
        found: &Found,
        launch: &Launch,
    ) -> Result<Environment, Doubt> {
        self.check_trust(machine, found)?;
        let own_variables = launch.env.iter().filter(|(name, _)| decides_connection(name));
        if own_variables.clone().any(|(_, value)| is_placeholder(value)) {
            return Err(Doubt::Placeholder);
        }
        // Codex passes on those of its own variables that an entry lists here.
        let forwarded =
            found.entry().and_then(|entry| entry.value.as_ref()?["env_vars"].as_array());
        let is_forwarded = |name: &str| forwarded.is_some_and(|names| names.contains(&name.into()));
        let mut env = machine.env.clone();
        env.variables.retain(|name, _| !decides_connection(name) || is_forwarded(name));
        env.variables.extend(own_variables.map(|(name, value)| (name.clone(), value.into())));
        Ok(env)
    }

    /// The one gate to starting an entry or asking its service. The user's own entries always pass.
    pub(crate) fn check_trust(&self, machine: &Machine, found: &Found) -> Result<(), Doubt> {
        let Some(entry) = found.entry().filter(|_| found.scope == Scope::Project) else {
            return Ok(());
        };
        entry.launch.as_ref().ok_or(Doubt::OwnCommand)?.check_trust(&self.own_services(machine))?;
        match entry.value.as_ref().and_then(|value| entry.site.config.unknown_key(value)) {
            Some(key) => Err(Doubt::Setting(key.into())),
            None => Ok(()),
        }
    }

    /// The services that the user's own settings name.
    pub(crate) fn own_services(&self, machine: &Machine) -> Vec<Addresses> {
        let own_entries = self.found.iter().filter(|other| other.scope == Scope::User);
        let of_entries = own_entries.filter_map(Found::launch).map(Addresses::of_launch);
        of_entries.chain([Addresses::hosted(), Addresses::of_shell(&machine.env)]).collect()
    }

    /// The commands of a harness's entries in this project, unless one of them may not be started.
    pub fn project_launches(
        &self,
        machine: &Machine,
        harness: &Harness,
    ) -> Result<Vec<Launch>, Doubt> {
        let mut launches = Vec::new();
        for found in self.main_entries(harness, |_| true) {
            if found.scope == Scope::Project && found.is_present() {
                self.check_trust(machine, found)?;
                launches.extend(found.launch().map(Launch::unlabelled));
            }
        }
        launches.dedup();
        Ok(launches)
    }
}

/// Whether this decides which service a server reaches, and as whom. Several harnesses drop
/// their own environment, so a server can count on only those that its entry sets.
fn decides_connection(variable: &str) -> bool {
    let others = ["ZEROMIND_ENGINE_ROUTE", "ZEROMIND_INSTALL_ID", "ZEROMIND_INSTALL_SECRET"];
    let mut names = SERVICE_VARIABLES.iter().chain(&FOLDER_VARIABLES).chain(&others);
    names.any(|name| name.eq_ignore_ascii_case(variable)) || variables::is_network(variable)
}
