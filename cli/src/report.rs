//! Plans, progress and outcomes, in words.

use std::{borrow::Cow, fmt::Display, path::Path, process::ExitCode, time::Duration};

use console::{Term, style};
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::{Value, json};
use textwrap::WordSplitter;
use zeromind_common::{files::real_path, redact, shell};
use zeromind_installers::{
    Action, Agent, Effect, GENERIC, Harness, Launch, Machine, Plan, Program, Scope, Subject,
};

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Plan,
    Diff,
    Done,
}

pub fn success(text: impl Display) {
    println!("{}", wrapped(&format!("{} ", style("✓").green()), &text.to_string()));
}

pub fn note(text: impl Display) {
    println!("{}", wrapped(&format!("{} ", style("·").yellow()), &printable(&text.to_string())));
}

pub fn bad_usage(message: impl Display) -> ExitCode {
    eprintln!("error: {}", printable(&message.to_string()));
    ExitCode::from(2)
}

pub fn failure(text: impl Display) {
    let mark = format!("{} ", style("✗").for_stderr().red());
    eprintln!("{}", wrapped(&mark, &printable(&text.to_string())));
}

/// `lead` and `text`. On a terminal, lines break between words and go on under the text's start.
pub fn wrapped(lead: &str, text: &str) -> String {
    let width = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    wrapped_at(width, lead, text)
}

pub fn wrapped_at(width: usize, lead: &str, text: &str) -> String {
    let indent = " ".repeat(console::measure_text_width(lead));
    let layout = textwrap::Options::new(width).initial_indent(lead).subsequent_indent(&indent);
    textwrap::fill(text, layout.break_words(false).word_splitter(WordSplitter::NoHyphenation))
}

/// Turns on a terminal until it is dropped.
pub fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.set_message(message);
    spinner.enable_steady_tick(Duration::from_millis(80));
    spinner
}

/// Someone else's text on one line, without the characters that would command the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || reorders_text(c), " ")
}

/// Someone else's text with its lines and tabs. What would command the terminal is spelled as a
/// JSON escape, so JSON keeps its meaning.
pub fn escaped(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| (c.is_control() && !matches!(c, '\n' | '\t')) || reorders_text(c);
    let (mut result, mut done) = (String::new(), 0);
    for (at, found) in
        text.match_indices(is_unsafe).filter(|(at, _)| !text[*at..].starts_with("\r\n"))
    {
        result += &text[done..at];
        result.extend(found.chars().map(|c| format!("\\u{:04x}", u32::from(c))));
        done = at + found.len();
    }
    if done == 0 { text.into() } else { (result + &text[done..]).into() }
}

/// Prints JSON, or other text that is not ours, to stdout.
pub fn print_data(text: impl Display) {
    println!("{}", escaped(&text.to_string()));
}

/// The marks that make a terminal show text in another order than it has.
fn reorders_text(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn harness_name(id: &str) -> &str {
    Harness::find(id).map_or(id, |harness| harness.name)
}

pub fn agent_names(agents: &[&Agent]) -> String {
    let name = |agent: &&Agent| match agent.scope {
        Scope::User => agent.harness.name.to_owned(),
        Scope::Project => format!("{} (this project)", agent.harness.name),
    };
    let mut names: Vec<_> = agents.iter().map(name).collect();
    names.dedup();
    names.join(", ")
}

/// Prints the plans, each after an empty line.
pub fn print_all<'p>(machine: &Machine, plans: impl IntoIterator<Item = &'p Plan>, view: View) {
    for plan in plans {
        if has_lines(machine, plan) {
            println!();
        }
        print(machine, plan, view);
    }
}

/// Prints the actions, and the problems to stderr.
pub fn print(machine: &Machine, plan: &Plan, view: View) {
    let name = harness_name(&plan.harness);
    if has_lines(machine, plan) {
        println!("{}", style(name).bold());
    }
    for action in &plan.actions {
        print_action(machine, action, view);
    }
    for note in plan.notes(machine) {
        println!("{}", wrapped(&format!("  {} ", style("note:").yellow()), &printable(&note)));
    }
    for problem in &plan.problems {
        let mark = style("error:").for_stderr().red().bold();
        eprintln!("{mark} {name}: {}", printable(&problem.to_string()));
    }
    for (path, entry) in plan.entries_to_paste() {
        println!(
            "\nTo do it by hand, merge this into {}:\n{}",
            short(machine, path),
            escaped(entry)
        );
        if entry.contains(redact::HIDDEN) {
            println!("Put your own value in place of each {}.", redact::HIDDEN);
        }
    }
}

/// Prints the entry to paste, if `plan` is the one for any MCP client.
pub fn print_generic_entry(plan: &Plan, view: View) -> anyhow::Result<()> {
    for launch in shown_launches(plan, view).iter().filter(|_| plan.harness == GENERIC.id) {
        for (format, snippet) in zeromind_installers::snippets(launch)? {
            print!("\n{}\n{snippet}", style(format).bold());
        }
    }
    Ok(())
}

/// Follows advice that names `zeromind`, which is no command after a run by `npx` or `cargo run`.
pub fn print_own_command(machine: &Machine) {
    if let Some(program) = Program::off_path(machine) {
        let word = shell::program(machine.env.os, &program);
        println!("\n`zeromind` is not on your PATH. In its place, type\n  {}", style(word).cyan());
    }
}

pub fn to_json(machine: &Machine, plan: &Plan, view: View) -> Value {
    let action = |action: &Action| {
        json!({
            "path": action.path.to_string_lossy(),
            "real_path": machine.link_target(&action.path).map(|it| it.display().to_string()),
            "subject": action.subject,
            "effect": action.effect,
            "diff": (view == View::Diff).then(|| action.diff()),
        })
    };
    json!({
        "harness": plan.harness,
        "actions": plan.actions.iter().map(action).collect::<Value>(),
        "entries": shown_launches(plan, view),
        "notes": plan.notes(machine),
        "entries_to_paste": plan.entries_to_paste().map(|(path, text)| json!({"path": path.to_string_lossy(), "text": text})).collect::<Value>(),
        "errors": plan.problems.iter().map(ToString::to_string).collect::<Vec<_>>(),
    })
}

pub fn exit_code(plans: &[Plan]) -> ExitCode {
    ExitCode::from(u8::from(plans.iter().any(|plan| !plan.problems.is_empty())))
}

fn has_lines(machine: &Machine, plan: &Plan) -> bool {
    !plan.actions.is_empty() || !plan.notes(machine).is_empty()
}

/// Only an entry that the user is about to paste is shown whole.
fn shown_launches(plan: &Plan, view: View) -> Vec<Launch> {
    match view {
        View::Done if plan.harness == GENERIC.id => plan.launches.clone(),
        _ => plan.launches.iter().map(Launch::redacted).collect(),
    }
}

fn print_action(machine: &Machine, action: &Action, view: View) {
    let tense = |planned, done| style(if view == View::Done { done } else { planned });
    let (verb, reason) = match action.effect {
        Effect::Create => (tense("create", "created").green(), ""),
        Effect::Update => (tense("update", "updated").yellow(), ""),
        Effect::Delete => (tense("delete", "deleted").red(), ""),
        Effect::Unchanged => (style("unchanged").dim(), ""),
        Effect::Shared => (tense("keep", "kept").dim(), "; another agent uses it"),
        Effect::Edited => (tense("keep", "kept").yellow(), "; you have edited it"),
    };
    let subject = match action.subject {
        Subject::Program => "copy of this program",
        Subject::Link => "link that puts `zeromind` on your PATH",
        Subject::Repair => "left by the TypeScript package",
        Subject::Server => "server entry",
        Subject::Hooks => "hooks",
        Subject::Sandbox => "the service's host in the sandbox's allowlist",
        Subject::Safeguard => "marker that keeps the agent asking before shell commands",
        Subject::Waker => "plugin that wakes the agent",
        Subject::Onboarding => "guide for the agent",
    };
    let note = style(format!("({subject}{reason})")).dim();
    let target =
        machine.link_target(&action.path).map(|real| format!(" -> {}", short(machine, &real)));
    let text = format!("{}{} {note}", short(machine, &action.path), target.unwrap_or_default());
    println!("{}", wrapped(&format!("  {verb:<9}  "), &text));
    if view == View::Diff {
        print_diff(&action.diff());
    }
}

fn print_diff(diff: &str) {
    for line in escaped(diff).lines() {
        let line = match line.chars().next() {
            Some('+') => style(line).green(),
            Some('-') => style(line).red(),
            _ => style(line).dim(),
        };
        println!("    {line}");
    }
}

/// The working folder has its real path, which differs where the home is reached through a link.
fn short(machine: &Machine, path: &Path) -> String {
    let (home, real_home) = (&machine.env.home, real_path(&machine.env.home).ok());
    let below_home = real_home.iter().chain([home]).find_map(|home| path.strip_prefix(home).ok());
    let shown = below_home.map_or_else(|| path.into(), |below| Path::new("~").join(below));
    printable(&shown.to_string_lossy())
}

/// What follows a world's name. The main branch goes without saying.
pub fn on_branch(branch: Option<&str>) -> String {
    branch
        .filter(|branch| *branch != "main")
        .map(|branch| format!(" on the branch {}", printable(branch)))
        .unwrap_or_default()
}
