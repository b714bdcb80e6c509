//! Carries out the transfers of a plan, many files at a time.

use std::{path::Path, path::PathBuf, sync::Arc};

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use zeromind_common::files;

use super::folder::{ChangedMeanwhile, Folder};
use super::plan::Transfer;
use super::report::{SyncReport, Travelled};
use super::state::{SyncState, Synced};
use super::world::{FileOutcome, WorldChange, WorldFiles};
use super::{Hash, Side, hash};
use crate::base::{Failure, FileNote, Result, disk, random_id};

const BATCH_FILES: usize = 500;
const BATCH_BYTES: usize = 8 << 20;
/// Each waits for the disk, and not for a processor.
const PARALLEL_WRITES: usize = 16;
const MAX_REPLACED_BYTES: u64 = 256 << 20;

pub(super) struct Carrier<'a> {
    pub folder: Arc<Folder>,
    pub world: &'a WorldFiles,
    pub state: &'a Mutex<SyncState>,
    /// For the versions that lose a conflict.
    pub backups: PathBuf,
    /// For the folder's earlier versions. The world may have dropped them, as an undo does.
    pub replaced: PathBuf,
}

impl Carrier<'_> {
    /// Fails when the world cannot be reached. The trouble of single files is in the report.
    pub async fn carry(&self, mut transfers: Vec<Transfer>, report: &mut SyncReport) -> Result<()> {
        self.back_up(&mut transfers, report).await?;
        if transfers.iter().any(|it| it.to == Side::Folder && it.old.is_some()) {
            let replaced = self.replaced.clone();
            disk::run(move || files::sweep::keep_within(&replaced, MAX_REPLACED_BYTES)).await;
        }
        // Deletions go first, since a file may take the place of a folder, or of its other spelling.
        let kind = |transfer: &Transfer| (transfer.new.is_some(), transfer.to == Side::Folder);
        transfers.sort_by_key(kind);
        let (step, mut done) = (random_id(), 0);
        for mut waiting in transfers.chunk_by(|a, b| kind(a) == kind(b)) {
            while let [first, ..] = waiting {
                let batch = &waiting[..waiting.len().min(BATCH_FILES)];
                let outcomes = match first.to {
                    Side::World => self.send(batch, &step).await?,
                    Side::Folder => self.fetch(batch).await?,
                };
                (waiting, done) = (&waiting[outcomes.len()..], done + outcomes.len());
                self.settle(batch, outcomes, report)?;
                self.world.caller.progress(done as f64, Some(transfers.len() as f64), &first.path);
            }
        }
        Ok(())
    }

    /// Gives an outcome for as many of the first files as fit in one message.
    async fn send(&self, batch: &[Transfer], step: &str) -> Result<Vec<FileOutcome>> {
        let (folder, wanted) = (self.folder.clone(), batch.to_vec());
        let loaded = disk::run(move || load(&folder, wanted)).await;
        let (mut changes, mut outcomes) = (Vec::new(), Vec::new());
        for change in loaded {
            outcomes.push(change.map(|change| changes.push(change)).err());
        }
        let mut answers = self.world.write(changes, step).await?.into_iter();
        Ok(outcomes
            .into_iter()
            .map(|own| own.or_else(|| answers.next()).unwrap_or(FileOutcome::Changed))
            .collect())
    }

    /// A deletion is fetched too, which confirms that the file is gone and was not only left out of a list.
    async fn fetch(&self, batch: &[Transfer]) -> Result<Vec<FileOutcome>> {
        let contents =
            self.world.read(&batch.iter().map(|it| it.path.clone()).collect::<Vec<_>>()).await?;
        let saves = batch.iter().cloned().zip(contents).map(|(transfer, content)| {
            let (folder, replaced) = (self.folder.clone(), self.replaced.clone());
            disk::run(move || {
                content.map_or_else(FileOutcome::Failed, |content| {
                    save(&folder, &transfer, content, &replaced)
                })
            })
        });
        Ok(stream::iter(saves.collect::<Vec<_>>()).buffered(PARALLEL_WRITES).collect().await)
    }

    fn settle(
        &self,
        batch: &[Transfer],
        outcomes: Vec<FileOutcome>,
        report: &mut SyncReport,
    ) -> Result<()> {
        let mut changes = Vec::new();
        for (Transfer { path, to, new, .. }, outcome) in batch.iter().zip(outcomes) {
            match outcome {
                FileOutcome::Done { remark } => {
                    changes.push((path.clone(), Synced { hash: new.clone(), ..Synced::default() }));
                    report.travelled.push(Travelled {
                        path: path.clone(),
                        to: *to,
                        is_deletion: new.is_none(),
                    });
                    report.remarked.extend(remark.map(|remark| FileNote::new(path, remark)));
                }
                FileOutcome::Changed => report.unsettled.push(path.clone()),
                FileOutcome::Secret(reason) => report.skipped.push(FileNote::new(path, reason)),
                FileOutcome::Failed(reason) => report.failed.push(FileNote::new(path, reason)),
            }
        }
        self.state.lock().record(changes)
    }

    /// Saves each version that a preference is about to replace, or else drops that transfer.
    async fn back_up(&self, transfers: &mut Vec<Transfer>, report: &mut SyncReport) -> Result<()> {
        let (mut at_risk, safe): (Vec<_>, _) = transfers.drain(..).partition(|it| it.needs_backup);
        *transfers = safe;
        at_risk.sort_by_key(|transfer| transfer.to == Side::Folder);
        while let Some(first) = at_risk.first() {
            let batch = at_risk.iter().take(BATCH_FILES).take_while(|it| it.to == first.to);
            let contents = match first.to {
                Side::World => {
                    self.world.read(&batch.map(|it| it.path.clone()).collect::<Vec<_>>()).await?
                }
                Side::Folder => vec![self.folder.read(&first.path).map_err(|it| it.to_string())],
            };
            for (transfer, content) in at_risk.drain(..contents.len()).zip(contents) {
                match content {
                    Ok(Some(content)) if has_hash(Some(&content), &transfer.old) => {
                        let file = self.backup_folder(report).join(&transfer.path);
                        disk::run(move || {
                            files::write_private_synced(&file, &content)
                                .map_err(|it| Failure::file(&file, it))
                        })
                        .await?;
                        transfers.push(transfer);
                    }
                    Ok(_) => report.unsettled.push(transfer.path),
                    Err(reason) => report.failed.push(FileNote::new(transfer.path, reason)),
                }
            }
        }
        Ok(())
    }

    fn backup_folder(&self, report: &mut SyncReport) -> PathBuf {
        let time = || chrono::Utc::now().format("%Y%m%d-%H%M%S");
        report
            .backups
            .get_or_insert_with(|| self.backups.join(format!("{}-{}", time(), random_id())))
            .clone()
    }
}

fn has_hash(content: Option<&Vec<u8>>, expected: &Option<Hash>) -> bool {
    content.map(|content| hash(content)) == *expected
}

/// Reads files until a message is full. A large one goes alone.
fn load(folder: &Folder, wanted: Vec<Transfer>) -> Vec<Result<WorldChange, FileOutcome>> {
    let (mut loaded, mut bytes) = (Vec::new(), 0);
    for Transfer { path, old, new, .. } in wanted {
        let content = folder.read(&path);
        bytes += content.iter().flatten().map(Vec::len).sum::<usize>();
        if bytes > BATCH_BYTES && !loaded.is_empty() {
            break;
        }
        loaded.push(match content {
            Ok(content) if has_hash(content.as_ref(), &new) => {
                Ok(WorldChange { path, old, new, content })
            }
            Ok(_) => Err(FileOutcome::Changed),
            Err(error) => Err(FileOutcome::Failed(error.to_string())),
        });
    }
    loaded
}

fn save(
    folder: &Folder,
    Transfer { path, old, new, .. }: &Transfer,
    content: Option<Vec<u8>>,
    replaced: &Path,
) -> FileOutcome {
    if !has_hash(content.as_ref(), new) {
        return FileOutcome::Changed;
    }
    if let Some(reason) = content.as_ref().and_then(|content| folder.secret_in(path, content)) {
        return FileOutcome::Secret(reason);
    }
    match folder.replace(path, old.as_ref(), content.as_deref(), replaced) {
        Ok(Ok(())) => FileOutcome::Done { remark: None },
        Ok(Err(ChangedMeanwhile)) => FileOutcome::Changed,
        Err(error) => FileOutcome::Failed(error.to_string()),
    }
}
