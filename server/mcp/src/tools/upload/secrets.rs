//! What an upload leaves on this machine.

use std::{fs, io::Read, path::Path};

const TOOL_FOLDERS: [&str; 6] = [".git", ".hg", ".svn", ".jj", ".bzr", "node_modules"];
const KEY_FOLDERS: [&str; 3] = [".ssh", ".gnupg", ".aws"];
const KEY_ENDINGS: [&str; 7] =
    [".p12", ".pfx", ".jks", ".keystore", ".netrc", ".npmrc", ".git-credentials"];
/// A key or an identity shows itself within this many bytes.
const SNIFFED_BYTES: u64 = 4096;

pub(super) const IDENTITY: &str = "ZeroMind's own identity";

/// Why an entry of a folder is skipped, going by its name.
pub(super) fn by_name(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    if TOOL_FOLDERS.contains(&name.as_str()) {
        Some("version control or dependencies")
    } else if name.starts_with(".env") {
        Some("may hold secrets")
    } else if KEY_FOLDERS.contains(&name.as_str())
        || KEY_ENDINGS.iter().any(|it| name.ends_with(it))
    {
        Some("private key or credentials")
    } else {
        None
    }
}

/// Keys go by any name, so the start of the file decides. An unreadable one fails when it is sent.
pub(super) fn by_content(path: &Path) -> Option<&'static str> {
    let mut start = Vec::with_capacity(SNIFFED_BYTES as usize);
    fs::File::open(path).ok()?.take(SNIFFED_BYTES).read_to_end(&mut start).ok()?;
    let has = |marker: &str| memchr::memmem::find(&start, marker.as_bytes()).is_some();
    if has("\"install_secret\"") && has("\"install_id\"") {
        Some(IDENTITY)
    } else if (has("-----BEGIN") && has("PRIVATE KEY")) || has("PuTTY-User-Key-File") {
        Some("private key or credentials")
    } else {
        None
    }
}
