//! `tar`, with or without gzip.

use std::io::{self, Read};

use ::tar::{Archive, Builder, EntryType, Header};
use flate2::{Compression, read::MultiGzDecoder};
use regex::Regex;

use super::archive::{self, Member, Members};
use super::{glob, gzip};
use crate::engine::shell::disk::name_under;
use crate::engine::shell::invocation::Invocation;
use crate::store::files::is_within;

const FAILED: i32 = 2;
const RECORD_BYTES: usize = 10_240;

/// Turns the traditional `tar czf a.tgz` into `tar -c -z -f a.tgz`.
pub fn with_dashes(args: Vec<String>) -> Vec<String> {
    let mut rest = args.into_iter().peekable();
    let mut args = Vec::new();
    for letter in rest.next_if(|first| !first.starts_with('-')).unwrap_or_default().chars() {
        args.push(format!("-{letter}"));
        args.extend(rest.next_if(|_| matches!(letter, 'f' | 'C')));
    }
    args.into_iter().chain(rest).collect()
}

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let result = dispatch(call);
    if result.is_err() || call.printed.status != 0 {
        call.printed.status = FAILED;
    }
    result
}

fn dispatch(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    let mut late = options.given.iter().skip(options.leading);
    if options.values("C").count() > 1 || late.any(|(name, _)| matches!(*name, "C" | "exclude")) {
        return Err(call.refuse("give one -C at most, and put it and --exclude before the names"));
    }
    let folder = call.path(options.value("C").unwrap_or("."))?;
    call.disk.folder(&folder)?;
    let excluded = glob::compile_all(call, options.values("exclude"))?;
    let file = options.value("f").unwrap_or("-");
    match ["c", "x", "t"].map(|mode| options.has(mode)) {
        [true, false, false] => create(call, file, &folder, &excluded),
        [false, extracts, lists] if extracts != lists => open(call, file, &folder, &excluded),
        _ => Err(io::Error::other("give one of -c, -x and -t")),
    }
}

/// A pattern may match any run of whole parts of the name.
fn is_excluded(patterns: &[Regex], name: &str) -> bool {
    let slashes = || name.match_indices('/').map(|(at, _)| at);
    let mut starts = [0].into_iter().chain(slashes().map(|at| at + 1));
    !patterns.is_empty()
        && starts.any(|start| {
            let mut ends = slashes().chain([name.len()]).filter(|end| *end > start);
            ends.any(|end| glob::any_matches(patterns, &name[start..end]))
        })
}

fn create(call: &mut Invocation, file: &str, folder: &str, excluded: &[Regex]) -> io::Result<()> {
    let (options, own_path) = (call.options, call.path(file)?);
    let mut members = Members::default();
    call.for_each(&options.operands, |call, operand| {
        let tree = call.disk.tree(&call.disk.resolve(
            folder,
            operand.strip_suffix('/').filter(|it| !it.is_empty()).unwrap_or(operand),
        )?)?;
        for entry in tree.iter().filter(|entry| entry.path != own_path) {
            let name = name_under(operand, &tree[0], entry);
            let name = name.trim_end_matches('/');
            if !is_excluded(excluded, name) {
                members.add_entry(call, name, entry)?;
            }
        }
        Ok(())
    })?;
    let mut builder = Builder::new(Vec::new());
    for member in members.list {
        if options.has("v") {
            let printed = &mut call.printed;
            let stream = if file == "-" { &mut printed.stderr } else { &mut printed.stdout };
            stream.extend(format!("{}\n", member.name).bytes());
        }
        append(&mut builder, member)?;
    }
    let mut packed = builder.into_inner()?;
    packed.resize(packed.len().next_multiple_of(RECORD_BYTES), 0);
    if options.has("z") {
        packed = gzip::compress(&packed, Compression::default())?;
    }
    call.write(if file == "-" { "/dev/stdout" } else { file }, &packed)
}

/// The name is set by hand, since the library would drop a leading `./`.
fn append(builder: &mut Builder<Vec<u8>>, member: Member) -> io::Result<()> {
    let name = member.name.rsplit("../").next().unwrap_or_default().trim_start_matches('/');
    let name = if name.is_empty() { "./" } else { name }.as_bytes();
    let mut push = |name: &[u8], kind, content: &[u8]| {
        let mut header = Header::new_gnu();
        header.as_old_mut().name.iter_mut().zip(name).for_each(|(field, byte)| *field = *byte);
        header.set_entry_type(kind);
        header.set_mode(if kind == EntryType::Directory { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(member.modified.unsigned_abs() / 1000);
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content)
    };
    if name.len() > Header::new_gnu().as_old().name.len() {
        push(b"././@LongLink", EntryType::GNULongName, &[name, b"\0"].concat())?;
    }
    match &member.content {
        Some(content) => push(name, EntryType::Regular, content),
        None => push(name, EntryType::Directory, b""),
    }
}

fn open(call: &mut Invocation, file: &str, folder: &str, excluded: &[Regex]) -> io::Result<()> {
    let (options, packed) = (call.options, call.read(file)?);
    let stream: Box<dyn Read> = match &packed[..] {
        packed if packed.starts_with(gzip::SIGNATURE) => Box::new(MultiGzDecoder::new(packed)),
        _ if options.has("z") => return Err(io::Error::other("not in gzip format")),
        [] => return Err(io::Error::other("this does not look like a tar archive")),
        packed => Box::new(packed),
    };
    let stripped = call.size(options.value("strip-components").unwrap_or("0"))?;
    let (mut members, mut unmatched) = (Members::default(), options.operands.clone());
    let mut listing = Listing::default();
    let mut archive = Archive::new(archive::bounded(stream));
    for entry in archive.entries()? {
        let entry = entry?;
        let name = String::from_utf8(entry.path_bytes().into());
        let name = name.map_err(|_| call.refuse("a name is not UTF-8; repack the archive"))?;
        let (header, size) = (entry.header().clone(), entry.size());
        let is_named = |operand: &String| is_within(&name, operand);
        if header.entry_type().is_pax_global_extensions()
            || is_excluded(excluded, &name)
            || !(options.operands.is_empty() || options.operands.iter().any(is_named))
        {
            continue;
        }
        unmatched.retain(|operand| !is_named(operand));
        let is_folder = header.entry_type().is_dir() || name.ends_with('/');
        let is_plain = is_folder || header.entry_type().is_file();
        if !is_plain && (options.has("x") || options.has("v")) {
            return Err(archive::no_links(call, &name));
        } else if options.has("t") {
            let details =
                if options.has("v") { listing.details(&header, size)? } else { String::new() };
            call.print(format!("{details}{}\n", name.replace('\\', r"\\")));
            call.within_file_limit(call.printed.stdout.len())?;
            continue;
        }
        let parts: Vec<_> =
            name.split('/').filter(|part| !part.is_empty()).skip(stripped).collect();
        let content = (!is_folder).then(|| archive::read_bounded(call, entry)).transpose()?;
        if content.as_ref().is_some_and(|content| content.len() as u64 != size) {
            return Err(io::Error::other("the archive ends too early"));
        }
        if !parts.is_empty() {
            if options.has("v") && !options.has("O") {
                call.print(format!("{name}\n"));
            }
            let modified = i64::try_from(header.mtime()?).unwrap_or(0).saturating_mul(1000);
            members.add(call, Member { name: parts.join("/"), content, modified })?;
        }
    }
    // Gzip's checksum comes after the last member.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    unmatched.iter().for_each(|name| call.complain(format!("{name}: Not found in archive")));
    if options.has("O") {
        members.list.into_iter().filter_map(|it| it.content).for_each(|it| call.print(it));
        return Ok(());
    }
    archive::unpack(call, folder, &members.list)
}

/// The columns of `tar -tv`, which widen as longer values come.
struct Listing {
    width: usize,
}

impl Default for Listing {
    fn default() -> Self {
        Self { width: 19 }
    }
}

impl Listing {
    fn details(&mut self, header: &Header, size: u64) -> io::Result<String> {
        let (kind, mode) = (if header.entry_type().is_dir() { 'd' } else { '-' }, header.mode()?);
        let allowed =
            |(at, letter): (usize, char)| if mode & (0o400_u32 >> at) == 0 { '-' } else { letter };
        let mode: String = "rwxrwxrwx".char_indices().map(allowed).collect();
        let owner = |name: Option<&[u8]>, id: io::Result<u64>| match name {
            Some(name) if !name.is_empty() => String::from_utf8_lossy(name).into_owned(),
            _ => id.unwrap_or(0).to_string(),
        };
        let user = owner(header.username_bytes(), header.uid());
        let owners = format!("{user}/{} ", owner(header.groupname_bytes(), header.gid()));
        self.width = self.width.max(owners.len() + size.to_string().len());
        let width = self.width - owners.len();
        let time = chrono::DateTime::from_timestamp(header.mtime()?.try_into().unwrap_or(0), 0);
        Ok(format!(
            "{kind}{mode} {owners}{size:width$} {} ",
            time.unwrap_or_default().format("%F %R")
        ))
    }
}
