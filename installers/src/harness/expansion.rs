//! Keeping our paths and URLs text in configs whose values a harness expands.

use std::mem;

use zeromind_common::{Os, shell};

use crate::{Launch, Machine, error::Cause};

#[derive(Clone, Copy)]
pub(crate) enum Expansion {
    None,
    /// `${NAME}` and its like.
    Braces,
    /// `$NAME` as well.
    Dollar,
    /// The same, and a value that starts with `!` is run as a command.
    DollarOrCommand,
    /// `{env:NAME}` and `{file:PATH}`.
    Tokens,
    /// All that a shell expands in a here-document, where spaces and quotes are text.
    Shell,
    /// `${NAME}` in variables. The command is joined to its arguments, and a shell runs that line.
    CommandLine,
    /// `${NAME}`, and the command may have no space.
    OneWord,
}

/// On Windows, Auggie escapes each quote in a way that `cmd` does not read. So a path that needs
/// quotes goes in this variable, which `cmd` expands.
const PROGRAM_VARIABLE: &str = "ZEROMIND_PROGRAM";
/// Commands of one word that start the program in their next argument.
const STARTER_ON_WINDOWS: &[&str] = &["cmd", "/d", "/c", "call"];
const STARTER_ON_UNIX: &[&str] = &["/usr/bin/env"];

impl Expansion {
    /// Escapes where the harness has a way to, and otherwise refuses what it would change.
    pub fn protect(self, machine: &Machine, launch: &Launch) -> Result<Launch, Cause> {
        let mut launch = launch.clone();
        // A variable that is not set stays as written in the command, but not in `env`.
        let is_set = |name: &str| machine.env.get(name).is_some();
        self.protect_value("this program's path", &mut launch.command, &is_set)?;
        // The user who asks for a placeholder means it as one.
        for (name, value) in
            launch.env.iter_mut().filter(|(name, it)| **it != format!("${{{name}}}"))
        {
            self.protect_value(name, value, &|name| !name.is_empty())?;
        }
        match (self, machine.env.os) {
            (Self::CommandLine, Os::Linux | Os::Mac) => {
                launch.command = shell::for_sh(&launch.command);
            }
            _ if self.can_start(machine.env.os, &launch.command) => {}
            (Self::CommandLine, _) => {
                let program = mem::replace(&mut launch.command, format!("%{PROGRAM_VARIABLE}%"));
                launch.env.insert(PROGRAM_VARIABLE.into(), format!("\"{program}\""));
            }
            (_, os) => {
                let (starter, misread) = match os {
                    Os::Windows => (STARTER_ON_WINDOWS, &['%', '^'][..]),
                    _ => (STARTER_ON_UNIX, &['='][..]),
                };
                if launch.command.contains(misread) {
                    return Err(Cause::WouldExpand("this program's path".into()));
                }
                let program = mem::replace(&mut launch.command, starter[0].into());
                let before = starter[1..].iter().map(|&word| word.into()).chain([program]);
                launch.args.splice(..0, before);
            }
        }
        Ok(launch)
    }

    /// Whether the harness can start a command that is spelled like this in its config.
    pub fn can_start(self, os: Os, command: &str) -> bool {
        match (self, os) {
            (Self::CommandLine, Os::Windows) => {
                command == format!("%{PROGRAM_VARIABLE}%")
                    || !command.contains([' ', '"', '&', '(', ')', '^', '%', ',', ';', '='])
            }
            (Self::OneWord, _) => !command.contains(char::is_whitespace),
            _ => true,
        }
    }

    /// What the harness starts for an entry. It undoes [`Self::protect`] for the command.
    pub fn read(self, mut launch: Launch) -> Launch {
        match self {
            Self::CommandLine => {
                if launch.command == format!("%{PROGRAM_VARIABLE}%")
                    && let Some(program) = launch.env.remove(PROGRAM_VARIABLE)
                {
                    launch.command = program;
                }
                launch.command = unquoted(&launch.command).unwrap_or(launch.command);
            }
            Self::OneWord => {
                let words: Vec<_> = [&launch.command].into_iter().chain(&launch.args).collect();
                let opens = |starter: &&[&str]| {
                    words
                        .iter()
                        .map(|word| word.as_str())
                        .take(starter.len())
                        .eq(starter.iter().copied())
                        && words.get(starter.len()).is_some_and(|program| program.contains(' '))
                };
                if let Some(starter) = [STARTER_ON_WINDOWS, STARTER_ON_UNIX].into_iter().find(opens)
                {
                    launch.args.drain(..starter.len() - 1);
                    launch.command = launch.args.remove(0);
                }
            }
            _ => {}
        }
        launch
    }

    fn protect_value(
        self,
        label: &str,
        value: &mut String,
        is_variable: &dyn Fn(&str) -> bool,
    ) -> Result<(), Cause> {
        let ends_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
        let mut names = value.split('$').skip(1).filter_map(|rest| rest.split(ends_name).next());
        let would_change = match self {
            Self::None => false,
            Self::Braces | Self::CommandLine | Self::OneWord => value.contains("${"),
            Self::DollarOrCommand if value.starts_with('!') => true,
            Self::Dollar | Self::DollarOrCommand => value.contains("${") || names.any(is_variable),
            Self::Tokens => value.contains("{env:") || value.contains("{file:"),
            Self::Shell => {
                if value.contains(['$', '`']) || value.contains(r"\\") {
                    *value = value.replace('\\', r"\\").replace('$', r"\$").replace('`', r"\`");
                }
                false
            }
        };
        if would_change { Err(Cause::WouldExpand(label.into())) } else { Ok(()) }
    }
}

/// The path in one quoted word. A path for Windows keeps its backslashes.
fn unquoted(command: &str) -> Option<String> {
    let in_quotes = command.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match in_quotes.unwrap_or(command) {
        for_windows if for_windows.contains(":\\") || in_quotes.is_some() => {
            Some(for_windows.into())
        }
        _ => shlex::split(command).filter(|words| words.len() == 1)?.pop(),
    }
}
