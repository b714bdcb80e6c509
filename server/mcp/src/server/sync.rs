//! A sync from the command line, which attaches its world by itself.

use std::path::Path;

use super::{Invocation, Server};
use crate::base::{PROJECT_FILE, ProjectFile, Result, fail};
use crate::sync::{SyncOptions, SyncReport, Syncer, WorldFiles};
use crate::tools::Wanted;

pub struct SyncJob<'a> {
    pub folder: &'a Path,
    pub options: SyncOptions,
    pub watch: bool,
}

impl Server {
    /// `tell` gets the report of each pass and, in a watch, each trouble. A watch ends only when its
    /// future is dropped.
    pub async fn sync(
        &self,
        job: SyncJob<'_>,
        invocation: Invocation,
        mut tell: impl FnMut(Result<SyncReport>),
    ) -> Result<()> {
        let of_folder = match (&invocation.world, ProjectFile::in_folder(job.folder)?) {
            (Some(_), _) => Wanted::Nothing,
            (None, Some(file)) if file.local == self.settings().service().is_local => {
                Wanted::WorldOf(file)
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
        let session = self.shell_session(&invocation, of_folder);
        let (target, watchers) =
            (session.attach(&invocation.caller).await?, session.workspace.watchers.clone());
        let world =
            WorldFiles::new(target, watchers, invocation.caller, self.settings().tool_timeout);
        let mut syncer = Syncer::new(self.settings(), job.folder, world, job.options)?;
        if job.watch {
            match syncer.follow(tell).await? {}
        }
        tell(Ok(syncer.sync(None).await?));
        Ok(())
    }
}
