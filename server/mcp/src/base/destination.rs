//! Where a call is meant to go.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The branch that a world starts with, and the only one that the bridge reaches.
pub(crate) const MAIN_BRANCH: &str = "main";

/// A world and a branch of it. The third part, the service, is that of the server or the
/// [`Project`](super::Project) that holds the value: neither ever changes its service.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Destination {
    pub guid: String,
    pub name: Option<String>,
    /// `None` until someone has named one, or an engine has said which it has open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

impl Destination {
    pub fn new(guid: impl Into<String>, branch: Option<String>) -> Self {
        Self { guid: guid.into(), name: None, branch }
    }

    /// What a person calls the world.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.guid)
    }

    /// Whether a call for this destination may go to `other`. With no branch, any of the world's will do.
    pub(crate) fn admits(&self, other: &Self) -> bool {
        self.guid == other.guid
            && self.branch.as_ref().is_none_or(|branch| branch == other.branch_or_main())
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        (&self.guid, self.branch_or_main()) == (&other.guid, other.branch_or_main())
    }

    /// Where no branch is told, as on the bridge, it is the main one.
    pub(crate) fn branch_or_main(&self) -> &str {
        self.branch.as_deref().unwrap_or(MAIN_BRANCH)
    }

    /// The branch, unless it is the one that goes without saying.
    pub fn side_branch(&self) -> Option<&str> {
        self.branch.as_deref().filter(|branch| *branch != MAIN_BRANCH)
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}", self.label())?;
        self.side_branch().map_or(Ok(()), |branch| write!(formatter, " on the branch {branch:?}"))
    }
}
