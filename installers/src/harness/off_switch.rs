//! Settings by which a harness leaves a registered server unloaded.

use std::path::PathBuf;

use serde_json::Value;

use crate::edit::Format;
use crate::locate::{self, names};

pub(crate) struct OffSwitch {
    pub file: PathBuf,
    pub setting: &'static str,
}

impl OffSwitch {
    /// The first of `files` in which the list at the dotted path `setting` has `name`.
    pub(super) fn listing(
        files: impl IntoIterator<Item = PathBuf>,
        format: Format,
        setting: &'static str,
        name: &str,
    ) -> Option<Self> {
        let path: Vec<_> = setting.split('.').collect();
        let lists_it = |file: &PathBuf| {
            names(locate::setting(file, format, &path)).iter().any(|listed| listed == name)
        };
        files.into_iter().find(lists_it).map(|file| Self { file, setting })
    }

    /// The first of `files` that has the key `setting`, if its value there `is_off`.
    pub(super) fn nearest(
        files: impl IntoIterator<Item = PathBuf>,
        format: Format,
        setting: &'static str,
        is_off: impl FnOnce(Value) -> bool,
    ) -> Option<Self> {
        let read = |file: PathBuf| Some((locate::setting(&file, format, &[setting])?, file));
        let (value, file) = files.into_iter().find_map(read)?;
        is_off(value).then_some(Self { file, setting })
    }
}
