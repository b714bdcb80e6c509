//! What is asked of one file, whatever that file holds by the time the request is applied.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde_json::Value;
use zeromind_common::files::Access;

use super::{Change, Effect};
use crate::error::Cause;
use crate::legacy::Repair;
use crate::receipt::Part;
use crate::{Scope, files};

pub struct Request {
    pub path: PathBuf,
    pub harness: String,
    pub part: Part,
    pub intent: Intent,
    pub access: Access,
    pub lock: Option<PathBuf>,
    /// The project that the file belongs to.
    pub project: Option<PathBuf>,
    /// The real folder that a project's file has to stay in, wherever its links lead.
    pub bounds: Option<PathBuf>,
    /// Whether a link leads to the project's file. Then only what the receipt knows us to have created is deleted.
    pub is_behind_link: bool,
    /// For a project's entry, the harnesses that use it now. A teammate may have removed others
    /// that the receipt still lists.
    pub entry_users: Option<BTreeSet<String>>,
    /// Whether a guide is the team's.
    pub is_shared: bool,
    /// The entry with the user's additions, which is written where `part` is only recorded.
    pub whole_entry: Option<Value>,
}

pub enum Intent {
    /// Writes the part, and records it. `text` is that of a block or a whole file or, for an entry,
    /// what a new file starts with. `force` replaces what is not ours, and adds hooks that are missing.
    Put {
        text: String,
        force: bool,
    },
    /// Rewrites a guide or hooks where they are there and unedited. It records nothing new.
    Refresh {
        text: String,
    },
    /// Sets these fields of an entry that an install may rewrite. It records nothing new.
    Amend(Value),
    Repair(Repair),
    /// Removes the part, unless a harness other than these has claimed it since the plan was made.
    Remove {
        claimants: BTreeSet<String>,
    },
    /// Removes the part if it is as we wrote it, and always keeps a backup.
    RemoveIfUnedited,
    /// Drops the harness's claim and leaves the file as it is, for this reason.
    Forget(Effect),
}

impl Request {
    pub fn scope(&self) -> Scope {
        if self.project.is_some() { Scope::Project } else { Scope::User }
    }

    pub fn check_bounds(&self, real_path: &Path, change: &Change) -> Result<(), Cause> {
        let is_within =
            self.bounds.as_ref().is_none_or(|bounds| files::is_within(real_path, bounds));
        if is_within || change.before == change.after {
            return Ok(());
        }
        Err(Cause::LeavesProject(real_path.into()))
    }
}
