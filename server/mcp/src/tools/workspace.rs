//! One client's project, attached world and watchers, over the connections that all clients share.

use std::{
    collections::BTreeSet,
    sync::{Arc, atomic::AtomicBool},
};

use parking_lot::Mutex;

use super::choice::{Choice, Choices, Turn, Wanted};
use crate::base::{Destination, Failure, Project, ProjectFolder, disk};
use crate::engine::{AttachedWorld, Bridge, Links};
use crate::service::Service;
use crate::sync::warning_of_unsent;
use crate::watch::Watchers;

/// Who the client is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// An MCP client that has the process to itself.
    OnlyWindow,
    OneOfManyWindows,
    Shell,
}

pub(crate) struct Workspace {
    pub service: Arc<Service>,
    pub links: Arc<Links>,
    pub watchers: Arc<Watchers>,
    folder: Mutex<ProjectFolder>,
    pub role: Role,
    pub choices: Choices,
    pub greeted: AtomicBool,
    /// The guid of each world that it has ever attached.
    pub visited: Mutex<BTreeSet<String>>,
}

impl Workspace {
    pub fn new(
        service: Arc<Service>,
        bridge: Bridge,
        role: Role,
        folder: ProjectFolder,
        first: Choice,
    ) -> Self {
        let shell_in =
            (role == Role::Shell).then(|| Arc::new(Project::at(&service.settings, folder.path())));
        Self {
            links: Links::new(service.clone(), bridge, shell_in),
            watchers: Arc::new(Watchers::new(&service.settings, folder.path())),
            choices: Choices::new(first),
            greeted: AtomicBool::default(),
            visited: Mutex::default(),
            service,
            folder: Mutex::new(folder),
            role,
        }
    }

    pub fn folder(&self) -> ProjectFolder {
        self.folder.lock().clone()
    }

    /// A world that the agent named stays attached. One that came with the old project does not.
    pub fn move_to(&self, folder: ProjectFolder) {
        let left = std::mem::replace(&mut *self.folder.lock(), folder.clone());
        if left.path() == folder.path() {
            return;
        }
        self.watchers.move_to(folder.path());
        if self.choices.latest().is_some_and(|choice| matches!(choice.wanted, Wanted::Default)) {
            self.choices.replace(Choice::new(Wanted::Default, None));
        }
    }

    pub fn project(&self) -> Project {
        Project::at(&self.service.settings, self.folder().path())
    }

    pub async fn warning_of_unsent(&self, world: Destination) -> Option<String> {
        let (settings, project) = (self.service.settings.clone(), self.project());
        disk::run(move || warning_of_unsent(&settings, &project, &world)).await
    }

    /// For showing. A call goes by its [`Turn`].
    pub fn attached(&self) -> Option<Arc<AttachedWorld>> {
        self.choices.latest()?.world()
    }

    /// Makes `world` the one for later calls, and for the project's commands.
    pub(super) async fn choose(&self, turn: &Turn, world: Option<Arc<AttachedWorld>>) {
        let destination = world.as_ref().map(|world| world.destination());
        self.visited
            .lock()
            .extend(destination.as_ref().map(|destination| destination.guid.clone()));
        if turn.choose(world.map_or_else(Choice::nothing, Choice::of), &self.choices) {
            self.remember(destination).await;
        }
    }

    /// For a call that does not choose worlds.
    pub(super) async fn detach(&self) {
        self.choices.replace(Choice::nothing());
        self.remember(None).await;
    }

    pub(super) async fn remember(&self, destination: Option<Destination>) {
        self.change_project(|project| project.remember_world(destination)).await;
    }

    /// Where calls go if `turn` chooses no world.
    pub fn destination_without(&self, turn: &Turn) -> Option<Destination> {
        match self.role {
            Role::Shell => self.project().last_world(),
            _ => Some(turn.choice_so_far()?.after_failed_connect().world()?.destination()),
        }
    }

    /// Says where calls go now that `turn` has failed to choose, and keeps commands from guessing.
    pub async fn explain_failed_connect(&self, turn: &Turn, failure: Failure) -> Failure {
        let Some(kept) = self.destination_without(turn) else {
            self.change_project(Project::note_failed_connect).await;
            return failure;
        };
        failure.advise(format!("Calls still go to {kept}.")).with("attached_world", &kept.guid)
    }

    /// The agent has shown that it means to work in a world. Unless one is attached or the project
    /// names one, no other world's engine is taken for it from now on.
    pub(super) async fn rule_out_guessing(&self, meant: Option<Destination>) {
        let is_undecided = |choice: Choice| {
            let is_only_awaited =
                matches!(choice.wanted, Wanted::World(_)) && self.role != Role::Shell;
            (is_only_awaited || matches!(choice.wanted, Wanted::Default))
                && choice.world().is_none()
        };
        let project = self.project();
        let is_named = || {
            project.file().map_or(true, |file| file.is_some())
                || (self.role == Role::Shell && project.last_world().is_some())
        };
        if self.choices.latest().is_some_and(is_undecided) && !is_named() {
            self.choices.replace(meant.clone().map_or_else(Choice::nothing, Choice::awaiting));
            self.remember(meant).await;
        }
    }

    /// Lets go of a deleted world. The folder may remember it though this client never attached it.
    pub(super) async fn forget_world(&self, guid: String) {
        if self.attached().is_some_and(|world| world.destination().guid == guid) {
            self.choices.replace(Choice::nothing());
        }
        let project = self.project();
        disk::run(move || project.forget_world(&guid)).await;
    }

    /// Many windows share a server's folder, so none of them speaks for it.
    pub async fn change_project(&self, change: impl FnOnce(&Project) + Send + 'static) {
        if self.role != Role::OneOfManyWindows {
            let project = self.project();
            disk::run(move || change(&project)).await;
        }
    }
}
