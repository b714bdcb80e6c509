//! Sends files, several at a time.

use std::{
    fs,
    io::{self, BufReader, BufWriter, Read, Write},
    sync::Arc,
    time::Duration,
};

use base64::{prelude::BASE64_STANDARD, write::EncoderWriter};
use futures_util::{StreamExt, stream::FuturesUnordered};
use serde_json::json;
use tokio::time::Instant;
use zeromind_common::Environment;

use super::plan::File;
use crate::base::{
    Failure, FileNote, Payload, Result, disk, excerpt, payload::PIECE_BYTES, random_id,
    without_nulls,
};
use crate::engine::{AttachedWorld, Request};
use crate::tools::Call;

const METHOD: &str = "write_file";
/// A larger file goes alone.
const WINDOW_BYTES: u64 = 8 << 20;
/// Reading one takes less time than handing it to another thread.
const SMALL_FILE_BYTES: u64 = 64 << 10;
/// A larger file is encoded into a temporary file, and sent from there in pieces.
const IN_MEMORY_BYTES: u64 = 2 << 20;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Sent {
    pub files: usize,
    pub bytes: u64,
    pub failures: Vec<FileNote>,
    /// What the engine had to say of files that it took.
    pub remarks: Vec<FileNote>,
    /// The last failure that says where else a file may be.
    pub stray: Option<Failure>,
    /// Each file that may be there.
    pub may_have_strayed: Vec<String>,
}

pub(super) fn message_bytes(file: &File) -> usize {
    (file.bytes as usize).div_ceil(3) * 4 + file.remote.len() + 128
}

pub(super) async fn all(
    call: &Call,
    target: &Arc<AttachedWorld>,
    files: &[File],
    quiet: Option<bool>,
) -> Sent {
    let (mut sent, mut waiting) = (Sent::default(), files);
    let (mut window, mut window_bytes) = (FuturesUnordered::new(), 0);
    let capabilities = target.capabilities();
    let (step, caller) =
        capabilities.has_undo_steps.then(|| (random_id(), target.caller())).unzip();
    let options = without_nulls(&json!({ "quiet": quiet, "step": step, "caller": caller }));
    let options: Arc<str> = options
        .iter()
        .map(|(name, value)| format!(r#""{name}":{value},"#))
        .collect::<String>()
        .into();
    let mut next_report = Instant::now();
    loop {
        while let [file, rest @ ..] = waiting
            && (window.is_empty()
                || (window.len() < capabilities.writes_at_once
                    && window_bytes + file.bytes <= WINDOW_BYTES))
        {
            (waiting, window_bytes) = (rest, window_bytes + file.bytes);
            // Encoded here, so that the files go out in their order.
            let options = options.clone();
            let params = match file.clone() {
                small if file.bytes <= SMALL_FILE_BYTES => encode(&small, &options),
                large => disk::run(move || encode(&large, &options)).await,
            };
            let params = params.map_err(|error| Failure::file(&file.local, error));
            window.push(async move { (file, async { one(call, target, params?).await }.await) });
        }
        let Some((file, outcome)) = window.next().await else { return sent };
        window_bytes -= file.bytes;
        match outcome {
            Ok(remark) => {
                sent.remarks.extend(
                    remark.map(|said| FileNote { path: file.remote.clone(), reason: said }),
                );
                (sent.files, sent.bytes) = (sent.files + 1, sent.bytes + file.bytes);
                call.caller.uploaded(&file.remote);
            }
            Err(failure) => {
                // Each later file would wait out the same outage.
                if failure.is_outage() {
                    waiting = &[];
                }
                let reason = excerpt(&failure.to_string(), 300);
                sent.failures.push(FileNote { path: file.remote.clone(), reason });
                if failure.details.contains_key("may_be_in") {
                    sent.may_have_strayed.push(file.remote.clone());
                    sent.stray = Some(failure);
                }
            }
        }
        let done = sent.files + sent.failures.len();
        if Instant::now() >= next_report || done == files.len() {
            next_report = Instant::now() + PROGRESS_INTERVAL;
            call.caller.progress(done as f64, Some(files.len() as f64), &file.remote);
        }
    }
}

async fn one(call: &Call, target: &Arc<AttachedWorld>, params: Payload) -> Result<Option<String>> {
    let (request, timeout) = (Request::encoded(METHOD, params), call.settings().tool_timeout);
    Ok(call.workspace.watchers.call_to_end(&call.caller, target, request, timeout).await?.remark())
}

fn encode(file: &File, options: &str) -> io::Result<Payload> {
    if file.bytes <= IN_MEMORY_BYTES {
        return Ok(write_params(file, options, Vec::with_capacity(message_bytes(file)))?.into());
    }
    let folder = Environment::of_process().temp_dir();
    let no_room =
        |error| io::Error::other(format!("cannot write in {}: {error}", folder.display()));
    let temporary = tempfile::tempfile_in(&folder).map_err(no_room)?;
    let written = write_params(file, options, BufWriter::with_capacity(PIECE_BYTES, temporary))?;
    Payload::on_disk(written.into_inner()?)
}

/// `options` are fields of JSON, each with a comma after it.
fn write_params<W: Write>(file: &File, options: &str, mut params: W) -> io::Result<W> {
    write!(params, r#"{{"path":{},{options}"content_b64":""#, json!(file.remote))?;
    let content = fs::File::open(&file.local)?.take(file.bytes + 1);
    let mut content = BufReader::with_capacity(PIECE_BYTES.min(file.bytes as usize + 1), content);
    let mut encoder = EncoderWriter::new(params, &BASE64_STANDARD);
    if io::copy(&mut content, &mut encoder)? != file.bytes {
        return Err(io::Error::other("it changed during the upload"));
    }
    let mut params = encoder.finish()?;
    params.write_all(br#""}"#)?;
    Ok(params)
}
