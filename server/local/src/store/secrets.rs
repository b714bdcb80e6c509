//! Which of a world's files nobody but its owner gets: not by a push, a fork or a page.

const NAMES: [&str; 4] = [".git", ".ssh", ".gnupg", ".aws"];
const ENDINGS: [&str; 7] =
    [".p12", ".pfx", ".jks", ".keystore", ".netrc", ".npmrc", ".git-credentials"];
/// How much of a file's start is searched for a key.
pub const SEARCHED_BYTES: usize = 32 * 1024;

/// Goes by every part of the path and, since a key may have any name, by the content.
pub fn is_secret(path: &str, content: &[u8]) -> bool {
    let named = path.to_lowercase().split('/').any(|part| {
        part.starts_with(".env")
            || NAMES.contains(&part)
            || ENDINGS.iter().any(|ending| part.ends_with(ending))
    });
    let start = String::from_utf8_lossy(&content[..content.len().min(SEARCHED_BYTES)]);
    let keys = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "PuTTY-User-Key-File-"];
    named || keys.iter().any(|marker| start.contains(marker))
}
