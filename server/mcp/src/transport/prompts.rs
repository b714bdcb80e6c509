//! The prompts: templates with `{argument}` holes.

use rmcp::{
    ErrorData,
    model::{self, GetPromptRequestParams, GetPromptResult, PromptArgument, PromptMessage, Role},
};

use super::resources;
use crate::server::Session;

struct Prompt {
    name: &'static str,
    description: &'static str,
    /// Each with the words that stand in when it is left out; a required one has none.
    arguments: &'static [(&'static str, Option<&'static str>)],
    template: fn(&Session) -> String,
}

macro_rules! prompt {
    ($name:literal, $description:literal, $arguments:expr) => {
        Prompt {
            name: $name,
            description: $description,
            arguments: &$arguments,
            template: |_| {
                include_str!(concat!("../../../../templates/prompts/", $name, ".md")).into()
            },
        }
    };
}

const PROMPTS: [Prompt; 6] = [
    prompt!("getting-started", "Link, and pick a first world", []),
    prompt!(
        "find-before-build",
        "See what the library has before writing anything",
        [("request", Some("what I have asked you to build"))]
    ),
    prompt!("link-this-ide", "Link this editor to a ZeroMind account", []),
    prompt!(
        "open-and-iterate",
        "Attach a world and change it step by step",
        [("world_name_or_guid", Some("the one that I pick when you show me mine"))]
    ),
    prompt!(
        "file-engine-bug",
        "Report a fault of the engine",
        [("subsystem", None), ("summary", None)]
    ),
    Prompt {
        name: "ambient",
        description: "Tell the agent where things stand in this project",
        arguments: &[],
        template: resources::ambient,
    },
];

pub(super) fn list() -> Vec<model::Prompt> {
    let listing = |prompt: &Prompt| {
        let arguments = prompt.arguments.iter();
        let arguments = arguments
            .map(|(name, default)| PromptArgument::new(*name).with_required(default.is_none()));
        model::Prompt::new(prompt.name, Some(prompt.description), Some(arguments.collect()))
    };
    PROMPTS.iter().map(listing).collect()
}

pub(super) fn get(
    session: &Session,
    request: &GetPromptRequestParams,
) -> Result<GetPromptResult, ErrorData> {
    let invalid = |message: String| ErrorData::invalid_params(message, None);
    let prompt = PROMPTS.iter().find(|prompt| prompt.name == request.name);
    let prompt =
        prompt.ok_or_else(|| invalid(format!("There is no prompt named {:?}.", request.name)))?;
    let template = (prompt.template)(session);
    // One pass from left to right, so that braces in an argument stay text.
    let (mut text, mut rest) = (String::new(), template.trim());
    for (name, default) in prompt.arguments {
        let given = request.arguments.as_ref().and_then(|it| it.get(*name)?.as_str());
        let value = given.filter(|it| !it.trim().is_empty()).or(*default);
        let value =
            value.ok_or_else(|| invalid(format!("This prompt needs the argument `{name}`.")))?;
        if let Some((before, after)) = rest.split_once(&format!("{{{name}}}")) {
            text.extend([before, value]);
            rest = after;
        }
    }
    let message = PromptMessage::new_text(Role::User, text + rest);
    Ok(GetPromptResult::new(vec![message]).with_description(prompt.description))
}
