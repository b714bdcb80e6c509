//! The texts that introduce ZeroMind to an agent.

#[derive(Debug)]
pub struct Template {
    /// Stored in receipts, so that a later release can refresh the file. It never changes.
    pub name: &'static str,
    pub text: &'static str,
}

/// Short enough to be loaded in every conversation.
pub const RULE: Template =
    Template { name: "rule", text: include_str!("../../templates/onboarding/rule.md") };

pub const SKILL: Template = Template {
    name: "skill",
    text: concat!(
        include_str!("../../templates/onboarding/skill-frontmatter.md"),
        "\n",
        include_str!("../../templates/manual.md"),
    ),
};

pub fn named(name: &str) -> Option<&'static Template> {
    [&RULE, &SKILL].into_iter().find(|template| template.name == name)
}
