//! The text of a file that a person saved.

#[derive(Clone, Debug, thiserror::Error)]
#[error("not UTF-8 text (Windows PowerShell writes UTF-16 with `>` and `>>`)")]
pub struct NotUtf8;

/// UTF-16 that was appended to a file can be valid UTF-8, with a NUL after each letter.
pub fn text(bytes: Vec<u8>) -> Result<String, NotUtf8> {
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or(NotUtf8)
}
