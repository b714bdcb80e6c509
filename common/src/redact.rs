//! Taking secrets out of text that is shown.

pub const HIDDEN: &str = "[hidden]";

/// The longest secret goes first, so that hiding one leaves no rest of another that contains it.
pub fn secrets<'a>(text: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let mut secrets: Vec<_> = secrets.into_iter().filter(|it| !it.is_empty()).collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
}

/// Whether this has a URL with a user's name or a query.
pub fn may_hold_credentials(text: &str) -> bool {
    text.contains("://") && text.contains(['@', '?'])
}

/// `text`, unless it may hold credentials.
pub fn url(text: &str) -> &str {
    if may_hold_credentials(text) { HIDDEN } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_secret_is_left() {
        assert_eq!(secrets("a key, a keyring", ["key", "", "keyring"]), "a [hidden], a [hidden]");
        assert_eq!(
            ["http://a/b", "http://u:p@a", "http://a?k"].map(url),
            ["http://a/b", HIDDEN, HIDDEN]
        );
    }
}
