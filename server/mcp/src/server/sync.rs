//! A sync from the command line, which attaches its world by itself.

use std::{path::Path, sync::Arc};

use super::{
    Role, Server, Session,
    session::{IF_DELETED, brief_connect},
};
use crate::base::{PROJECT_FILE, ProjectFile, Result, fail};
use crate::sync::{SyncOptions, SyncReport, Syncer, WorldFiles};
use crate::watch::Caller;

pub struct SyncJob<'a> {
    pub folder: &'a Path,
    /// Without it, the folder's file names the world.
    pub world: Option<String>,
    pub options: SyncOptions,
    pub watch: bool,
}

impl Server {
    /// `tell` gets the report of each pass and, in a watch, each trouble. A watch ends only when its
    /// future is dropped.
    pub async fn sync(
        &self,
        job: SyncJob<'_>,
        caller: Arc<dyn Caller>,
        mut tell: impl FnMut(Result<SyncReport>),
    ) -> Result<()> {
        let session = Session::new(self, Role::ShellInWorld);
        let file = ProjectFile::in_folder(job.folder)?
            .filter(|file| file.local == self.settings().is_embedded());
        match (job.world, file) {
            (Some(name), _) => session.connect(&name, brief_connect(), &caller).await?,
            (None, Some(file)) => {
                session.connect_to_project(&file, brief_connect(), &caller).await?
            }
            (None, None) => fail!(
                InvalidArgument,
                "No {PROJECT_FILE} names a world of this service for the folder.",
                "Pass --world NAME the first time; `zeromind call world_list` shows the choices."
            ),
        };
        let attached = || -> Result<_> {
            let (target, watchers) =
                (session.workspace.target()?, session.workspace.watchers.clone());
            Ok(WorldFiles::new(target, watchers, caller.clone(), self.settings().tool_timeout))
        };
        let mut syncer = Syncer::new(self.settings(), job.folder, attached()?, job.options)?;
        if job.watch {
            let guid = session.workspace.target()?.world.guid.clone();
            let reattach = async || {
                let connected = session.connect(&guid, brief_connect(), &caller).await;
                connected.map_err(|failure| failure.advise(IF_DELETED)).and_then(|_| attached())
            };
            match syncer.follow(tell, reattach).await? {}
        }
        tell(Ok(syncer.sync(None).await?));
        Ok(())
    }
}
