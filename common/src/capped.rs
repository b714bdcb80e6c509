//! Reading input whose size is someone else's to choose.

use std::{
    fs,
    io::{self, ErrorKind, Read},
    path::Path,
};

use reqwest::Response;

/// Refuses anything but a regular file, since opening a pipe could block for ever.
pub fn file(path: &Path, max_mib: u64) -> io::Result<Vec<u8>> {
    match fs::metadata(path)? {
        it if !it.is_file() => Err(io::Error::new(ErrorKind::InvalidInput, "not a regular file")),
        it if it.len() > max_mib << 20 => Err(too_large(max_mib)),
        _ => fs::read(path),
    }
}

/// All of standard input, without a byte order mark.
pub fn stdin(max_mib: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    if io::stdin().take((max_mib << 20) + 1).read_to_end(&mut bytes)? as u64 > max_mib << 20 {
        return Err(too_large(max_mib));
    }
    let text = crate::text(bytes).map_err(|cause| io::Error::new(ErrorKind::InvalidData, cause))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// Stops soon after `max_bytes`, so a longer result means that the body was cut. `progress` is
/// told how many bytes have come.
pub async fn body(
    response: &mut Response,
    max_bytes: usize,
    progress: impl Fn(usize),
) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= max_bytes
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
        progress(body.len());
    }
    Ok(body)
}

fn too_large(max_mib: u64) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, format!("larger than {max_mib} MiB"))
}
