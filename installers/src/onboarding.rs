//! The texts that introduce ZeroMind to an agent.

use serde::{Deserialize, Serialize};

use crate::stamp;

#[derive(Debug)]
pub struct Template {
    /// Stored in receipts, so that a later release can refresh the file. It never changes.
    pub name: &'static str,
    pub text: &'static str,
}

/// How an agent with no MCP runs us from a shell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub command: String,
    pub local: bool,
}

/// The rule, under the frontmatter that makes a harness load it in every conversation.
macro_rules! rule_with_frontmatter {
    ($name:literal) => {
        Template {
            name: $name,
            text: concat!(
                include_str!(concat!("../../templates/onboarding/", $name, "-frontmatter.md")),
                "\n",
                include_str!("../../templates/onboarding/rule.md"),
            ),
        }
    };
}

/// Short enough to be loaded in every conversation.
pub const RULE: Template =
    Template { name: "rule", text: include_str!("../../templates/onboarding/rule.md") };
pub const CURSOR_RULE: Template = rule_with_frontmatter!("cursor");
pub const CONTINUE_RULE: Template = rule_with_frontmatter!("continue");
pub const TRIGGER_RULE: Template = rule_with_frontmatter!("trigger");
pub const STEERING: Template = rule_with_frontmatter!("steering");
pub const INSTRUCTIONS: Template = rule_with_frontmatter!("instructions");

pub const COMMANDS: Template =
    Template { name: "commands", text: include_str!("../../templates/onboarding/commands.md") };

pub const SKILL: Template = Template {
    name: "skill",
    text: concat!(
        include_str!("../../templates/onboarding/skill-frontmatter.md"),
        "\n",
        include_str!("../../templates/manual.md"),
    ),
};

pub const OPENCODE_PLUGIN: Template = Template {
    name: "opencode-plugin",
    text: include_str!("../../templates/opencode/zeromind.js"),
};

/// An empty file that a harness looks for.
pub const MARKER: Template = Template { name: "marker", text: "" };

impl Invocation {
    /// Reads it back from a guide made of [`COMMANDS`].
    pub fn taught_in(guide: &str) -> Option<Self> {
        let command = guide.split('`').find_map(|code| code.strip_suffix(" tools"))?;
        Some(Self { command: command.into(), local: guide.contains(" --local") })
    }
}

impl Template {
    pub fn render(&self, invocation: Option<&Invocation>) -> String {
        let body = match invocation {
            Some(Invocation { command, local }) => self
                .text
                .replace("{flags}", if *local { " --local" } else { "" })
                .replace("{zeromind}", command),
            None => self.text.into(),
        };
        let is_script = self.name == OPENCODE_PLUGIN.name;
        let comment = if is_script { stamp::JAVASCRIPT } else { stamp::MARKDOWN };
        if body.is_empty() { body } else { stamp::add(&body, comment) }
    }
}

pub fn named(name: &str) -> Option<&'static Template> {
    [
        &RULE,
        &CURSOR_RULE,
        &CONTINUE_RULE,
        &TRIGGER_RULE,
        &STEERING,
        &INSTRUCTIONS,
        &COMMANDS,
        &SKILL,
        &OPENCODE_PLUGIN,
    ]
    .into_iter()
    .find(|template| template.name == name)
}
