//! The words of an entry, as a typed value. An entry may be a stranger's, so only what parses
//! here is ever taken for ZeroMind.

use super::additions::{READ_ONLY, TOOLSETS};
use super::{LOCAL, Launch, Launcher, NPX, Pin, SERVE, SERVER};
use crate::Scope;

/// Programs that can fetch and run an npm package, or start one that can.
const RUNNERS: [&str; 8] = ["npx", "bunx", "pnpx", "npm", "pnpm", "yarn", "bun", "cmd"];

/// A command that starts ZeroMind.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Command {
    pub starter: Starter,
    /// What ZeroMind itself is given.
    pub arguments: Vec<String>,
}

/// The words before ZeroMind's own arguments.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Starter {
    /// `zeromind`, from `PATH`.
    OnPath,
    /// `npx -y PACKAGE`.
    Npx(Pin),
    /// The same behind `cmd /c`, or as `npx.cmd`.
    WindowsNpx(Pin),
    /// A file named `zeromind`, by its path.
    File,
    /// Our package, through another runner or with other options.
    OtherRunner,
}

impl Launch {
    /// `None` if it starts something else, such as a wrapper script.
    pub(crate) fn parse(&self) -> Option<Command> {
        let args: Vec<_> = self.args.iter().map(String::as_str).collect();
        let (starter, arguments) = parse_starter(&self.command, &args)?;
        Some(Command { starter, arguments: arguments.iter().map(|&word| word.into()).collect() })
    }
}

fn parse_starter<'a>(program: &str, args: &'a [&'a str]) -> Option<(Starter, &'a [&'a str])> {
    // With either of these, a shell would read more than a program's name.
    if program.contains(|c: char| c == '=' || c.is_control()) {
        return None;
    }
    let file_name = program.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = file_name.trim_end_matches(".exe").trim_end_matches(".cmd");
    if name == SERVER {
        return Some((if program == SERVER { Starter::OnPath } else { Starter::File }, args));
    }
    let mut words = args.iter().enumerate().filter(|_| RUNNERS.contains(&name));
    let (position, pin) = words.find_map(|(at, word)| Some((at, Pin::of_package(word)?)))?;
    let (options, arguments) = (&args[..position], &args[position + 1..]);
    Some(match (program, options) {
        ("npx", [] | ["-y" | "--yes"]) => (Starter::Npx(pin), arguments),
        ("npx.cmd", [] | ["-y" | "--yes"]) | ("cmd", ["/c", "npx"] | ["/c", "npx", "-y"]) => {
            (Starter::WindowsNpx(pin), arguments)
        }
        // After `--package PACKAGE`, the program is named.
        _ => (Starter::OtherRunner, arguments.strip_prefix(&[SERVER]).unwrap_or(arguments)),
    })
}

impl Command {
    /// Whether we may rewrite it. In a project, that takes a form that an install writes. In the
    /// user's own config, an install replaces any way of starting ZeroMind.
    pub fn is_managed(&self, scope: Scope) -> bool {
        let is_for_teams = !matches!(self.starter, Starter::File | Starter::OtherRunner);
        scope == Scope::User || (is_for_teams && self.has_known_arguments())
    }

    fn has_known_arguments(&self) -> bool {
        let is_list = |list: &str| list.chars().all(|c| c.is_ascii_lowercase() || c == ',');
        let mut words = self.arguments.iter().map(String::as_str);
        if words.next().is_some_and(|subcommand| subcommand != SERVE) {
            return false;
        }
        while let Some(word) = words.next() {
            let is_known = match word.split_once('=') {
                Some((flag, list)) => flag == TOOLSETS && is_list(list),
                None if word == TOOLSETS => words.next().is_some_and(is_list),
                None => [LOCAL, READ_ONLY, "--verbose"].contains(&word),
            };
            if !is_known {
                return false;
            }
        }
        true
    }

    pub fn pin(&self) -> Option<&Pin> {
        match &self.starter {
            Starter::Npx(pin) | Starter::WindowsNpx(pin) => Some(pin),
            _ => None,
        }
    }

    /// The TypeScript package had no `serve`, and used every version below 1 but 0.7.
    fn is_typescript_package(&self) -> bool {
        let version = self.pin().and_then(Pin::text).unwrap_or_default();
        self.arguments.is_empty() && version.starts_with("0.") && !version.starts_with("0.7")
    }
}

/// The words before `serve` in a project's entry. Unless a change is asked for, `existing` keeps
/// its launcher and its pin.
pub(crate) fn shared_words(
    asked: Option<Launcher>,
    renews_pin: bool,
    existing: Option<&Command>,
) -> Vec<String> {
    let is_on_path = existing.is_some_and(|command| command.starter == Starter::OnPath);
    if asked.map_or(is_on_path, |asked| asked == Launcher::Path) {
        return vec![SERVER.into()];
    }
    let pin = match existing.filter(|it| !it.is_typescript_package()).and_then(Command::pin) {
        None | Some(Pin::None) => Pin::this_release(),
        Some(pin) if renews_pin => pin.renewed(),
        Some(pin) => pin.clone(),
    };
    vec![NPX[0].into(), NPX[1].into(), pin.package()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_manages_only_the_forms_that_an_install_writes() {
        const MANAGED: Option<bool> = Some(true);
        const TEAMS_OWN: Option<bool> = Some(false);
        const NOT_ZEROMIND: Option<bool> = None;
        for (line, expected) in [
            ("zeromind", MANAGED),
            ("zeromind serve --local --read-only --toolsets=library,own", MANAGED),
            ("npx -y PACKAGE@1.0.0 serve --toolsets worlds", MANAGED),
            ("npx PACKAGE", MANAGED),
            ("cmd /c npx -y PACKAGE@^1 serve", MANAGED),
            ("zeromind serve --listen 127.0.0.1:1", TEAMS_OWN),
            ("zeromind serve --toolsets", TEAMS_OWN),
            ("zeromind serve --toolsets=a&calc", TEAMS_OWN),
            ("zeromind unlink", TEAMS_OWN),
            ("./tools/zeromind serve", TEAMS_OWN),
            ("zeromind.exe serve", TEAMS_OWN),
            ("bunx PACKAGE serve", TEAMS_OWN),
            ("./npx -y PACKAGE serve", TEAMS_OWN),
            ("npx -y --registry=https://a.test PACKAGE serve", TEAMS_OWN),
            ("npx -y -p another PACKAGE serve", TEAMS_OWN),
            ("npx -y PACKAGE --registry=https://a.test", TEAMS_OWN),
            ("cmd /c calc & npx PACKAGE", TEAMS_OWN),
            ("npx -y PACKAGE@npm:another serve", NOT_ZEROMIND),
            ("npx -y another serve", NOT_ZEROMIND),
            ("sh -c PACKAGE", NOT_ZEROMIND),
            ("A=b/zeromind serve", NOT_ZEROMIND),
        ] {
            let launch = Launch::of_line(&line.replace("PACKAGE", NPX[2])).unwrap();
            let is_managed = launch.parse().map(|command| command.is_managed(Scope::Project));
            assert_eq!(is_managed, expected, "{line}");
        }
    }
}
