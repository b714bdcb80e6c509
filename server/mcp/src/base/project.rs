//! What we remember of a project folder, for the command line and the hooks.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use zeromind_common::{Environment, OrLog, files, git};

use super::{
    Bindings, Destination, PROJECT_FILE, ProjectFile, Result, Settings, digest, disk, excerpt,
};

const FORMAT_VERSION: u32 = 1;
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// One folder's dealings with one service.
pub struct Project {
    file: PathBuf,
    folder: PathBuf,
    /// The whole repository, or else the folder.
    root: PathBuf,
    is_local: bool,
    bindings: Bindings,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ProjectMemory {
    version: u32,
    world: Option<Destination>,
    /// Whether a world was named here and is not attached, so that no other may stand in for it.
    is_detached: bool,
    /// The last `--world`. A command with none may not take any other world's engine.
    flagged_world: Option<String>,
    /// The branch that calls keep to, by each world's guid.
    branches: BTreeMap<String, String>,
    checkpoint: Option<Checkpoint>,
}

/// How the last session ended.
#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub ended_at: DateTime<Utc>,
    pub watching: usize,
}

impl Project {
    pub fn at(settings: &Settings, folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        // Agents change folder as they work, so the whole repository has one memory.
        let home = &Environment::of_process().home;
        let home = home.canonicalize().unwrap_or_else(|_| home.clone());
        let root = git::project_root(&folder, &home).unwrap_or(&folder);
        let key = digest(format!("{} {}", settings.service_name(), root.display()));
        let file = settings.config_dir.join("projects").join(format!("{key}.json"));
        let (root, bindings) = (root.to_owned(), Bindings::new(settings));
        Self { file, folder, root, is_local: settings.service().is_local, bindings }
    }

    /// The same for every folder of the project.
    pub(crate) fn key(&self) -> String {
        digest(self.file.as_os_str().as_encoded_bytes())
    }

    /// The same for all commands that are typed in one repository, or in one synced folder.
    pub(crate) fn caller_key(&self) -> String {
        let synced = ProjectFile::nearest(&self.root).ok().flatten();
        digest(
            synced.as_ref().map_or(&self.root, |file| &file.folder).as_os_str().as_encoded_bytes(),
        )
    }

    /// The folders in or around this project that are bound to `destination`.
    pub(crate) fn folders_synced_with(&self, destination: &Destination) -> Vec<PathBuf> {
        let mut folders = self.bindings.folders_of(destination).unwrap_or_default();
        folders.retain(|folder| folder.starts_with(&self.root));
        let nearest =
            self.file().ok().flatten().filter(|file| file.is_for(destination, self.is_local));
        folders.extend(nearest.map(|file| file.folder).filter(|folder| !folders.contains(folder)));
        folders
    }

    /// The nearest `zeromind.toml`, if its world is on this service.
    pub fn file(&self) -> Result<Option<ProjectFile>> {
        let file = ProjectFile::nearest(&self.folder)?.filter(|file| file.local == self.is_local);
        file.map(|file| file.with_binding(&self.bindings)).transpose()
    }

    /// The nearest `zeromind.toml`, if its world is on the other service.
    pub(crate) fn file_for_other_service(&self) -> Option<ProjectFile> {
        ProjectFile::nearest(&self.folder).ok()?.filter(|file| file.local != self.is_local)
    }

    /// The world that `zeromind.toml` names, or else the one last attached here.
    pub fn last_world(&self) -> Option<Destination> {
        let Some(file) = self.file().ok().flatten() else { return self.remembered_world() };
        let branch = file.branch.or_else(|| self.remembered_branch(&file.world));
        // A stranger's file may give one of the user's worlds any name.
        Some(Destination { guid: file.world, name: file.name.filter(|_| file.is_bound), branch })
    }

    /// What to tell a user who has chosen `world` for commands, where `zeromind.toml` outranks that.
    pub fn notice_of_other_world(&self, world: &Destination) -> Option<String> {
        let file = self.file().ok()?.filter(|file| !file.names(world, self.is_local))?;
        let named = excerpt(file.name.as_ref().unwrap_or(&file.world), 80);
        Some(format!(
            "Commands here still go to {named:?}, which {PROJECT_FILE} names. Give them --world."
        ))
    }

    pub(crate) fn remembered_world(&self) -> Option<Destination> {
        Some(self.memory()).filter(|memory| !memory.is_detached)?.world
    }

    /// The branch of this world that calls keep to here, unless they name one.
    pub fn remembered_branch(&self, guid: &str) -> Option<String> {
        self.memory().branches.remove(guid)
    }

    /// A command's `--branch` does not change a branch that is remembered already.
    pub(crate) fn remember_first_branch(&self, Destination { guid, branch, .. }: Destination) {
        if let Some(branch) = branch.filter(|_| self.remembered_branch(&guid).is_none()) {
            self.update(|memory| _ = memory.branches.insert(guid, branch));
        }
    }

    pub(crate) fn is_detached(&self) -> bool {
        self.memory().is_detached
    }

    /// `None` says that the world is detached.
    pub fn remember_world(&self, world: Option<Destination>) {
        self.update(|memory| {
            let branch = world.clone().and_then(|world| Some((world.guid, world.branch?)));
            memory.branches.extend(branch);
            (memory.is_detached, memory.world) = (world.is_none(), world);
        });
    }

    pub(crate) fn flagged_world(&self) -> Option<String> {
        self.memory().flagged_world
    }

    pub(crate) fn remember_flagged_world(&self, name_or_guid: String) {
        if self.flagged_world().as_ref() != Some(&name_or_guid) {
            self.update(|memory| memory.flagged_world = Some(name_or_guid));
        }
    }

    pub(crate) fn note_failed_connect(&self) {
        self.update(|memory| memory.is_detached = true);
    }

    /// From now on, no command here takes whichever engine is free.
    pub(crate) fn note_start_of_connect(&self) {
        let ProjectMemory { world, is_detached, .. } = self.memory();
        if world.is_none() && !is_detached {
            self.update(|memory| memory.is_detached = memory.world.is_none());
        }
    }

    pub(crate) fn forget_world(&self, guid: &str) {
        if self.is_in_use() {
            self.update(|memory| {
                memory.is_detached |= memory.world.take_if(|world| world.guid == guid).is_some()
            });
        }
    }

    /// Whether a world was ever attached here.
    pub(crate) fn is_in_use(&self) -> bool {
        self.file.exists()
    }

    pub(crate) fn checkpoint(&self) -> Option<Checkpoint> {
        self.memory().checkpoint
    }

    pub(crate) fn save_checkpoint(&self, checkpoint: Checkpoint) {
        if self.is_in_use() {
            self.update(|memory| memory.checkpoint = Some(checkpoint));
        }
    }

    /// The ids of the watchers that were started here, and that no hook has reported.
    pub(crate) fn watchers(&self) -> impl Iterator<Item = String> {
        let marks = fs::read_dir(self.marks()).into_iter().flatten().flatten();
        marks.filter_map(|mark| mark.file_name().into_string().ok())
    }

    pub(crate) fn remember_watcher(&self, id: &str) {
        files::open_private(&self.marks().join(id)).or_log("note a watcher for the hooks");
    }

    /// False if another process was first.
    pub(crate) fn forget_watcher(&self, id: &str) -> bool {
        fs::remove_file(self.marks().join(id)).is_ok()
    }

    pub(crate) fn forget_old_watchers(&self) {
        files::sweep::day_old(&self.marks());
    }

    /// An empty file for each watcher, so that servers and hooks need no lock between them.
    fn marks(&self) -> PathBuf {
        self.file.with_extension("watchers")
    }

    fn memory(&self) -> ProjectMemory {
        disk::read_json(&self.file).unwrap_or_default()
    }

    /// A call does not fail because it could not be remembered.
    fn update(&self, change: impl FnOnce(&mut ProjectMemory)) {
        // Hooks and other windows change the same file. If one is stuck, ours is the newer change.
        let _turn = files::lock(&files::folder_of(&self.file).with_extension("lock"), LOCK_TIMEOUT);
        let mut memory = self.memory();
        if memory.version <= FORMAT_VERSION {
            change(&mut memory);
            memory.version = FORMAT_VERSION;
            disk::write_json(&self.file, &memory).or_log("save the project's memory");
        }
    }
}
