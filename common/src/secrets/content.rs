//! Finding a key by what a file holds, since a key may have any name.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    sync::LazyLock,
};

use memchr::memmem::Finder;

use super::Reason;

const MARKERS: [(&str, Reason); 6] = [
    ("PRIVATE KEY-----", Reason::PrivateKey),
    ("PRIVATE KEY ----", Reason::PrivateKey),
    ("PRIVATE KEY BLOCK-----", Reason::PrivateKey),
    ("PuTTY-User-Key-File-", Reason::PrivateKey),
    ("AGE-SECRET-KEY-1", Reason::PrivateKey),
    ("\"install_secret\"", Reason::OurConfig),
];

const PIECE_BYTES: u64 = 256 << 10;
/// More than the longest marker, so that one that spans two pieces is found.
const OVERLAP_BYTES: usize = 64;

/// Each marker in UTF-8, and in the UTF-16 that Windows PowerShell writes.
static FINDERS: LazyLock<Vec<(Finder, Reason)>> = LazyLock::new(|| {
    let finders = |(marker, reason): (&str, Reason)| {
        let wide: Vec<_> = marker.encode_utf16().flat_map(u16::to_le_bytes).collect();
        [marker.as_bytes(), &wide].map(|bytes| (Finder::new(bytes).into_owned(), reason))
    };
    MARKERS.into_iter().flat_map(finders).collect()
});

pub fn in_bytes(content: &[u8]) -> Option<Reason> {
    FINDERS.iter().find(|(finder, _)| finder.find(content).is_some()).map(|(_, reason)| *reason)
}

pub fn in_file(path: &Path) -> io::Result<Option<Reason>> {
    in_stream(File::open(path)?)
}

/// Searches a piece at a time, up to the first find.
pub fn in_stream(mut content: impl Read) -> io::Result<Option<Reason>> {
    // Most files are small, and a whole piece would cost each of them two system calls.
    let mut piece = Vec::with_capacity(8 << 10);
    while (&mut content).take(PIECE_BYTES).read_to_end(&mut piece)? > 0 {
        if let Some(reason) = in_bytes(&piece) {
            return Ok(Some(reason));
        }
        piece.drain(..piece.len().saturating_sub(OVERLAP_BYTES));
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_found_wherever_a_piece_ends_and_in_either_encoding() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "-----BEGIN PGP PRIVATE KEY BLOCK-----";
        let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for key in [text.as_bytes(), &wide] {
            for before in (PIECE_BYTES as usize - key.len()..=PIECE_BYTES as usize).step_by(7) {
                std::fs::write(file.path(), [&vec![b'x'; before], key].concat()).unwrap();
                assert_eq!(in_file(file.path()).unwrap(), Some(Reason::PrivateKey));
            }
        }
        assert_eq!(in_bytes(b"-----BEGIN CERTIFICATE-----\nKeep your PRIVATE KEY safe."), None);
    }
}
