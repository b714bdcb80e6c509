//! What the wizard asks. A flag answers its question in advance, and each default is what is set up now.

use std::io;

use zeromind_installers::{
    Agent, GENERIC, HARNESSES, Harness, Machine, Options, Plan, Scope, Service, Survey,
};

use super::list::{Item, styled};
use super::{Args, prompt};
use crate::report::{self, View};

type Harnesses = Vec<&'static Harness>;

/// What to set up and how, or `None` if the user backs out.
pub fn choose<'a>(
    machine: &Machine,
    survey: &Survey,
    args: &'a Args,
    asks: bool,
) -> io::Result<Option<(Harnesses, Options<'a>)>> {
    if asks {
        eprintln!("{}", styled("ZeroMind setup").bold());
    }
    let agents = survey.agents(machine);
    let Some(chosen) = harnesses(machine, survey, &agents, &args.harness, asks)? else {
        return Ok(None);
    };
    let service = match args.choices.options().service {
        Some(asked) => Some(Some(asked)),
        None => service(&agents, &chosen, asks)?,
    };
    let Some(service) = service else { return Ok(None) };
    let is_second_answer =
        |given: bool, now: bool, question, answers: [(&str, &str); 2]| match asks && !given {
            true => prompt::one(question, &answers, now.into())
                .map(|answer| answer.map(|index| index == 1)),
            false => Ok(Some(given)),
        };

    let scopes = [
        ("Just me", "your own config, for all your projects"),
        ("This project", "files in this folder, to commit for your team"),
    ];
    let is_project_only =
        survey.has_recorded_project_entry() && agents.iter().all(|it| it.scope == Scope::Project);
    let Some(project) =
        is_second_answer(args.choices.project, is_project_only, "Set it up for whom?", scopes)?
    else {
        return Ok(None);
    };
    let scope = Some(if project { Scope::Project } else { Scope::User });

    let hookable: Harnesses = chosen.iter().copied().filter(|it| it.has_hooks()).collect();
    let answers = [
        ("No", "hooks that you already have are kept"),
        (
            "Yes",
            "they brief the agent as it starts, and let Claude Code use ZeroMind's read-only tools without asking you",
        ),
    ];
    let all_have_hooks = hookable.iter().all(|harness| survey.has_hooks(harness));
    let hooks = match hookable.is_empty() {
        true => Some(args.choices.hooks),
        false => is_second_answer(args.choices.hooks, all_have_hooks, "Add hooks?", answers)?,
    };
    let Some(hooks) = hooks else { return Ok(None) };
    Ok(Some((chosen, Options { scope, service, hooks, ..args.choices.options() })))
}

/// The outer `None` is backing out. With the inner one, each entry keeps its service.
fn service(
    agents: &[Agent],
    chosen: &[&Harness],
    asks: bool,
) -> io::Result<Option<Option<Service>>> {
    let of_chosen: Vec<_> =
        agents.iter().filter(|it| chosen.iter().any(|h| h.id == it.harness.id)).collect();
    let now = if of_chosen.is_empty() { agents.iter().collect() } else { of_chosen };
    let local = now.iter().filter(|agent| agent.is_local).count();
    // Staying with the hosted service must not undo an entry's own ZEROMIND_ISSUER.
    let hosted = (local > 0).then_some(Service::Hosted);
    let mut answers = vec![
        (("Hosted", "the shared library, and the Zero engine in your browser"), hosted),
        (
            (
                "Local",
                "on this machine, with no account and no network; it has no 3D view and no shared library",
            ),
            Some(Service::Local),
        ),
    ];
    let default = match local {
        0 => 0,
        _ if local == now.len() => 1,
        _ => {
            answers.push((
                ("No change", "each agent keeps its service; a new one gets the hosted service"),
                None,
            ));
            2
        }
    };
    let (answers, services): (Vec<_>, Vec<_>) = answers.into_iter().unzip();
    let answer =
        if asks { prompt::one("Which service?", &answers, default)? } else { Some(default) };
    Ok(answer.map(|index| services[index]))
}

fn harnesses(
    machine: &Machine,
    survey: &Survey,
    agents: &[Agent],
    named: &[&'static Harness],
    asks: bool,
) -> io::Result<Option<Harnesses>> {
    if !named.is_empty() {
        return Ok(Some(named.into()));
    }
    // A project's entry may be a teammate's, for a harness that this user does not have.
    let is_set_up = |harness: &Harness| {
        let has = |scope| agents.iter().any(|it| it.harness.id == harness.id && it.scope == scope);
        has(Scope::User)
            || survey.has_remote_entry(harness)
            || (has(Scope::Project) && harness.is_detected(machine))
    };
    let (mut chosen, mut others): (Harnesses, Harnesses) =
        HARNESSES.iter().partition(|harness| harness.is_detected(machine) || is_set_up(harness));
    if asks {
        let (found, set_up) = (chosen.len(), chosen.iter().filter(|it| is_set_up(it)).count());
        eprintln!("{}", report::wrapped("", &findings(found, set_up)));
        chosen.sort_by_key(|harness| !is_set_up(harness));
        others.sort_by_key(|harness| (harness.id == GENERIC.id, harness.name.to_lowercase()));
        let (offered, selected) =
            ([chosen, others].concat(), if set_up > 0 { set_up } else { found });
        let item = |(at, harness): (usize, &&Harness)| {
            let hint = match at {
                _ if at < set_up => "set up",
                _ if at < found => "found",
                _ => "",
            };
            Item { label: harness.name, hint, is_selected: at < selected }
        };
        let items = offered.iter().enumerate().map(item).collect();
        let Some(picked) = prompt::several("Set up which agents?", items)? else { return Ok(None) };
        chosen = picked.into_iter().map(|index| offered[index]).collect();
    } else if chosen.is_empty() {
        eprintln!(
            "Found no coding agent here. `zeromind install --list` lists those that ZeroMind knows."
        );
    } else {
        let names: Vec<_> = chosen.iter().map(|harness| harness.name).collect();
        eprintln!("Found {}.", names.join(", "));
    }
    Ok(Some(if chosen.is_empty() { vec![&GENERIC] } else { chosen }))
}

fn findings(found: usize, set_up: usize) -> String {
    match found {
        0 => "Found no coding agent here. Select yours, or select none to get a config to paste."
            .into(),
        1 => "Found 1 coding agent, and selected it.".into(),
        _ if set_up == 0 || set_up == found => {
            format!("Found {found} coding agents, and selected them.")
        }
        _ => format!("Found {found} coding agents, and selected those that are set up."),
    }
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
        match prompt::one("Make these changes?", &answers, 0)? {
            Some(1) => report::print_all(machine, plans, View::Diff),
            answer => return Ok(answer == Some(0)),
        }
    }
}

pub fn put_on_path() -> io::Result<Option<bool>> {
    let answers = [
        ("Yes", "a link in ~/.local/bin, which `uninstall` removes"),
        ("No", "start it by its full path, or with npx"),
    ];
    Ok(prompt::one("Put `zeromind` on your PATH?", &answers, 0)?.map(|answer| answer == 0))
}

pub fn link_now() -> io::Result<bool> {
    let answers = [("Now", "approve a code in your browser"), ("Later", "with `zeromind link`")];
    eprintln!();
    Ok(prompt::one("Link your ZeroMind account?", &answers, 0)? == Some(0))
}
