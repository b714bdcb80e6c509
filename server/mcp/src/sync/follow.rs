//! `--watch`: a pass whenever the folder or the world changes.

use std::{
    collections::{BTreeSet, HashSet},
    convert::Infallible,
    path::PathBuf,
    time::Duration,
};

use notify::{
    Config, Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode, ModifyKind},
};
use tokio::{
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
    time::{Instant, timeout_at},
};

use super::folder::Folder;
use super::{SyncReport, Syncer};
use crate::base::{FileNote, PROJECT_FILE, ProjectFile, Result, failure};

/// An editor saves in several steps.
const SAVE_PAUSE: Duration = Duration::from_millis(5);
/// A file that is written without a break is sent this often.
const LONGEST_SAVE: Duration = Duration::from_millis(500);
/// Deletions wait for this much quiet, so that `rm -r *` is seen whole, and is then a question.
const DELETION_PAUSE: Duration = Duration::from_millis(300);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// With more changed files than this, one listing is cheaper than a look at each.
const MAX_SINGLE_FILES: usize = 200;

type Events = UnboundedReceiver<notify::Result<Event>>;

/// What has happened in the folder since the last pass.
#[derive(Default)]
struct Touched {
    files: BTreeSet<String>,
    has_deletions: bool,
    needs_full_pass: bool,
}

impl Syncer {
    /// Tells what each pass did, and each trouble once. It fails only if the first pass does.
    pub async fn follow(&mut self, mut tell: impl FnMut(Result<SyncReport>)) -> Result<Infallible> {
        let mut told = Told::default();
        tell(Ok(told.only_news(self.sync(None).await?, true)));
        let (_watcher, mut events) = self.watch()?;
        // Files may have changed before the watch began.
        let mut only = None;
        loop {
            let outcome = self.sync(only.as_deref()).await;
            let trouble = outcome
                .as_ref()
                .map_or_else(Some, |it| it.interruption.as_ref())
                .map(ToString::to_string);
            let is_news = std::mem::replace(&mut told.trouble, trouble.clone()) != trouble;
            match outcome {
                Ok(report) => tell(Ok(told.only_news(
                    SyncReport { interruption: report.interruption.filter(|_| is_news), ..report },
                    only.is_none(),
                ))),
                Err(failure) if is_news => tell(Err(failure)),
                Err(_) => {}
            }
            if trouble.is_some() {
                tokio::time::sleep(RETRY_PAUSE).await;
                while events.try_recv().is_ok() {}
                only = None;
            } else {
                only = self.next_change(&mut events).await;
            }
        }
    }

    fn watch(&self) -> Result<(RecommendedWatcher, Events)> {
        let (sender, events) = unbounded_channel();
        let forward = move |event: notify::Result<Event>| {
            // Our own reading makes events too.
            let is_read = |event: &Event| {
                event.kind.is_access()
                    && event.kind != EventKind::Access(AccessKind::Close(AccessMode::Write))
            };
            if !event.as_ref().is_ok_and(is_read) {
                sender.send(event).ok();
            }
        };
        let start = || {
            let mut watcher =
                RecommendedWatcher::new(forward, Config::default().with_follow_symlinks(false))?;
            watcher.watch(&self.root, RecursiveMode::Recursive).map(|()| watcher)
        };
        let cannot = |error: notify::Error| {
            failure!(FileError, "The folder cannot be watched: {error}.", "Sync without --watch.")
        };
        Ok((start().map_err(cannot)?, events))
    }

    /// Waits for a change, and gives its files. Nothing means that anything may have changed.
    async fn next_change(&self, events: &mut Events) -> Option<Vec<String>> {
        let ignore =
            ProjectFile::in_folder(&self.root).ok()?.map(|file| file.ignore).unwrap_or_default();
        let (folder, mut touched) =
            (Folder::new(self.root.clone(), &ignore).ok()?, Touched::default());
        let mut world_change = std::pin::pin!(self.world.changed());
        loop {
            tokio::select! {
                event = events.recv() => if self.note(&folder, event?, &mut touched) { break },
                () = &mut world_change => return None,
            }
        }
        let (started, mut last) = (Instant::now(), Instant::now());
        loop {
            let quiet = match touched.has_deletions {
                true => last + DELETION_PAUSE,
                false => (last + SAVE_PAUSE).min(started + LONGEST_SAVE),
            };
            let Ok(Some(event)) = timeout_at(quiet, events.recv()).await else { break };
            if self.note(&folder, event, &mut touched) {
                last = Instant::now();
            }
        }
        let is_few = !touched.needs_full_pass && touched.files.len() <= MAX_SINGLE_FILES;
        is_few.then(|| touched.files.into_iter().collect())
    }

    /// False for an event that concerns nothing that is synced.
    fn note(&self, folder: &Folder, event: notify::Result<Event>, touched: &mut Touched) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            touched.needs_full_pass = true;
            return true;
        };
        let is_rename = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
        let mut note_path = |file: &PathBuf| {
            let path = folder.relative(file)?;
            if path != PROJECT_FILE && folder.rules.judge_whole(&path).is_some() {
                return None;
            }
            if file.is_file() && path != PROJECT_FILE {
                touched.files.insert(path);
            } else if !file.exists() {
                self.state.lock().has_any_at(&path).then_some(())?;
                (touched.has_deletions, touched.needs_full_pass) = (true, true);
            } else if file.is_dir() && event.kind.is_modify() && !is_rename {
                // Windows says this of the folder of each file that changes.
                return None;
            } else {
                touched.needs_full_pass = true;
            }
            Some(())
        };
        event.paths.iter().filter_map(&mut note_path).count() > 0
    }
}

/// What has been reported and still holds.
#[derive(Default)]
struct Told {
    notes: HashSet<FileNote>,
    trouble: Option<String>,
}

impl Told {
    fn only_news(&mut self, mut report: SyncReport, is_full_pass: bool) -> SyncReport {
        let before =
            if is_full_pass { std::mem::take(&mut self.notes) } else { self.notes.clone() };
        let mut is_news =
            |note: &FileNote| self.notes.insert(note.clone()) && !before.contains(note);
        report.conflicts.retain(|path| is_news(&FileNote::new(path, "conflict")));
        report.failed.retain(&mut is_news);
        report.skipped.retain(&mut is_news);
        report
    }
}
