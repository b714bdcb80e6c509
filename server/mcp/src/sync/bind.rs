//! Finds out how a folder stands to a destination, and binds it.

use std::path::{Path, PathBuf};

use zeromind_common::{
    OrLog,
    files::{self, Access},
};

use super::git::Checkout;
use super::reconcile::Standing;
use super::state::folder_in_header;
use crate::base::{
    Binding, Bindings, Destination, Failure, FolderIdentity, PROJECT_FILE, ProjectFile, Result,
    Settings, digest, fail, failure, random_id,
};

/// A folder and a destination, which may or may not be bound yet.
#[derive(Clone)]
pub(super) struct Pairing {
    pub root: PathBuf,
    pub destination: Destination,
    /// Where records, locks and copies are kept.
    pub store: PathBuf,
    is_local: bool,
    bindings: Bindings,
}

pub(super) struct Relation {
    pub file: Option<ProjectFile>,
    pub standing: Standing,
    /// The binding's, or the one that it will have.
    pub id: String,
    binding: Option<Binding>,
}

impl Relation {
    pub fn bound_name(&self) -> Option<&String> {
        self.binding
            .as_ref()
            .filter(|_| self.standing == Standing::Bound)?
            .destination
            .name
            .as_ref()
    }
}

impl Pairing {
    pub fn new(settings: &Settings, root: PathBuf, destination: Destination) -> Self {
        let destination =
            Destination { branch: Some(destination.branch_or_main().into()), ..destination };
        let (store, bindings) = (settings.config_dir.join("sync"), Bindings::new(settings));
        Self { root, destination, store, is_local: settings.service().is_local, bindings }
    }

    pub fn record_of(&self, id: &str) -> PathBuf {
        self.store.join(format!("{id}.jsonl"))
    }

    /// If the user `names_world`, a binding to it holds whatever `zeromind.toml` has come to say.
    pub fn relation(&self, names_world: bool) -> Result<Relation> {
        let (file, destination) = (ProjectFile::in_folder(&self.root)?, &self.destination);
        let in_use = file.as_ref().filter(|file| file.local == self.is_local);
        let is_ours = |binding: &Binding| binding.destination.is_same_as(destination);
        let binding = self.bindings.of_folder(&self.root)?;
        let binding = binding.filter(|binding| {
            in_use.is_some_and(|file| file.upholds(binding) || (names_world && is_ours(binding)))
        });
        if let Some(id) =
            binding.as_ref().filter(|binding| is_ours(binding)).map(|binding| binding.id.clone())
        {
            return Ok(Relation { file, standing: Standing::Bound, id, binding });
        }
        let is_named =
            binding.is_none() && in_use.is_some_and(|file| file.names(destination, self.is_local));
        let earlier_id = is_named.then(|| self.id_of_earlier_release()).flatten();
        let is_elsewhere =
            |file: &ProjectFile| binding.is_some() || !file.is_for(destination, self.is_local);
        let rival = self.bindings.other_folder_of(destination, &self.root)?;
        let is_worktree = Checkout::at(&self.root).is_linked_worktree();
        // A record of version 1 may be of a second folder that was bound without asking.
        let standing = match earlier_id {
            Some(_) if rival.is_none() && !is_worktree => Standing::Bound,
            _ => Standing::Unbound {
                leaves_another: earlier_id.is_none() && file.as_ref().is_some_and(is_elsewhere),
                is_new_project: file.is_none(),
                rival,
                is_worktree,
            },
        };
        Ok(Relation { file, standing, id: earlier_id.unwrap_or_else(random_id), binding })
    }

    /// A record of version 1 was named after its folder's path. A musl build knew no folder's time of creation.
    fn id_of_earlier_release(&self) -> Option<String> {
        let (Destination { guid, .. }, branch) =
            (&self.destination, self.destination.branch_or_main());
        let id =
            digest(format!("{} {guid} {branch} {}", self.bindings.service, self.root.display()));
        let (recorded, folder) =
            (folder_in_header(&self.record_of(&id))?, FolderIdentity::of(&self.root)?);
        let spelled = |created| {
            if cfg!(unix) {
                format!("{:?}", (created, folder.inode))
            } else {
                format!("{created:?}")
            }
        };
        [folder.created, None]
            .into_iter()
            .any(|created| digest(spelled(created)) == recorded)
            .then_some(id)
    }

    /// Makes the binding, or brings it up to date with a folder or a world that was renamed.
    pub fn bind(&self, Relation { file, standing, id, binding }: &Relation) -> Result<()> {
        let failed = |error| Failure::file(&self.root, error);
        let is_upheld = file
            .as_ref()
            .zip(binding.as_ref())
            .is_some_and(|(file, binding)| file.upholds(binding));
        let is_new = *standing != Standing::Bound || !is_upheld;
        if is_new {
            files::create_folder(&self.root, Access::Usual).map_err(failed)?;
            if !file.as_ref().is_some_and(|file| self.may_keep(file, binding.as_ref())) {
                ProjectFile::record(&self.root, &self.destination, self.is_local)?;
            }
        }
        let folder = FolderIdentity::of(&self.root)
            .ok_or_else(|| failed(std::io::ErrorKind::NotFound.into()))?;
        let is_current = |known: &Binding| {
            known.folder == folder && known.destination.name == self.destination.name
        };
        if !is_new && binding.as_ref().is_some_and(is_current) {
            return Ok(());
        }
        let file = ProjectFile::in_folder(&self.root)?
            .ok_or_else(|| failure!(Refused, "{PROJECT_FILE} is gone.", "Sync again."))?;
        let (service, destination) = (self.bindings.service.clone(), self.destination.clone());
        let binding = Binding {
            id: id.clone(),
            folder,
            service,
            destination,
            in_project_file: file.world_and_branch(),
        };
        for ended in self.bindings.save(binding)? {
            files::remove(&self.record_of(&ended)).or_log("remove the record of an earlier sync");
        }
        Ok(())
    }

    /// Whether `zeromind.toml` stays as it is. It is committed, so a local world that belongs to one
    /// teammate or to a second checkout is not written into it.
    fn may_keep(&self, file: &ProjectFile, earlier: Option<&Binding>) -> bool {
        let (checkout, has_files_world) = (Checkout::at(&self.root), |binding: &Binding| {
            file.names(&binding.destination, self.is_local)
        });
        let is_second_clone = || {
            let mut others = self
                .bindings
                .all()
                .into_iter()
                .flatten()
                .filter(|other| Path::new(&other.folder.path) != self.root);
            !earlier.is_some_and(has_files_world)
                && others.any(|other| has_files_world(&other))
                && checkout.tracks(PROJECT_FILE)
        };
        (file.is_for(&self.destination, self.is_local) && earlier.is_none())
            || (file.local && self.is_local && (checkout.is_linked_worktree() || is_second_clone()))
    }

    /// A world's files, copied into its own folder, would be committed twice and then drift apart.
    pub fn check_is_no_nested_copy(&self) -> Result<()> {
        let around = ProjectFile::nearest(self.root.parent().unwrap_or(Path::new("")))?;
        let Some(around) = around.map(|file| file.with_binding(&self.bindings)).transpose()? else {
            return Ok(());
        };
        if around.is_for(&self.destination, self.is_local) && !self.root.join(".git").exists() {
            let (inner, outer) = (self.root.display(), around.folder.display());
            fail!(
                Refused,
                "{inner} is inside {outer}, which is already synced with that world.",
                "Sync that folder. For a second copy, name a folder outside it."
            );
        }
        Ok(())
    }
}
