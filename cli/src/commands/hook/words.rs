//! The small part of shell syntax in which a line can mean only its literal words.

/// The words of one simple command, or nothing if a shell could make more of the line.
pub(super) fn split(line: &str) -> Option<Vec<String>> {
    if line.contains(char::is_control) {
        return None;
    }
    let (mut chars, mut previous) = (line.chars(), ' ');
    while let Some(char) = chars.next() {
        match char {
            '\'' => _ = chars.find(|char| *char == '\'')?,
            '"' => skip_double_quoted(&mut chars)?,
            // zsh expands a word that starts with `=`, even after empty quotes.
            '=' if previous.is_ascii_alphanumeric() => {}
            _ if char.is_ascii_alphanumeric() || " _-./:,@+".contains(char) => {}
            _ => return None,
        }
        previous = char;
    }
    shlex::split(line)
}

fn skip_double_quoted(chars: &mut impl Iterator<Item = char>) -> Option<()> {
    loop {
        match chars.next()? {
            '"' => return Some(()),
            '\\' => _ = chars.next().filter(|escaped| "\"\\".contains(*escaped))?,
            '$' | '`' | '!' => return None,
            _ => {}
        }
    }
}
