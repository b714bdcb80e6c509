//! What is set up now, going by the harnesses' own files.

use serde_json::Value;
use zeromind_common::Environment;

use super::{Planner, groups};
use crate::error::At;
use crate::harness::{
    Site,
    shape::{Slot, is_disabled},
};
use crate::launch::{
    Addresses, Doubt, FOLDER_VARIABLES, SERVICE_VARIABLES, is_placeholder, variables,
};
use crate::legacy::remote;
use crate::receipt::Part;
use crate::{Error, HARNESSES, Harness, Launch, Scope, Subject};

/// Whether this decides which service a server reaches, and as whom. Several harnesses drop
/// their own environment, so a server can count on only those that its entry sets.
fn decides_connection(variable: &str) -> bool {
    let others = ["ZEROMIND_ENGINE_ROUTE", "ZEROMIND_INSTALL_ID", "ZEROMIND_INSTALL_SECRET"];
    let mut names = SERVICE_VARIABLES.iter().chain(&FOLDER_VARIABLES).chain(&others);
    names.any(|name| name.eq_ignore_ascii_case(variable)) || variables::is_network(variable)
}

/// One way in which a harness starts ZeroMind.
pub struct Agent {
    pub harness: &'static Harness,
    pub scope: Scope,
    pub is_local: bool,
    /// What its server is started with. Its service is not asked if that is in doubt.
    pub env: Result<Environment, Doubt>,
}

impl Planner<'_> {
    /// The entries that are switched on, for this user and in this project. A plugin, or a guide
    /// that teaches our command line, counts as one.
    pub fn agents(&self) -> Vec<Agent> {
        HARNESSES.iter().flat_map(|harness| self.agents_of(harness)).collect()
    }

    pub(crate) fn agents_of(&self, harness: &'static Harness) -> Vec<Agent> {
        let slots = self.scopes().flat_map(|scope| self.slots(harness, scope)).flatten();
        let agent = |(Site { scope, .. }, Slot { value, launch, .. })| {
            let (entry, launch) = (value.filter(|entry| !is_disabled(entry))?, launch?);
            let is_local = launch.is_local();
            Some(Agent { harness, scope, is_local, env: self.environment(scope, launch, &entry) })
        };
        let agents: Vec<_> = slots.filter_map(agent).collect();
        if !agents.is_empty() {
            return agents;
        }
        // Both of these kinds run with the shell's own variables.
        let is_local =
            self.taught_service(harness).or((harness.plugin)(self.machine).map(|_| false));
        let env = Ok(self.machine.env.clone());
        Vec::from_iter(is_local.map(|is_local| Agent {
            harness,
            scope: Scope::User,
            is_local,
            env,
        }))
    }

    /// The services that the user's own settings name.
    pub(crate) fn own_services(&self) -> Vec<Addresses> {
        let slots = HARNESSES.iter().flat_map(|harness| self.slots(harness, Scope::User)).flatten();
        let entries = slots.filter_map(|(_, slot)| Some(Addresses::of_launch(&slot.launch?)));
        entries.chain([Addresses::hosted(), Addresses::of_shell(&self.machine.env)]).collect()
    }

    /// Why one of a harness's entries in this project may not be started, if there is such an entry.
    pub fn doubt_about(&self, harness: &Harness) -> Option<Doubt> {
        let mut launches =
            self.slots(harness, Scope::Project).flatten().filter_map(|it| it.1.launch);
        launches.find_map(|launch| launch.check_trust(&self.own_services()).err())
    }

    fn environment(
        &self,
        scope: Scope,
        mut launch: Launch,
        entry: &Value,
    ) -> Result<Environment, Doubt> {
        if scope == Scope::Project {
            launch.check_trust(&self.own_services())?;
        }
        // Codex passes on those of its own variables that an entry lists here.
        let forwarded = entry["env_vars"].as_array().filter(|_| scope == Scope::User);
        let is_forwarded = |name: &str| forwarded.is_some_and(|it| it.contains(&name.into()));
        launch.env.retain(|name, _| decides_connection(name));
        if launch.env.values().any(|value| is_placeholder(value)) {
            return Err(Doubt::Placeholder);
        }
        let mut env = self.machine.env.clone();
        env.variables.retain(|name, _| !decides_connection(name) || is_forwarded(name));
        env.variables.extend(launch.env.into_iter().map(|(name, value)| (name, value.into())));
        Ok(env)
    }

    /// Whether the harness has our hooks, or the script that wakes it.
    pub fn has_hooks(&self, harness: &Harness) -> bool {
        let is_waker = |(path, part): &(std::path::PathBuf, Part)| {
            part.subject() == Subject::Waker && path.exists()
        };
        self.parts_of(harness.id).iter().any(is_waker)
            || self.scopes().any(|scope| !self.hook_commands(harness, scope).is_empty())
    }

    /// Whether this user installed an entry into this project, as opposed to cloning one.
    pub fn has_recorded_project_entry(&self) -> bool {
        let here = Some(self.machine.real_project());
        let records = self.receipt.files.values().filter(|record| record.project == here);
        records.flat_map(|record| &record.claims).any(|it| it.part.subject() == Subject::Server)
    }

    /// The commands of our hooks in a scope, whether or not the receipt has them.
    pub(crate) fn hook_commands(&self, harness: &Harness, scope: Scope) -> Vec<String> {
        let (paths, events) =
            (harness.hook_files(self.machine, scope), self.hook_events(harness, scope));
        paths.iter().flat_map(|path| groups::found(&self.text(path), &events)).collect()
    }

    /// In the home folder, a project's files would be the user's own.
    pub(crate) fn scopes(&self) -> impl Iterator<Item = Scope> + use<> {
        [Scope::User].into_iter().chain((!self.machine.is_at_home()).then_some(Scope::Project))
    }

    /// The place of our entry in each of a scope's configs.
    pub(crate) fn slots(
        &self,
        harness: &Harness,
        scope: Scope,
    ) -> impl Iterator<Item = Result<(Site, Slot), Error>> {
        harness.sites_in(self.machine, scope).map(|site| {
            let slot = self.slot(&site, |_| true)?;
            Ok((site, slot))
        })
    }

    /// Whether the TypeScript package 0.8 set this harness up for the user, which shows that it is used.
    pub fn has_remote_entry(&self, harness: &Harness) -> bool {
        let mut entries =
            self.slots(harness, Scope::User).flatten().filter_map(|(_, slot)| slot.value);
        entries.any(|entry| remote::issuer_of(&entry).is_some())
            || (harness.repairs)(self.machine).iter().any(|repair| repair.issuer.is_some())
    }

    pub(crate) fn slot(&self, site: &Site, suits: impl Fn(&Launch) -> bool) -> Result<Slot, Error> {
        let (real, text) = self.read(&site.path)?;
        let text = text.unwrap_or_default();
        site.config
            .find_entry(self.machine, &text, self.receipt.files.get(&real), suits)
            .at(&site.path)
    }
}
