//! `gzip`, `gunzip` and `zcat`.

use std::io::{self, Write};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};

use super::archive::read_bounded;
use crate::engine::shell::invocation::Invocation;

pub const SIGNATURE: &[u8] = b"\x1f\x8b";
/// gzip's status for a file that it leaves alone.
const WARNING: i32 = 2;

pub fn compress(content: &[u8], level: Compression) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), level);
    encoder.write_all(content)?;
    encoder.finish()
}

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let (options, command) = (call.options, call.context.name);
    let unpacks = command != "gzip" || options.has("d") || options.has("t");
    let level = match options.last_of(&["1", "9"]) {
        Some("1") => Compression::fast(),
        Some(_) => Compression::best(),
        None => Compression::default(),
    };
    let mut has_warned = false;
    call.for_each(&options.operands_or("-"), |call, name| {
        let mut leave = |call: &mut Invocation, why: &str, is_warning: bool| {
            call.printed.stderr.extend(format!("{command}: {name}: {why}; unchanged\n").bytes());
            has_warned |= is_warning;
            Ok(())
        };
        let content = match call.read(name) {
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => {
                return leave(call, "it is a folder", true);
            }
            content => content?,
        };
        let convert = |call: &Invocation| match &content {
            _ if !unpacks => compress(&content, level),
            packed if packed.starts_with(SIGNATURE) => {
                read_bounded(call, MultiGzDecoder::new(&packed[..]))
            }
            _ if options.has("f") => {
                Err(call.refuse(format!("{name} is not in gzip format; use cat")))
            }
            _ => Err(io::Error::other("not in gzip format")),
        };
        if options.has("t") {
            return convert(call).map(drop);
        } else if name == "-" || options.has("c") || command == "zcat" {
            return convert(call).map(|converted| call.print(converted));
        }
        let unpacked = name.strip_suffix(".gz").map(String::from);
        let target = match unpacked.or(name.strip_suffix(".tgz").map(|it| format!("{it}.tar"))) {
            Some(unpacked) if unpacks => unpacked,
            None if unpacks => return leave(call, "unknown suffix", true),
            Some(_) if !options.has("f") => return leave(call, "it is already compressed", false),
            _ => format!("{name}.gz"),
        };
        let (converted, path) = (convert(call)?, call.path(&target)?);
        if call.disk.find(&path)?.is_some() && !options.has("f") {
            return leave(call, &format!("{target} already exists"), true);
        }
        let source = call.disk.entry(&call.path(name)?)?;
        call.disk.change(|files| {
            files.write(&path, &converted)?;
            files.set_modified(&path, source.modified)?;
            if options.has("k") { Ok(()) } else { files.remove(&source.path, false) }
        })
    })?;
    if has_warned && call.printed.status == 0 {
        call.printed.status = WARNING;
    }
    Ok(())
}
