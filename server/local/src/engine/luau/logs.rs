//! What scripts print, bounded: the newest lines are kept.

use std::collections::VecDeque;

const MAX_LINES: usize = 1000;
const MAX_BYTES: usize = 64 << 10;
const MAX_LINE_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct Logs {
    lines: VecDeque<String>,
    bytes: usize,
    dropped: usize,
}

impl Logs {
    pub fn push(&mut self, text: &[u8]) {
        let line = excerpt(text);
        self.bytes += line.len();
        self.lines.push_back(line);
        while self.lines.len() > MAX_LINES || self.bytes > MAX_BYTES {
            self.bytes -= self.lines.pop_front().map_or(0, |line| line.len());
            self.dropped += 1;
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let notice =
            (self.dropped > 0).then(|| format!("[{} earlier lines dropped]", self.dropped));
        notice.into_iter().chain(self.lines.iter().cloned()).collect()
    }
}

/// A script's text, cut to the length of one log line.
pub fn excerpt(text: &[u8]) -> String {
    let (kept, cut) = text.split_at(text.len().min(MAX_LINE_BYTES));
    let kept = String::from_utf8_lossy(kept);
    if cut.is_empty() { kept.into_owned() } else { format!("{kept} [{} more bytes]", cut.len()) }
}
