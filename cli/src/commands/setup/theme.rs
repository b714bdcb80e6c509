//! How the lists look. The cursor and the selection show without colour too.

use std::fmt::{Result, Write};

use console::{StyledObject, style};
use dialoguer::theme::Theme;

/// Parts an item's label from its hint.
pub const GAP: &str = "  ";

pub struct Marks;

impl Theme for Marks {
    fn format_prompt(&self, out: &mut dyn Write, question: &str) -> Result {
        write!(out, "{} {}", styled("?").yellow(), styled(question).bold())
    }

    fn format_multi_select_prompt_selection(
        &self,
        out: &mut dyn Write,
        question: &str,
        answers: &[&str],
    ) -> Result {
        let answer = if answers.is_empty() { "None".into() } else { answers.join(", ") };
        write!(
            out,
            "{} {} {}",
            styled("✓").green(),
            styled(question).bold(),
            styled(&answer).green()
        )
    }

    fn format_select_prompt_selection(
        &self,
        out: &mut dyn Write,
        question: &str,
        item: &str,
    ) -> Result {
        let label = item.split_once(GAP).map_or(item, |(label, _)| label);
        self.format_multi_select_prompt_selection(out, question, &[label])
    }

    fn format_select_prompt_item(&self, out: &mut dyn Write, item: &str, active: bool) -> Result {
        let (label, hint) = item.split_at(item.find(GAP).unwrap_or(item.len()));
        write!(out, "{} {}{}", cursor(active), highlighted(label, active), styled(hint).dim())
    }

    fn format_multi_select_prompt_item(
        &self,
        out: &mut dyn Write,
        item: &str,
        checked: bool,
        active: bool,
    ) -> Result {
        let mark = if checked { styled("[x]").green() } else { styled("[ ]").dim() };
        write!(out, "{} {mark} {}", cursor(active), highlighted(item, active))
    }
}

pub fn styled(text: &str) -> StyledObject<&str> {
    style(text).for_stderr()
}

fn cursor(active: bool) -> StyledObject<&'static str> {
    highlighted(if active { "❯" } else { " " }, active)
}

fn highlighted(text: &str, active: bool) -> StyledObject<&str> {
    if active { styled(text).cyan() } else { styled(text) }
}
