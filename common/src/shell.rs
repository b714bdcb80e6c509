//! Text as one word of a shell's command line.

use std::path::Path;

use crate::Os;

pub fn for_sh(word: &str) -> String {
    // Only a NUL cannot be quoted, and no path or variable holds one.
    shlex::try_quote(word).unwrap_or_default().into()
}

/// PowerShell takes the typographic single quotes for plain ones.
pub fn for_powershell(word: &str) -> String {
    let doubled = |text: String, mark: char| text.replace(mark, &format!("{mark}{mark}"));
    format!("'{}'", "'‘’‚‛".chars().fold(word.into(), doubled))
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
        assert_eq!(program(Os::Windows, r"C:\a\z.exe".as_ref()), r"C:\a\z.exe");
    }
}
