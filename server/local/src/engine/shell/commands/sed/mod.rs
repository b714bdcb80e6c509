//! `sed`, as GNU has it. No file is written until the script has run on all of them.

mod parse;
mod replacement;
mod run;
mod script;

use std::io;

use self::run::{Editor, Stream};
use crate::engine::matcher::posix::Dialect;
use crate::engine::shell::invocation::{Invocation, is_stream};

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let options = call.options;
    let (text, names) = call.script_and_files()?;
    let dialect = Dialect {
        is_extended: options.has("E"),
        has_escapes: true,
        keeps_to_line: false,
        is_bytewise: call.is_in_c_locale(),
    };
    let script = parse::script(&text, dialect).map_err(|cause| call.refuse(cause))?;
    let (is_in_place, suffix) = (options.has("in-place"), options.value("in-place"));
    if is_in_place && (names.is_empty() || names.iter().any(|name| name == "-" || is_stream(name)))
    {
        return Err(call.refuse("-i edits files; name them"));
    }
    if suffix.is_some_and(|suffix| suffix.contains(['*', '/'])) {
        return Err(call.refuse("-i takes a plain suffix, such as -i.bak"));
    }
    let mut inputs: Vec<(String, Vec<u8>)> = Vec::new();
    let standard_input = ["-".to_owned()];
    for name in if names.is_empty() { &standard_input } else { names } {
        let path = call.path(name).ok();
        if is_in_place && inputs.iter().any(|(other, _)| call.path(other).ok() == path) {
            return Err(call.refuse(format!("{name} is named twice; name it once")));
        }
        match call.read(name) {
            Ok(content) => inputs.push((name.clone(), content)),
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => {
                return Err(call.refuse(format!("{name} is a folder; name files")));
            }
            Err(error) => {
                call.disk.refusal.check()?;
                call.complain(format!("can't read {name}: {error}"));
                call.printed.status = 2;
            }
        }
    }
    let read_files = script.read_files.iter().map(|name| call.read(name).unwrap_or_default());
    let read_files = read_files.collect();
    let is_also_read = |name: &&String| script.read_files.contains(name) || names.contains(name);
    if let Some(name) = script.written_files.iter().find(is_also_read) {
        return Err(call.refuse(format!("{name} is both read and written; write another file")));
    }

    let mut editor = Editor::new(&script, call, read_files);
    let (mut stdout, mut edited) = (Stream::default(), Vec::new());
    let together = if is_in_place || options.has("s") { 1 } else { inputs.len().max(1) };
    for inputs in inputs.chunks(together) {
        if editor.exit_status.is_none() {
            let mut file = Stream::default();
            let output = if is_in_place { &mut file } else { &mut stdout };
            editor.edit(inputs, output).map_err(|cause| call.refuse(cause))?;
            edited.extend(is_in_place.then_some((&inputs[0], file)));
        }
    }
    let Editor { written_files, exit_status, .. } = editor;

    call.print(stdout.bytes);
    for (name, file) in script.written_files.iter().zip(written_files) {
        call.write(name, &file.bytes)?;
    }
    for ((name, original), file) in edited {
        if let Some(suffix) = suffix.filter(|suffix| !suffix.is_empty()) {
            call.write(&format!("{name}{suffix}"), original)?;
        }
        call.write(name, &file.bytes)?;
    }
    if call.printed.status == 0 {
        call.printed.status = exit_status.unwrap_or(0);
    }
    Ok(())
}
