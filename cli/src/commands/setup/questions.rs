//! What the wizard asks. A flag answers its question in advance.

use std::io;

use zeromind_installers::{GENERIC, HARNESSES, Harness, Machine, Options, Plan, Scope};

use super::{Args, prompt, theme::styled};
use crate::report::{self, View};

type Harnesses = Vec<&'static Harness>;

/// What to set up and how, or `None` if the user backs out.
pub fn choose(
    machine: &Machine,
    args: &Args,
    asks: bool,
) -> io::Result<Option<(Harnesses, Options)>> {
    if asks {
        eprintln!("{}", styled("ZeroMind setup").bold());
    }
    let Some(chosen) = harnesses(machine, &args.harness, asks)? else { return Ok(None) };
    let second_answer = |given: bool, question, answers: [(&str, &str); 2]| match asks && !given {
        true => prompt::one(question, &answers).map(|answer| answer.map(|index| index == 1)),
        false => Ok(Some(given)),
    };
    let services = [
        ("Hosted", "the shared library, and the Zero engine in your browser"),
        ("Local", "a stack on this machine: no account and no network"),
    ];
    let Some(local) = second_answer(args.local, "Which service?", services)? else {
        return Ok(None);
    };
    let scopes = [
        ("Just me", "your own config, for all your projects"),
        ("This project", "files in this folder, to commit for your team"),
    ];
    let Some(project) = second_answer(args.project, "For whom?", scopes)? else { return Ok(None) };
    let scope = Some(if project { Scope::Project } else { Scope::User });
    let answers = [
        ("No", "add none; `zeromind install --hooks` can later"),
        ("Yes", "brief the agent at start; Claude Code reads ZeroMind unasked"),
    ];
    let hooks = match chosen.iter().any(|harness| harness.has_hooks()) {
        true => second_answer(args.hooks, "Add hooks?", answers)?,
        false => Some(args.hooks),
    };
    let Some(hooks) = hooks else { return Ok(None) };
    Ok(Some((chosen, Options { scope, local, hooks, ..Options::default() })))
}

fn harnesses(
    machine: &Machine,
    named: &[&'static Harness],
    asks: bool,
) -> io::Result<Option<Harnesses>> {
    if !named.is_empty() {
        return Ok(Some(named.into()));
    }
    let (mut chosen, mut others): (Harnesses, Harnesses) =
        HARNESSES.iter().partition(|harness| harness.is_detected(machine));
    if asks {
        let found = chosen.len();
        eprintln!(
            "{}",
            match found {
                0 => "Found no coding agent here. Select yours, or none for an entry to paste."
                    .into(),
                1 => "Found 1 coding agent, and selected it.".into(),
                _ => format!("Found {found} coding agents, and selected them."),
            }
        );
        others.sort_by_key(|harness| (harness.id == GENERIC.id, harness.name.to_lowercase()));
        let offered = [chosen, others].concat();
        let items = offered.iter().enumerate().map(|(at, harness)| (harness.name, at < found));
        let Some(picked) = prompt::several("Set up which agents?", items)? else { return Ok(None) };
        chosen = picked.into_iter().map(|index| offered[index]).collect();
    } else if chosen.is_empty() {
        eprintln!("Found no coding agent here. `zeromind install --list` names those we know.");
    } else {
        let names: Vec<_> = chosen.iter().map(|harness| harness.name).collect();
        eprintln!("Found {}.", names.join(", "));
    }
    Ok(Some(if chosen.is_empty() { vec![&GENERIC] } else { chosen }))
}

pub fn confirm(machine: &Machine, plans: &[Plan]) -> io::Result<bool> {
    report::print_all(machine, plans, View::Plan);
    let answers = [
        ("Yes", "`zeromind uninstall` undoes them"),
        ("Show the diff", "every line that would change"),
        ("No", "leave everything as it is"),
    ];
    loop {
        eprintln!();
        match prompt::one("Make these changes?", &answers)? {
            Some(1) => report::print_all(machine, plans, View::Diff),
            answer => return Ok(answer == Some(0)),
        }
    }
}

pub fn link_now() -> io::Result<bool> {
    let answers = [("Now", "approve a code in your browser"), ("Later", "with `zeromind link`")];
    eprintln!();
    Ok(prompt::one("Link your ZeroMind account?", &answers)? == Some(0))
}
