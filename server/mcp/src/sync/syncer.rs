//! One folder and one world, and a pass over them.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet},
    io::ErrorKind,
    path::Path,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use zeromind_common::files;

use super::bind::{Pairing, Relation};
use super::content::Hash;
use super::copies::Copies;
use super::ledger::Ledger;
use super::listing::{Synced, WorldListing};
use super::reconcile::{Asker, Circumstances, Plan, Standing, Transfer, reconcile};
use super::report::{SyncReport, Travelled};
use super::rules::{Exclusion, Rules, check_root};
use super::scan::{Folder, Scan, ScanRequest};
use super::state::{Fact, SyncState};
use super::transfer::Carrier;
use super::watch_memory::WatchMemory;
use super::world::{Listed, WorldFiles};
use super::{Side, SyncOptions, prefixes, recovery};
use crate::base::{
    Failure, FileNote, PROJECT_FILE, Result, Settings, digest, disk, fail, failure, random_id,
};

const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
/// How often the files that change under a sync are tried.
const MAX_PASSES: usize = 3;

pub(crate) struct Syncer {
    pub(super) pairing: Pairing,
    pub(super) world: WorldFiles,
    pub(super) state: Arc<Mutex<SyncState>>,
    pub(super) watch: Option<WatchMemory>,
    options: SyncOptions,
    /// Only the first pass may bind the folder by the user's word, or settle a halt. The user asked for
    /// that one, knowing how things stood.
    is_first_pass: bool,
}

/// What the passes of one sync share.
struct Run<'a> {
    only: Option<&'a [String]>,
    copies: Copies,
    step: String,
    report: SyncReport,
}

impl Syncer {
    pub fn new(
        settings: &Settings,
        folder: &Path,
        world: WorldFiles,
        options: SyncOptions,
    ) -> Result<Self> {
        let pairing = Pairing::new(settings, check_root(folder)?, world.target.destination());
        pairing.check_is_no_nested_copy()?;
        Ok(Self {
            pairing,
            world,
            state: Arc::default(),
            watch: None,
            options,
            is_first_pass: true,
        })
    }

    /// Syncs everything, or sends `only` these files up.
    pub async fn sync(&mut self, only: Option<&[String]>) -> Result<SyncReport> {
        let _lock = self.lock().await?;
        let report = SyncReport { folder: self.pairing.root.clone(), ..SyncReport::default() };
        let mut run =
            Run { only, copies: Copies::new(&self.pairing.store), step: random_id(), report };
        self.pass(&mut run).await?;
        self.is_first_pass = false;
        for _ in 1..MAX_PASSES {
            let report = &mut run.report;
            if report.unsettled.is_empty() || report.interruption.is_some() {
                break;
            }
            // The next pass finds these again.
            (report.unsettled, report.conflicts, report.failed, report.skipped) =
                Default::default();
            if let Err(failure) = self.pass(&mut run).await {
                run.report.interruption = Some(failure);
            }
        }
        let Run { mut report, copies, .. } = run;
        let reason = "it keeps changing, or its bytes do not arrive as they are; sync again";
        report.failed.extend(report.unsettled.drain(..).map(|path| FileNote::new(path, reason)));
        (report.world, report.branch) =
            (self.pairing.destination.label().into(), self.world.target.destination().branch);
        [report.backups, report.replaced] = [&copies.backups, &copies.replaced]
            .map(|folder| folder.exists().then(|| folder.clone()));
        disk::run(move || copies.sweep()).await;
        if !self.options.dry_run {
            self.drop_notes_told_before(&mut report, only.is_none())?;
        }
        report.remarked.append(&mut report.cautions);
        Ok(report)
    }

    /// A watching sync holds it for one pass at a time, so another can run beside it.
    async fn lock(&self) -> Result<std::fs::File> {
        let Pairing { store, root, .. } = &self.pairing;
        let path = store.join(format!("{}.lock", digest(root.as_os_str().as_encoded_bytes())));
        disk::run(move || {
            files::lock(&path, LOCK_TIMEOUT).map_err(|error| match error.kind() {
                ErrorKind::WouldBlock => {
                    failure!(Timeout, "Another sync of this folder is running.", "Let it end.")
                }
                _ => Failure::file(&path, error),
            })
        })
        .await
    }

    fn names_world(&self) -> bool {
        self.options.names_world && self.is_first_pass
    }

    async fn pass(&mut self, run: &mut Run<'_>) -> Result<()> {
        let relation = self.pairing.relation(self.names_world())?;
        if relation.standing != Standing::Bound {
            run.only = None;
        }
        if relation.file.is_none() && !self.is_first_pass && !self.options.dry_run {
            fail!(
                Refused,
                "{PROJECT_FILE} is gone.",
                "Bring it back. If the folder has moved, start the sync again there."
            );
        }
        let folder = Arc::new(Folder::new(self.pairing.root.clone(), relation.file.as_ref())?);
        let (scan, listing) = self.list_both(&folder, &relation, run).await?;
        let plan = self.plan(&folder, &scan, &listing, &relation, run)?;
        run.report.take_notes_of(&plan);
        if let Some(watch) = self.watch.as_mut().filter(|_| !self.is_first_pass)
            && !watch.approves(&plan, &self.state.lock().files, run.only.is_none())
        {
            return Ok(());
        }
        if self.options.dry_run {
            let planned =
                |Transfer { path, to, new, .. }| Travelled { path, to, is_deletion: new.is_none() };
            run.report.travelled.extend(plan.transfers.into_iter().map(planned));
            return Ok(());
        }
        self.pairing.bind(&relation)?;
        let ledger = Ledger { state: &self.state, world: &self.world, binding: &relation.id };
        let intent = [plan.corrections, self.intent(&folder, &scan, &plan.transfers)].concat();
        if listing.has_gone_back {
            ledger.start_afresh(intent).await?
        } else {
            ledger.record(intent).await?
        }
        let step = self.watch.as_mut().map_or(&run.step, |watch| watch.step_for(&plan.transfers));
        let mut carrier = Carrier {
            folder,
            scan: Arc::new(scan),
            world: &self.world,
            ledger,
            copies: &run.copies,
            report: &mut run.report,
            step,
            progress: (0, 0),
        };
        run.report.interruption = carrier.carry(plan.transfers).await.err();
        if run.only.is_none() {
            self.note_if_mirrored(listing, &run.report)?;
        }
        Ok(())
    }

    async fn list_both(
        &mut self,
        folder: &Arc<Folder>,
        relation: &Relation,
        run: &Run<'_>,
    ) -> Result<(Scan, WorldListing)> {
        let is_new = relation.file.is_none() && !folder.root.exists();
        let scanning = async {
            if is_new {
                Ok(Scan::default())
            } else {
                self.scan(folder, relation, run.only, BTreeMap::new()).await
            }
        };
        let naming = async {
            match self.pairing.destination.name.as_ref().or(relation.bound_name()) {
                None if self.is_first_pass => self.world.name().await,
                known => known.cloned(),
            }
        };
        let (listing, scan, name) =
            tokio::join!(self.list_world(relation, &folder.rules, run.only), scanning, naming);
        let (listing, mut scan) = (listing?, scan?);
        let listing = listing.unwrap_or_else(|| WorldListing::as_of(&self.state.lock().files));
        self.pairing.destination.name = name;
        let has_recovered = !scan.leftovers.is_empty() && !self.options.dry_run;
        if has_recovered {
            let recovered =
                recovery::recover(&folder.root, &scan, &self.state.lock().files, &run.copies);
            recovered
                .map_err(|error| run.copies.cannot_keep("what an earlier sync left", &error))?;
        }
        if has_recovered || self.depends_on_world(&scan, &listing) {
            scan = self.scan(folder, relation, run.only, listing.files.clone()).await?;
        }
        if !listing.files.keys().eq(scan.listing.files.keys()) {
            scan.listing.ignores_case = folder.ignores_case();
        }
        if let Some(watch) = &mut self.watch {
            watch.exchange_with(&mut scan, run.only.is_none());
        }
        Ok((scan, listing))
    }

    /// `None` if the world has just the files of the record.
    async fn list_world(
        &self,
        relation: &Relation,
        rules: &Rules,
        only: Option<&[String]>,
    ) -> Result<Option<WorldListing>> {
        let (state, record) = (self.state.clone(), self.pairing.record_of(&relation.id));
        let (known, count) = disk::run(move || {
            let mut state = state.lock();
            state.load(record).map(|()| (state.mirrored_revision, state.sync_count))
        })
        .await?;
        let Listed { listing, sync_count } =
            self.world.list(only, rules, &relation.id, known).await?;
        if sync_count.is_none_or(|told| told >= count) {
            return Ok(listing);
        }
        // A restored world may have reached the known revision again, with other files.
        let listing =
            self.world.list(only, rules, &relation.id, None).await?.listing.unwrap_or_default();
        Ok(Some(WorldListing { has_gone_back: true, ..listing }))
    }

    /// The two sides are listed at the same time, so the scan could not look for the world's new files.
    fn depends_on_world(&self, scan: &Scan, world: &WorldListing) -> bool {
        let is_git_ignored = |exclusion: &Exclusion| matches!(exclusion, Exclusion::GitIgnored(_));
        if !scan.has_converted && !scan.listing.left_out.values().any(is_git_ignored) {
            return false;
        }
        let state = self.state.lock();
        world.files.iter().filter(|(path, _)| !state.files.contains_key(*path)).any(
            |(path, hash)| {
                let differs = scan.listing.files.get(path).is_some_and(|file| file.hash != *hash);
                (scan.has_converted && differs)
                    || prefixes(path)
                        .filter_map(|start| scan.listing.left_out.get(start))
                        .any(is_git_ignored)
            },
        )
    }

    async fn scan(
        &self,
        folder: &Arc<Folder>,
        relation: &Relation,
        only: Option<&[String]>,
        world: BTreeMap<String, Hash>,
    ) -> Result<Scan> {
        let (folder, state, only) = (folder.clone(), self.state.clone(), only.map(<[_]>::to_vec));
        let (record, waits_for_writers) =
            (self.pairing.record_of(&relation.id), self.watch.is_some());
        disk::run(move || {
            // The listing of the world loads it too, and reports a failure.
            let loaded = LazyCell::new(|| {
                let mut state = state.lock();
                state.load(record).ok();
                state
            });
            folder.scan(ScanRequest {
                base: &|| &loaded.files,
                world: &world,
                only: only.as_deref(),
                waits_for_writers,
            })
        })
        .await
    }

    fn plan(
        &self,
        folder: &Folder,
        scan: &Scan,
        listing: &WorldListing,
        relation: &Relation,
        run: &Run,
    ) -> Result<Plan> {
        let given = Circumstances {
            options: SyncOptions { names_world: self.names_world(), ..self.options },
            rules: &folder.rules,
            standing: relation.standing.clone(),
            only: run.only,
            may_settle_halts: self.is_first_pass,
            deleted_lately: self
                .watch
                .as_ref()
                .map(WatchMemory::deleted_lately)
                .unwrap_or_default(),
        };
        let planned = reconcile(&self.state.lock().files, &scan.listing, listing, &given);
        let asker = match self.options.is_by_tool {
            true => Asker::Tool,
            false if self.watch.is_some() && !self.is_first_pass => Asker::Watch,
            false => Asker::Command,
        };
        planned.map_err(|halt| halt.into_failure(&self.pairing.destination, asker))
    }

    /// What is about to be done, so that a kill at any later point is safe.
    fn intent(
        &self,
        folder: &Folder,
        scan: &Scan,
        transfers: &[Transfer],
    ) -> Vec<(String, Synced)> {
        let arriving = transfers
            .iter()
            .filter(|transfer| transfer.to == Side::Folder && transfer.old.is_none());
        let ignored = folder.git_ignored_among(scan, arriving.map(|transfer| &*transfer.path));
        let state = self.state.lock();
        let note = |Transfer { path, to, old, new, is_by_preference }: &Transfer| {
            let last = state.files.get(path);
            let synced = Synced {
                // With a conflict's loser as the last hash, a later sync would go on without a backup.
                hash: old.filter(|_| !is_by_preference),
                size: last.and_then(|last| last.size),
                stamp: None,
                underway: Some((*to, *new)),
                is_held_back: last.map_or(ignored.contains(path), |last| last.is_held_back),
            };
            (path.clone(), synced)
        };
        transfers.iter().map(note).collect()
    }

    /// While the world's revision stays the same, the next sync then need not list it.
    fn note_if_mirrored(&self, mut listing: WorldListing, report: &SyncReport) -> Result<()> {
        let mut state = self.state.lock();
        let Some(revision) =
            self.world.revision().filter(|revision| Some(*revision) != state.mirrored_revision)
        else {
            return Ok(());
        };
        for Travelled { path, .. } in report.travelled.iter().filter(|file| file.to == Side::World)
        {
            listing.files.remove(path);
            listing.files.extend(
                state.files.get(path).and_then(|synced| Some((path.clone(), synced.hash?))),
            );
        }
        let recorded = state
            .files
            .iter()
            .map(|(path, synced)| (path, synced.hash.filter(|_| synced.underway.is_none())));
        if !recorded.eq(listing.files.iter().map(|(path, hash)| (path, Some(*hash)))) {
            return Ok(());
        }
        state.record(Vec::new(), vec![Fact::MirroredRevision(revision)])
    }

    /// A note that no longer holds is forgotten, so that it is shown again if it comes back.
    fn drop_notes_told_before(&self, report: &mut SyncReport, is_complete: bool) -> Result<()> {
        let mut state = self.state.lock();
        let mut told = if is_complete { BTreeSet::new() } else { state.told.clone() };
        let mut is_news = |FileNote { path, reason }: &FileNote| {
            let note = digest(format!("{path} {reason}"));
            told.insert(note.clone());
            !state.told.contains(&note)
        };
        report.skipped.retain(&mut is_news);
        report.cautions.retain(|caution| is_complete && is_news(caution));
        let news = (told != state.told).then_some(Fact::Told(told));
        state.record(Vec::new(), news.into_iter().collect())
    }
}
