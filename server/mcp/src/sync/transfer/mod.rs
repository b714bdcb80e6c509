//! Carries out the transfers of a plan, many files at a time.

mod to_folder;
mod to_world;

use std::sync::Arc;

use super::Side;
use super::copies::Copies;
use super::ledger::Ledger;
use super::listing::Synced;
use super::reconcile::Transfer;
use super::report::{SyncReport, Travelled};
use super::scan::{Folder, Scan};
use super::world::{FileOutcome, WorldFiles};
use crate::base::{FileNote, Result};

pub(super) struct Carrier<'a> {
    pub folder: Arc<Folder>,
    pub scan: Arc<Scan>,
    pub world: &'a WorldFiles,
    pub ledger: Ledger<'a>,
    pub copies: &'a Copies,
    pub report: &'a mut SyncReport,
    /// On the local engine, the writes of one step are undone together.
    pub step: &'a str,
    /// How many transfers are settled, of how many.
    pub progress: (usize, usize),
}

impl Carrier<'_> {
    /// Fails when the world cannot be reached, or a copy cannot be kept. The trouble of single files is in the report.
    pub async fn carry(&mut self, mut transfers: Vec<Transfer>) -> Result<()> {
        // Deletions go first, since a file may take the place of a folder, or of its other spelling.
        let kind = |transfer: &Transfer| (transfer.new.is_some(), transfer.to == Side::Folder);
        transfers.sort_by_key(kind);
        self.progress = (0, transfers.len());
        let ready = self.keep_worlds_versions(transfers).await?;
        for alike in ready.chunk_by(|a, b| kind(a) == kind(b)) {
            match alike[0].to {
                Side::World => self.send(alike).await?,
                Side::Folder => self.receive(alike).await?,
            }
        }
        Ok(())
    }

    fn tell_progress(&self, further: usize, path: &str) {
        let (done, all) = self.progress;
        self.world.caller.progress((done + further) as f64, Some(all as f64), path);
    }

    async fn settle(&mut self, transfers: &[Transfer], outcomes: Vec<FileOutcome>) -> Result<()> {
        let (mut changes, report) = (Vec::new(), &mut *self.report);
        self.progress.0 += outcomes.len();
        for (Transfer { path, to, new, .. }, outcome) in transfers.iter().zip(outcomes) {
            match outcome {
                FileOutcome::Done { size, remark } => {
                    let sent = self.scan.listing.files.get(path).filter(|_| *to == Side::World);
                    let was_held_back = self
                        .ledger
                        .state
                        .lock()
                        .files
                        .get(path)
                        .is_some_and(|intent| intent.is_held_back);
                    let arrived = Synced { hash: *new, size: new.and(size), ..Synced::default() };
                    let agreed = sent.map_or(arrived, |sent| sent.as_synced());
                    changes.push((
                        path.clone(),
                        Synced { is_held_back: was_held_back && new.is_some(), ..agreed },
                    ));
                    report.travelled.push(Travelled {
                        path: path.clone(),
                        to: *to,
                        is_deletion: new.is_none(),
                    });
                    report.remarked.extend(remark.map(|remark| FileNote::new(path, remark)));
                }
                FileOutcome::Changed => report.unsettled.push(path.clone()),
                FileOutcome::Refused(reason) => report.skipped.push(FileNote::new(path, reason)),
                FileOutcome::Failed(reason) => report.failed.push(FileNote::new(path, reason)),
            }
        }
        self.ledger.record(changes).await
    }
}
