//! One thing of ours that a harness has, or one place where it could have it.

use std::{collections::BTreeSet, path::PathBuf};

use serde_json::Value;

use crate::edit::Step;
use crate::harness::{HookCommand, OffSwitch, Site, shape::EntryKind};
use crate::launch::Command;
use crate::legacy::Repair;
use crate::onboarding::{Invocation, Template};
use crate::receipt::{Claim, Part};
use crate::{Error, Launch, Scope, Subject, files, program};

/// A thing that several harnesses read is listed once for each of them.
pub(crate) struct Found {
    /// The id of the harness that looks here. It may be one that only the receipt knows.
    pub harness: String,
    pub path: PathBuf,
    pub real_path: PathBuf,
    /// The path that the harness reads, if git checked that out as a file holding a link's target.
    pub text_link: Option<PathBuf>,
    /// Whether the project's file is reached through a link, which would dangle without it.
    pub is_behind_link: bool,
    pub scope: Scope,
    /// The real path of the project whose file this is. In the home folder, no file is a project's.
    pub project: Option<PathBuf>,
    /// The real folder that a write to a project's file has to stay in.
    pub bounds: Option<PathBuf>,
    /// Whether an install would put the thing here now.
    pub is_usual_place: bool,
    /// Where in the file it is.
    pub part: Part,
    pub thing: Thing,
    pub state: State,
    pub owner: Owner,
    /// The harnesses that would lose something without it.
    pub users: BTreeSet<String>,
    /// What this user's receipt has in that place, for whichever harnesses.
    pub claim: Option<Claim>,
    /// Whether the receipt has the file as a team's.
    pub is_recorded_as_shared: bool,
}

pub(crate) enum Thing {
    Entry(Box<ServerEntry>),
    /// A guide, its name in a list of files to load, or the script that wakes the agent.
    Guide(Guide),
    Hooks(FoundHooks),
    /// The service's host, among those that the harness's sandbox allows.
    SandboxHost,
    /// The marker that keeps a harness asking before shell commands.
    Safeguard {
        /// Whether the user has no settings of their own, so that only our entry makes it necessary.
        is_for_our_entry: bool,
    },
    /// Something that the TypeScript package may have left wrong.
    Leftover(Repair),
    /// The receipt has it, in a place that the harness does not read from this folder.
    Recorded,
}

#[derive(Clone, Debug)]
pub(crate) enum State {
    Absent,
    /// The receipt has it for this harness, and the file does not.
    Missing,
    Current,
    /// As an earlier release wrote it.
    Outdated,
    Edited,
    /// A guide that has git's conflict markers.
    Conflicted,
    Unreadable(Error),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    /// An install wrote it for this user.
    User,
    /// An install wrote it for everyone who works on the project.
    Team,
    /// No install wrote it, or someone has since made it their own.
    Handwritten,
}

pub(crate) struct ServerEntry {
    pub site: Site,
    /// The path to it within the file.
    pub at: Vec<Step>,
    /// These three are `None` where there is no entry.
    pub value: Option<Value>,
    pub kind: Option<EntryKind>,
    pub launch: Option<Launch>,
    /// The command that the receipt has in this place.
    pub recorded: Option<Launch>,
    /// These four are looked for only by a thorough survey.
    pub off_switch: Option<OffSwitch>,
    pub missing_program: Option<String>,
    /// Whether `PATH` has its program only in a folder that the project can fill.
    pub has_only_projects_program: bool,
    /// Why no entry may be written here.
    pub obstacle: Option<Error>,
}

#[derive(Clone)]
pub(crate) struct Guide {
    pub template: &'static Template,
    /// The command that it teaches, if it is for a harness with no MCP.
    pub invocation: Option<Invocation>,
    /// Whether it has a stamp, which shows that an install wrote it before anyone edited it.
    pub has_stamp: bool,
    /// Whether an install with no flag uses this scope.
    pub is_in_default_scope: bool,
}

impl Guide {
    /// Whether the command that it teaches is the copy of the program in one user's home.
    pub fn names_users_copy(&self) -> bool {
        self.invocation.as_ref().is_some_and(|taught| program::is_named_in(&taught.command))
    }
}

#[derive(Default)]
pub(crate) struct FoundHooks {
    pub commands: Vec<HookCommand>,
    /// Whether an event that the receipt has is without any hook of ours.
    pub lacks_event: bool,
    /// Looked for only by a thorough survey.
    pub lacks_program: bool,
}

impl Found {
    pub fn subject(&self) -> Subject {
        self.part.subject()
    }

    /// A file that cannot be read counts if there is a sign of us in it.
    pub fn is_present(&self) -> bool {
        match self.state {
            State::Absent | State::Missing => false,
            State::Unreadable(_) => self.owner != Owner::Handwritten,
            _ => true,
        }
    }

    /// Whether the receipt has it for this harness.
    pub fn is_claimed(&self) -> bool {
        self.claim.as_ref().is_some_and(|claim| claim.harnesses.contains(&self.harness))
    }

    /// Whether it is there, and this harness is among its users.
    pub fn is_used(&self) -> bool {
        self.is_present() && self.users.contains(&self.harness)
    }

    /// Whether both are the same thing, perhaps as two harnesses see it.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.real_path.as_os_str() == other.real_path.as_os_str()
            && self.part.is_in_place_of(&other.part)
    }

    /// False if a link leads from its place to outside the project.
    pub fn stays_in_project(&self) -> bool {
        self.bounds.as_ref().is_none_or(|bounds| files::is_within(&self.real_path, bounds))
    }

    pub fn check_readable(&self) -> Result<(), Error> {
        if let State::Unreadable(error) = &self.state { Err(error.clone()) } else { Ok(()) }
    }

    pub fn entry(&self) -> Option<&ServerEntry> {
        if let Thing::Entry(entry) = &self.thing { Some(entry) } else { None }
    }

    pub fn launch(&self) -> Option<&Launch> {
        self.entry()?.launch.as_ref()
    }

    pub fn guide(&self) -> Option<&Guide> {
        if let Thing::Guide(guide) = &self.thing { Some(guide) } else { None }
    }

    /// The way in which it starts ZeroMind, be it an entry or a guide that teaches our command line.
    pub fn command(&self) -> Option<Command> {
        match &self.thing {
            Thing::Entry(entry) => entry.launch.as_ref()?.parse(),
            Thing::Guide(guide) => Launch::of_line(&guide.invocation.as_ref()?.command)?.parse(),
            _ => None,
        }
    }
}
