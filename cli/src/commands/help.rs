//! What `--help` and the man pages add to the commands' definitions: groups, and an example of each.

use clap::{ColorChoice, Command, CommandFactory, builder::Styles};

use super::Cli;

/// A heading, and its commands in order, each with an example's arguments.
const GROUPS: &[(&str, &[(&str, &str)])] = &[
    (
        "Set up your coding agents",
        &[
            ("setup", "--local --yes"),
            ("install", "claude codex --project"),
            ("doctor", "--fix"),
            ("update", "--check"),
            ("uninstall", "--all"),
        ],
    ),
    ("Your account", &[("link", ""), ("status", "--json"), ("whoami", ""), ("unlink", "")]),
    (
        "Work in a world",
        &[
            ("sync", "kart --world kart --local"),
            ("test", "--filter lantern"),
            ("run", "'return 6 * 7' --world kart --local"),
            ("bash", "-c 'zm status' --world kart --local"),
            ("upload", "models --to /source/models"),
            ("open", "kart --play"),
        ],
    ),
    (
        "Call any tool",
        &[
            ("tools", "zeromind_search"),
            ("call", r#"zeromind_search '{"q": "inventory"}' --local"#),
            ("wait", "wat_1f0c52aa90e3"),
        ],
    ),
    (
        "Servers and scripts",
        &[
            ("serve", "--local --transport http"),
            ("local", "--listen 127.0.0.1:3003"),
            ("hook", "session-start < event.json"),
            ("completions", "bash"),
        ],
    ),
];

const FIRST_STEP: &str =
    "New here? Run `zeromind setup`. For a command's flags and an example, add --help to it.";

pub fn command() -> Command {
    let color = if console::colors_enabled() { ColorChoice::Always } else { ColorChoice::Never };
    let mut root = Cli::command().color(color);
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut list = String::new();
    for (heading, commands) in GROUPS {
        list += &format!("{header}{heading}:{header:#}\n");
        for (name, arguments) in *commands {
            let example = format!("{header}Example:{header:#}\n  zeromind {name} {arguments}");
            root = root.mut_subcommand(name, |command| {
                let about = command.get_about().cloned().unwrap_or_default();
                list += &format!("  {literal}{name:13}{literal:#}{about}\n");
                command.after_help(example.trim_end().to_owned())
            });
        }
        list += "\n";
    }
    let options = format!("{header}Options:{header:#}\n{{options}}");
    root.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}\n\n{FIRST_STEP}"
    ))
}
