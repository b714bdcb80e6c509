//! Values as Luau source.

/// A string literal that holds exactly `text`, whatever is in it.
pub(crate) fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => literal.extend(c.escape_default()),
            c if c.is_ascii_control() => literal += &format!("\\{:03}", c as u32),
            c => literal.push(c),
        }
    }
    literal + "\""
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_character_ends_the_literal() {
        assert_eq!(super::string("\"\\\n\x001é"), r#""\"\\\n\0001é""#);
    }
}
