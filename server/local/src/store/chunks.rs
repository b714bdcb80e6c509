//! The passages of an asset that show why it matched.

use std::{cmp::Reverse, iter};

use rusqlite::{Connection, params};
use serde::Serialize;
use zeromind_common::layout::is_test_file;

use super::{assets::SEARCHED_FILE_BYTES, sql::Sql, words::Words};
use crate::Result;

const CHUNK_BYTES: usize = 400;

#[derive(Serialize)]
pub struct Chunk {
    path: String,
    start_line: usize,
    text: String,
}

/// Up to `limit` passages, those with the most of the words first.
pub fn best(db: &Connection, asset: i64, words: &Words, limit: usize) -> Result<Vec<Chunk>> {
    let files: Vec<(String, Vec<u8>)> = db.all(
        "SELECT path, content FROM asset_files WHERE asset = ? AND length(content) <= ? ORDER BY path",
        params![asset, SEARCHED_FILE_BYTES as i64],
    )?;
    let mut found = Vec::new();
    for (path, content) in &files {
        let mut line = 1;
        for passage in passages(str::from_utf8(content).unwrap_or_default()) {
            found.push((words.count_in(passage), path, line, passage));
            line += passage.matches('\n').count();
        }
    }
    found.retain(|(count, ..)| *count > 0);
    // A test repeats the names of the code that it tests, and says less about it.
    if !found.iter().all(|(_, path, ..)| is_test_file(path)) {
        found.retain(|(_, path, ..)| !is_test_file(path));
    }
    found.sort_by_key(|(count, ..)| Reverse(*count));
    let chunks = found.into_iter().take(limit).map(|(_, path, start_line, text)| Chunk {
        path: path.clone(),
        start_line,
        text: text.trim_end().into(),
    });
    Ok(chunks.collect())
}

/// Cuts text after a line where it can, and else after a space.
fn passages(mut rest: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let room = &rest[..rest.floor_char_boundary(CHUNK_BYTES)];
        let cut = room.rfind('\n').or_else(|| room.rfind(' ')).filter(|_| room.len() < rest.len());
        let passage;
        (passage, rest) = rest.split_at(cut.map_or(room.len(), |at| at + 1));
        (!passage.is_empty()).then_some(passage)
    })
}
