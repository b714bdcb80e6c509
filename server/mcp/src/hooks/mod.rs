//! What a harness's hooks need. All of it works from files, with no runtime.

mod ambient;
mod approval;
mod notes;

pub use self::{ambient::Ambient, approval::only_reads, notes::SessionNotes};
