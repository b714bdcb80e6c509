//! Values as Luau source.

use std::fmt::Write;

/// A string literal that holds exactly `text`, whatever is in it.
pub(crate) fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(literal, "\\{c}"),
            '\n' => write!(literal, "\\n"),
            '\r' => write!(literal, "\\r"),
            '\t' => write!(literal, "\\t"),
            c if c.is_ascii_control() => write!(literal, "\\{:03}", c as u32),
            c => write!(literal, "{c}"),
        };
    }
    literal + "\""
}
