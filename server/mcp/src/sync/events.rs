//! The system's news of changes in a folder. It may be late, partial or absent, so it only hurries a watch.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use notify::{
    Config, Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode},
};
use tokio::sync::mpsc::{Receiver, channel};
use zeromind_common::OrLog;

use crate::base::FolderIdentity;

/// Further events are dropped. The pass on the timer finds what they told of.
const MAX_QUEUED: usize = 4096;

pub(super) struct Events {
    queue: Receiver<notify::Result<Event>>,
    watcher: Option<RecommendedWatcher>,
    /// A folder that has been made anew needs a new watch.
    watched: BTreeSet<(PathBuf, Option<std::time::SystemTime>)>,
}

impl Events {
    pub fn new() -> Self {
        let (sender, queue) = channel(MAX_QUEUED);
        let forward = move |event: notify::Result<Event>| {
            // Our own reading makes events too.
            let is_read = |event: &Event| {
                event.kind.is_access()
                    && event.kind != EventKind::Access(AccessKind::Close(AccessMode::Write))
            };
            if !event.as_ref().is_ok_and(is_read) {
                sender.try_send(event).ok();
            }
        };
        let watcher =
            RecommendedWatcher::new(forward, Config::default().with_follow_symlinks(false));
        Self {
            queue,
            watcher: watcher.or_log("listen for changes in a folder"),
            watched: BTreeSet::new(),
        }
    }

    /// Says whether any of them is new, and so may have changed unheard.
    pub fn listen_to(&mut self, root: &Path, synced_folders: &[PathBuf]) -> bool {
        // Linux needs a watch for each folder, and has only so many. Other systems watch a whole tree with one.
        let (below, mode) = match cfg!(target_os = "linux") {
            true => (synced_folders, RecursiveMode::NonRecursive),
            false => (&[][..], RecursiveMode::Recursive),
        };
        let folders = below.iter().map(PathBuf::as_path).chain([root]);
        let wanted: BTreeSet<_> = folders
            .filter_map(|folder| Some((folder.to_owned(), FolderIdentity::of(folder)?.created)))
            .collect();
        if let Some(watcher) = &mut self.watcher {
            for (gone, _) in self.watched.difference(&wanted) {
                watcher.unwatch(gone).ok();
            }
            let refusals =
                wanted.difference(&self.watched).map(|(folder, _)| watcher.watch(folder, mode));
            refusals.fold(Ok(()), Result::and).or_log("listen for changes in a folder");
        }
        let has_new = !wanted.is_subset(&self.watched);
        self.watched = wanted;
        has_new
    }

    /// `None` says that anything may have changed.
    pub async fn next(&mut self) -> Option<Event> {
        match self.queue.recv().await {
            Some(event) => event.ok().filter(|event| !event.need_rescan()),
            None => std::future::pending().await,
        }
    }

    pub fn is_listening(&self) -> bool {
        self.watcher.is_some() && !self.watched.is_empty()
    }

    pub fn clear(&mut self) {
        while self.queue.try_recv().is_ok() {}
    }
}
