//! The patterns of `find -name` and of git's paths, in which `*` also matches `/` and a leading dot.

/// A regular expression that matches what `glob` does, once it is anchored.
pub fn to_regex(glob: &str) -> String {
    let (mut regex, mut rest) = (String::new(), glob.chars());
    while let Some(character) = rest.next() {
        match character {
            '*' => regex += ".*",
            '?' => regex += ".",
            '[' if bracket(rest.as_str()).is_some() => {
                let (class, after) = bracket(rest.as_str()).unwrap_or_default();
                regex += &class;
                rest = after.chars();
            }
            '\\' => regex += &regex::escape(&rest.next().unwrap_or('\\').to_string()),
            _ => regex += &regex::escape(&character.to_string()),
        }
    }
    regex
}

/// The class whose `[` came before `text`, and the text after it. `None` if it is not closed.
fn bracket(text: &str) -> Option<(String, &str)> {
    let members = text.strip_prefix(['!', '^']).unwrap_or(text);
    let mut class = String::from(if members.len() < text.len() { "[^" } else { "[" });
    let mut rest = members;
    loop {
        let named = rest.starts_with("[:").then(|| rest.find(":]")).flatten();
        let (member, after) =
            rest.split_at(named.map_or(rest.chars().next()?.len_utf8(), |at| at + 2));
        match member {
            "]" if rest.len() < members.len() => return Some((class + "]", after)),
            _ if named.is_some() || member == "-" => class += member,
            _ => class += &regex::escape(member),
        }
        rest = after;
    }
}
