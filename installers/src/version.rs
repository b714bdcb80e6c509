//! This release's version. Project entries are pinned to it, and guides are stamped with it.

use std::cmp::Ordering;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// How another release's version compares with ours. None for what is no version, such as `latest`.
pub fn compare_version(other: &str) -> Option<Ordering> {
    let parse = |text| semver::Version::parse(text).ok();
    Some(parse(other)?.cmp_precedence(&parse(VERSION)?))
}
