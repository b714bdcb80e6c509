//! Watches a call for the moment at which one of a script's `Findings` would go wrong.
//! Each error is the reason to refuse.

use std::{collections::HashSet, sync::LazyLock};

use memchr::memmem::Finder;
use parking_lot::Mutex;

use super::escape;
use super::script::{self, Findings, ReadsInput, UNKNOWN};
use crate::store::files::parent;

/// bashkit tries this many ends of a value against a pattern, and then gives up.
pub const TRIMMED_BYTES: usize = 9_999;

/// Stands in for an input that the caller has, and has not sent since nothing seemed to read it.
/// It starts with the escapes of a character that needs none, so it is no file's content.
pub const WITHHELD_INPUT: &str = "\u{efc3}\u{efa9}withheld";

pub struct Hazards {
    reads_input: ReadsInput,
    watched: Mutex<Watched>,
}

#[derive(Default)]
struct Watched {
    /// Of every script that the call has run so far.
    findings: Findings,
    /// Whether the call's variables are limited to `TRIMMED_BYTES`.
    has_short_values: bool,
    /// The folders that the shell has been in.
    working_folders: HashSet<String>,
    is_changing_folder: bool,
    /// The files that have been read since they were last written, and the folders that have been listed.
    read: HashSet<String>,
}

impl Hazards {
    pub fn new(reads_input: ReadsInput) -> Self {
        Self { reads_input, watched: Mutex::default() }
    }

    /// For the call's own script. The limit on variables cannot be set later, so this also looks
    /// ahead at the scripts that it may run. `read` gives the text of a file.
    pub fn admit_first(
        &self,
        script: &str,
        read: impl Fn(&str) -> Option<String>,
    ) -> Result<(), String> {
        let findings = script::check(script, self.reads_input)?;
        let trims = |word: &String| {
            let file = word.ends_with(".sh").then(|| read(word)).flatten();
            script::check(file.as_ref().unwrap_or(word), self.reads_input)
                .is_ok_and(|inner| inner.trims_by_glob)
        };
        self.watched.lock().has_short_values =
            findings.trims_by_glob || findings.possible_scripts.iter().any(trims);
        self.note(findings)
    }

    /// For a script that the call's own runs.
    pub fn admit(&self, script: &str) -> Result<(), String> {
        self.note(script::check(script, self.reads_input)?)
    }

    fn note(&self, new: Findings) -> Result<(), String> {
        let Watched { findings, has_short_values, .. } = &mut *self.watched.lock();
        if new.trims_by_glob && !*has_short_values {
            return Err("${x#…} and ${x%…} with such a pattern work only in the command itself, \
                        or in a .sh file that it names from /source; use sed"
                .into());
        }
        findings.tests_unknown_path |= new.tests_unknown_path;
        findings.counts_characters |= new.counts_characters;
        findings.late_writes.extend(new.late_writes);
        findings.fed_searches.extend(new.fed_searches);
        Ok(())
    }

    pub fn has_short_values(&self) -> bool {
        self.watched.lock().has_short_values
    }

    /// Whether an `rg` with these arguments may have been given an input that is empty.
    pub fn may_have_input(&self, args: &[String]) -> bool {
        let is_alike =
            |(written, arg): (&String, &String)| written == arg || written.contains(UNKNOWN);
        let fed = &self.watched.lock().findings.fed_searches;
        fed.iter()
            .any(|written| written.len() == args.len() && written.iter().zip(args).all(is_alike))
    }

    pub fn set_changing_folder(&self, is_changing_folder: bool) {
        self.watched.lock().is_changing_folder = is_changing_folder;
    }

    pub fn note_working_folder(&self, folder: &str) {
        self.watched.lock().working_folders.insert(folder.into());
    }

    /// The interpreter has asked what is at `path`.
    pub fn check_look(&self, path: &str) -> Result<(), &'static str> {
        let mut watched = self.watched.lock();
        if watched.is_changing_folder {
            watched.working_folders.insert(path.into());
        } else if watched.findings.tests_unknown_path && watched.working_folders.contains(path) {
            return Err(
                "[[ cannot tell an empty path from the working folder; use [ with the same test",
            );
        }
        Ok(())
    }

    pub fn note_read(&self, path: &str) {
        let mut watched = self.watched.lock();
        if !watched.findings.late_writes.is_empty() {
            watched.read.insert(path.into());
        }
    }

    /// The interpreter is about to carry out a redirection to `path`.
    pub fn check_write(&self, path: &str, is_new: impl Fn() -> bool) -> Result<(), String> {
        let Watched { findings, read, .. } = &mut *self.watched.lock();
        let (is_read, is_listed) = (read.remove(path), read.contains(parent(path)));
        let is_too_late = |late: &script::LateWrite| {
            (is_read && late.may_follow_read_of(path))
                || (is_listed && late.may_follow_listing_of(path) && is_new())
        };
        if findings.late_writes.iter().any(is_too_late) {
            return Err(format!(
                "{path} is read or listed by commands whose output goes to it; write to /tmp, and then use mv"
            ));
        }
        Ok(())
    }

    /// `content` is about to enter the interpreter, and perhaps a variable.
    pub fn check_content(&self, content: &[u8]) -> Result<(), String> {
        if self.watched.lock().findings.counts_characters && escape::has_reserved(content) {
            return Err(format!("the text has {}; use wc -m, or Luau", escape::RESERVED));
        }
        Ok(())
    }
}

/// `text` is a command's input, or one of its arguments.
pub fn check_not_withheld(text: &[u8]) -> Result<(), &'static str> {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(WITHHELD_INPUT));
    match FINDER.find(text) {
        Some(_) => Err(
            "it reads stdin, which the command line did not show; start with cat > /tmp/input, and read that",
        ),
        None => Ok(()),
    }
}
