//! A module's memory, where every access is checked.

use std::ops::Range;

/// The error numbers of WASI preview 1 that we answer with.
#[derive(Clone, Copy)]
pub(super) enum Errno {
    BadDescriptor = 8,
    BadAddress = 21,
    Invalid = 28,
    Io = 29,
    Unsupported = 52,
    NotSeekable = 70,
}

pub(super) type WasiResult<T = ()> = Result<T, Errno>;

/// The longest list that one call may pass, as with POSIX's `IOV_MAX`.
const MAX_RECORDS: u64 = 1024;

pub(super) struct Memory<'a>(pub &'a mut [u8]);

impl Memory<'_> {
    pub fn bytes(&mut self, at: u64, length: u64) -> WasiResult<&mut [u8]> {
        span(at, length).and_then(|span| self.0.get_mut(span)).ok_or(Errno::BadAddress)
    }

    pub fn write(&mut self, at: u64, bytes: &[u8]) -> WasiResult {
        self.bytes(at, bytes.len() as u64)?.copy_from_slice(bytes);
        Ok(())
    }

    /// Writes a size or a pointer.
    pub fn write_u32(&mut self, at: u64, value: u64) -> WasiResult {
        self.write(at, &u32::try_from(value).map_err(|_| Errno::Invalid)?.to_le_bytes())
    }

    /// A copy of an array of `count` records.
    pub fn records<const SIZE: usize>(
        &mut self,
        at: u64,
        count: u64,
    ) -> WasiResult<Vec<[u8; SIZE]>> {
        if count > MAX_RECORDS {
            return Err(Errno::Invalid);
        }
        Ok(self.bytes(at, count * SIZE as u64)?.as_chunks().0.to_vec())
    }

    /// The buffer that an `iovec` points to.
    pub fn buffer(&mut self, iovec: [u8; 8]) -> WasiResult<&mut [u8]> {
        self.bytes(number(&iovec[..4]), number(&iovec[4..]))
    }
}

fn span(at: u64, length: u64) -> Option<Range<usize>> {
    Some(at.try_into().ok()?..at.checked_add(length)?.try_into().ok()?)
}

/// A little-endian field of up to eight bytes.
pub(super) fn number(field: &[u8]) -> u64 {
    field.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}
