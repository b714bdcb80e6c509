//! Sends files, several at a time.

use std::{
    fs,
    io::{self, Read},
    sync::Arc,
    time::Duration,
};

use base64::{prelude::BASE64_STANDARD, write::EncoderWriter};
use futures_util::{StreamExt, stream::FuturesUnordered};
use serde_json::json;
use tokio::time::Instant;

use super::plan::File;
use crate::base::{Failure, FileNote, Result, disk, excerpt, random_id, without_nulls};
use crate::engine::{AttachedWorld, Request, is_headless};
use crate::tools::Call;

const METHOD: &str = "write_file";
const WINDOW_FILES: usize = 32;
/// A larger file goes alone.
const WINDOW_BYTES: u64 = 8 << 20;
/// Reading one takes less time than handing it to another thread.
const SMALL_FILE_BYTES: u64 = 64 << 10;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Sent {
    pub files: usize,
    pub bytes: u64,
    pub failures: Vec<FileNote>,
    /// What the engine had to say of files that it took.
    pub remarks: Vec<FileNote>,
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
    // The local engine makes one step for undo out of the writes that name the same.
    let step = is_headless(&target.tab()).then(random_id);
    let options = without_nulls(&json!({ "quiet": quiet, "step": step }));
    let options: Arc<str> = options
        .iter()
        .map(|(name, value)| format!(r#""{name}":{value},"#))
        .collect::<String>()
        .into();
    let mut next_report = Instant::now();
    loop {
        while let [file, rest @ ..] = waiting
            && (window.is_empty()
                || (window.len() < WINDOW_FILES && window_bytes + file.bytes <= WINDOW_BYTES))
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
            }
        }
        let done = sent.files + sent.failures.len();
        if Instant::now() >= next_report || done == files.len() {
            next_report = Instant::now() + PROGRESS_INTERVAL;
            call.caller.progress(done as u64, Some(files.len() as u64), &file.remote);
        }
    }
}

async fn one(call: &Call, target: &Arc<AttachedWorld>, params: Vec<u8>) -> Result<Option<String>> {
    let (request, timeout) =
        (Request::encoded(METHOD, params.into()), call.settings().tool_timeout);
    Ok(call.workspace.watchers.call_to_end(&call.caller, target, request, timeout).await?.remark())
}

/// Encodes straight from the disk into the message, so that the file is in memory only once.
/// `options` are fields of JSON, each with a comma after it.
fn encode(file: &File, options: &str) -> io::Result<Vec<u8>> {
    let mut params = Vec::with_capacity(message_bytes(file));
    params.extend(format!(r#"{{"path":{},{options}"content_b64":""#, json!(file.remote)).bytes());
    let mut encoder = EncoderWriter::new(params, &BASE64_STANDARD);
    if io::copy(&mut fs::File::open(&file.local)?.take(file.bytes + 1), &mut encoder)? != file.bytes
    {
        return Err(io::Error::other("it changed during the upload"));
    }
    let mut params = encoder.finish()?;
    params.extend(br#""}"#);
    Ok(params)
}
