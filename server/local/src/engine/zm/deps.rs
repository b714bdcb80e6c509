//! `zm deps`.

use crate::engine::{install::Library, path};
use crate::store::files::Files;
use crate::store::installed::{self, Installed};
use crate::{Error, Result};

pub fn run(files: &Files, library: Library) -> Result<Vec<String>> {
    let (all, mut lines) = (installed::all(files)?, Vec::new());
    for (folder, installed) in &all {
        // What a library has brought along is updated with it.
        if path::library_of(folder).is_some_and(|outer| outer != folder && all.contains_key(outer))
        {
            continue;
        }
        let mut state = match library.package(&installed.guid, None) {
            Ok(latest) if Installed::of(files, &latest)?.files == installed.files => {
                "up to date".into()
            }
            Ok(latest) => format!("outdated: install it again for {}", latest.commit),
            Err(Error::NotFound(_)) => {
                "not in this library: withdrawn, or installed from another".to_owned()
            }
            Err(other) => return Err(other),
        };
        let edited = installed.edited(files, folder)?;
        if !edited.is_empty() {
            state += &format!("; you changed {}", edited.join(", "));
        }
        lines.push(format!("{folder} {} {} {state}", installed.guid, installed.commit));
    }
    if lines.is_empty() {
        lines.push("Nothing is installed.".into());
    }
    Ok(lines)
}
