//! Keeping our paths and URLs text in configs whose values a harness expands.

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
}

impl Expansion {
    /// Escapes where the harness has a way to, and otherwise refuses what it would change.
    pub fn protect(self, machine: &Machine, launch: &Launch) -> Result<Launch, Cause> {
        let mut launch = launch.clone();
        // A variable that is not set stays as written in the command, but not in `env`.
        let is_set = |name: &str| machine.env.get(name).is_some();
        self.protect_value("this program's path", &mut launch.command, &is_set)?;
        if let Self::CommandLine = self {
            launch.command = match machine.env.os {
                Os::Windows if launch.command.contains('\\') => format!("\"{}\"", launch.command),
                _ => shell::for_sh(&launch.command),
            };
        }
        // The user who asks for a placeholder means it as one.
        for (name, value) in
            launch.env.iter_mut().filter(|(name, it)| **it != format!("${{{name}}}"))
        {
            self.protect_value(name, value, &|name| !name.is_empty())?;
        }
        Ok(launch)
    }

    /// The program that the harness starts for this command in an entry.
    pub fn program_in(self, command: String) -> String {
        let unquoted = match (self, command.strip_prefix('"').and_then(|it| it.strip_suffix('"'))) {
            (Self::CommandLine, Some(for_windows)) if for_windows.contains(':') => {
                Some(for_windows.into())
            }
            (Self::CommandLine, _) => {
                shlex::split(&command).filter(|it| it.len() == 1).and_then(|mut it| it.pop())
            }
            _ => None,
        };
        unquoted.unwrap_or(command)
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
            Self::Braces | Self::CommandLine => value.contains("${"),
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
