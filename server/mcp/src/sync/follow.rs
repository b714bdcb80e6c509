//! `--watch`: a pass whenever the folder or the world changes, and one on a timer whatever is heard.

use std::{
    collections::{BTreeSet, HashSet},
    convert::Infallible,
    path::Path,
    time::Duration,
};

use notify::{Event, EventKind, event::ModifyKind};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::events::Events;
use super::git::IGNORE_FILE;
use super::watch_memory::{DELETION_PAUSE, WatchMemory};
use super::{Exclusion, Rules, SyncReport, Syncer, has_any_at, last_part, links, prefixes};
use crate::base::{FileNote, PROJECT_FILE, ProjectFile, Result};

/// An editor saves in several steps.
const SAVE_PAUSE: Duration = Duration::from_millis(5);
/// A file that is written without a break is sent this often.
const LONGEST_SAVE: Duration = Duration::from_millis(500);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_INTERVAL: Duration = Duration::from_secs(2);
/// With more changed files than this, one listing is cheaper than a look at each.
const MAX_SINGLE_FILES: usize = 200;

/// What has happened in the folder since the last pass.
#[derive(Default)]
struct Touched {
    files: BTreeSet<String>,
    needs_full_pass: bool,
}

impl Syncer {
    /// Tells what each pass did, and each trouble once. It fails only if the first pass does.
    pub async fn follow(&mut self, mut tell: impl FnMut(Result<SyncReport>)) -> Result<Infallible> {
        let (mut told, mut events) = (Told::default(), Events::new());
        self.watch = Some(WatchMemory::default());
        tell(Ok(told.only_news(self.sync(None).await?, true)));
        let (mut only, mut full_pass_due, mut rest) = (None, Instant::now(), Duration::ZERO);
        let mut last_look = Duration::ZERO;
        loop {
            let started = Instant::now();
            let outcome = self.sync(only.as_deref()).await;
            let is_idle = outcome
                .as_ref()
                .is_ok_and(|report| report.travelled.is_empty() && report.interruption.is_none());
            if only.is_none() && is_idle {
                // Looking takes a tenth of the time at most. One slow look may only have waited for a lock or a tab.
                rest = 10 * started.elapsed().min(last_look);
                last_look = started.elapsed();
            }
            if told.pass_on(outcome, only.is_none(), &mut tell) {
                sleep(RETRY_PAUSE.max(rest)).await;
                events.clear();
                only = None;
                continue;
            }
            let watch = self.watch.get_or_insert_default();
            if only.is_none() {
                full_pass_due = Instant::now() + SHORTEST_INTERVAL.max(rest);
                if events.listen_to(&self.pairing.root, &watch.folders) {
                    full_pass_due = Instant::now();
                }
            }
            if watch.has_put_off {
                full_pass_due = full_pass_due.min(Instant::now() + DELETION_PAUSE.max(rest / 2));
            }
            only = self.next_change(&mut events, full_pass_due).await;
        }
    }

    /// Waits for a change, and gives its files. `None` means that anything may have changed.
    async fn next_change(
        &self,
        events: &mut Events,
        full_pass_due: Instant,
    ) -> Option<Vec<String>> {
        let rules = Rules::of(ProjectFile::in_folder(&self.pairing.root).ok()?.as_ref()).ok()?;
        let (mut touched, mut world_change) =
            (Touched::default(), std::pin::pin!(self.world.changed()));
        loop {
            tokio::select! {
                biased;
                () = sleep_until(full_pass_due) => return None,
                () = &mut world_change => return None,
                event = events.next() => if self.note(&rules, event, &mut touched) { break },
            }
        }
        let (started, mut last) = (Instant::now(), Instant::now());
        while started.elapsed() < LONGEST_SAVE
            && let Ok(event) = timeout_at(last + SAVE_PAUSE, events.next()).await
        {
            if self.note(&rules, event, &mut touched) {
                last = Instant::now();
            }
        }
        let is_few = !touched.needs_full_pass && touched.files.len() <= MAX_SINGLE_FILES;
        is_few.then(|| touched.files.into_iter().collect())
    }

    /// False for an event that concerns nothing that is synced.
    fn note(&self, rules: &Rules, event: Option<Event>, touched: &mut Touched) -> bool {
        let Some(event) = event else {
            touched.needs_full_pass = true;
            return true;
        };
        let is_rename = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
        let mut note_path = |file: &Path| {
            let (path, kind) = (
                links::relative(&self.pairing.root, file)?,
                file.symlink_metadata().map(|found| found.file_type()),
            );
            let changes_rules = path == PROJECT_FILE
                || last_part(&path) == IGNORE_FILE
                || kind.as_ref().is_ok_and(|kind| kind.is_symlink());
            match kind {
                _ if changes_rules => touched.needs_full_pass = true,
                _ if rules.judge_whole(&path).is_some() || self.is_known_as_git_ignored(&path) => {
                    return None;
                }
                Ok(kind) if kind.is_file() => _ = touched.files.insert(path),
                // Windows says this of the folder of each file that changes.
                Ok(kind) if kind.is_dir() && event.kind.is_modify() && !is_rename => return None,
                Err(_) if !has_any_at(&self.state.lock().files, &path) => return None,
                _ => touched.needs_full_pass = true,
            }
            Some(())
        };
        event.paths.iter().filter_map(|file| note_path(file)).count() > 0
    }

    fn is_known_as_git_ignored(&self, path: &str) -> bool {
        let left_out = prefixes(path).filter_map(|start| self.watch.as_ref()?.left_out.get(start));
        left_out.into_iter().any(|exclusion| matches!(exclusion, Exclusion::GitIgnored(_)))
    }
}

/// What has been reported and still holds.
#[derive(Default)]
struct Told {
    notes: HashSet<FileNote>,
    trouble: Option<String>,
}

impl Told {
    /// Says whether the pass met trouble.
    fn pass_on(
        &mut self,
        outcome: Result<SyncReport>,
        is_full_pass: bool,
        tell: &mut impl FnMut(Result<SyncReport>),
    ) -> bool {
        let trouble = outcome
            .as_ref()
            .map_or_else(Some, |report| report.interruption.as_ref())
            .map(ToString::to_string);
        let is_news = std::mem::replace(&mut self.trouble, trouble.clone()) != trouble;
        match outcome {
            Ok(report) if trouble.is_some() && !is_news && report.travelled.is_empty() => {}
            Ok(report) => tell(Ok(self.only_news(report, is_full_pass))),
            Err(failure) if is_news => tell(Err(failure)),
            Err(_) => {}
        }
        trouble.is_some()
    }

    fn only_news(&mut self, mut report: SyncReport, is_full_pass: bool) -> SyncReport {
        let before =
            if is_full_pass { std::mem::take(&mut self.notes) } else { self.notes.clone() };
        let mut is_news =
            |note: &FileNote| self.notes.insert(note.clone()) && !before.contains(note);
        report.conflicts.retain(|path| is_news(&FileNote::new(path, "conflict")));
        report.failed.retain(&mut is_news);
        report
    }
}
