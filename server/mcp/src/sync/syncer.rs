//! One folder and one world, and a pass over them.

use std::{
    collections::BTreeMap,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use zeromind_common::files::{self, Access};

use super::folder::{Folder, Scan};
use super::plan::{Comparison, SyncPlan};
use super::report::{SyncReport, Travelled};
use super::rules::{Exclusion, check_root};
use super::state::{SyncState, Synced};
use super::transfer::Carrier;
use super::world::WorldFiles;
use super::{Hashes, Side, SyncOptions, prefixes};
use crate::base::{
    Failure, FileNote, PROJECT_FILE, ProjectFile, Result, Settings, digest, disk, fail, failure,
};

const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
/// How often the files that change under a sync are tried.
const MAX_PASSES: usize = 3;

pub(crate) struct Syncer {
    pub(super) root: PathBuf,
    pub(super) world: WorldFiles,
    pub(super) state: Arc<Mutex<SyncState>>,
    options: SyncOptions,
    is_local: bool,
    /// Where states, locks and backups are kept.
    store: PathBuf,
    /// Only the first pass may give the folder another world, or settle the loss of a whole side.
    /// The user asked for that one, knowing how things stood.
    is_first_pass: bool,
}

impl Syncer {
    pub fn new(
        settings: &Settings,
        folder: &Path,
        world: WorldFiles,
        options: SyncOptions,
    ) -> Result<Self> {
        let (root, store) = (check_root(folder)?, settings.config_dir.join("sync"));
        check_is_no_nested_copy(&root, &world, settings)?;
        let destination = world.target.destination();
        let (guid, branch) = (&destination.guid, destination.branch_or_main());
        let key = digest(format!("{} {guid} {branch} {}", settings.service_name(), root.display()));
        let state = Arc::new(Mutex::new(SyncState::new(store.join(format!("{key}.jsonl")))));
        Ok(Self {
            root,
            world,
            state,
            options,
            is_local: settings.service().is_local,
            store,
            is_first_pass: true,
        })
    }

    /// Syncs everything, or sends `only` these files up.
    pub async fn sync(&mut self, only: Option<&[String]>) -> Result<SyncReport> {
        let _lock = self.lock().await?;
        let destination = self.world.target.destination();
        let mut report = SyncReport {
            world: destination.label().into(),
            branch: destination.branch,
            folder: self.root.clone(),
            ..SyncReport::default()
        };
        self.pass(only, &mut report).await?;
        self.is_first_pass = false;
        for _ in 1..MAX_PASSES {
            if report.unsettled.is_empty() || report.interruption.is_some() {
                break;
            }
            // The next pass finds these again.
            (report.unsettled, report.conflicts, report.failed, report.skipped) =
                Default::default();
            if let Err(failure) = self.pass(only, &mut report).await {
                report.interruption = Some(failure);
            }
        }
        let reason = "it keeps changing, or its bytes do not arrive as they are; sync again";
        report.failed.extend(report.unsettled.drain(..).map(|path| FileNote::new(path, reason)));
        Ok(report)
    }

    /// A watching sync holds it for one pass at a time, so another can run beside it.
    async fn lock(&self) -> Result<std::fs::File> {
        let path =
            self.store.join(format!("{}.lock", digest(self.root.as_os_str().as_encoded_bytes())));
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

    async fn pass(&mut self, only: Option<&[String]>, report: &mut SyncReport) -> Result<()> {
        let file = ProjectFile::in_folder(&self.root)?;
        let world = self.world.target.destination();
        let is_new = !file.as_ref().is_some_and(|it| it.names(&world, self.is_local));
        if is_new && !self.is_first_pass && !self.options.dry_run {
            fail!(
                Refused,
                "{PROJECT_FILE} is gone, or now names another world.",
                "Bring it back, or start the sync again."
            );
        }
        if !is_new
            && world.name.is_none()
            && let Some(name) = file.as_ref().and_then(|it| it.name.clone())
        {
            report.world = name;
        }
        let ignore = file.as_ref().map_or(&[][..], |file| &file.ignore);
        let folder = Arc::new(Folder::new(self.root.clone(), ignore)?);
        let (scan, listing) = tokio::join!(self.scan(&folder, only, is_new), self.world.list(only));
        let (scan, mut listing) = (scan?, listing?);
        report.failed.append(&mut listing.unreadable.clone());
        let held = held_back(&folder, &scan, &mut listing.files, &listing.unreadable, report);

        if let Some(file) = file.filter(|_| self.options.prefer.is_none()) {
            self.check_is_no_merge(&file, is_new, &scan.files, &listing.files)?;
        }
        let plan = self.plan(&folder, &scan, &listing.files, &held, only)?;
        report.conflicts.extend_from_slice(&plan.conflicts);
        if self.options.dry_run {
            let planned = plan.transfers.into_iter();
            report.travelled.extend(planned.map(|it| Travelled {
                is_deletion: it.new.is_none(),
                path: it.path,
                to: it.to,
            }));
            return Ok(());
        }
        folder.sweep(&scan);
        self.note_intent(&plan, scan, is_new)?;
        let carrier = Carrier {
            folder,
            world: &self.world,
            state: &self.state,
            backups: self.store.join("backups"),
            replaced: self.store.join("replaced"),
        };
        report.interruption = carrier.carry(plan.transfers, report).await.err();
        Ok(())
    }

    /// Refuses to mix the files of a folder and a world that may have nothing to do with each other.
    fn check_is_no_merge(
        &self,
        file: &ProjectFile,
        is_new: bool,
        folder: &Hashes,
        world: &Hashes,
    ) -> Result<()> {
        let is_first_by_name = file.world != self.world.target.destination().guid
            && self.state.lock().files.is_empty();
        let shares_a_file = || folder.iter().any(|(path, hash)| world.get(path) == Some(hash));
        let is_doubtful = is_new || (is_first_by_name && !shares_a_file());
        if !is_doubtful || folder.is_empty() || world.is_empty() {
            return Ok(());
        }
        let doubt =
            if is_new { "names another world" } else { "may mean another world of this name" };
        fail!(
            Refused,
            "{PROJECT_FILE} {doubt}, and both this folder and that world have files.",
            "Choose an empty world, or merge them with --prefer folder or --prefer world. That side wins where they differ, and a file that only one has is copied to the other."
        )
    }

    async fn scan(
        &self,
        folder: &Arc<Folder>,
        only: Option<&[String]>,
        is_new: bool,
    ) -> Result<Scan> {
        let (folder, state, only) = (folder.clone(), self.state.clone(), only.map(<[_]>::to_vec));
        disk::run(move || {
            let mut state = state.lock();
            state.load(&folder.root)?;
            if is_new {
                state.forget();
            }
            if is_new && !folder.root.exists() {
                return Ok(Scan::default());
            }
            folder.scan(only.as_deref(), &state)
        })
        .await
    }

    fn plan(
        &self,
        folder: &Folder,
        scan: &Scan,
        world: &Hashes,
        held: &HeldBack,
        only: Option<&[String]>,
    ) -> Result<SyncPlan> {
        let state = self.state.lock();
        let mut last: BTreeMap<_, _> = match only {
            Some(paths) => {
                paths.iter().filter_map(|path| state.files.get_key_value(path)).collect()
            }
            None => state.files.iter().collect(),
        };
        let is_on_a_side = |path: &str| scan.files.contains_key(path) || world.contains_key(path);
        last.retain(|path, _| {
            !held.covers(path) && (is_on_a_side(path) || folder.rules.judge_whole(path).is_none())
        });
        let mut in_folder = std::borrow::Cow::Borrowed(&scan.files);
        if scan.files.keys().any(|path| held.covers(path)) {
            in_folder.to_mut().retain(|path, _| !held.covers(path));
        }
        let comparison = Comparison { folder: &in_folder, world, last };
        let emptied = comparison.emptied_side().filter(|_| only.is_none());
        if let Some(side) = emptied.filter(|_| self.options.prefer.is_none() || !self.is_first_pass)
        {
            return Err(question(side));
        }
        let mut plan = comparison.plan(self.options, emptied);
        // Only a full listing has hashes that a download can be checked against.
        plan.transfers.retain(|transfer| only.is_none() || transfer.to == Side::World);
        Ok(plan)
    }

    /// Saves what is known and what is about to be done, so that a kill at any later point is safe.
    fn note_intent(&self, plan: &SyncPlan, scan: Scan, is_new: bool) -> Result<()> {
        let mut state = self.state.lock();
        if is_new {
            files::create_folder(&self.root, Access::Usual)
                .map_err(|it| Failure::file(&self.root, it))?;
            state.load(&self.root)?;
            state.forget();
        }
        let stamp = |path: &String| scan.stamps.get(path).copied().flatten();
        let mut changes = BTreeMap::new();
        for (path, stamp) in &scan.stamps {
            let same = state
                .files
                .get(path)
                .filter(|it| it.hash.as_ref() == scan.files.get(path) && it.stamp != *stamp);
            changes.extend(same.map(|it| (path.clone(), Synced { stamp: *stamp, ..it.clone() })));
        }
        for (path, hash) in &plan.agreed {
            changes.insert(
                path.clone(),
                Synced { hash: hash.clone(), stamp: stamp(path), underway: None },
            );
        }
        for transfer in &plan.transfers {
            let underway = Some((transfer.to, transfer.new.clone()));
            // With a conflict's loser as the last hash, a later sync would go on without a backup.
            let hash = transfer.old.clone().filter(|_| !transfer.needs_backup);
            changes.insert(transfer.path.clone(), Synced { hash, stamp: None, underway });
        }
        if is_new || !changes.is_empty() {
            state.record(changes.into_iter().collect())?;
        }
        let world = self.world.target.destination();
        if is_new {
            ProjectFile::record(&self.root, &world.guid, world.name.as_deref(), self.is_local)?;
        }
        Ok(())
    }
}

/// The files and folders that one side could not or may not give. The other side's stay as they are.
struct HeldBack(std::collections::HashSet<String>);

impl HeldBack {
    fn covers(&self, path: &str) -> bool {
        prefixes(path).any(|start| self.0.contains(start))
    }
}

/// Takes what may not travel out of the world's files, and reports both sides' exclusions.
fn held_back(
    folder: &Folder,
    scan: &Scan,
    world: &mut Hashes,
    unreadable: &[FileNote],
    report: &mut SyncReport,
) -> HeldBack {
    let mut of_world = BTreeMap::new();
    world.retain(|path, _| {
        let in_folder =
            || prefixes(path).find_map(|start| Some((start, scan.excluded.get(start)?.clone())));
        let excluded = || folder.rules.judge_whole(path).or_else(in_folder);
        let excluded = if scan.files.contains_key(path) { None } else { excluded() };
        excluded.map(|(start, exclusion)| of_world.insert(start.to_owned(), exclusion)).is_none()
    });
    let of_folder = scan.excluded.iter().filter(|(_, it)| !matches!(it, Exclusion::Usual(_)));
    for (path, exclusion) in of_folder.chain(&of_world).collect::<BTreeMap<_, _>>() {
        match exclusion {
            Exclusion::Ignored => {}
            Exclusion::Usual(reason) | Exclusion::Surprising(reason) => {
                report.skipped.push(FileNote::new(path, reason))
            }
            Exclusion::Failed(reason) => report.failed.push(FileNote::new(path, reason)),
        }
    }
    let unreadable = unreadable.iter().map(|note| note.path.clone());
    HeldBack(scan.excluded.keys().cloned().chain(unreadable).collect())
}

fn question(emptied: Side) -> Failure {
    let [lost, kept] =
        if emptied == Side::Folder { ["folder", "world"] } else { ["world", "folder"] };
    failure!(
        SyncIncomplete,
        "The {lost} has lost all the files of the last sync, so nothing was changed.",
        "Prefer the {kept} to bring them back, or the {lost} to delete them from the {kept} too."
    )
}

/// A world's files, copied into its own folder, would be committed twice and then drift apart.
fn check_is_no_nested_copy(root: &Path, world: &WorldFiles, settings: &Settings) -> Result<()> {
    let world = world.target.destination();
    if let Some(around) = ProjectFile::nearest(root)?
        && around.folder != root
        && around.names(&world, settings.service().is_local)
    {
        let (inner, outer) = (root.display(), around.folder.display());
        fail!(
            Refused,
            "{inner} is inside {outer}, which is already synced with that world.",
            "Sync that folder. For a second copy, name a folder outside it."
        );
    }
    Ok(())
}
