//! Names for files and ids.

use sha2::{Digest, Sha256};

/// A short name for `key` that is safe in a path.
pub(crate) fn digest(key: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(key)[..8])
}

/// Unique enough for names; not a secret.
pub(crate) fn random_id() -> String {
    format!("{:012x}", (fastrand::u64(..) ^ u64::from(std::process::id())) & 0xffff_ffff_ffff)
}

pub(crate) fn random_token() -> std::io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}

/// Whether two names are one tool's. Several harnesses refuse a dot, so `_` may stand for it.
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    let plain = |byte| if byte == b'.' { b'_' } else { byte };
    a.len() == b.len() && a.bytes().map(plain).eq(b.bytes().map(plain))
}
