//! Keeping our paths and URLs text in configs whose values a harness expands.

use crate::{Launch, Machine, error::Cause};

#[derive(Clone, Copy)]
pub(crate) enum Expansion {
    None,
    /// `${NAME}` and its like.
    Braces,
    /// `$NAME` as well.
    Dollar,
    /// `{env:NAME}` and `{file:PATH}`.
    Tokens,
    /// All that a shell expands in a here-document, where spaces and quotes are text.
    Shell,
}

impl Expansion {
    /// Escapes where the harness has a way to, and otherwise refuses what it would change.
    pub fn protect(self, machine: &Machine, launch: &Launch) -> Result<Launch, Cause> {
        let mut launch = launch.clone();
        // A variable that is not set stays as written in the command, but not in `env`.
        let is_set = |name: &str| machine.env.get(name).is_some();
        self.protect_value("this program's path", &mut launch.command, &is_set)?;
        for (name, value) in &mut launch.env {
            self.protect_value(name, value, &|name| !name.is_empty())?;
        }
        Ok(launch)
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
            Self::Braces => value.contains("${"),
            Self::Dollar => value.contains("${") || names.any(is_variable),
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
