//! `zeromind sync`, `world_sync`, `zeromind.toml` and `zeromind test`.

mod basics;
mod binding;
mod commands;
mod copies;
mod disks;
mod engines;
#[cfg(unix)]
mod git;
mod guards;
mod libraries;
mod luau_tests;
mod project;
mod random;
#[cfg(unix)]
mod released;
mod rig;
mod undo;
mod watch;
mod watching;

use rig::{Rig, files, folder_of_copies, named};
use watch::Watch;

/// Runs each of these, which takes a rig, on the local stack, and through the bridge and both
/// dialects of today's service to an engine that has no methods for sync.
macro_rules! on_every_service {
    ($($test:ident),+ $(,)?) => {
        mod local {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::sync::Rig::local().await).await
            })+
        }
        mod relayed {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::sync::Rig::relayed().await).await
            })+
            crate::support::hosted::also_hosted!($($test),+);
        }
    };
}
use on_every_service;
