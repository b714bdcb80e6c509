//! Lists to choose from. Escape gives `None`, and Ctrl-C leaves the terminal as it was.

use std::io;

use dialoguer::{MultiSelect, Select};

use super::theme::{GAP, Marks, styled};
use crate::interrupt;

/// With the lines above it, a page fits a terminal of 24 rows.
const PAGE: usize = 13;

/// The index of one of `answers`, each a label and a hint.
pub fn one(question: &str, answers: &[(&str, &str)], default: usize) -> io::Result<Option<usize>> {
    let width = answers.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let items = answers.iter().map(|(label, hint)| format!("{label:<width$}{GAP}{hint}"));
    ask(|| {
        Select::with_theme(&Marks)
            .with_prompt(question)
            .items(items)
            .default(default)
            .interact_opt()
    })
}

/// The indexes of those `items` that end up selected.
pub fn several<'a>(
    question: &str,
    items: impl ExactSizeIterator<Item = (&'a str, bool)>,
) -> io::Result<Option<Vec<usize>>> {
    let pages = if items.len() > PAGE { "←→ more, " } else { "" };
    let keys = format!("↑↓ move, {pages}space selects, enter goes on, esc quits");
    eprintln!("{}\n", styled(&keys).dim());
    let select = MultiSelect::with_theme(&Marks).with_prompt(question).items_checked(items);
    ask(|| select.max_length(PAGE).interact_opt())
}

fn ask<T>(prompt: impl FnOnce() -> dialoguer::Result<T>) -> io::Result<T> {
    match interrupt::deferred(|| with_plain_keys(|| Ok(prompt()?))) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => interrupt::exit(),
        answer => answer,
    }
}

/// A prompt leaves raw mode between two keys. Even then, keys must not echo or become signals.
#[cfg(unix)]
fn with_plain_keys<T>(prompt: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
    let usual = tcgetattr(io::stdin())?;
    let mut plain = usual.clone();
    plain.local_modes -= LocalModes::ISIG | LocalModes::ECHO | LocalModes::ICANON;
    tcsetattr(io::stdin(), OptionalActions::Now, &plain)?;
    let answer = prompt();
    tcsetattr(io::stdin(), OptionalActions::Now, &usual)?;
    answer
}

#[cfg(not(unix))]
fn with_plain_keys<T>(prompt: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    prompt()
}
