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

/// A string literal that holds exactly `bytes`.
pub(crate) fn bytes(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for chunk in bytes.utf8_chunks() {
        let valid = string(chunk.valid());
        literal += &valid[1..valid.len() - 1];
        literal.extend(chunk.invalid().iter().map(|byte| format!("\\{byte}")));
    }
    literal + "\""
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_character_ends_the_literal() {
        assert_eq!(super::string("\"\\\n\x001é"), r#""\"\\\n\0001é""#);
        assert_eq!(super::bytes(b"\"\xff1"), r#""\"\2551""#);
    }
}
