//! The services that the agents use, each asked with the variables that its server would have.

use std::process::Stdio;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use zeromind_common::{Environment, child};
use zeromind_installers::{Agent, Machine};
use zeromind_mcp::{Failure, IdentitySource, LinkState, Route, Settings};

use crate::account;
use crate::backend::{Backend, Selection, as_failure, data_dir, is_local_project};
use crate::runtime::in_parallel;

/// One service as one or more agents reach it.
pub struct Usage<'a> {
    pub local: bool,
    pub env: &'a Environment,
    pub agents: Vec<&'a Agent>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The embedded stack has no address that outlives a process.
    pub issuer: Option<String>,
    pub local: bool,
    pub credentials: Option<IdentitySource>,
    pub link: LinkState,
    /// Only a thorough check of a linked install finds out this and the rest.
    pub route: Option<Route>,
    /// The tools and arguments that we rely on, and that the service's catalogue lacks.
    pub shortfalls: Vec<String>,
    pub engine_failure: Option<Failure>,
}

/// A server that learns its folder uses the local stack there, if the folder's world is local.
pub fn follow_project(agents: &mut [Agent]) {
    if is_local_project(".".as_ref()).unwrap_or(false) {
        agents.iter_mut().for_each(|agent| agent.is_local |= agent.knows_project);
    }
}

/// Groups the agents that reach a service alike. One that is in doubt is left out.
pub fn usages(agents: &[Agent]) -> Vec<Usage<'_>> {
    let mut usages: Vec<Usage> = Vec::new();
    for (agent, env) in agents.iter().filter_map(|agent| Some((agent, agent.env.as_ref().ok()?))) {
        match usages.iter_mut().find(|it| it.local == agent.is_local && it.env == env) {
            Some(usage) => usage.agents.push(agent),
            None => usages.push(Usage { local: agent.is_local, env, agents: vec![agent] }),
        }
    }
    usages
}

/// Asks them side by side.
pub fn ask_all(machine: &Machine, usages: &[Usage], thorough: bool) -> Vec<State> {
    in_parallel(usages, |usage| usage.ask(machine, thorough))
}

impl<'a> Usage<'a> {
    pub fn of_shell(machine: &'a Machine, local: bool) -> Self {
        Self { local, env: &machine.env, agents: Vec::new() }
    }

    /// Whether both reach the same service with the same identity and data, by whichever way.
    pub fn has_service_of(&self, other: &Self) -> bool {
        let service = |usage: &Self| {
            let settings = Settings::of(usage.env).ok()?;
            Some(((!usage.local).then(|| settings.issuer().to_owned()), settings.config_dir))
        };
        service(self) == service(other)
    }

    /// Libraries read proxies and certificates from the process's variables, so other variables
    /// take another process.
    pub fn ask(&self, machine: &Machine, thorough: bool) -> State {
        if *self.env == machine.env {
            return ask_here(self.local, thorough);
        }
        let in_child = || {
            let mut command = child::command(&machine.executable);
            command
                .arg("ask-service")
                .args(self.local.then_some("--local"))
                .args(thorough.then_some("--thorough"));
            let output =
                command.env_clear().envs(&self.env.variables).stdin(Stdio::null()).output()?;
            ensure!(output.status.success(), "it ended with {}", output.status);
            anyhow::Ok(serde_json::from_slice(&output.stdout)?)
        };
        let state = in_child().context("The check could not be run");
        state.unwrap_or_else(|error| State {
            local: self.local,
            link: unknown(error),
            ..State::default()
        })
    }
}

/// Asks with this process's variables. `thorough` adds the engine or, for the local stack, all its data.
pub fn ask_here(local: bool, thorough: bool) -> State {
    let mut state = State { local, ..State::default() };
    let asked = Backend { local }.run_with(&Selection::READ_ONLY, async |server| {
        let settings = server.settings();
        state.issuer = (!local).then(|| settings.issuer().into());
        state.credentials = Some(server.credential_source());
        if local && thorough {
            // A request would create a database where there is none yet.
            zeromind_local::check_database(&data_dir(&settings.config_dir))?;
            state.link.linked = Some(true);
            return Ok(());
        }
        state.link = account::current(server).await;
        // Asking may have shown that our own identity is not linked, and another is.
        state.credentials = Some(server.credential_source());
        // The embedded stack makes a new id at each start.
        state.link.install_id.take_if(|_| local);
        if thorough && state.link.linked == Some(true) {
            let checking = async {
                let (route, shortfalls) = server.survey_service().await?;
                (state.route, state.shortfalls) = (Some(route), shortfalls);
                server.check_engine().await
            };
            state.engine_failure = checking.await.err();
        }
        Ok(())
    });
    if let Err(error) = asked {
        state.link = unknown(error);
    }
    state
}

fn unknown(error: anyhow::Error) -> LinkState {
    LinkState { failure: Some(as_failure(error)), ..LinkState::default() }
}
