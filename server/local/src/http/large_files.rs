//! A sync's large files, which travel as streams and are never whole in memory.

use std::io::{self, Seek, Write};

use axum::{Json, Router, body::Body, routing::get};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokio::{sync::mpsc, task::spawn_blocking};

use super::Reply;
use super::extract::{Caller, Params, Path, invalid};
use crate::engine::World;
use crate::engine::sync_methods::{CheckedChange, SYNC_STEP, Spooled, in_source, write_spooled};
use crate::store::files::{MAX_FILE_BYTES, StepTag};
use crate::store::{blobs, worlds};
use crate::{Error, Result, app::App};

const PIECES_UNDER_WAY: usize = 2;

pub fn routes() -> Router<App> {
    Router::new().route("/v1/worlds/{guid}/file", get(read).put(write))
}

#[derive(Deserialize)]
struct Wanted {
    path: String,
}

#[derive(Deserialize)]
struct Writer {
    step: String,
    caller: String,
}

async fn world_of(caller: &Caller, guid: String, step: StepTag) -> Result<World> {
    let world = caller.read(move |db, user| worlds::owned(db, user, &guid)).await?;
    Ok(World { store: caller.app.store.clone(), user: world.owner_user_id, guid: world.guid, step })
}

/// A file that has gone, or cannot be read to its end, gives a body whose hash is not the listed one.
async fn read(
    caller: Caller,
    Path(guid): Path<String>,
    Params(wanted): Params<Wanted>,
) -> Result<Body> {
    let (world, path) =
        (world_of(&caller, guid, StepTag::new(SYNC_STEP)).await?, in_source(&wanted.path)?);
    let (sender, mut pieces) = mpsc::channel(PIECES_UNDER_WAY);
    spawn_blocking(move || {
        world.read(|files| {
            let send = |piece| sender.blocking_send(io::Result::Ok(piece)).is_ok();
            files.blob(&path)?.map_or(Ok(()), |blob| blobs::read_in_pieces(files.db, blob, send))
        })
    });
    Ok(Body::from_stream(stream::poll_fn(move |context| pieces.poll_recv(context))))
}

/// The content goes to a temporary file first, so that a slow sender does not hold the database.
async fn write(
    caller: Caller,
    Path(guid): Path<String>,
    Params(Writer { step, caller: writer }): Params<Writer>,
    Params(change): Params<CheckedChange>,
    body: Body,
) -> Reply {
    let world =
        world_of(&caller, guid, StepTag { call: step, tool: SYNC_STEP.into(), caller: writer })
            .await?;
    let mut content = tempfile::tempfile_in(world.store.folder())?;
    let (mut hasher, mut length, mut pieces) = (Sha256::new(), 0, body.into_data_stream());
    while let Some(piece) = pieces.next().await.transpose().map_err(invalid)? {
        length += piece.len();
        if length > MAX_FILE_BYTES {
            return Err(Error::Invalid(format!("a file may have {} MiB", MAX_FILE_BYTES >> 20)));
        }
        hasher.update(&piece);
        content.write_all(&piece)?;
    }
    content.rewind()?;
    let spooled = Spooled { content, length, hash: hasher.finalize().into() };
    let written = spawn_blocking(move || write_spooled(&world, &change, spooled));
    written.await.map_err(io::Error::from)?.map(Json)
}
