//! Changes the folder's files: fetches many, flushes them together, and then swaps each in.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
};

use zeromind_common::{
    files::{self, Access, real_path},
    layout::library_of,
};

use super::Carrier;
use crate::base::{Failure, Result, disk};
use crate::sync::content::Examined;
use crate::sync::copies::Copies;
use crate::sync::fetch::{Fetched, WantedFile, fetch};
use crate::sync::reconcile::Transfer;
use crate::sync::scan::Folder;
use crate::sync::swap::{self, Swapped};
use crate::sync::world::FileOutcome;
use crate::sync::{last_part, links, names};

/// So many are fetched before any is in place, and so fetched again after a kill.
const FLUSHED_TOGETHER: usize = 10_000;

/// A transfer, and where its file is on the disk.
type Placed = (Transfer, PathBuf);

impl Carrier<'_> {
    pub(super) async fn receive(&mut self, transfers: &[Transfer]) -> Result<()> {
        for group in transfers.chunks(FLUSHED_TOGETHER) {
            let ready = self.prepare_folders(group).await?;
            let wanted = |(Transfer { path, new, .. }, file): &Placed| WantedFile {
                path: path.clone(),
                version: *new,
                place: swap::spare_of(file, path),
            };
            let wanted: Vec<_> = ready.iter().map(wanted).collect();
            let fetched =
                fetch(self.world, &wanted, |done, path| self.tell_progress(done, path)).await?;
            let (folder, copies) = (self.folder.clone(), self.copies.clone());
            let (transfers, outcomes, stop) = disk::run(move || {
                let (outcomes, stop) = put_in_place(&folder, &copies, &ready, fetched);
                (Vec::from_iter(ready.into_iter().map(|(transfer, _)| transfer)), outcomes, stop)
            })
            .await;
            self.settle(&transfers, outcomes).await?;
            stop.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// Gives the transfers whose folders exist, and are no links.
    async fn prepare_folders(&mut self, group: &[Transfer]) -> Result<Vec<Placed>> {
        let (folder, scan, group) = (self.folder.clone(), self.scan.clone(), group.to_vec());
        let (ready, failed, reasons) = disk::run(move || {
            let (mut ready, mut failed, mut reasons, mut prepared) =
                (Vec::new(), Vec::new(), Vec::new(), HashMap::new());
            for transfer in group {
                let file = scan.file_at(&folder.root, &transfer.path);
                let prepare = |parent: &PathBuf| {
                    prepare_folder(&folder.root, parent).map_err(|error| error.to_string())
                };
                match prepared.entry(files::folder_of(&file).to_owned()).or_insert_with_key(prepare)
                {
                    Ok(()) => ready.push((transfer, file)),
                    Err(reason) => {
                        failed.push(transfer);
                        reasons.push(FileOutcome::Failed(reason.clone()));
                    }
                }
            }
            (ready, failed, reasons)
        })
        .await;
        self.settle(&failed, reasons).await.map(|()| ready)
    }
}

/// The real path differs where a part is a link, or is another spelling of an existing name.
fn prepare_folder(root: &Path, folder: &Path) -> io::Result<()> {
    let real = real_path(folder)?;
    if real != folder {
        let other = links::relative(root, &real).unwrap_or("a place outside the folder".into());
        return Err(io::Error::other(format!(
            "on this system its folder is {other}; rename one of them"
        )));
    }
    files::create_folder(folder, Access::Usual)
}

/// Gives an outcome for each file up to the one, if any, that stops the sync.
fn put_in_place(
    folder: &Folder,
    copies: &Copies,
    ready: &[Placed],
    fetched: Vec<Fetched>,
) -> (Vec<FileOutcome>, Option<Failure>) {
    let spare_of = |(transfer, file): &Placed| swap::spare_of(file, &transfer.path);
    let arrived = ready
        .iter()
        .zip(&fetched)
        .filter(|(_, fetched)| matches!(fetched, Fetched::Arrived(Some(_))));
    let flushed = swap::flush(&Vec::from_iter(arrived.map(|(placed, _)| spare_of(placed))));
    let (mut outcomes, mut stop) =
        (Vec::new(), flushed.err().map(|error| Failure::file(&folder.root, error)));
    for (placed @ (transfer, file), fetched) in ready.iter().zip(fetched) {
        let refusal = match &fetched {
            Fetched::Arrived(Some(examined)) => refusal(folder, placed, examined),
            _ => None,
        };
        if matches!(fetched, Fetched::Arrived(Some(_))) && (stop.is_some() || refusal.is_some()) {
            fs::remove_file(spare_of(placed)).ok();
        }
        outcomes.push(match (fetched, refusal) {
            _ if stop.is_some() => continue,
            (_, Some(reason)) => FileOutcome::Refused(reason),
            (Fetched::Missed(outcome), _) => outcome,
            (Fetched::NotWritten(error), _) => FileOutcome::Failed(error.to_string()),
            (Fetched::Arrived(examined), _) => {
                match swap_in(&folder.root, transfer, file, copies) {
                    Ok(Swapped::Done) => FileOutcome::Done {
                        size: examined.map(|examined| examined.size),
                        remark: None,
                    },
                    Ok(Swapped::Changed) => FileOutcome::Changed,
                    Ok(Swapped::NoCopy(error)) => {
                        stop = Some(copies.cannot_keep(&transfer.path, &error));
                        continue;
                    }
                    Err(error) => FileOutcome::Failed(error.to_string()),
                }
            }
        });
    }
    (outcomes, stop)
}

fn refusal(folder: &Folder, (transfer, file): &Placed, examined: &Examined) -> Option<String> {
    if examined.is_like_head && names::folded(last_part(&transfer.path)) == "head" {
        return Some("git would take its folder for a repository, and run what that names".into());
    }
    examined.refusal.clone().or_else(|| Some(folder.places.in_location(file)?.to_string()))
}

fn swap_in(root: &Path, transfer: &Transfer, file: &Path, copies: &Copies) -> io::Result<Swapped> {
    if transfer.old.and(transfer.new).is_some()
        && let Ok(old) = fs::metadata(file)
    {
        // Some disks have no permissions to set.
        fs::set_permissions(swap::spare_of(file, &transfer.path), old.permissions()).ok();
    }
    if library_of(&transfer.path).is_some() {
        make_read_only(&swap::spare_of(file, &transfer.path)).ok();
    }
    let swapped = swap::carry_out(file, transfer, copies)?;
    if transfer.new.is_none() {
        let folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
        // The first that still holds something ends this.
        folders.map(fs::remove_dir).find(Result::is_err);
    }
    Ok(swapped)
}

/// So that an editor warns of an edit, which would not last.
fn make_read_only(file: &Path) -> io::Result<()> {
    let mut permissions = fs::metadata(file)?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(file, permissions)
}
