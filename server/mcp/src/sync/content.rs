//! What a file's bytes say of it: which version it is, and whether it may travel.

use std::{
    fmt,
    fs::File,
    io::{self, Read},
    path::Path,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};
use zeromind_common::{capped, secrets};

pub(super) const MAX_FILE_MIB: u64 = 64;
/// A file with a zero byte this early is taken for binary.
const START_BYTES: usize = 8000;
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// A file's SHA-256.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Hash([u8; 32]);

impl Hash {
    pub fn of(content: &[u8]) -> Self {
        Self(Sha256::digest(content).into())
    }

    pub fn parse(digits: &str) -> Option<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(digits, &mut bytes).ok().map(|()| Self(bytes))
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:.8}", self.to_string())
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(<&str>::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("not a hash"))
    }
}

pub(super) struct Examined {
    pub hash: Hash,
    pub size: u64,
    pub is_text_with_crlf: bool,
    /// Why it must not travel, in either direction.
    pub refusal: Option<String>,
    /// Whether git would take it for a repository's `HEAD`, given that name.
    pub is_like_head: bool,
}

/// Notes what passes through it.
struct Observer<R> {
    content: R,
    hasher: Sha256,
    size: u64,
    start: Vec<u8>,
    has_carriage_return: bool,
}

impl<R: Read> Read for Observer<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.content.read(buffer)?;
        let piece = &buffer[..length];
        self.hasher.update(piece);
        self.size += length as u64;
        self.start.extend(&piece[..length.min(START_BYTES - self.start.len())]);
        self.has_carriage_return =
            self.has_carriage_return || memchr::memchr(b'\r', piece).is_some();
        Ok(length)
    }
}

/// Reads it once, a piece at a time.
pub(super) fn examine(content: impl Read) -> io::Result<Examined> {
    let (hasher, size, start, has_carriage_return) = Default::default();
    let mut observer = Observer { content, hasher, size, start, has_carriage_return };
    let secret = secrets::in_stream(&mut observer)?;
    if secret.is_some() {
        io::copy(&mut observer, &mut io::sink())?;
    }
    let Observer { hasher, size, start, has_carriage_return, .. } = observer;
    let stand_in = start.starts_with(LFS_POINTER).then(|| {
        "it is a Git LFS pointer, and not the file; `git lfs pull` fetches that".to_owned()
    });
    let starts_with_id = start.get(..40).is_some_and(|id| id.iter().all(u8::is_ascii_hexdigit));
    Ok(Examined {
        hash: Hash(hasher.finalize().into()),
        size,
        is_text_with_crlf: has_carriage_return && is_text(&start),
        refusal: secret.map(|reason| reason.to_string()).or(stand_in),
        is_like_head: start.starts_with(b"ref:") || starts_with_id,
    })
}

pub(super) fn is_text(content: &[u8]) -> bool {
    memchr::memchr(0, &content[..content.len().min(START_BYTES)]).is_none()
}

/// As git stores a text whose line ends it converts.
pub(super) fn with_lf(content: &[u8]) -> Vec<u8> {
    let (mut converted, mut start) = (Vec::with_capacity(content.len()), 0);
    for line_end in memchr::memmem::find_iter(content, b"\r\n") {
        converted.extend(&content[start..line_end]);
        start = line_end + 1;
    }
    converted.extend(&content[start..]);
    converted
}

/// The file's bytes in the form that has this hash: as they are, or with git's line ends.
pub(super) fn read_version(file: &Path, hash: Hash) -> io::Result<Option<Vec<u8>>> {
    let content = capped::file(file, MAX_FILE_MIB)?;
    if Hash::of(&content) == hash {
        return Ok(Some(content));
    }
    Ok(Some(with_lf(&content)).filter(|converted| Hash::of(converted) == hash))
}

/// Whether `file` is there, and is that version.
pub(super) fn is_version(file: &Path, hash: Hash) -> bool {
    let examined = File::open(file).and_then(examine);
    examined.is_ok_and(|examined| {
        examined.hash == hash
            || (examined.is_text_with_crlf && matches!(read_version(file, hash), Ok(Some(_))))
    })
}
