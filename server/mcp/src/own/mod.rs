//! Tools of the user's own.

mod finished;
mod process;
mod tree;
mod wasm;

use finished::Finished;
