//! Where the log goes: warnings to a private file, and on request every request to stderr.

use std::{
    fs,
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt::writer::MakeWriterExt, prelude::*};
use zeromind_common::{Environment, files};

/// A file of this size makes way for a new one, and takes the place of the one before it.
const MAX_FILE_BYTES: u64 = 512 << 10;
const MAX_LINE_BYTES: usize = 2000;

/// Opens nothing. Libraries' own events are left out, since they may quote whole messages.
pub fn start(verbose: bool) {
    let named = Environment::of_process().text("ZEROMIND_LOG");
    let verbose = verbose || named.is_some_and(|it| !["0", "off", "false"].contains(&it));
    let level = if verbose { Level::INFO } else { Level::WARN };
    let to_file = (|| LogFile).with_max_level(Level::WARN);
    let writer = to_file.and(io::stderr.with_filter(move |_| verbose));
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).log_internal_errors(false);
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("zeromind", level))
        .init();
}

/// The last lines of the log in this config folder.
pub fn recent(config_dir: &Path, count: usize) -> String {
    let bytes = paths(config_dir).map(|path| fs::read(path).unwrap_or_default()).concat();
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

/// The older file, and the current one.
fn paths(config_dir: &Path) -> [PathBuf; 2] {
    ["zeromind.log.1", "zeromind.log"].map(|name| config_dir.join(name))
}

/// Takes one line a write. All windows share the file, so each write opens and locks it.
struct LogFile;

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let [older, current] =
            paths(&Environment::of_process().config_dir().map_err(io::Error::other)?);
        let mut file = files::lock(&current, std::time::Duration::from_millis(50))?;
        if file.seek(SeekFrom::End(0))? >= MAX_FILE_BYTES {
            file.rewind()?;
            files::write_private(&older, io::read_to_string(&file).unwrap_or_default().as_bytes())?;
            file.set_len(0).and(file.rewind())?;
        }
        let text = String::from_utf8_lossy(&line[..line.len().min(MAX_LINE_BYTES)]);
        file.write_all(format!("{}\n", text.trim_end()).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
