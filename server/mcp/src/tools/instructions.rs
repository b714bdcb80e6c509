//! What an agent is told first, cut to the tools that it has.

use super::Registry;
use crate::base::Settings;

const INSTRUCTIONS: &str = include_str!("../../../../templates/instructions.md");
const GREETING: &str = include_str!("../../../../templates/greeting.md");

pub(crate) fn instructions(registry: &Registry, settings: &Settings) -> String {
    fitted(INSTRUCTIONS, registry, settings)
}

pub(super) fn greeting(registry: &Registry, settings: &Settings) -> String {
    fitted(GREETING, registry, settings)
}

/// Drops each sentence that names an absent tool. In these texts, a single word in backticks is a
/// tool. The local stack has no browser, and draws nothing.
fn fitted(text: &str, registry: &Registry, settings: &Settings) -> String {
    let offered = registry.offered();
    let is_absent = |word: &str| {
        let is_tool = word.bytes().all(|it| it == b'_' || it.is_ascii_lowercase());
        is_tool && !offered.iter().any(|tool| tool.answers_to(word))
    };
    let needs_3d = |sentence: &str| ["browser", "`capture`"].iter().any(|it| sentence.contains(it));
    let fits = |sentence: &&str| {
        !(sentence.split('`').skip(1).step_by(2).any(is_absent)
            || (!settings.service().has_3d_view && needs_3d(sentence)))
    };
    let fit_line = |line: &str| {
        let (bullet, sentences) = line.strip_prefix("- ").map_or(("", line), |rest| ("- ", rest));
        let kept: String = sentences.split_inclusive(". ").filter(fits).collect();
        (line.is_empty() || !kept.is_empty()).then(|| format!("{bullet}{}", kept.trim_end()))
    };
    text.trim().lines().filter_map(fit_line).collect::<Vec<_>>().join("\n")
}
