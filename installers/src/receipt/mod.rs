//! The record of what we wrote. This is a stored format: later releases must read every version.

mod rebase;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::edit::{Format, Refusal, Step, markdown, normalized};
use crate::error::{At, Cause};
use crate::launch::SERVER;
use crate::onboarding::{Invocation, MARKER, OPENCODE_PLUGIN, Template};
use crate::{Error, Machine, files, stamp};

const VERSION: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    version: u32,
    /// The real path of the home that it was written in. Not every receipt of version 1 has it.
    #[serde(default)]
    home: Option<PathBuf>,
    /// By real path, so that two names of one file share a record.
    pub files: BTreeMap<PathBuf, Record>,
    /// Copies of the binary, and the harnesses that start each.
    pub programs: BTreeMap<PathBuf, BTreeSet<String>>,
    /// Folders that we created.
    pub folders: BTreeSet<PathBuf>,
    /// A project's folders that were empty before we put a file in them. Its others go with their last file.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub empty_folders: BTreeSet<PathBuf>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The name of the backup from before our first write; none if we created the file.
    pub original: Option<String>,
    pub created: bool,
    /// The file's digest after our last write, as long as all changes since `original` were ours.
    pub written: Option<String>,
    /// The folder that the harness creates to lock the file.
    pub lock: Option<PathBuf>,
    /// The project that the file belongs to; none for a file of the user's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<PathBuf>,
    /// Whether a guide came with `--project`, and so is the team's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_shared: bool,
    pub claims: Vec<Claim>,
}

/// A part of a file, which stays until the last of its harnesses leaves.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub harnesses: BTreeSet<String>,
    pub part: Part,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Part {
    Entry(Entry),
    Hooks(Hooks),
    /// The text between our markers in a file of the user's.
    Block(Prose),
    /// A file that is ours as a whole.
    File(Prose),
    /// The correction of what the TypeScript package left. It is undone only with the whole file.
    Repair(Repaired),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub format: Format,
    pub at: Vec<Step>,
    /// The fields that we set; any other in the entry is the user's.
    pub value: Value,
    /// How many steps of `at` the file had before. We added the containers below them.
    pub found: usize,
    /// The entry that was there before ours, to be put back. It may hold secrets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub displaced: Option<Value>,
}

/// A group for each event, with one hook in it. `program` is none where they rely on `PATH`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hooks {
    pub groups: Vec<Entry>,
    pub program: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Prose {
    pub template: String,
    pub digest: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invocation: Option<Invocation>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Repaired {
    pub summary: String,
}

impl Entry {
    pub fn new(format: Format, at: Vec<Step>, value: Value) -> Self {
        Self { format, at, value, found: 0, displaced: None }
    }
}

impl Prose {
    /// For a guide that the receipt lacks. Only its stamp can show that it is unedited.
    pub fn unrecorded(template: &Template) -> Self {
        Self { template: template.name.into(), digest: String::new(), invocation: None }
    }

    /// A template's record, and its text.
    pub fn of(template: &Template, invocation: Option<Invocation>) -> (Self, String) {
        let text = template.render(invocation.as_ref());
        (Self { template: template.name.into(), digest: files::digest(&text), invocation }, text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Program,
    /// The link that puts the copy of the program on `PATH`.
    Link,
    Server,
    Onboarding,
    Hooks,
    /// The service's host, among those that the harness's sandbox allows.
    Sandbox,
    /// A script that starts a turn when a watcher ends.
    Waker,
    /// A file without which our entry would make the harness less safe.
    Safeguard,
    /// Something that the TypeScript package left wrong.
    Repair,
}

impl Part {
    pub fn entries(&mut self) -> &mut [Entry] {
        match self {
            Self::Entry(entry) => std::slice::from_mut(entry),
            Self::Hooks(hooks) => &mut hooks.groups,
            _ => &mut [],
        }
    }

    /// The user may have added a comment to strict JSON, and taking our part out must still work.
    pub fn allowing_comments(mut self) -> Self {
        let strict = self.entries().iter_mut().filter(|it| it.format == Format::Json);
        strict.for_each(|it| it.format = Format::Jsonc);
        self
    }

    /// Whether `prose` is as we wrote it here, or as any release would write it.
    pub fn is_unedited(&self, prose: &str) -> bool {
        let (Self::Block(written) | Self::File(written)) = self else { return false };
        files::digest(prose) == written.digest || stamp::read(prose).is_some()
    }

    /// What `text` holds in the place of a block or a whole file.
    pub fn prose_in(&self, text: &str) -> Result<Option<String>, Refusal> {
        match self {
            Self::Block(_) => markdown::get(text),
            Self::File(_) => Ok(Some(normalized(text))),
            _ => Ok(None),
        }
    }

    /// Whether a file with this text has something in this part's place.
    pub fn is_in(&self, text: &str) -> bool {
        match self {
            Self::Entry(entry) => {
                entry.format.get(text, &entry.at).is_ok_and(|lookup| lookup.value.is_some())
            }
            Self::Block(_) | Self::File(_) => {
                self.prose_in(text).is_ok_and(|prose| prose.is_some())
            }
            Self::Hooks(_) | Self::Repair(_) => text.contains(SERVER),
        }
    }

    pub fn subject(&self) -> Subject {
        match self {
            Self::Entry(entry) if entry.value.is_object() => Subject::Server,
            Self::Entry(entry) if entry.at.first() == Some(&"sandbox".into()) => Subject::Sandbox,
            Self::File(prose) if prose.template == OPENCODE_PLUGIN.name => Subject::Waker,
            Self::File(prose) if prose.template == MARKER.name => Subject::Safeguard,
            Self::Entry(_) | Self::Block(_) | Self::File(_) => Subject::Onboarding,
            Self::Hooks(_) => Subject::Hooks,
            Self::Repair(_) => Subject::Repair,
        }
    }

    pub fn is_in_place_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Entry(ours), Self::Entry(theirs)) => ours.at == theirs.at,
            (Self::Hooks(_), Self::Hooks(_))
            | (Self::Block(_), Self::Block(_))
            | (Self::File(_), Self::File(_)) => true,
            (Self::Repair(ours), Self::Repair(theirs)) => ours == theirs,
            _ => false,
        }
    }
}

impl Receipt {
    pub fn path(config_dir: &Path) -> PathBuf {
        config_dir.join("setup-receipt.json")
    }

    pub fn backups(config_dir: &Path) -> PathBuf {
        config_dir.join("backups")
    }

    /// The receipt, with its paths as they are in this home now.
    pub fn load(machine: &Machine) -> Result<Self, Error> {
        let path = Self::path(&machine.config_dir);
        let stored = match files::read(&path).at(&path)? {
            Some(text) => Self::parse(text.trim_start_matches('\u{feff}')).at(&path)?,
            None => Self { version: VERSION, ..Self::default() },
        };
        Ok(stored.rebased(machine))
    }

    /// Fails for a receipt that could not be loaded again.
    pub fn to_text(&self) -> Result<String, Cause> {
        let text = serde_json::to_string_pretty(self).map_err(|_| Cause::NotUnicode)?;
        Self::parse(&text).map_err(|_| Cause::Unrecordable)?;
        Ok(text)
    }

    fn parse(text: &str) -> Result<Self, Cause> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let damaged = |error: serde_json::Error| Cause::DamagedReceipt(error.line());
        match serde_json::from_str::<Versioned>(text).map_err(damaged)?.version {
            newer if newer > VERSION => Err(Cause::NewerReceipt(newer)),
            _ => serde_json::from_str(text).map_err(damaged),
        }
    }

    /// The ids of the harnesses that have a claim, or that start a copy of the program.
    pub fn harnesses(&self) -> BTreeSet<String> {
        let claims = self.files.values().flat_map(|record| &record.claims);
        let users = claims.map(|claim| &claim.harnesses).chain(self.programs.values());
        users.flatten().cloned().collect()
    }

    /// Keeps `record`, or forgets the file when nothing in it is ours any more.
    pub fn record(&mut self, real_path: &Path, record: Record) {
        if record.claims.is_empty() {
            self.files.remove(real_path);
        } else {
            self.files.insert(real_path.into(), record);
        }
    }
}
