//! Harnesses as command-line arguments.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use zeromind_installers::{HARNESSES, Harness};

pub fn parser() -> impl TypedValueParser<Value = &'static Harness> {
    PossibleValuesParser::new(HARNESSES.iter().map(|harness| harness.id))
        .try_map(|id| Harness::find(&id).ok_or("see `zeromind install --list`"))
}
