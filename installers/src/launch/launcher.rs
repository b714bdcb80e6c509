//! How a project's files start us. The words are the same on every system, and name one version.

use std::cmp::Ordering;

use super::{Launch, NPX, SERVE, SERVER, variables};
use crate::version::{VERSION, compare_version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launcher {
    Npx,
    /// `zeromind`, from each teammate's `PATH`.
    Path,
}

/// The words before `serve`. Unless a change is asked for, `existing` keeps its launcher and pin.
pub(crate) fn words(
    asked: Option<Launcher>,
    renews_pin: bool,
    existing: Option<&Launch>,
) -> Vec<String> {
    let is_from_path = existing.is_some_and(|it| it.command == SERVER);
    if asked.map_or(is_from_path, |asked| asked == Launcher::Path) {
        return vec![SERVER.into()];
    }
    let gives_way = |pin: &&str| renews_pin && compare_version(pin) != Some(Ordering::Greater);
    let pin = existing.and_then(Launch::pin).filter(|pin| !gives_way(pin));
    vec![NPX[0].into(), NPX[1].into(), format!("{}@{}", NPX[2], pin.unwrap_or(VERSION))]
}

/// What follows the `@` in a word that names our package.
pub(crate) fn pin_in(word: &str) -> Option<&str> {
    word.strip_prefix(NPX[2])?.strip_prefix('@')
}

impl Launch {
    /// The version or tag that npx is asked for, unless that is one of the TypeScript package.
    pub(crate) fn pin(&self) -> Option<&str> {
        let pin = self.args.iter().find_map(|word| pin_in(word)).filter(|_| self.names_us())?;
        let is_typescript = pin.starts_with("0.") && !pin.starts_with("0.7");
        (self.args.iter().any(|word| word == SERVE) || !is_typescript).then_some(pin)
    }

    /// Whether it runs a release that is older than this one.
    pub(crate) fn has_older_pin(&self) -> bool {
        self.pin().and_then(compare_version) == Some(Ordering::Less)
    }

    /// Whether its command is one that every teammate can have, on any system.
    pub(crate) fn is_portable(&self) -> bool {
        let is_for_windows = ["cmd", ".exe"].iter().any(|end| self.command.ends_with(end));
        !variables::is_absolute(&self.command) && !is_for_windows
    }
}
