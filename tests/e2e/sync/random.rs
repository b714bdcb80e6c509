//! Users and agents at random, with syncs that are killed on the way. Every version can still be had,
//! unless someone who had it saved over it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use super::{Rig, on_every_service, rig::Files};
use crate::support::{HANG_TIMEOUT, number_from_env};

on_every_service!(no_version_is_ever_lost);

#[cfg(unix)]
#[tokio::test]
#[ignore = "tests/exfat/run mounts the disk for it"]
async fn on_exfat_no_version_is_ever_lost() {
    no_version_is_ever_lost(Rig::local().await.on_exfat()).await;
    no_version_is_ever_lost(Rig::relayed().await.on_exfat()).await;
}

const PATHS: [&str; 7] = ["a.txt", "A.txt", "b.luau", "d/e", "d/f", "D/g", "g/h/i"];

type Version = Vec<u8>;

/// Where someone works, and also the caller whose steps that makes in the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    World,
    Folder,
    SecondFolder,
}

struct Model {
    rig: Rig,
    random: fastrand::Rng,
    owed: BTreeSet<Version>,
    /// To put another file where one has deleted a version is to save over that.
    deleted: BTreeMap<(Place, String), Vec<Version>>,
    /// What each caller's own calls have left at a path of the world.
    produced: BTreeSet<(Place, String, Option<Version>)>,
    second_folder: Option<String>,
    /// Empty worlds that have taken a name of ours.
    namesakes: Vec<String>,
    has_backup: bool,
    /// What syncs that ran to their end have sent from the first folder since then.
    synced_since_backup: BTreeSet<String>,
    usual_time: Duration,
    /// The rarer things that have happened.
    seen: BTreeSet<&'static str>,
}

async fn no_version_is_ever_lost(rig: Rig) {
    let seed = number_from_env("ZEROMIND_SOAK_SEED", 1) as u64;
    let started = Instant::now();
    rig.start_with(&[("m/1", "stays"), ("m/2", "stays"), ("m/3", "stays")]).await;
    #[cfg(unix)]
    rig.home.commit();
    let (owed, deleted, second_folder, namesakes, has_backup, seen) = Default::default();
    let produced = rig
        .folder()
        .into_iter()
        .map(|(path, version)| (Place::Folder, path, Some(version)))
        .collect();
    let (random, usual_time) = (fastrand::Rng::with_seed(seed), started.elapsed());
    let mut model = Model {
        rig,
        random,
        owed,
        deleted,
        produced,
        second_folder,
        namesakes,
        has_backup,
        synced_since_backup: BTreeSet::new(),
        usual_time,
        seen,
    };
    let (turns, is_local) = (number_from_env("ZEROMIND_SYNC_TURNS", 36), model.rig.is_local());
    let on_local = ["restore", "undo", "world renamed"].into_iter().filter(|_| is_local);
    let events = BTreeSet::from_iter(
        ["kill", "save during a sync", "second folder"].into_iter().chain(on_local),
    );
    for turn in 0.. {
        // Where a kill lands depends on timing, and so does all that follows it. So no seed
        // guarantees an event, and the run goes on until it has had them all.
        let missing = Vec::from_iter(events.difference(&model.seen));
        if turn >= turns && missing.is_empty() {
            break;
        }
        assert!(turn < turns + 100, "seed {seed} had no {missing:?}");
        // The rarest events are not left to chance alone.
        match (turn, is_local) {
            (3, _) => model.copy_or_rename_second_folder().await,
            (6, true) => model.rename_world().await,
            (9 | 14, true) => model.back_up_or_restore().await,
            (12, true) => model.write_and_undo().await,
            _ => {}
        }
        for _ in 0..model.random.usize(1..5) {
            model.act().await;
            model
                .assert_nothing_is_lost(&format!("seed {seed}, before the sync of turn {turn}"))
                .await;
        }
        model.sync(turn % 3 != 0).await;
        model.assert_nothing_is_lost(&format!("seed {seed}, turn {turn}")).await;
    }
    let rig = &mut model.rig;
    // A disk that ignores case cannot hold both spellings.
    rig.sh("rm -rf A.txt D a.txt d").await;
    rig.sync(&["--prefer", "folder"]).await.exits(0);
    rig.assert_both_have(&rig.folder()).await;
    for name in &model.namesakes {
        assert_eq!(
            rig.run_in("", &["bash", "--local", "--world", name, "-c", "ls"]).await.exits(0).stdout,
            ""
        );
    }
}

fn differences<'f>(before: &'f Files, after: &'f Files) -> BTreeSet<&'f String> {
    before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect()
}

/// A sync may remove the file's folder once that is empty, and exfat-fuse remembers a deleted name for a second.
fn create(file: &Path, make: impl Fn() -> io::Result<()>) {
    let started = Instant::now();
    while let Err(error) = fs::create_dir_all(file.parent().unwrap()).and_then(|()| make()) {
        assert!(started.elapsed() < HANG_TIMEOUT, "{file:?}: {error}");
    }
}

impl Model {
    /// In the spelling that the disk lists, as an editor would open it. exfat-fuse caches each spelling apart.
    fn file(&self, place: Place, path: &str) -> PathBuf {
        path.split('/').fold(self.rig.home.path(self.folder(place)), |folder, name| {
            let listed: Vec<_> = fs::read_dir(&folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name())
                .collect();
            let is_alias = listed.iter().all(|other| other != name) && folder.join(name).exists();
            let spelling =
                listed.into_iter().find(|other| is_alias && other.eq_ignore_ascii_case(name));
            folder.join(spelling.unwrap_or(name.into()))
        })
    }

    fn folder(&self, place: Place) -> String {
        self.second_folder
            .clone()
            .filter(|_| place == Place::SecondFolder)
            .unwrap_or("project".into())
    }

    fn any_folder(&mut self) -> Place {
        if self.second_folder.is_some() && self.random.usize(..3) == 0 {
            Place::SecondFolder
        } else {
            Place::Folder
        }
    }

    fn any_path(&mut self) -> &'static str {
        PATHS[self.random.usize(..PATHS.len())]
    }

    fn new_version(&mut self) -> Version {
        let version = [&[0xff][..], &self.random.u64(..).to_le_bytes()].concat();
        self.owed.insert(version.clone());
        version
    }

    async fn files_at(&mut self, place: Place) -> Files {
        if place == Place::World {
            self.rig.world().await
        } else {
            self.rig.own_files_in(&self.folder(place))
        }
    }

    async fn versions_to_be_had(&mut self) -> BTreeSet<Version> {
        let mut versions: BTreeSet<_> =
            self.rig.copies().into_iter().map(|(_, version)| version).collect();
        for place in [Place::World, Place::Folder, Place::SecondFolder] {
            versions.extend(self.files_at(place).await.into_values());
        }
        if self.rig.is_local() {
            let database = self.rig.database();
            let mut in_steps = database
                .prepare("SELECT content FROM step_entries JOIN blobs ON id = blob")
                .unwrap();
            versions.extend(in_steps.query_map([], |row| row.get(0)).unwrap().flatten());
        }
        versions
    }

    async fn assert_nothing_is_lost(&mut self, moment: &str) {
        let there = self.versions_to_be_had().await;
        // The harness shows this only if the test fails.
        println!("{moment}: the folder has {:02x?}", self.rig.folder());
        assert_eq!(self.owed.difference(&there).next().map(hex::encode), None, "{moment}");
    }

    async fn act(&mut self) {
        let (place, is_local) = (
            if self.random.bool() { Place::World } else { self.any_folder() },
            self.rig.is_local(),
        );
        match self.random.usize(..40) {
            0 | 12 => self.copy_or_rename_second_folder().await,
            1 | 13 if is_local => self.rename_world().await,
            2 | 14 | 15 if is_local => self.back_up_or_restore().await,
            3..8 if is_local => {
                let is_undo = self.random.usize(..3) > 0;
                self.undo_or_redo(place, is_undo).await;
            }
            #[cfg(unix)]
            8..12 => {
                let before = self.rig.folder();
                self.use_git();
                self.note_edits(Place::Folder, &before).await;
            }
            _ => {
                let before = self.files_at(place).await;
                self.edit(place, &before).await;
                self.note_edits(place, &before).await;
            }
        }
    }

    async fn edit(&mut self, place: Place, files: &Files) {
        let (path, other, kind) = (self.any_path(), self.any_path(), self.random.usize(..4));
        let [file, other_file] = [path, other].map(|path| self.file(place, path));
        println!("edit {kind} of {path}, or to {other}, in {place:?}");
        match (kind, files.contains_key(path), place) {
            (0, true, Place::World) => _ = self.rig.sh(&format!("rm {path}")).await,
            (0, true, _) => fs::remove_file(file).unwrap(),
            (1, true, Place::World) if path != other => {
                self.rig.sh(&format!("mkdir -p $(dirname {other}); mv {path} {other}")).await;
            }
            (1, true, _) if path != other => {
                create(&other_file, || fs::rename(&file, &other_file));
            }
            _ => {
                let version = self.new_version();
                if place == Place::World {
                    self.rig.write(path, version).await
                } else {
                    create(&file, || fs::write(&file, &version))
                }
            }
        }
    }

    #[cfg(unix)]
    fn use_git(&mut self) {
        let home = &self.rig.home;
        match self.random.usize(..4) {
            0 => home.commit(),
            1 => _ = home.git(&["clean", "--force", "-d"]),
            2 => _ = home.git(&["reset", "--hard"]),
            _ => {
                let commits = home.git(&["rev-list", "--reflog"]);
                let commit = self.random.choice(commits.lines().collect::<Vec<_>>()).unwrap();
                home.git(&["checkout", "--quiet", "--force", commit]);
            }
        }
    }

    /// Forgives what the user has saved over, and what the user has deleted the last instance of.
    async fn note_edits(&mut self, place: Place, before: &Files) {
        let (after, there) = (self.files_at(place).await, self.versions_to_be_had().await);
        for path in differences(before, &after) {
            let gone = self.deleted.entry((place, path.clone())).or_default();
            gone.extend(before.get(path).cloned());
            self.owed.retain(|version| {
                !gone.contains(version) || (!after.contains_key(path) && there.contains(version))
            });
            if place == Place::World {
                self.produced.insert((place, path.clone(), after.get(path).cloned()));
            }
        }
    }

    async fn copy_or_rename_second_folder(&mut self) {
        self.seen.insert("second folder");
        let name = format!("second-{}", self.random.u32(..));
        if let Some(old) = self.second_folder.replace(name.clone()) {
            return fs::rename(self.rig.home.path(old), self.rig.home.path(name)).unwrap();
        }
        for (path, content) in self.rig.files_in("project") {
            self.rig.home.write(&format!("{name}/{path}"), content);
        }
        let (world, version) = (self.rig.world().await, self.new_version());
        self.rig.home.write(&format!("{name}/m/second"), version);
        self.rig.run_in(&name, &["sync", "--prefer", "folder"]).await.exits(1);
        assert_eq!(self.rig.world().await, world);
    }

    async fn rename_world(&mut self) {
        let (guid, new) = (self.rig.guid.clone(), format!("world-{}", self.random.u32(..)));
        let old: String = self
            .rig
            .database()
            .query_row("SELECT name FROM worlds WHERE guid = ?", [&guid], |row| row.get(0))
            .unwrap();
        self.rig.call("world_rename", json!({ "guid": guid, "new_name": new })).await;
        self.rig.call("world_create", json!({ "name": old })).await;
        self.namesakes.push(old);
        self.seen.insert("world renamed");
    }

    /// Whoever restores a database gives up what only the database had.
    async fn back_up_or_restore(&mut self) {
        self.has_backup = !self.has_backup;
        if self.has_backup {
            self.synced_since_backup.clear();
            return self.rig.back_up_database();
        }
        let world = self.rig.world().await;
        self.rig.restore_database();
        self.seen.insert("restore");
        self.namesakes.clear();
        let there = self.versions_to_be_had().await;
        self.owed.retain(|version| there.contains(version));
        // A copy would excuse it, but the folder must not be rolled back either.
        let (before, restored) = (self.rig.folder(), self.rig.world().await);
        self.rig.sync(&["--only", "down"]).await;
        let after = self.rig.folder();
        for path in differences(&before, &after)
            .into_iter()
            .filter(|path| self.synced_since_backup.contains(*path))
        {
            assert!(
                before.get(path) != world.get(path) || world.get(path) == restored.get(path),
                "{path} was rolled back"
            );
        }
    }

    async fn write_and_undo(&mut self) {
        let (before, version) = (self.rig.world().await, self.new_version());
        self.rig.write("m/undone", version).await;
        self.note_edits(Place::World, &before).await;
        self.undo_or_redo(Place::World, true).await;
    }

    async fn undo_or_redo(&mut self, place: Place, is_undo: bool) {
        let before = self.rig.world().await;
        let command = if is_undo { "zm undo; true" } else { "zm redo; true" };
        match place {
            Place::World => _ = self.rig.sh(command).await,
            _ => _ = self.rig.bash(command).await.exits(0),
        }
        let (after, caller) = (self.rig.world().await, place.min(Place::Folder));
        for path in differences(&before, &after) {
            self.seen.insert("undo");
            let own = if is_undo { &before } else { &after };
            assert!(
                self.produced.contains(&(caller, path.clone(), own.get(path).cloned())),
                "{command} changed another's {path}"
            );
        }
    }

    async fn sync(&mut self, may_kill: bool) {
        let (place, mut args) = (self.any_folder(), vec!["sync"]);
        args.extend(
            [&[][..], &[], &["--prefer", "folder"], &["--prefer", "world"]][self.random.usize(..4)],
        );
        let guid = if self.rig.is_local() { self.rig.guid.clone() } else { "wld_snow".into() };
        if place == Place::SecondFolder {
            args.extend(["--world", &guid]);
        }
        println!("{args:?} in {place:?}");
        let before = self.rig.world().await;
        let saver = if self.random.usize(..3) == 0 {
            Some(self.save_meanwhile(place, &before).await)
        } else {
            None
        };
        let mut command = tokio::process::Command::from(self.rig.zeromind(&args));
        command
            .current_dir(self.rig.home.path(self.folder(place)))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let (started, mut sync) = (Instant::now(), command.spawn().unwrap());
        // The transfers are in the later part of a run.
        let patience =
            self.usual_time.mul_f64(if may_kill { 0.5 + self.random.f64() / 2.0 } else { 1000.0 });
        if let Ok(status) = tokio::time::timeout(patience, sync.wait()).await {
            assert!(matches!(status.unwrap().code(), Some(0 | 1)));
            self.usual_time = started.elapsed();
        } else {
            sync.kill().await.unwrap();
            self.seen.insert("kill");
            self.rig.quiet().await;
        }
        if let Some(saver) = saver {
            saver.join().unwrap();
        }
        let after = self.rig.world().await;
        if place == Place::Folder && !may_kill {
            self.synced_since_backup.extend(differences(&before, &after).into_iter().cloned());
        }
        self.produced.extend(
            differences(&before, &after)
                .into_iter()
                .map(|path| (place, path.clone(), after.get(path).cloned())),
        );
    }

    /// The save may come before the world's version has arrived, or after it.
    async fn save_meanwhile(&mut self, place: Place, world: &Files) -> thread::JoinHandle<()> {
        self.seen.insert("save during a sync");
        let (path, folder) = (self.any_path(), self.files_at(place).await);
        let present = world
            .iter()
            .chain(&folder)
            .map(|(path, version)| (path, std::slice::from_ref(version)));
        let deleted = self
            .deleted
            .iter()
            .filter(|((at, _), _)| *at == place)
            .map(|((_, path), versions)| (path, &versions[..]));
        for (_, versions) in
            present.chain(deleted).filter(|(other, _)| other.eq_ignore_ascii_case(path))
        {
            self.owed.retain(|version| !versions.contains(version));
        }
        let (file, version) = (self.file(place, path), self.new_version());
        let delay = self.usual_time.mul_f64(0.5 + self.random.f64() / 2.0);
        thread::spawn(move || {
            thread::sleep(delay);
            // The sync may remove the file's folder, once that is empty.
            create(&file, || fs::write(&file, &version));
        })
    }
}
