//! Carrying out a plan. Nothing outside this module writes.

mod disk;
mod locks;
mod tidy;

use std::{collections::BTreeSet, fs, io, mem, path::Path, sync::Arc};

use zeromind_common::files::{Access, create_folder, folder_of, remove, write_private_synced};

use crate::change::{Change, FileState, Intent, Request};
use crate::error::At;
use crate::legacy::Repair;
use crate::plan::Work;
use crate::program::{CopyState, state_of_copy};
use crate::receipt::{Part, Receipt};
use crate::snapshot::Snapshot;
use crate::survey::file_naming_copy;
use crate::{Action, Effect, Error, Harness, Machine, Plan, Planner, Program, Subject, files};

/// Plans while no other run of ours can change the files. Each step of the iterator applies one plan.
pub fn plan_and_apply(
    machine: &Machine,
    make_plans: impl Fn(&mut Planner) -> Vec<Plan>,
) -> Result<impl Iterator<Item = Plan>, Error> {
    let plan = || Planner::new(machine).map(|mut planner| make_plans(&mut planner));
    // The lock would create the config folder, which a run with nothing to do must not leave behind.
    let unlocked = (!machine.config_dir.exists()).then(plan).transpose()?;
    let (mut applier, plans) = match unlocked {
        Some(plans) if plans.iter().all(|plan| plan.actions.is_empty()) => (None, plans),
        _ => (Some(Applier::lock(machine)), plan()?),
    };
    Ok(plans.into_iter().map(move |mut plan| match &mut applier {
        None => plan,
        Some(Ok(applier)) => applier.apply(plan),
        Some(Err(problem)) => {
            plan.actions.clear();
            plan.problems.push(problem.clone());
            plan
        }
    }))
}

/// Removes what the plugin of `harness` provides too, and gives what was done, if anything.
pub fn yield_to_plugin(
    machine: &Machine,
    harness: &'static Harness,
) -> Result<Option<Plan>, Error> {
    let plan = |planner: &mut Planner| {
        Vec::from_iter(planner.yield_to_plugin(harness).filter(|plan| !plan.actions.is_empty()))
    };
    // A start hook calls this and nearly always has nothing to do, so it does not wait for the lock to learn that.
    if plan(&mut Planner::new(machine)?).is_empty() {
        return Ok(None);
    }
    Ok(plan_and_apply(machine, plan)?.next())
}

/// Writes the files and the receipt. Other runs of ours wait for as long as it lasts.
pub struct Applier<'m> {
    machine: &'m Machine,
    receipt: Receipt,
    stored: Receipt,
    _lock: fs::File,
}

impl<'m> Applier<'m> {
    pub fn lock(machine: &'m Machine) -> Result<Self, Error> {
        let lock = locks::own(&machine.config_dir).at(&machine.config_dir)?;
        let receipt = Receipt::load(machine)?;
        tidy::clear_leftovers(machine, &receipt);
        Ok(Self { machine, stored: receipt.clone(), receipt, _lock: lock })
    }

    /// Does what it can of `plan`, and gives it back with what was really done and what failed.
    pub fn apply(&mut self, mut plan: Plan) -> Plan {
        for mut action in mem::take(&mut plan.actions) {
            // Entries depend on these, so they come before the first entry and go after the last.
            let is_needed_by_entries =
                matches!(action.subject, Subject::Program | Subject::Safeguard);
            if is_needed_by_entries && action.effect == Effect::Delete && !plan.problems.is_empty()
            {
                continue;
            }
            let done = self.run(&plan.harness, &mut action);
            if !plan.add(done.map(|()| action)) && is_needed_by_entries {
                break;
            }
        }
        tidy::drop_old_backups(self.machine, &self.stored);
        plan
    }

    fn run(&mut self, harness: &str, action: &mut Action) -> Result<(), Error> {
        let path = &action.path;
        let real = files::real_path(path).at(path)?;
        let done = match &mut action.work {
            Work::File(work) => {
                let (request, change) = &mut **work;
                self.edit(path, &real, request, change).map(|()| change.effect)
            }
            Work::CopyProgram => self.copy_program(harness, path, &real).map(|()| action.effect),
            Work::Link => link(self.machine, path, action.effect).at(path),
            Work::ReleaseProgram { leaving, .. } => self.release_program(leaving, path, &real),
        };
        self.remove_empty_folders(&real);
        let saved = self.save(path);
        action.effect = done?;
        saved
    }

    fn edit(
        &mut self,
        path: &Path,
        real: &Path,
        request: &Request,
        change: &mut Change,
    ) -> Result<(), Error> {
        let lock = change.after.record.lock.clone().filter(|_| change.before != change.after);
        let _lock = match &lock {
            Some(lock) => locks::Folder::take(lock).at(lock)?,
            None => None,
        };
        // Harnesses rewrite their files at any time, so the request is put to what is there now.
        let now = FileState::new(files::read(real).at(path)?.map(Arc::from), &self.receipt, real);
        if now != change.before {
            *change = request.resolve(now, real, &self.machine.config_dir).at(path)?;
        }
        request.check_bounds(real, change).at(path)?;
        let Change { before, after, .. } = &*change;
        let backups = Receipt::backups(&self.machine.config_dir);
        if let (Some(name), Some(old)) = (&change.backup, &before.text) {
            write_private_synced(&backups.join(name), old.as_bytes()).at(&backups.join(name))?;
        }
        if must_be_recorded_first(request, change) {
            self.receipt.record(real, after.record.clone());
        }
        if after.text.is_some() {
            self.note_empty_folder(request, real);
            self.create_folders(path, real)?;
        }
        let written = disk::swap(real, before.text(), after.text(), request.access);
        self.receipt.record(real, if written.is_ok() { after } else { before }.record.clone());
        written.at(path)?;
        let may_empty_folders = after.text.is_none() && !request.is_behind_link;
        if let Some(project) = request.project.as_ref().filter(|_| may_empty_folders) {
            self.remove_folders_in_project(project, real);
        }
        // A harness complains of a bundle's or a skill's empty folder, so that goes with its last file.
        let own_folder = match &request.intent {
            Intent::Repair(Repair { bundle, .. }) => bundle.as_deref(),
            _ => {
                Some(folder_of(path)).filter(|_| after.text.is_none() && path.ends_with("SKILL.md"))
            }
        };
        if let Some(own_folder) = own_folder {
            let mut folders = path.ancestors().skip(1).take_while(|it| it.starts_with(own_folder));
            // The first folder that is not empty ends this.
            folders.try_for_each(fs::remove_dir).ok();
        }
        // The receipt must never name a backup that is gone.
        self.save(path)?;
        if let Some(name) = &change.restored {
            remove(&backups.join(name)).at(&backups.join(name))?;
        }
        Ok(())
    }

    fn copy_program(&mut self, harness: &str, path: &Path, real: &Path) -> Result<(), Error> {
        self.receipt.programs.entry(real.into()).or_default().insert(harness.into());
        let source = &self.machine.executable;
        if let CopyState::Missing | CopyState::Outdated = state_of_copy(source, real).at(path)? {
            self.create_folders(path, real)?;
            zeromind_common::files::replace_program(source, real).at(path)?;
        }
        Ok(())
    }

    fn release_program(
        &mut self,
        leaving: &BTreeSet<String>,
        path: &Path,
        real: &Path,
    ) -> Result<Effect, Error> {
        let users = self.receipt.programs.entry(real.into()).or_default();
        users.retain(|harness| !leaving.contains(harness));
        let has_users = !users.is_empty();
        if has_users
            || file_naming_copy(&Snapshot::with_receipt(self.machine, self.receipt.clone()))
                .is_some()
        {
            return Ok(Effect::Shared);
        }
        disk::remove_program(real, &self.machine.temp_dir).at(path)?;
        self.receipt.programs.remove(real);
        // `zeromind/bin` is ours, whether or not a receipt says so.
        self.receipt.folders.extend(real.ancestors().skip(1).take(2).map(Path::to_path_buf));
        Ok(Effect::Delete)
    }

    /// Saves the receipt first, so that it knows the folders however this run ends.
    fn create_folders(&mut self, path: &Path, real: &Path) -> Result<(), Error> {
        let missing = real.ancestors().skip(1).take_while(|folder| !folder.exists());
        self.receipt.folders.extend(missing.map(Path::to_path_buf));
        self.save(path)?;
        create_folder(folder_of(real), Access::Usual).at(path)
    }

    /// Remembers a project's folder that is about to get its first file, so that it outlasts that file.
    fn note_empty_folder(&mut self, request: &Request, file: &Path) {
        let nearest = file.ancestors().skip(1).find(|folder| folder.exists());
        let is_empty =
            |folder: &&Path| fs::read_dir(folder).is_ok_and(|mut it| it.next().is_none());
        let is_in_project =
            |folder: &&Path| request.project.as_ref().is_some_and(|it| it != folder);
        if let Some(folder) = nearest.filter(is_in_project).filter(is_empty) {
            self.receipt.empty_folders.insert(folder.into());
        }
    }

    /// A teammate's install may have made a project's folders, so the receipt need not have them.
    fn remove_folders_in_project(&mut self, project: &Path, deleted: &Path) {
        let is_below_project = |folder: &&Path| folder.starts_with(project) && *folder != project;
        for folder in deleted.ancestors().skip(1).take_while(is_below_project) {
            // The first folder that is not empty ends this.
            if self.receipt.empty_folders.contains(folder) || fs::remove_dir(folder).is_err() {
                break;
            }
        }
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

    /// A change that cannot be recorded is dropped, and is blamed on `subject`, the file it is about.
    fn save(&mut self, subject: &Path) -> Result<(), Error> {
        if self.receipt == self.stored {
            return Ok(());
        }
        let path = Receipt::path(&self.machine.config_dir);
        let text = self.receipt.to_text().at(subject);
        let saved = text.and_then(|text| write_private_synced(&path, text.as_bytes()).at(&path));
        match saved {
            Ok(()) => self.stored = self.receipt.clone(),
            Err(_) => self.receipt = self.stored.clone(),
        }
        saved
    }
}

/// Creates or deletes the link to the copy of the program. It stays if the copy has.
fn link(machine: &Machine, path: &Path, effect: Effect) -> io::Result<Effect> {
    let copy = Program::copy(machine);
    match effect {
        Effect::Delete if copy.exists() => return Ok(Effect::Shared),
        Effect::Delete => fs::remove_file(path)?,
        #[cfg(unix)]
        _ => std::os::unix::fs::symlink(copy, path)?,
        #[cfg(not(unix))]
        _ => return Err(io::ErrorKind::Unsupported.into()),
    }
    Ok(effect)
}

/// However a run ends, the receipt must know each part of ours in a file. A guide that is being
/// renewed is the exception: only the receipt may know its old text, while the new one has a stamp.
fn must_be_recorded_first(
    request: &Request,
    Change { before, after, backup, .. }: &Change,
) -> bool {
    let (had, has) = (before.record.claims.len(), after.record.claims.len());
    let renews_guide =
        has == had && backup.is_none() && matches!(request.part, Part::Block(_) | Part::File(_));
    has >= had && !renews_guide
}
