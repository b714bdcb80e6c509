//! A sync from the command line, which attaches its world by itself.

use std::path::Path;

use super::{Invocation, Server};
use crate::base::{Bindings, PROJECT_FILE, ProjectFile, Result, fail};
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
        let file = ProjectFile::in_folder(job.folder)?;
        let is_local = self.settings().service().is_local;
        let bound = file.clone().filter(|file| file.local == is_local);
        let bound =
            bound.map(|file| file.with_binding(&Bindings::new(self.settings()))).transpose()?;
        let meant = bound
            .clone()
            .filter(|file| invocation.world.as_ref().is_none_or(|named| file.is_called(named)));
        // Whichever branch a tab has open, the folder keeps to its own.
        let branch = invocation.branch.or(meant.map(|file| file.synced_branch().into()));
        let invocation = Invocation { branch, ..invocation };
        let of_folder = match (&invocation.world, bound, file) {
            (Some(_), ..) => Wanted::Nothing,
            (None, Some(file), _) => Wanted::WorldOf(file),
            (None, None, Some(file)) => {
                let service = file.service();
                fail!(
                    InvalidArgument,
                    "This folder's world is on {service}.",
                    "To move the folder to a world of the other service, pass --world NAME."
                )
            }
            (None, None, None) => fail!(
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
