//! All that recognises and repairs what the TypeScript package wrote.

pub(crate) mod leftovers;
pub(crate) mod remote;
mod repair;

pub(crate) use repair::{Repair, old_skills};
