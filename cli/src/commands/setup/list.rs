//! A list to choose from: what each key does to it, and how it looks. The cursor and the selection
//! show without colour too.

use console::{Key, StyledObject, style};

use crate::report::wrapped_at;

const KEYS: &str = "Type to filter. ↑↓ move, space selects, enter goes on, esc quits";
/// More rows than this are harder to scan than to filter.
const MAX_ROWS: usize = 13;

pub struct Item<'a> {
    pub label: &'a str,
    pub hint: &'a str,
    pub is_selected: bool,
}

pub struct List<'a> {
    question: &'a str,
    items: Vec<Item<'a>>,
    takes_several: bool,
    filter: String,
    /// Among the items that pass the filter.
    cursor: usize,
}

pub enum Answer {
    Chosen(Vec<usize>),
    Cancelled,
}

impl<'a> List<'a> {
    pub fn of_one(question: &'a str, items: Vec<Item<'a>>, cursor: usize) -> Self {
        Self { question, items, takes_several: false, filter: String::new(), cursor }
    }

    pub fn of_several(question: &'a str, items: Vec<Item<'a>>) -> Self {
        Self { takes_several: true, ..Self::of_one(question, items, 0) }
    }

    /// The indexes of the items that pass the filter.
    fn shown(&self) -> Vec<usize> {
        let passes = |at: &usize| {
            self.items[*at].label.to_lowercase().replace(' ', "").contains(&self.filter)
        };
        (0..self.items.len()).filter(passes).collect()
    }

    pub fn press(&mut self, key: Key) -> Option<Answer> {
        let shown = self.shown();
        let count = shown.len().max(1);
        match key {
            Key::ArrowDown | Key::Tab => self.cursor = (self.cursor + 1) % count,
            Key::ArrowUp | Key::BackTab => self.cursor = (self.cursor + count - 1) % count,
            Key::ArrowRight | Key::PageDown => {
                self.cursor = (self.cursor + MAX_ROWS).min(count - 1)
            }
            Key::ArrowLeft | Key::PageUp => self.cursor = self.cursor.saturating_sub(MAX_ROWS),
            Key::Escape if self.filter.is_empty() => return Some(Answer::Cancelled),
            Key::Escape => self.set_filter(String::new()),
            // Whoever types a name and presses enter means that name.
            Key::Enter if !self.filter.is_empty() => return self.press(Key::Char(' ')),
            Key::Enter if self.takes_several => return Some(Answer::Chosen(self.selected())),
            Key::Enter => return Some(Answer::Chosen(vec![self.cursor])),
            _ if !self.takes_several => {}
            Key::Char(' ') => {
                // The filter has done its job, and the next name can be typed.
                let &at = shown.get(self.cursor)?;
                self.items[at].is_selected ^= true;
                (self.filter, self.cursor) = (String::new(), at);
            }
            Key::Char(letter) if !letter.is_control() => {
                self.set_filter(format!("{}{}", self.filter, letter.to_lowercase()));
            }
            Key::Backspace => {
                let mut shorter = self.filter.clone();
                shorter.pop();
                self.set_filter(shorter);
            }
            _ => {}
        }
        None
    }

    fn set_filter(&mut self, filter: String) {
        (self.filter, self.cursor) = (filter, 0);
    }

    fn selected(&self) -> Vec<usize> {
        (0..self.items.len()).filter(|at| self.items[*at].is_selected).collect()
    }

    /// Lines that fit these rows and columns. The question and the keys are always among them.
    pub fn draw(&self, rows: usize, columns: usize) -> String {
        let lead = format!("{} ", styled("?").yellow());
        let question = format!("{} {}", styled(self.question).bold(), self.filter);
        let head = wrapped_at(columns, &lead, &question);
        let shown = self.shown();
        let row = |(position, &at): (usize, &usize)| self.row(at, position == self.cursor, columns);
        let mut lines: Vec<_> = shown.iter().enumerate().map(row).collect();
        if !self.takes_several {
            return format!("{head}\n{}", lines.join("\n"));
        }
        let keys = wrapped_at(columns, "  ", KEYS);
        let room =
            rows.saturating_sub(head.lines().count() + keys.lines().count() + 1).clamp(1, MAX_ROWS);
        let first = (self.cursor + 1).saturating_sub(room);
        lines = lines.into_iter().skip(first).take(room).collect();
        let count = match shown.len() - lines.len() {
            _ if shown.is_empty() => "  No name has that text".into(),
            0 => format!("  {} selected", self.selected().len()),
            hidden => format!("  {} selected, {hidden} more in the list", self.selected().len()),
        };
        lines.extend([count, keys].map(|help| styled(&help).dim().to_string()));
        format!("{head}\n{}", lines.join("\n"))
    }

    fn row(&self, at: usize, is_active: bool, columns: usize) -> String {
        let Item { label, hint, is_selected } = &self.items[at];
        let width = self.items.iter().map(|item| item.label.len()).max().unwrap_or(0);
        let highlighted = |text| if is_active { styled(text).cyan() } else { styled(text) };
        let mark = match (self.takes_several, is_selected) {
            (false, _) => styled(""),
            (_, true) => styled("[x] ").green(),
            (_, false) => styled("[ ] ").dim(),
        };
        let cursor = highlighted(if is_active { "❯" } else { " " });
        let lead = format!("{cursor} {mark}{:width$}  ", highlighted(label));
        match hint.is_empty() {
            true => lead,
            false => wrapped_at(columns, &lead, &styled(hint).dim().to_string()),
        }
    }

    /// The line that stays on the screen.
    pub fn summary(&self, chosen: &[usize], columns: usize) -> String {
        let labels: Vec<_> = chosen.iter().map(|at| self.items[*at].label).collect();
        let answer = if labels.is_empty() { "None".into() } else { labels.join(", ") };
        let text = format!("{} {}", styled(self.question).bold(), styled(&answer).green());
        wrapped_at(columns, &format!("{} ", styled("✓").green()), &text)
    }
}

pub fn styled(text: &str) -> StyledObject<&str> {
    style(text).for_stderr()
}
