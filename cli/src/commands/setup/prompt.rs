//! Asks on the terminal. Escape gives `None`, and Ctrl-C leaves the terminal as it was.

use std::io;

use console::Term;

use super::list::{Answer, Item, List};
use crate::interrupt;

/// The index of one of `answers`, each a label and a hint.
pub fn one(question: &str, answers: &[(&str, &str)], default: usize) -> io::Result<Option<usize>> {
    let items = answers.iter().map(|&(label, hint)| Item { label, hint, is_selected: false });
    Ok(ask(List::of_one(question, items.collect(), default))?.and_then(|it| it.first().copied()))
}

/// The indexes of those `items` that end up selected.
pub fn several(question: &str, items: Vec<Item>) -> io::Result<Option<Vec<usize>>> {
    ask(List::of_several(question, items))
}

fn ask(list: List) -> io::Result<Option<Vec<usize>>> {
    let terminal = Term::buffered_stderr();
    let with_hidden_cursor = || {
        terminal.hide_cursor()?;
        let answer = with_plain_keys(|| take_keys(&terminal, list));
        terminal.show_cursor().and_then(|()| terminal.flush()).and(answer)
    };
    match interrupt::deferred(with_hidden_cursor) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => interrupt::exit(),
        answer => answer,
    }
}

fn take_keys(terminal: &Term, mut list: List) -> io::Result<Option<Vec<usize>>> {
    loop {
        // The last row holds the cursor, and a character in the last column may start a new line.
        let (rows, columns) = terminal.size();
        let (rows, columns) =
            (usize::from(rows).saturating_sub(1), usize::from(columns).saturating_sub(1));
        let picture = list.draw(rows, columns);
        terminal.write_line(&picture)?;
        terminal.flush()?;
        let key = terminal.read_key_raw()?;
        let height = |line| console::measure_text_width(line).div_ceil(columns + 1).max(1);
        terminal.clear_last_lines(picture.lines().map(height).sum())?;
        if key == console::Key::CtrlC {
            return Err(io::ErrorKind::Interrupted.into());
        }
        match list.press(key) {
            Some(Answer::Chosen(chosen)) => {
                return terminal.write_line(&list.summary(&chosen, columns)).map(|()| Some(chosen));
            }
            Some(Answer::Cancelled) => return Ok(None),
            None => {}
        }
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
