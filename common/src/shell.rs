//! Text as one word of a shell's command line.

use std::path::Path;

use crate::Os;

/// PowerShell takes the typographic single quotes for plain ones.
const SINGLE_QUOTES: &str = "'‘’‚‛";

pub fn for_sh(word: &str) -> String {
    // Only a NUL cannot be quoted, and no path or variable holds one.
    shlex::try_quote(word).unwrap_or_default().into()
}

pub fn for_powershell(word: &str) -> String {
    let doubled = |text: String, mark: char| text.replace(mark, &format!("{mark}{mark}"));
    format!("'{}'", SINGLE_QUOTES.chars().fold(word.into(), doubled))
}

/// A path or an address, for a line that either sh or PowerShell may run. PowerShell reads a word
/// that opens with a quote as a string and not as a program, so the quote opens after the first `/`.
pub fn for_sh_and_powershell(word: &str) -> String {
    let is_plain =
        |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || ":/._-".contains(c));
    let (start, rest) = word.split_at(word.find('/').map_or(0, |slash| slash + 1));
    let (start, rest) = if is_plain(start) { (start, rest) } else { ("", word) };
    if is_plain(rest) {
        return word.into();
    }
    let escaped = |c: char| if SINGLE_QUOTES.contains(c) { format!("'\"{c}\"'") } else { c.into() };
    format!("{start}'{}'", rest.chars().map(escaped).collect::<String>())
}

/// What a person types to start `program` in that system's usual shell.
pub fn program(os: Os, program: &Path) -> String {
    let path = program.display().to_string();
    match os {
        Os::Windows if path.chars().all(|c| c.is_alphanumeric() || r"\:/._-".contains(c)) => path,
        Os::Windows => format!("& {}", for_powershell(&path)),
        _ => for_sh(&path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_word() {
        let odd = "/a b/it's $HOME; ’x";
        assert_eq!(shlex::split(&program(Os::Linux, odd.as_ref())).unwrap(), [odd]);
        assert_eq!(program(Os::Windows, odd.as_ref()), "& '/a b/it''s $HOME; ’’x'");
        assert_eq!(shlex::split(&for_sh_and_powershell(odd)).unwrap(), [odd]);
        assert_eq!(for_sh_and_powershell("C:/Ann Lee/z.exe"), "C:/'Ann Lee/z.exe'");
        assert_eq!(program(Os::Windows, r"C:\a\z.exe".as_ref()), r"C:\a\z.exe");
    }
}
