//! One run of a command. Its arguments, input and output are free of escapes.

use std::{
    cell::Cell,
    collections::HashMap,
    fmt::Display,
    io::{self, ErrorKind},
    path::Path,
    time::Instant,
};

use bashkit::CommandContext;

use super::disk::{Disk, NULL, failure};
use super::escape::{self, View};
use super::options::ParsedOptions;
use crate::{engine::printed::Printed, store::files::MAX_FILE_BYTES};

/// A command to run in an interpreter of its own.
pub struct Nested {
    /// Its name and arguments, as `view` shows them.
    pub words: Vec<String>,
    pub view: View,
    /// Whether to run bashkit's command of that name, and not ours.
    pub is_bundled: bool,
    pub stdin: Vec<u8>,
    pub substituted: HashMap<String, Vec<u8>>,
}

pub struct Invocation<'a> {
    pub context: &'a CommandContext<'a>,
    pub disk: &'a Disk,
    pub cwd: &'a str,
    pub deadline: Instant,
    pub options: &'a ParsedOptions,
    pub run_nested: &'a dyn Fn(Nested) -> io::Result<Printed>,
    pub printed: Printed,
    /// Standard input that a check has looked at, and the command has yet to read.
    pub peeked: Cell<Vec<u8>>,
}

impl<'a> Invocation<'a> {
    /// The script of sed or awk, or the patterns of grep, and then the operands that name files.
    /// It is what `-e` and `-f` give, or else the first operand. Each part ends in a line break.
    pub fn script_and_files(&self) -> io::Result<(String, &'a [String])> {
        let ParsedOptions { given, operands, .. } = self.options;
        if !self.options.has("e") && !self.options.has("f") {
            let (first, files) =
                operands.split_first().ok_or_else(|| self.refuse("an argument is missing"))?;
            return Ok((format!("{first}\n"), files));
        }
        let mut script = String::new();
        for (option, value) in given {
            match (*option, value) {
                ("e", Some(text)) => script += &format!("{text}\n"),
                ("f", Some(name)) => {
                    let unusable = |cause: &dyn Display| {
                        self.refuse(format!("{name}: {cause}; check the file"))
                    };
                    let content = self.read(name).map_err(|cause| unusable(&cause))?;
                    script += str::from_utf8(&content).map_err(|cause| unusable(&cause))?;
                    script
                        .extend(content.last().is_some_and(|last| *last != b'\n').then_some('\n'));
                    // bashkit's awk reads the file for itself.
                    if self.context.name == "awk" {
                        self.keep_if_input(name, content);
                    }
                }
                _ => {}
            }
        }
        Ok((script, operands))
    }

    pub fn refuse(&self, reason: impl Display) -> io::Error {
        self.disk.refusal.raise(format!("{}: {reason}", self.context.name))
    }

    pub fn print(&mut self, bytes: impl AsRef<[u8]>) {
        self.printed.stdout.extend_from_slice(bytes.as_ref());
    }

    /// Reports a failure after which the command goes on.
    pub fn complain(&mut self, message: impl Display) {
        self.printed.stderr.extend(format!("{}: {message}\n", self.context.name).bytes());
        self.printed.status = self.printed.status.max(1);
    }

    /// Runs another command as a program would: apart from the shell's variables and functions.
    pub fn execute(&mut self, words: &[String]) -> io::Result<i32> {
        let view = View::Characters;
        let mut printed = (self.run_nested)(Nested {
            words: words.iter().map(|word| view.encode_text(word)).collect(),
            view,
            is_bundled: false,
            stdin: Vec::new(),
            substituted: HashMap::new(),
        })?;
        self.printed.stdout.append(&mut printed.stdout);
        self.printed.stderr.append(&mut printed.stderr);
        Ok(printed.status)
    }

    /// Does `job` for each name. One that fails is reported, and does not stop the others.
    pub fn for_each(
        &mut self,
        names: &[String],
        mut job: impl FnMut(&mut Self, &str) -> io::Result<()>,
    ) -> io::Result<()> {
        if names.is_empty() {
            return Err(io::Error::other("missing operand"));
        }
        for name in names {
            if let Err(error) = job(self, name) {
                self.disk.refusal.check()?;
                self.complain(format!("{name}: {error}"));
            }
        }
        Ok(())
    }

    /// In the C locale a pattern matches bytes, and in any other, characters.
    pub fn is_in_c_locale(&self) -> bool {
        let set = |name| self.context.env.get(name).filter(|value| !value.is_empty());
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set);
        matches!(locale.map(String::as_str), Some("C" | "POSIX"))
    }

    pub fn path(&self, name: &str) -> io::Result<String> {
        self.disk.resolve(self.cwd, name)
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        if name == "-" || name == "/dev/stdin" {
            let mut input = Vec::new();
            wait(async {
                while let Some(mut chunk) = self.context.stdin.read_chunk().await? {
                    input.append(&mut chunk);
                }
                Ok(())
            })?;
            super::hazards::check_not_withheld(&input).map_err(|reason| self.refuse(reason))?;
            let peeked = self.peeked.take();
            Ok(if input.is_empty() { peeked } else { escape::decode(input) })
        } else if is_stream(name) {
            wait(self.context.fs.read_file(Path::new(name))).map(escape::decode)
        } else {
            self.disk.read(&self.path(name)?)
        }
    }

    /// Whether the content passes `test`, or cannot be read. Standard input is not used up.
    pub fn satisfies(&self, name: &str, test: impl Fn(&[u8]) -> bool) -> bool {
        let Ok(content) = self.read(name) else { return true };
        let passes = test(&content);
        self.keep_if_input(name, content);
        passes
    }

    fn keep_if_input(&self, name: &str, content: Vec<u8>) {
        if name == "-" || name == "/dev/stdin" {
            self.peeked.set(content);
        }
    }

    /// Like `read`, but a device that has no end gives `count` bytes.
    pub fn read_or_generate(&self, name: &str, count: Option<usize>) -> io::Result<Vec<u8>> {
        let (Some(count), "/dev/zero" | "/dev/random" | "/dev/urandom") = (count, name) else {
            return self.read(name);
        };
        let mut bytes = vec![0; self.within_file_limit(count)?];
        if name != "/dev/zero" {
            getrandom::fill(&mut bytes).map_err(|error| self.refuse(error))?;
        }
        Ok(bytes)
    }

    pub fn within_file_limit(&self, size: usize) -> io::Result<usize> {
        if size > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(self.refuse(format!("a file may have {limit} MiB at most; split it")));
        }
        Ok(size)
    }

    pub fn write(&mut self, name: &str, content: &[u8]) -> io::Result<()> {
        match name {
            "/dev/stdout" => self.print(content),
            "/dev/stderr" => self.printed.stderr.extend_from_slice(content),
            _ if is_stream(name) => {
                let encoded = escape::encode(content);
                wait(self.context.fs.write_file(Path::new(name), encoded.as_bytes()))?;
            }
            _ if name.ends_with('/') => return Err(failure(ErrorKind::IsADirectory)),
            _ => self.disk.write(&self.path(name)?, content)?,
        }
        Ok(())
    }

    /// A count such as `12`, `4K` or `1MB`.
    pub fn size(&self, text: &str) -> io::Result<usize> {
        let (digits, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let unit: Option<usize> = match unit {
            "" => Some(1),
            "k" | "K" | "KiB" => Some(1 << 10),
            "M" | "MiB" => Some(1 << 20),
            "G" | "GiB" => Some(1 << 30),
            "kB" | "KB" => Some(1000),
            "MB" => Some(1_000_000),
            _ => None,
        };
        let size = digits.parse::<usize>().ok().zip(unit).map(|(it, unit)| it.saturating_mul(unit));
        size.ok_or_else(|| self.refuse(format!("{text:?} is not a count such as 12, 4K or 1MB")))
    }
}

/// Whether `name` is one of the interpreter's own streams, such as that of a `<(…)`.
pub fn is_stream(name: &str) -> bool {
    name != NULL && (name.starts_with("/dev/fd/") || name.starts_with("/dev/std"))
}

/// Lets a command be a plain function, though the interpreter that calls it is asynchronous.
pub fn wait<T>(future: impl Future<Output = bashkit::Result<T>>) -> io::Result<T> {
    let result = tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(future));
    result.map_err(|error| match error {
        bashkit::Error::Io(error) => error,
        other => io::Error::other(other),
    })
}
