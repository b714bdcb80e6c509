//! Lists the folder's files, each with its hash.

mod by_git;

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::{File, Metadata},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::ErrorKind,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use zeromind_common::{
    Environment,
    files::{Access, Staged},
    secrets::Places,
};

use super::content::{Hash, MAX_FILE_MIB, examine};
use super::git::Checkout;
use super::listing::{Base, FolderFile, FolderListing, Stamp, Synced};
use super::rules::{Exclusion, Rules};
use super::walk::{GitRule, Inclusion, Walk, Walked};
use super::{has_any_at, links, names, prefixes, swap};
use crate::base::{Failure, PROJECT_FILE, ProjectFile, Result};

/// A watch leaves a file of this size alone until it has been the same for a while, and one that
/// has been emptied for a moment, since many programs save by emptying a file first.
const LARGE_BYTES: u64 = 1 << 20;
const LARGE_FILE_PAUSE: Duration = Duration::from_secs(1);
const EMPTIED_FILE_PAUSE: Duration = Duration::from_millis(300);

pub(super) struct Folder {
    pub root: PathBuf,
    pub rules: Rules,
    pub places: Places,
}

#[derive(Clone, Copy)]
pub(super) struct ScanRequest<'a> {
    /// A file whose stamp is known here is not read. It is asked for late, since it may still be loading.
    pub base: &'a dyn Fn() -> &'a Base,
    /// The world's files, if they are known. Those that git ignores are looked for too.
    pub world: &'a BTreeMap<String, Hash>,
    pub only: Option<&'a [String]>,
    pub waits_for_writers: bool,
}

#[derive(Default)]
pub(super) struct Scan {
    pub listing: FolderListing,
    /// Those that were entered.
    pub folders: Vec<PathBuf>,
    /// What a sync that was killed has left.
    pub leftovers: Vec<PathBuf>,
    /// Whether a world's files could change what is listed, since some line ends were converted.
    pub has_converted: bool,
    /// The files and folders whose names the disk spells otherwise than a world does.
    spellings: HashMap<String, PathBuf>,
}

impl Folder {
    pub fn new(root: PathBuf, file: Option<&ProjectFile>) -> Result<Self> {
        let places = Places::new(Environment::of_process(), &root);
        Ok(Self { rules: Rules::of(file)?, places, root })
    }

    pub fn scan(&self, request: ScanRequest) -> Result<Scan> {
        let (mut scan, checkout) = (Scan::default(), Checkout::at(&self.root));
        // A file that was synced under another spelling of its name is no new file.
        let respelled = LazyCell::new(|| {
            let differing = (request.base)().keys().filter(|path| names::composed(path) != **path);
            BTreeMap::from_iter(differing.map(|path| (names::composed(path).into_owned(), ())))
        });
        let is_wanted = |path: &str| {
            has_any_at((request.base)(), path)
                || has_any_at(request.world, path)
                || has_any_at(&respelled, path)
        };
        let git = GitRule { checkout: &checkout, is_wanted: &is_wanted };
        let only: Option<BTreeSet<_>> =
            request.only.map(|paths| paths.iter().flat_map(|path| prefixes(path)).collect());
        let walk = Walk::following(&self.root, &self.rules, &self.places, Some(git), only.as_ref());
        let walked: Vec<_> = walk.map_err(|error| Failure::file(&self.root, error))?.collect();
        let (base, has_modes) = ((request.base)(), self.has_modes());
        let (mut files, mut skipped, mut with_crlf, mut new) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for Walked { path, file, inclusion } in walked {
            if !path.is_ascii()
                && self.root.join(&path) != file
                && !matches!(inclusion, Inclusion::Skipped(_))
            {
                scan.spellings.insert(path.clone(), file.clone());
            }
            let exclusion = match inclusion {
                Inclusion::Folder => {
                    scan.folders.push(file);
                    continue;
                }
                Inclusion::Included { metadata, is_git_ignored } => {
                    let (synced, is_respelled) =
                        (base.get(&path), !path.is_ascii() && respelled.contains_key(&path));
                    let is_git_ignored = is_git_ignored && !is_respelled;
                    if synced.is_none_or(|synced| synced.is_held_back) && !is_respelled {
                        new.push(path.clone());
                    }
                    match self.version(&path, &file, &metadata, synced, request) {
                        Ok(None) => continue,
                        Ok(Some(ScannedVersion { hash, size, stamp, may_be_converted })) => {
                            with_crlf.extend(may_be_converted.then(|| path.clone()));
                            let is_executable = has_modes && is_executable(&metadata);
                            files.push((
                                path,
                                FolderFile { hash, size, stamp, is_executable, is_git_ignored },
                            ));
                            continue;
                        }
                        Err(exclusion) => exclusion,
                    }
                }
                Inclusion::Skipped(exclusion) => exclusion,
            };
            if swap::is_leftover(&file) { &mut scan.leftovers } else { &mut skipped }.push(file);
            scan.listing.left_out.insert(path, exclusion);
        }
        for [(path, _), _] in files.array_windows().filter(|[(a, _), (b, _)]| a == b) {
            let reason = "two files here have this name, in two of Unicode's spellings; rename one";
            scan.listing.left_out.insert(path.clone(), Exclusion::Failed(reason.into()));
        }
        scan.listing.files = files.into_iter().collect();
        scan.listing.link_targets = links::targets(&self.root, &checkout, skipped);
        self.convert_line_ends(&mut scan, &checkout, with_crlf);
        self.mark_ignored(&mut scan, new);
        by_git::leave_out_sparse(&mut scan, &checkout, base, request.only);
        Ok(scan)
    }

    /// `None` for a file that has gone meanwhile.
    fn version(
        &self,
        path: &str,
        file: &Path,
        metadata: &Metadata,
        synced: Option<&Synced>,
        request: ScanRequest,
    ) -> Result<Option<ScannedVersion>, Exclusion> {
        let stamp = stamp(metadata);
        let known = synced.filter(|synced| stamp.is_some() && synced.stamp == stamp);
        if let Some((hash, size)) = known.and_then(|known| known.hash.zip(known.size)) {
            return Ok(Some(ScannedVersion { hash, size, stamp, may_be_converted: false }));
        }
        if metadata.len() > MAX_FILE_MIB << 20 {
            return Err(Exclusion::Failed(format!("larger than {MAX_FILE_MIB} MiB")));
        }
        if request.waits_for_writers && is_being_written(metadata, synced.is_some()) {
            return Err(Exclusion::StillBeingWritten);
        }
        let examined = match File::open(file).and_then(examine) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            examined => examined.map_err(|error| Exclusion::Failed(error.to_string()))?,
        };
        let by_place = || Some(self.places.in_location(file)?.to_string());
        if let Some(reason) = examined.refusal.or_else(by_place) {
            return Err(Exclusion::Refused(reason));
        }
        // A text that the world has with CRLF stays so.
        let hash = Some(&examined.hash);
        let is_as_in_world =
            [synced.and_then(|synced| synced.hash.as_ref()), request.world.get(path)]
                .contains(&hash);
        let may_be_converted = examined.is_text_with_crlf && !is_as_in_world;
        Ok(Some(ScannedVersion {
            hash: examined.hash,
            size: examined.size,
            stamp,
            may_be_converted,
        }))
    }

    pub fn ignores_case(&self) -> bool {
        if self.root.join(PROJECT_FILE).exists() {
            return self.root.join(PROJECT_FILE.to_uppercase()).exists();
        }
        let is_found_in_capitals = |probe: Staged| {
            let name = probe.path().file_name().unwrap_or_default().to_ascii_uppercase();
            probe.path().with_file_name(name).exists()
        };
        self.probe().is_some_and(is_found_in_capitals)
    }

    /// On some disks every file counts as executable, which then says nothing.
    fn has_modes(&self) -> bool {
        let is_plain = |file: &Path| !file.metadata().as_ref().is_ok_and(is_executable);
        is_plain(&self.root.join(PROJECT_FILE))
            || self.probe().is_none_or(|probe| is_plain(probe.path()))
    }

    /// A temporary file, which shows how the folder's disk behaves.
    fn probe(&self) -> Option<Staged> {
        let folder = self.root.ancestors().find(|folder| folder.exists())?;
        Staged::beside(&folder.join(PROJECT_FILE), Access::Private).ok()
    }
}

struct ScannedVersion {
    hash: Hash,
    size: u64,
    stamp: Option<Stamp>,
    may_be_converted: bool,
}

impl Scan {
    /// Where the disk has, or would have, the file at `path`.
    pub fn file_at(&self, root: &Path, path: &str) -> PathBuf {
        let spelled = prefixes(path)
            .filter_map(|start| Some((self.spellings.get(start)?, start.len() + 1)))
            .last();
        let (start, rest) =
            spelled.map_or((root, path), |(start, end)| (start, path.get(end..).unwrap_or("")));
        let mut file = start.to_owned();
        file.extend(rest.split_terminator('/'));
        file
    }
}

fn is_being_written(metadata: &Metadata, is_synced: bool) -> bool {
    let pause = match metadata.len() {
        0 if is_synced => EMPTIED_FILE_PAUSE,
        LARGE_BYTES.. => LARGE_FILE_PAUSE,
        _ => return false,
    };
    metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age < pause))
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o111 != 0
}

/// There a file's kind makes it a program.
#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}

/// Nothing for a file so new that it could change again and keep the same time.
fn stamp(metadata: &Metadata) -> Option<Stamp> {
    let modified = metadata.modified().ok()?;
    // Programs can set the time of modification, but not this one.
    #[cfg(unix)]
    let (changed, inode) = {
        use std::os::unix::fs::MetadataExt;
        let since = Duration::new(
            metadata.ctime().try_into().ok()?,
            metadata.ctime_nsec().try_into().ok()?,
        );
        (SystemTime::UNIX_EPOCH + since, metadata.ino())
    };
    #[cfg(not(unix))]
    let (changed, inode) = (modified, 0);
    let is_coarse = changed.duration_since(SystemTime::UNIX_EPOCH).ok()?.subsec_nanos() == 0;
    let tick = Duration::from_millis(if is_coarse { 2000 } else { 50 });
    let facts = (metadata.len(), modified, changed, inode);
    (changed.elapsed().ok()? > tick)
        .then(|| BuildHasherDefault::<DefaultHasher>::new().hash_one(facts))
}
