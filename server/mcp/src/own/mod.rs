//! Tools of the user's own.

mod finished;
mod process;
mod tree;

use finished::Finished;
