//! Text as the search index sees it.

use std::collections::BTreeSet;

/// Nearly every text has these, so they count only in a query that has nothing else.
const FILLER: &[&str] =
    &["a", "an", "and", "for", "in", "is", "it", "of", "on", "or", "that", "the", "to", "with"];

/// The name, followed by its camel-case parts: `VoxelTerrain Voxel Terrain`.
pub fn searchable_name(name: &str) -> String {
    let mut parts = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && parts.ends_with(char::is_lowercase) {
            parts.push(' ');
        }
        parts.push(letter);
    }
    if parts == name { parts } else { format!("{name} {parts}") }
}

/// The words of a query. They hold only letters and digits, so none can be FTS5 syntax.
pub struct Words(BTreeSet<String>);

impl Words {
    const LIMIT: usize = 32;

    pub fn of(text: &str) -> Self {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let (filler, telling): (BTreeSet<_>, BTreeSet<_>) = words
            .take(Self::LIMIT)
            .map(str::to_lowercase)
            .partition(|word| FILLER.contains(&word.as_str()));
        Self(if telling.is_empty() { filler } else { telling })
    }

    /// An FTS5 expression for text that has every word.
    pub fn all(&self) -> String {
        self.joined(" AND ", |_| "")
    }

    /// An FTS5 expression for text that has any of the words, or a longer one that starts with it.
    pub fn any(&self) -> String {
        self.joined(" OR ", |word| if word.chars().count() > 2 { "*" } else { "" })
    }

    fn joined(&self, operator: &str, suffix: fn(&str) -> &str) -> String {
        if self.0.is_empty() {
            // The empty phrase, which matches nothing.
            return "\"\"".into();
        }
        let phrases: Vec<_> = self.0.iter().map(|w| format!("\"{w}\"{}", suffix(w))).collect();
        phrases.join(operator)
    }

    /// How many of the words `text` has, whatever their English endings.
    pub fn count_in(&self, text: &str) -> usize {
        let text = text.to_lowercase();
        self.0.iter().filter(|word| text.contains(root(word))).count()
    }
}

fn root(word: &str) -> &str {
    ["ation", "ing", "ies", "ion", "ed", "er", "es", "e", "s", "y"]
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|root| root.len() >= 3))
        .unwrap_or(word)
}
