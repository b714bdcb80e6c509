//! The wizard, through a real terminal.

mod answers;
mod interrupts;
mod small;
mod terminal;

use std::fs;

use terminal::{ENTER, Terminal};

use crate::support::Home;

const CODEX: &str = ".codex/config.toml";
const LIVED_IN: &str = "# mine\nmodel = \"o3\"\n";
const AGENTS: &str = "Set up which agents?";
const SERVICE: &str = "Which service?";
const SCOPE: &str = "Set it up for whom?";
const HOOKS: &str = "Add hooks?";
const CONFIRM: &str = "Make these changes?";
const LINK: &str = "Link your ZeroMind account?";

fn home_with_codex() -> Home {
    let home = Home::new();
    home.write(CODEX, LIVED_IN);
    home
}

/// Starts `zeromind ARGS` with a browser that notes its address in `opened`.
fn start(home: &Home, args: &[&str], issuer: Option<&str>) -> Terminal {
    home.script("browser", "echo \"$1\" > \"$HOME/opened\"");
    let mut command = home.zeromind(args);
    command.env("BROWSER", home.path("bin/browser"));
    command.envs(issuer.map(|issuer| ("ZEROMIND_ISSUER", issuer)));
    Terminal::start(command)
}

fn accept(terminal: &mut Terminal, questions: &[&str]) {
    for question in questions {
        terminal.answer(question, &[ENTER]);
    }
}
