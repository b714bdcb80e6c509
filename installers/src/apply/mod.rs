//! Carrying out a plan. Nothing outside this module writes.

mod disk;
mod locks;

use std::{fs, io, mem, path::Path, sync::Arc};

use crate::{
    Action, Error, Machine, Plan, Subject,
    error::{At, Cause},
    files,
    harness::Repair,
    plan::{Change, Intent, Request, State, Work},
    program,
    receipt::Receipt,
};

/// Does what it can of `plan`, and gives it back with what was really done and what failed.
pub fn apply(machine: &Machine, mut plan: Plan) -> Plan {
    for mut action in mem::take(&mut plan.actions) {
        if matches!(action.work, Work::ReleaseProgram) && !plan.problems.is_empty() {
            continue;
        }
        let is_program = action.subject == Subject::Program;
        let done = Ledger::open(machine).and_then(|ledger| ledger.run(&plan.harness, &mut action));
        // No entry may name a program that is not there.
        if !plan.add(done.map(|()| action)) && is_program {
            break;
        }
    }
    plan
}

/// The receipt, held against other runs of ours for the length of one action.
struct Ledger<'m> {
    machine: &'m Machine,
    receipt: Receipt,
    stored: Receipt,
    _lock: fs::File,
}

impl<'m> Ledger<'m> {
    fn open(machine: &'m Machine) -> Result<Self, Error> {
        let lock = locks::own(&machine.config_dir).at(&machine.config_dir)?;
        let receipt = Receipt::load(&machine.config_dir)?;
        Ok(Self { machine, stored: receipt.clone(), receipt, _lock: lock })
    }

    fn run(mut self, harness: &str, action: &mut Action) -> Result<(), Error> {
        let path = &action.path;
        let real = files::real_path(path).at(path)?;
        let done = match &mut action.work {
            Work::File(work) => {
                let (request, change) = &mut **work;
                let done = self.edit(path, &real, request, change);
                action.effect = change.effect;
                done
            }
            Work::CopyProgram => self.copy_program(harness, path, &real),
            Work::ReleaseProgram => self.release_program(harness, path),
        };
        self.remove_empty_folders(&real);
        done.and(self.save())
    }

    fn edit(
        &mut self,
        path: &Path,
        real: &Path,
        request: &Request,
        change: &mut Change,
    ) -> Result<(), Error> {
        if change.after.text.is_some() {
            self.create_folders(real).at(path)?;
        }
        let _lock =
            match change.after.record.lock.as_ref().filter(|_| change.before != change.after) {
                Some(lock) => locks::Folder::take(lock).at(lock)?,
                None => None,
            };
        // Harnesses rewrite their files at any time, so the request is put to what is there now.
        let now = State::new(files::read(real).at(path)?.map(Arc::from), &self.receipt, real);
        if now != change.before {
            *change = request.resolve(now, real, &self.machine.config_dir).at(path)?;
        }
        let Change { before, after, .. } = &*change;
        if let (Some(name), Some(old)) = (&change.backup, &before.text) {
            let backup = Receipt::backup(&self.machine.config_dir, name);
            disk::write_private(&backup, old).at(&backup)?;
        }
        // However this run ends, no part of ours is in a file without being in the receipt.
        if after.record.claims.len() >= before.record.claims.len() {
            self.receipt.record(real, after.record.clone());
            self.save()?;
        }
        let written = disk::swap(real, before.text(), after.text(), request.private);
        self.receipt.record(real, if written.is_ok() { after } else { before }.record.clone());
        written.at(path)?;
        // A harness complains of a bundle's empty folder, so that goes with its last file.
        if let Intent::Repair(Repair { bundle: Some(bundle), .. }) = &request.intent {
            let mut folders =
                path.ancestors().skip(1).take_while(|folder| folder.starts_with(bundle));
            let _ = folders.try_for_each(fs::remove_dir);
        }
        if let Some(name) = &change.restored {
            let backup = Receipt::backup(&self.machine.config_dir, name);
            disk::remove(&backup).at(&backup)?;
        }
        Ok(())
    }

    fn copy_program(&mut self, harness: &str, path: &Path, real: &Path) -> Result<(), Error> {
        let source = &self.machine.executable;
        if !program::is_current(source, real).at(path)? {
            self.create_folders(real).at(path)?;
            disk::copy_program(source, real).at(path)?;
        }
        self.receipt.programs.entry(path.into()).or_default().insert(harness.into());
        Ok(())
    }

    fn release_program(&mut self, harness: &str, path: &Path) -> Result<(), Error> {
        let users = self.receipt.programs.entry(path.into()).or_default();
        if users.iter().any(|user| user != harness) {
            users.remove(harness);
        } else {
            disk::remove_program(path, &self.machine.temp_dir).at(path)?;
            self.receipt.programs.remove(path);
        }
        Ok(())
    }

    fn create_folders(&mut self, file: &Path) -> io::Result<()> {
        let missing = file.ancestors().skip(1).take_while(|folder| !folder.exists());
        self.receipt.folders.extend(missing.map(Path::to_path_buf));
        fs::create_dir_all(disk::folder_of(file))
    }

    /// Of the folders above `file`, those that we created go once nothing is in them.
    fn remove_empty_folders(&mut self, file: &Path) {
        for folder in file.ancestors().skip(1) {
            let is_gone = || !folder.exists() || fs::remove_dir(folder).is_ok();
            if self.receipt.folders.contains(folder) && is_gone() {
                self.receipt.folders.remove(folder);
            }
        }
    }

    fn save(&mut self) -> Result<(), Error> {
        if self.receipt != self.stored {
            let path = Receipt::path(&self.machine.config_dir);
            let text = serde_json::to_string_pretty(&self.receipt).map_err(|_| Cause::NotUnicode);
            disk::write_private(&path, &text.at(&path)?).at(&path)?;
            self.stored = self.receipt.clone();
        }
        Ok(())
    }
}
