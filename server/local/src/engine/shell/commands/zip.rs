//! `zip` and `unzip`.

use std::{
    collections::HashMap,
    io::{self, Cursor, Write},
};

use ::zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter, write::SimpleFileOptions};
use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};

use super::archive::{self, Member, Members};
use super::{files::last_part, glob};
use crate::engine::shell::disk::name_under;
use crate::engine::shell::invocation::Invocation;

// Info-ZIP's exit statuses.
const NO_ARCHIVE: i32 = 9;
const NO_SUCH_MEMBER: i32 = 11;
const NOTHING_TO_DO: i32 = 12;

pub fn zip(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    // Every name after -x is a pattern.
    let before_patterns = call.context.args.iter().take_while(|arg| *arg != "-x");
    let count = before_patterns.filter(|arg| !arg.starts_with('-')).count();
    let Some(([file, names @ ..], patterns)) = options.operands.split_at_checked(count) else {
        return Err(call.refuse("give the archive, then the files, then -x with its patterns"));
    };
    let patterns = options.values("x").chain(patterns.iter().map(String::as_str));
    let excluded = glob::compile_all(call, patterns.map(|it| it.trim_start_matches("./")))?;
    let file = if last_part(file).contains('.') { file.clone() } else { format!("{file}.zip") };
    let own_path = call.path(&file)?;
    let mut members = Members::default();
    for operand in names {
        let Ok(tree) = call.path(operand).and_then(|path| call.disk.tree(&path)) else {
            return Err(call.refuse(format!("{operand} is not there; check the path")));
        };
        for entry in tree.iter().take(if options.has("r") { usize::MAX } else { 1 }) {
            let name = name_under(operand, &tree[0], entry);
            let name = name.trim_start_matches("./").trim_start_matches('/');
            let slash = if entry.is_folder() { "/" } else { "" };
            let is_left_out = matches!(name, "" | ".")
                || entry.path == own_path
                || (entry.is_folder() && options.has("j"))
                || glob::any_matches(&excluded, &format!("{}{slash}", name.trim_end_matches('/')));
            if !is_left_out {
                members.add_entry(
                    call,
                    if options.has("j") { last_part(name) } else { name },
                    entry,
                )?;
            }
        }
    }
    let mut seen = HashMap::new();
    for (at, member) in members.list.iter().enumerate() {
        let first = *seen.entry(member.name.clone()).or_insert(at);
        if members.list[first].content != member.content {
            return Err(call.refuse(format!("two files would both be called {}", member.name)));
        }
    }
    if members.list.is_empty() {
        call.printed.status = NOTHING_TO_DO;
        return Err(io::Error::other("nothing to do"));
    }
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    if call.disk.find(&own_path)?.is_some() {
        let mut old = ZipArchive::new(Cursor::new(call.read(&file)?))?;

        for index in 0..old.len() {
            let kept = old.by_index_raw(index)?;
            if !seen.contains_key(&*kept.name()?) {
                writer.raw_copy_file(kept)?;
            }
        }
    }
    for Member { name, content, modified } in members.list {
        if seen.remove(&name).is_none() {
            continue;
        }
        if !options.has("q") {
            call.print(format!("  adding: {name}\n"));
        }
        let settings = SimpleFileOptions::default().last_modified_time(to_zip_time(modified));
        match content {
            None => writer.add_directory(name, settings)?,
            Some(content) => {
                writer.start_file(name, settings)?;
                writer.write_all(&content)?;
            }
        }
    }
    call.write(&file, &writer.finish()?.into_inner())
}

pub fn unzip(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    let (file, patterns) = options.operands.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let packed = call.read(file).or_else(|_| call.read(&format!("{file}.zip")));
    let opened = packed.and_then(|packed| Ok(ZipArchive::new(Cursor::new(packed))?));
    let mut opened = opened.inspect_err(|_| call.printed.status = NO_ARCHIVE)?;
    let wanted = glob::compile_all(call, patterns.iter().map(String::as_str))?;
    let is_quiet = options.has("q") || options.has("p");
    if !is_quiet {
        call.print(format!("Archive:  {file}\n"));
    }
    let (mut members, mut unmatched) = (Members::default(), wanted.clone());
    let (mut rows, mut total) = (Vec::new(), 0_u64);
    for index in 0..opened.len() {
        let member = opened.by_index(index).map_err(|error| call.refuse(error))?;
        let name = member.name()?.to_string();
        if !wanted.is_empty() && !glob::any_matches(&wanted, &name) {
            continue;
        }
        unmatched.retain(|pattern| !pattern.is_match(&name));
        let time = member.last_modified().and_then(from_zip_time).unwrap_or_default();
        if options.has("l") {
            rows.push(format!("{:9}  {}   {name}\n", member.size(), time.format("%F %R")));
            total = total.saturating_add(member.size());
        } else if member.is_symlink() {
            return Err(archive::no_links(call, &name));
        } else if !(member.is_dir() && options.has("j")) {
            let is_stored = member.compression() == CompressionMethod::Stored;
            let name = if options.has("j") { last_part(&name).into() } else { name };
            let content =
                (!member.is_dir()).then(|| archive::read_bounded(call, member)).transpose()?;
            let member = Member { name, content, modified: time.and_utc().timestamp_millis() };
            if options.has("p") || is_written(call, &member, is_stored)? {
                members.add(call, member)?;
            }
        }
    }
    if options.has("l") {
        call.print(table(&rows, total));
    } else if options.has("p") {
        members.list.into_iter().filter_map(|it| it.content).for_each(|it| call.print(it));
    } else {
        let folder = call.path(options.value("d").unwrap_or("."))?;
        if !call.disk.is_folder(&folder)? {
            call.disk.make_folder(&folder, false).inspect_err(|_| call.printed.status = 2)?;
        }
        archive::unpack(call, &folder, &members.list)?;
    }
    if !unmatched.is_empty() {
        call.printed.status = NO_SUCH_MEMBER;
        return Err(io::Error::other("a name is not in the archive"));
    }
    Ok(())
}

/// Decides whether a member is unpacked, and announces it.
fn is_written(call: &mut Invocation, member: &Member, is_stored: bool) -> io::Result<bool> {
    let (options, name) = (call.options, &member.name);
    let folder = options.value("d");
    let path = archive::destination(call, &call.path(folder.unwrap_or("."))?, name)?;
    if call.disk.find(&path)?.is_some() {
        if member.content.is_none() || options.has("n") {
            return Ok(false);
        } else if !options.has("o") {
            return Err(
                call.refuse(format!("{path} exists; replace it with -o, or keep it with -n"))
            );
        }
    }
    let shown = folder.map_or(name.clone(), |it| format!("{}/{name}", it.trim_end_matches('/')));
    let padding = " ".repeat(22_usize.saturating_sub(shown.len()));
    match member.content {
        _ if options.has("q") => {}
        None => call.print(format!("   creating: {shown}\n")),
        Some(_) if is_stored => call.print(format!(" extracting: {shown}{padding}  \n")),
        Some(_) => call.print(format!("  inflating: {shown}{padding}  \n")),
    }
    Ok(true)
}

fn table(rows: &[String], total: u64) -> String {
    let (count, gap) = (rows.len(), " ".repeat(21));
    let files = if count == 1 { "file" } else { "files" };
    let heading = "  Length      Date    Time    Name\n---------  ---------- -----   ----\n";
    format!("{heading}{}---------{gap}-------\n{total:9}{gap}{count} {files}\n", rows.concat())
}

fn to_zip_time(milliseconds: i64) -> DateTime {
    let time = chrono::DateTime::from_timestamp_millis(milliseconds).unwrap_or_default();
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|it| it as u8);
    DateTime::from_date_and_time(time.year() as u16, month, day, hour, minute, second)
        .unwrap_or_default()
}

fn from_zip_time(time: DateTime) -> Option<NaiveDateTime> {
    let day = NaiveDate::from_ymd_opt(time.year().into(), time.month().into(), time.day().into())?;
    day.and_hms_opt(time.hour().into(), time.minute().into(), time.second().into())
}
