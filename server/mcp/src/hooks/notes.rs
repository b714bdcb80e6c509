//! Notes that the hooks of one harness session leave for each other.

use std::{
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use zeromind_common::files;

use crate::base::{Settings, digest};

/// Long enough for a plugin's hook to fetch its runner after a direct install's has answered.
const SAME_EVENT_WINDOW: Duration = Duration::from_secs(60);

pub struct SessionNotes {
    folder: PathBuf,
    id: String,
}

impl SessionNotes {
    pub fn new(settings: &Settings, id: &str) -> Self {
        Self { folder: settings.state_dir.join("hooks"), id: id.to_owned() }
    }

    /// False if another hook has just answered this event with this content.
    pub fn claim(&self, event: &str, content: &str) -> io::Result<bool> {
        let mut note = files::open_private(&self.note(event))?;
        note.lock()?;
        let digest = digest(content);
        let age = note.metadata()?.modified()?.elapsed().unwrap_or_default();
        if age < SAME_EVENT_WINDOW && io::read_to_string(&note)? == digest {
            return Ok(false);
        }
        note.rewind()?;
        note.write_all(digest.as_bytes())?;
        Ok(true)
    }

    pub fn note_export(&self, runner: &Path) -> io::Result<()> {
        files::write_private(&self.note(&runner.to_string_lossy()), b"")
    }

    pub fn has_exported(&self, runner: &Path) -> bool {
        self.note(&runner.to_string_lossy()).exists()
    }

    fn note(&self, subject: &str) -> PathBuf {
        self.folder.join(digest(format!("{:?} {subject}", self.id)))
    }
}
