//! Changes the world's files, once it is certain that no version goes for good.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, ErrorKind},
    path::Path,
};

use super::Carrier;
use crate::base::{Result, disk};
use crate::sync::content::{Hash, read_version};
use crate::sync::fetch::{Fetched, WantedFile, fetch};
use crate::sync::reconcile::Transfer;
use crate::sync::scan::{Folder, Scan, ScanRequest};
use crate::sync::world::{FileOutcome, NewContent, WorldChange, outcomes_of};
use crate::sync::{Side, swap};

const BATCH_FILES: usize = 2000;
const BATCH_BYTES: u64 = 2 << 20;
/// A larger file goes as a stream, where the engine takes one.
const STREAMED_ABOVE: u64 = 1 << 20;

impl Carrier<'_> {
    /// Copies what is to be deleted from the world, or to lose there. Gives the transfers that may then go on.
    pub(super) async fn keep_worlds_versions(
        &mut self,
        transfers: Vec<Transfer>,
    ) -> Result<Vec<Transfer>> {
        let needs_copy = |transfer: &Transfer| {
            transfer.to == Side::World && (transfer.new.is_none() || transfer.is_by_preference)
        };
        let at_risk: Vec<_> =
            transfers.iter().filter(|transfer| needs_copy(transfer)).cloned().collect();
        if at_risk.is_empty() {
            return Ok(transfers);
        }
        let (folder, scan, copies, risked) =
            (self.folder.clone(), self.scan.clone(), self.copies.clone(), at_risk.clone());
        let (mut places, wanted) = disk::run(move || -> Result<_> {
            let in_folder: HashMap<_, _> =
                scan.listing.files.iter().map(|(path, file)| (file.hash, path)).collect();
            let (mut places, mut wanted) = (Vec::new(), Vec::new());
            for Transfer { path, old, is_by_preference, .. } in risked {
                let cannot_keep = |error| copies.cannot_keep(&path, &error);
                let place = copies.place_for(&path, is_by_preference).map_err(cannot_keep)?;
                // A file that has only moved need not be downloaded.
                let moved = old.and_then(|old| {
                    read_version(&scan.file_at(&folder.root, in_folder.get(&old)?), old).ok()?
                });
                match moved {
                    Some(content) => fs::write(&place, content)
                        .map(|()| places.push(place))
                        .map_err(cannot_keep)?,
                    None => wanted.push(WantedFile { path, version: old, place }),
                }
            }
            Ok((places, wanted))
        })
        .await?;
        let (fetched, mut missed) = (
            fetch(self.world, &wanted, |_, path| self.tell_progress(0, path)).await?,
            HashMap::new(),
        );
        for (WantedFile { path, place, .. }, fetched) in wanted.into_iter().zip(fetched) {
            match fetched {
                Fetched::Arrived(_) => places.push(place),
                Fetched::NotWritten(error) => return Err(self.copies.cannot_keep(&path, &error)),
                Fetched::Missed(outcome) => _ = missed.insert(path, outcome),
            }
        }
        let flushed = disk::run(move || swap::flush(&places)).await;
        flushed.map_err(|error| self.copies.cannot_keep(&at_risk[0].path, &error))?;
        let (dropped, ready): (Vec<_>, _) =
            transfers.into_iter().partition(|transfer| missed.contains_key(&transfer.path));
        let outcomes =
            dropped.iter().filter_map(|transfer| missed.remove(&transfer.path)).collect();
        self.settle(&dropped, outcomes).await.map(|()| ready)
    }

    /// The transfers are all deletions, or all writes.
    pub(super) async fn send(&mut self, transfers: &[Transfer]) -> Result<()> {
        let mut batches = self.batches(transfers).into_iter().peekable();
        let (folder, scan, may_stream) =
            (self.folder.clone(), self.scan.clone(), self.world.takes_streams());
        let load = |batch: &[Transfer]| {
            let (folder, scan, batch) = (folder.clone(), scan.clone(), batch.to_vec());
            disk::run(move || load(&folder, &scan, batch, may_stream))
        };
        let mut loaded = load(batches.peek().unwrap_or(&transfers)).await;
        while let Some(batch) = batches.next() {
            self.tell_progress(0, &batch[0].path);
            let mut changes = Vec::new();
            let obstacles: Vec<_> = loaded
                .into_iter()
                .map(|change| change.map(|change| changes.push(change)).err())
                .collect();
            let answers;
            (answers, loaded) = tokio::join!(
                self.world.write(changes, self.step),
                load(batches.peek().unwrap_or(&&[][..]))
            );
            self.settle(batch, outcomes_of(obstacles, answers?)).await?;
        }
        Ok(())
    }

    /// A large file goes alone.
    fn batches<'t>(&self, mut waiting: &'t [Transfer]) -> Vec<&'t [Transfer]> {
        let size = |transfer: &Transfer| {
            self.scan.listing.files.get(&transfer.path).map_or(0, |file| file.size)
        };
        let mut batches = Vec::new();
        while !waiting.is_empty() {
            let mut bytes = 0;
            let fits = |transfer: &&Transfer| {
                bytes += size(transfer);
                bytes <= BATCH_BYTES && size(transfer) <= STREAMED_ABOVE
            };
            let count = waiting.iter().take(BATCH_FILES).take_while(fits).count();
            batches.extend(waiting.split_off(..count.max(1)));
        }
        batches
    }
}

fn load(
    folder: &Folder,
    scan: &Scan,
    batch: Vec<Transfer>,
    may_stream: bool,
) -> Vec<Result<WorldChange, FileOutcome>> {
    // To ask the disk for a name would also find the file that has taken it in another case.
    let deleted: Vec<_> = batch
        .iter()
        .filter(|transfer| transfer.new.is_none())
        .map(|transfer| transfer.path.clone())
        .collect();
    // With the world's versions, a file that git ignores is looked for too.
    let in_world = batch.iter().filter_map(|transfer| Some((transfer.path.clone(), transfer.old?)));
    let (no_base, world) = (Default::default(), &in_world.collect());
    let request =
        ScanRequest { base: &|| &no_base, world, only: Some(&deleted), waits_for_writers: false };
    let again = if deleted.is_empty() { Ok(Scan::default()) } else { folder.scan(request) };
    let load_one = |Transfer { path, old, new, .. }| {
        let content = match (new, &again) {
            (None, Err(failure)) => return Err(FileOutcome::Failed(failure.cause.clone())),
            (None, Ok(again)) if again.listing.files.contains_key(&path) => {
                return Err(FileOutcome::Changed);
            }
            (None, Ok(_)) => None,
            (Some(new), _) => {
                let size =
                    scan.listing.files.get(&path).map(|file| file.size).filter(|_| may_stream);
                match open(&scan.file_at(&folder.root, &path), new, size) {
                    Ok(content) => Some(content.ok_or(FileOutcome::Changed)?),
                    Err(error) if error.kind() == ErrorKind::NotFound => {
                        return Err(FileOutcome::Changed);
                    }
                    Err(error) => return Err(FileOutcome::Failed(error.to_string())),
                }
            }
        };
        Ok(WorldChange { path, old, new, content })
    };
    batch.into_iter().map(load_one).collect()
}

/// `None` if the file is no longer that version. The engine checks a stream's hash itself.
fn open(
    file: &Path,
    version: Hash,
    size_if_streamed: Option<u64>,
) -> io::Result<Option<NewContent>> {
    if let Some(size) = size_if_streamed.filter(|size| *size > STREAMED_ABOVE)
        && fs::metadata(file)?.len() == size
    {
        return Ok(Some(NewContent::Stream(File::open(file)?)));
    }
    Ok(read_version(file, version)?.map(NewContent::Bytes))
}
