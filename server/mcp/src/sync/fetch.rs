//! Brings versions of a world's files to this machine, and checks them.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use futures_util::future::OptionFuture;

use super::content::{Examined, Hash, examine};
use super::world::{Content, FileOutcome, WorldFiles};
use crate::base::{Result, disk};

const ASKED_AT_ONCE: usize = 2000;

#[derive(Clone)]
pub(super) struct WantedFile {
    pub path: String,
    /// `None` asks only for proof that the file is gone, and was not just left out of a list.
    pub version: Option<Hash>,
    /// A new file, in a folder that exists.
    pub place: PathBuf,
}

pub(super) enum Fetched {
    /// `None` for a file that is gone, as expected.
    Arrived(Option<Examined>),
    NotWritten(io::Error),
    Missed(FileOutcome),
}

/// Each batch is written while the next is on its way. After a failure, none of the places is left.
pub(super) async fn fetch(
    world: &WorldFiles,
    wanted: &[WantedFile],
    progress: impl Fn(usize, &str),
) -> Result<Vec<Fetched>> {
    let (mut fetched, mut asked, mut writing) = (Vec::new(), 0, None);
    let fetching = async {
        while asked < wanted.len() || writing.is_some() {
            let batch = &wanted[asked..wanted.len().min(asked + ASKED_AT_ONCE)];
            let reading = (!batch.is_empty()).then(|| read(world, batch));
            let (written, contents) =
                tokio::join!(OptionFuture::from(writing.take()), OptionFuture::from(reading));
            fetched.extend(written.into_iter().flatten());
            let Some(contents) = contents.transpose()? else { break };
            progress(asked, &batch[0].path);
            asked += contents.len();
            let arrived: Vec<_> = batch.iter().cloned().zip(contents).collect();
            writing = Some(disk::run(|| {
                Vec::from_iter(arrived.into_iter().map(|(wanted, content)| save(&wanted, content)))
            }));
        }
        Ok(())
    };
    let ended: Result<()> = fetching.await;
    ended.inspect_err(|_| wanted.iter().for_each(|wanted| _ = fs::remove_file(&wanted.place)))?;
    Ok(fetched)
}

/// A large file is in its place by the time that this returns.
async fn read(world: &WorldFiles, batch: &[WantedFile]) -> Result<Vec<Content>> {
    let mut contents =
        world.read(&Vec::from_iter(batch.iter().map(|wanted| wanted.path.clone()))).await?;
    for (wanted, content) in batch.iter().zip(&mut contents) {
        if matches!(content, Content::Large) && wanted.version.is_some() {
            let streamed = match File::create_new(&wanted.place) {
                Ok(file) => world.read_large(&wanted.path, file).await?,
                Err(error) => Err(error),
            };
            *content = Content::Streamed(streamed);
        }
    }
    Ok(contents)
}

fn save(WantedFile { version, place, .. }: &WantedFile, content: Content) -> Fetched {
    let examined = match (content, version) {
        (Content::Absent, None) => return Fetched::Arrived(None),
        (Content::Unreadable(reason), _) => return Fetched::Missed(FileOutcome::Failed(reason)),
        (Content::Bytes(bytes), Some(_)) => write(place, &bytes).and_then(|()| examine(&bytes[..])),
        (Content::Streamed(written), _) => written.and_then(|()| examine(File::open(place)?)),
        _ => return Fetched::Missed(FileOutcome::Changed),
    };
    let miss = match examined {
        Ok(examined) if Some(examined.hash) == *version => return Fetched::Arrived(Some(examined)),
        Ok(_) => Fetched::Missed(FileOutcome::Changed),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            return Fetched::NotWritten(error);
        }
        Err(error) => Fetched::NotWritten(error),
    };
    fs::remove_file(place).ok();
    miss
}

fn write(place: &Path, bytes: &[u8]) -> io::Result<()> {
    File::create_new(place)?.write_all(bytes)
}
