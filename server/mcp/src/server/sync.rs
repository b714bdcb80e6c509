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
        match (job.world, ProjectFile::in_folder(job.folder)?) {
            (Some(name), _) => session.connect(&name, brief_connect(), &caller).await?,
            (None, Some(file)) if file.local == self.settings().is_embedded() => {
                session.connect_to_project(&file, brief_connect(), &caller).await?
            }
            (None, Some(file)) => {
                let service = file.service();
                fail!(
                    InvalidArgument,
                    "This folder's world is on {service}.",
                    "To move the folder to a world of the other service, pass --world NAME."
                )
            }
            (None, None) => fail!(
                InvalidArgument,
                "This folder is not synced with a world: it has no {PROJECT_FILE}.",
                "Change to a folder that is, or start with `zeromind sync FOLDER --world NAME`. Add --local for a local world."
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
