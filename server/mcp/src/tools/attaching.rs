//! Finds the engine of the world that a call is for.

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use tokio::time::Instant;

use super::choice::{Attachment, Choice, Wanted};
use super::{Call, Role};
use crate::base::{
    Bindings, Destination, Failure, Kind, PROJECT_FILE, ProjectFile, Result, excerpt, failure,
    open_in_browser,
};
use crate::engine::{AskedConnect, AttachedWorld, EngineSearch};
use crate::service::{World, WorldList, is_guid};

/// For a tab that should be open already. `world_connect` waits longer, for one that is not.
const BRIEF_TIMEOUT: Duration = Duration::from_secs(10);
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(175);
const IS_REMEMBERED: &str =
    "This command used the world that was last attached in this folder; --world picks another.";

/// How to go about attaching a world.
#[derive(Clone, Copy)]
pub(super) struct Attaching<'a> {
    pub branch: Option<&'a str>,
    pub timeout: Duration,
    pub opens_browser: bool,
    pub asked: Option<&'a AskedConnect>,
}

impl<State> Call<State> {
    /// The world that this call acts in, which is attached now if it is not yet.
    pub async fn target(&self) -> Result<Arc<AttachedWorld>> {
        self.target_if_any(true).await?.ok_or_else(|| self.not_connected())
    }

    /// `None` if nothing has named a world, and there is no guess to be made.
    pub(super) async fn target_if_any(
        &self,
        may_guess: bool,
    ) -> Result<Option<Arc<AttachedWorld>>> {
        let choice = self.turn.choice().await?;
        // Boxed, or every call would hold room for this rare and large future.
        let attach = async || {
            Box::pin(self.attach_wanted(&choice, may_guess)).await.map_err(Some)?.ok_or(None)
        };
        match choice.attachment.get_or_try_init(attach).await {
            Ok(attachment) => Ok(Some(attachment.world.clone())),
            Err(failure) => failure.map_or(Ok(None), Err),
        }
    }

    fn not_connected(&self) -> Failure {
        match self.workspace.role {
            Role::Shell => failure!(
                NotConnected,
                "No world is attached in this folder.",
                "Pass --world NAME, change to a folder that is synced with a world, or call world_connect; world_list shows the choices."
            ),
            _ => Failure::not_connected(),
        }
    }

    async fn attach_wanted(&self, choice: &Choice, may_guess: bool) -> Result<Option<Attachment>> {
        let how = Attaching {
            branch: choice.branch.as_deref(),
            timeout: BRIEF_TIMEOUT,
            opens_browser: false,
            asked: None,
        };
        let workspace = &self.workspace;
        let attachment = match &choice.wanted {
            Wanted::Nothing => return Err(self.not_connected()),
            Wanted::World(world) => {
                if workspace.role == Role::Shell {
                    let flag = world.clone();
                    workspace.change_project(|project| project.remember_flagged_world(flag)).await;
                }
                let world = self.attach_on_last_branch(world, how).await?;
                Some(Attachment { world, is_guess: false })
            }
            Wanted::WorldOf(file) => {
                Some(Attachment { world: self.attach_world_of(file, how).await?, is_guess: false })
            }
            Wanted::Default => self.attach_default(how, may_guess).await?,
        };
        if let Some(Attachment { world, is_guess }) = &attachment {
            let destination = world.destination();
            workspace.visited.lock().insert(destination.guid.clone());
            match workspace.role {
                _ if *is_guess => {}
                // A command's flags hold for that command alone.
                Role::Shell if destination.branch.is_none() => {}
                Role::Shell => {
                    workspace
                        .change_project(|project| project.remember_first_branch(destination))
                        .await
                }
                _ => workspace.remember(Some(destination)).await,
            }
        }
        Ok(attachment)
    }

    async fn attach_default(
        &self,
        how: Attaching<'_>,
        may_guess: bool,
    ) -> Result<Option<Attachment>> {
        let (project, is_shell) = (self.workspace.project(), self.workspace.role == Role::Shell);
        let named = |world| Ok(Some(Attachment { world, is_guess: false }));
        if let Some(file) = project.file()? {
            return named(self.attach_project(&file, how).await?);
        }
        if let Some(last) = project.remembered_world().filter(|_| is_shell) {
            let attached = self.attach_on_last_branch(&last.guid, how).await;
            return named(attached.map_err(|failure| failure.advise(IS_REMEMBERED))?);
        }
        if let Some(file) = project.file_for_other_service() {
            let elsewhere = format!(
                "This folder's {PROJECT_FILE} names a world on {}, which is not the service in use.",
                file.service()
            );
            return Err(self.not_connected().advise(elsewhere));
        }
        if self.workspace.folder().has_rival_projects() {
            let rivals = format!("Several of the open folders have a {PROJECT_FILE}.");
            return Err(self.not_connected().advise(rivals));
        }
        if is_shell && (project.is_detached() || how.branch.is_some()) {
            return Err(self.not_connected());
        }
        let obvious = if may_guess { self.workspace.links.obvious_engine().await? } else { None };
        let Some(engine) = obvious else { return Ok(None) };
        if let Some(flagged) = project.flagged_world().filter(|_| is_shell) {
            let attached = self.attach_on_last_branch(&flagged, how).await;
            return named(attached.map_err(|failure| failure.advise(IS_REMEMBERED))?);
        }
        let search = EngineSearch { preferred: Some(&engine.tab), ..EngineSearch::default() };
        let world = AttachedWorld::find(&self.workspace.links, &engine.destination, search).await?;
        Ok(Some(Attachment { world, is_guess: true }))
    }

    /// For a call that names no world. It refuses in a copy or a worktree, whose file names another folder's world.
    pub(super) async fn attach_project(
        &self,
        file: &ProjectFile,
        how: Attaching<'_>,
    ) -> Result<Arc<AttachedWorld>> {
        let world = self.attach_world_of(file, how).await?;
        if file.is_bound {
            return Ok(world);
        }
        let destination = world.destination();
        let bindings = Bindings::new(self.settings());
        let Some(owner) = bindings.other_folder_of(&destination, &file.folder)? else {
            return Ok(world);
        };
        let owner = owner.display();
        Err(failure!(
            Refused,
            "This folder's {PROJECT_FILE} names {destination}, which is synced with {owner}. Changes there would reach that folder.",
            "`zeromind sync` says how to give this folder a world of its own. To work in that one all the same, name it, with --world or world_connect."
        ))
    }

    async fn attach_world_of(
        &self,
        file: &ProjectFile,
        how: Attaching<'_>,
    ) -> Result<Arc<AttachedWorld>> {
        let how = Attaching { branch: how.branch.or(file.branch.as_deref()), ..how };
        let mut attached = self.attach_on_last_branch(&file.world, how).await;
        if let Some(name) = file.fallback_name()
            && attached.as_ref().is_err_and(|failure| failure.is(Kind::WorldNotFound))
        {
            attached = self.attach_on_last_branch(name, how).await;
        }
        attached.map_err(|failure| {
            let is_missing = failure.is(Kind::WorldNotFound);
            let failure = failure.advise(format!(
                "This folder's {PROJECT_FILE} names a world on {}.",
                file.service()
            ));
            if is_missing {
                failure.advise(format!(
                    "If it was deleted, world_restore brings it back. {}",
                    ProjectFile::HOW_TO_CREATE_WORLD
                ))
            } else {
                failure
            }
        })
    }

    /// Unless `how` names a branch, keeps to the one of this world that was last attached in the project.
    async fn attach_on_last_branch(
        &self,
        name_or_guid: &str,
        how: Attaching<'_>,
    ) -> Result<Arc<AttachedWorld>> {
        self.api().catalogue().await?;
        let world = self.api().world_called(name_or_guid, &[WorldList::Live]).await?;
        let last = self.workspace.project().remembered_branch(&world.guid);
        self.attach(world, Attaching { branch: how.branch.or(last.as_deref()), ..how }).await
    }

    pub(super) async fn attach(
        &self,
        mut world: World,
        how: Attaching<'_>,
    ) -> Result<Arc<AttachedWorld>> {
        let (started, links) = (Instant::now(), &self.workspace.links);
        let has_only_own_engines = self.settings().service().is_local;
        if world.name.is_none() && has_only_own_engines {
            world = self.own_world(&world.guid).await?;
        }
        let in_use = self.turn.choice_so_far().and_then(|choice| Some(choice.world()?.tab()));
        let find = async |world: World, timeout, asked| {
            let search =
                EngineSearch { preferred: in_use.as_ref(), timeout, is_poll: false, asked };
            AttachedWorld::find(links, &world.on_branch(how.branch.map(String::from)), search).await
        };
        let mut asked = how.asked;
        match find(world.clone(), links.glance_timeout(), asked).await {
            // The tab that is about to open will be free.
            Err(failure) if failure.is(Kind::EngineClaimed) && how.opens_browser => asked = None,
            Err(failure) if failure.is(Kind::EngineClaimed) && asked.is_none() => {}
            Err(failure) if links.may_yet_find(&failure) => {}
            found => return found,
        }
        if world.name.is_none() {
            // The guid may be a name, and a local stack announces a new world when it lists it.
            world = match self.own_world(&world.guid).await {
                Err(failure) if failure.is(Kind::Forbidden) => return Err(failure),
                own => own.unwrap_or(world),
            };
        }
        let url = self.settings().world_page("edit", &world.guid)?;
        let launched = if how.opens_browser { open_in_browser(url.as_str()).await } else { Ok(()) };
        self.caller.progress(0.0, None, &format!("Waiting for {url} to be open in a browser"));
        let timeout = how.timeout.saturating_sub(started.elapsed()).max(SHORTEST_TIMEOUT);
        find(world, timeout, asked).await.map_err(|failure| match launched {
            Err(launch) => failure.with("launch_error", launch.to_string()),
            Ok(()) => failure,
        })
    }

    /// Fails as `forbidden` for another's world that opens for its owner alone.
    async fn own_world(&self, guid: &str) -> Result<World> {
        let world = self.api().world_named(guid, &[WorldList::Live]).await?;
        if world.name.is_some() {
            return Ok(world);
        }
        let detail: Value = self
            .api()
            .get(&["worlds", guid])
            .await
            .ok()
            .and_then(|detail| detail.parse())
            .unwrap_or_default();
        let Some(owner) =
            detail["owner"].as_str().filter(|_| detail["opens_for_owner_only"] == true)
        else {
            return Err(failure!(
                WorldNotFound,
                "You have no world with that guid.",
                "See world_list and world_trash."
            ));
        };
        let owner = excerpt(owner, 64);
        Err(failure!(
            Forbidden,
            "That world belongs to {owner:?}, and only its owner can open it.",
            "world_fork makes a copy that is yours, which world_connect can attach."
        ))
    }

    /// Refuses a call whose unlisted arguments name another destination than the attached one.
    pub(super) async fn check_is_meant(
        &self,
        world: Option<&str>,
        branch: Option<&str>,
    ) -> Result<()> {
        let attached = self.target().await?.destination();
        let is_world = match world {
            Some(named) if named != attached.guid && named != attached.label() => {
                !is_guid(named)
                    && self.api().world_named(named, &[WorldList::Live]).await?.guid
                        == attached.guid
            }
            _ => true,
        };
        if is_world && branch.is_none_or(|branch| branch == attached.branch_or_main()) {
            return Ok(());
        }
        let tool = self.tool.replace('.', "_");
        Err(failure!(
            AmbiguousWorld,
            "Nothing was sent: {tool} acts in the attached world, {attached}, and the arguments name another world or branch.",
            "Call world_connect for the one that you mean."
        ))
    }
}

/// The fields by which a result says where its call went.
pub(super) fn naming_fields(
    destination: &Destination,
) -> impl Iterator<Item = (&'static str, &str)> {
    [("attached_world", destination.label())]
        .into_iter()
        .chain(destination.branch.as_deref().map(|branch| ("branch", branch)))
}
