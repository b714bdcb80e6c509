//! The JSON of a call's arguments, which may hold a whole file.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    sync::Arc,
};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;

use super::disk;

pub(crate) const PIECE_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub(crate) enum Payload {
    InMemory(Bytes),
    /// For a call that may be sent again, a temporary file of our own, so that the bytes stay the same.
    OnDisk {
        file: Arc<Mutex<File>>,
        length: usize,
    },
}

impl Payload {
    pub fn on_disk(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len() as usize;
        Ok(Self::OnDisk { file: Arc::new(Mutex::new(file)), length })
    }

    pub fn len(&self) -> usize {
        match self {
            Self::InMemory(bytes) => bytes.len(),
            Self::OnDisk { length, .. } => *length,
        }
    }

    pub fn in_memory(&self) -> Option<&Bytes> {
        let Self::InMemory(bytes) = self else { return None };
        Some(bytes)
    }

    /// Reads each piece only when it is asked for.
    pub fn pieces(self) -> impl Stream<Item = io::Result<Bytes>> + Send + Unpin {
        let starts = stream::iter((0..self.len()).step_by(PIECE_BYTES));
        starts.then(move |start| self.clone().piece(start)).boxed()
    }

    async fn piece(self, start: usize) -> io::Result<Bytes> {
        let end = self.len().min(start + PIECE_BYTES);
        let file = match self {
            Self::InMemory(bytes) => return Ok(bytes.slice(start..end)),
            Self::OnDisk { file, .. } => file,
        };
        let read = move || {
            let (mut file, mut piece) = (file.lock(), vec![0; end - start]);
            file.seek(SeekFrom::Start(start as u64))?;
            file.read_exact(&mut piece)?;
            Ok(piece.into())
        };
        disk::run(read).await
    }
}

impl From<Vec<u8>> for Payload {
    fn from(json: Vec<u8>) -> Self {
        Self::InMemory(json.into())
    }
}

impl From<String> for Payload {
    fn from(json: String) -> Self {
        json.into_bytes().into()
    }
}

impl From<&'static str> for Payload {
    fn from(json: &'static str) -> Self {
        Self::InMemory(json.into())
    }
}
