//! What the archive commands share. An archive is a stranger's data: its names may point anywhere
//! and its sizes may lie.

use std::io::{self, Read};

use crate::engine::shell::invocation::Invocation;
use crate::store::files::MAX_FILE_BYTES;

/// The most that one command packs or unpacks, all of which it holds in memory.
const MAX_TOTAL_BYTES: usize = 512 << 20;
/// Counted for each member, so that their number is bounded too.
const MEMBER_OVERHEAD_BYTES: usize = 2048;

pub struct Member {
    pub name: String,
    /// A folder has none.
    pub content: Option<Vec<u8>>,
    /// In milliseconds since 1970.
    pub modified: i64,
}

#[derive(Default)]
pub struct Members {
    pub list: Vec<Member>,
    bytes: usize,
}

impl Members {
    pub fn add(&mut self, call: &Invocation, member: Member) -> io::Result<()> {
        self.bytes += MEMBER_OVERHEAD_BYTES + member.name.len();
        self.bytes += member.content.as_ref().map_or(0, Vec::len);
        if self.bytes > MAX_TOTAL_BYTES {
            let limit = MAX_TOTAL_BYTES >> 20;
            return Err(call.refuse(format!("an archive may hold {limit} MiB at most; split it")));
        }
        self.list.push(member);
        Ok(())
    }

    /// Adds the file or folder at `path`, under `name`.
    pub fn add_entry(
        &mut self,
        call: &Invocation,
        name: &str,
        entry: &crate::store::files::Entry,
    ) -> io::Result<()> {
        let (name, content) = match entry.size {
            None => (format!("{}/", name.trim_end_matches('/')), None),
            Some(_) => (name.into(), Some(call.disk.read(&entry.path)?)),
        };
        self.add(call, Member { name, content, modified: entry.modified })
    }
}

/// Reads one file's worth, and no more.
pub fn read_bounded(call: &Invocation, reader: impl Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut content)?;
    call.within_file_limit(content.len()).map(|_| content)
}

/// Bounds a stream of members, whose headers a library reads whole.
pub fn bounded(reader: impl Read) -> impl Read {
    reader.take(2 * MAX_TOTAL_BYTES as u64)
}

pub fn no_links(call: &Invocation, name: &str) -> io::Error {
    call.refuse(format!(
        "{name} is a link or a special file, which a world cannot hold; leave it out"
    ))
}

/// Where a member is unpacked.
pub fn destination(call: &Invocation, folder: &str, name: &str) -> io::Result<String> {
    let outside = || call.refuse(format!("{name} would land outside {folder}; repack the archive"));
    if name.split('/').any(|part| part == "..") {
        return Err(outside());
    }
    let path = crate::engine::path::resolve(folder, &format!("./{name}"));
    path.map_err(|error| call.refuse(error))
}

/// Writes all of the members into `folder`, or none.
pub fn unpack(call: &Invocation, folder: &str, members: &[Member]) -> io::Result<()> {
    let paths = members.iter().map(|member| destination(call, folder, &member.name));
    let paths = paths.collect::<io::Result<Vec<_>>>()?;
    call.disk.change(|files| {
        members.iter().zip(&paths).try_for_each(|(member, path)| {
            match &member.content {
                Some(content) => files.write(path, content)?,
                None => files.make_folder(path)?,
            }
            files.set_modified(path, member.modified.max(0))
        })
    })
}
