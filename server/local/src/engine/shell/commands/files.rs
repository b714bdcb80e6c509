//! The commands that create, copy, move and remove files and folders.

use std::{
    collections::HashMap,
    io::{self, ErrorKind},
};

use crate::engine::shell::disk::{NULL, failure, name_under};
use crate::engine::shell::invocation::{Invocation, is_stream};
use crate::store::files::{Entry, is_within};

pub fn mkdir(call: &mut Invocation) -> io::Result<()> {
    call.for_each(&call.options.operands, |call, name| {
        if name.contains("/..") && call.path(name).is_err() {
            return Err(call.refuse("a path goes up from a missing folder; leave out the .."));
        }
        let path = call.path(name.replace("/./", "/").trim_end_matches("/."))?;
        call.disk.make_folder(&path, call.options.has("p"))
    })
}

/// A world stores no modes, and every file may be read, written and run.
pub fn chmod(call: &mut Invocation) -> io::Result<()> {
    let (mode, names) = call.options.operands.split_first().ok_or(ErrorKind::InvalidInput)?;
    let only_adds = mode.trim_start_matches(['u', 'g', 'o', 'a']).strip_prefix('+');
    let only_adds = only_adds.is_some_and(|it| it.chars().all(|it| "rwxX".contains(it)));
    if !only_adds && !matches!(mode.trim_start_matches('0'), "644" | "664" | "755" | "775" | "777")
    {
        return Err(call.refuse("a world has no file modes, so access cannot be taken away"));
    }
    call.for_each(names, |call, name| call.disk.entry(&call.path(name)?).map(drop))
}

pub fn rm(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    if options.has("f") && options.operands.is_empty() {
        return Ok(());
    }
    call.for_each(&options.operands, |call, name| {
        let is_missing = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        };
        let entry = match call.path(name).and_then(|path| call.disk.entry(&path)) {
            Err(error) if options.has("f") && is_missing(&error) => return Ok(()),
            entry => entry?,
        };
        if entry.is_folder() && !options.has("r") && !options.has("d") {
            return Err(failure(ErrorKind::IsADirectory));
        }
        check_not_dots(name)?;
        let listed = if options.has("v") { call.disk.tree(&entry.path)? } else { Vec::new() };
        call.disk.remove(&entry.path, options.has("r"))?;
        for removed in listed.iter().rev() {
            let kind = if removed.is_folder() { "directory " } else { "" };
            call.print(format!("removed {kind}{}\n", quoted(&name_under(name, &entry, removed))));
        }
        Ok(())
    })
}

pub fn rmdir(call: &mut Invocation) -> io::Result<()> {
    call.for_each(&call.options.operands, |call, mut name| {
        loop {
            check_not_dots(name)?;
            let path = call.path(name)?;
            call.disk.folder(&path)?;
            call.disk.remove(&path, false)?;
            match name.trim_end_matches('/').rsplit_once('/') {
                Some((parent, _)) if call.options.has("p") => name = parent,
                _ => return Ok(()),
            }
        }
    })
}

pub fn mv(call: &mut Invocation) -> io::Result<()> {
    for_each_move(call, |call, from, to| {
        check_not_dots(from)?;
        let (source, target) = (call.disk.entry(&call.path(from)?)?, call.path(to)?);
        if to.ends_with('/') && !source.is_folder() {
            return Err(failure(ErrorKind::NotADirectory));
        }
        if !is_kept(call, &source, &target)? {
            call.disk.rename(&source.path, &target)?;
            if call.options.has("v") {
                call.print(format!("renamed {} -> {}\n", quoted(from), quoted(to)));
            }
        }
        Ok(())
    })
}

pub fn cp(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    for_each_move(call, |call, from, to| {
        if [from, to].iter().any(|name| is_stream(name) || *name == NULL) {
            return call.write(to, &call.read(from)?);
        }
        let (tree, target) = (call.disk.tree(&call.path(from)?)?, call.path(to)?);
        let root = &tree[0];
        if root.is_folder() && !options.has("r") && !options.has("a") {
            return Err(io::Error::other("it is a folder, and -r is not given"));
        } else if to.ends_with('/') && !root.is_folder() {
            return Err(failure(ErrorKind::NotADirectory));
        } else if root.is_folder() && is_within(&target, &root.path) {
            return Err(call.refuse("a folder cannot be copied into itself; copy it to /tmp first"));
        }
        call.disk.check_parent(&target)?;
        let mut copies = Vec::new();
        for source in &tree {
            let path = name_under(&target, root, source);
            match call.disk.find(&path)? {
                Some(old) if old.is_folder() && source.is_folder() => continue,
                Some(_) if is_kept(call, source, &path)? => continue,
                Some(old) if old.path == source.path => {
                    return Err(io::Error::other("the same file"));
                }
                Some(old) if old.is_folder() != source.is_folder() && source.path == root.path => {
                    return Err(io::Error::other("a file and a folder cannot replace each other"));
                }
                _ => copies.push((source, path)),
            }
            if options.has("v") {
                let [from, to] = [from, to].map(|name| quoted(&name_under(name, root, source)));
                call.print(format!("{from} -> {to}\n"));
            }
        }
        call.disk.change(|files| {
            for (source, path) in &copies {
                match files.entry(&source.path)?.blob {
                    Some(blob) => files.write_blob(path, blob)?,
                    None => files.make_folder(path)?,
                }
                if options.has("p") || options.has("a") {
                    files.set_modified(path, source.modified)?;
                }
            }
            Ok(())
        })
    })
}

/// Calls `job` with each source of `cp` or `mv`, and the name that it is to get.
fn for_each_move(
    call: &mut Invocation,
    job: impl Fn(&mut Invocation, &str, &str) -> io::Result<()>,
) -> io::Result<()> {
    let options = call.options;
    let (target, sources) = match (options.value("t"), options.operands.split_last()) {
        (Some(folder), _) => (folder, &options.operands[..]),
        (None, Some((last, others))) => (last.as_str(), others),
        (None, None) => return Err(io::Error::other("missing operand")),
    };
    let is_folder = call.path(target).and_then(|path| call.disk.folder(&path)).is_ok();
    let goes_into = is_folder && !options.has("T");
    if !goes_into && (sources.len() > 1 || options.has("t")) {
        return Err(io::Error::other(format!("the target {} is not a folder", quoted(target))));
    }
    let mut taken = HashMap::new();
    call.for_each(sources, |call, from| {
        let name = Some(last_part(from)).filter(|name| *name != "..").unwrap_or(".");
        let to =
            if goes_into { &format!("{}/{name}", target.trim_end_matches('/')) } else { target };
        let is_file = !is_stream(from) && !call.disk.is_folder(&call.path(from)?)?;
        if is_file && taken.get(to).is_some_and(|earlier| earlier != from) && !options.has("n") {
            return Err(io::Error::other(format!(
                "will not overwrite just-created {}",
                quoted(to)
            )));
        }
        job(call, from, to)?;
        taken.insert(to.to_owned(), from.to_owned());
        Ok(())
    })
}

/// Whether the options say to leave what is at `target` alone.
fn is_kept(call: &Invocation, source: &Entry, target: &str) -> io::Result<bool> {
    let Some(old) = call.disk.find(target)? else { return Ok(false) };
    let overriding: &[_] = if call.context.name == "mv" { &["f", "i", "n"] } else { &["i", "n"] };
    match call.options.last_of(overriding) {
        Some("n") => Ok(true),
        Some("i") => Err(call.refuse(format!("-i cannot ask about {target}; use -n or -f"))),
        _ => Ok(call.options.has("u") && !old.is_folder() && old.modified >= source.modified),
    }
}

pub fn last_part(name: &str) -> &str {
    name.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

fn check_not_dots(name: &str) -> io::Result<()> {
    match last_part(name) {
        "." | ".." => Err(io::Error::other("'.' and '..' cannot be removed or moved")),
        _ => Ok(()),
    }
}

fn quoted(name: &str) -> String {
    if name.contains('\'') && !name.contains(['"', '$', '`', '\\', '!']) {
        format!("\"{name}\"")
    } else {
        format!("'{}'", name.replace('\'', r"'\''"))
    }
}
