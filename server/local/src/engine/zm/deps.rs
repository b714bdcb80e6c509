//! `zm deps`.

use crate::store::files::{Files, parent};
use crate::store::installed::{Installed, RECORD};
use crate::store::packages;
use crate::{Error, Result};

pub fn run(files: &Files, user: &str) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for record in files.ending_in(&format!("/{RECORD}"))? {
        let folder = parent(&record);
        let Some(installed) = Installed::in_folder(files, folder)? else { continue };
        let mut state = match packages::fetch(files.db, user, &installed.guid, None) {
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
