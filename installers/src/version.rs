//! This release's version. Project entries are pinned to it, and guides are stamped with it.

use semver::Version;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn current() -> Version {
    Version::parse(VERSION).expect("cargo accepts only semver")
}

pub fn is_newer(version: &Version) -> bool {
    version.cmp_precedence(&current()).is_gt()
}
