//! The prompts: templates with `{argument}` holes.

use rmcp::{
    ErrorData,
    model::{self, GetPromptRequestParams, GetPromptResult, PromptArgument, PromptMessage, Role},
};

struct Prompt {
    name: &'static str,
    description: &'static str,
    /// Each with the words that stand in when it is left out; a required one has none.
    arguments: &'static [(&'static str, Option<&'static str>)],
    template: &'static str,
}

macro_rules! prompt {
    ($name:literal, $description:literal, $arguments:expr) => {
        Prompt {
            name: $name,
            description: $description,
            arguments: &$arguments,
            template: include_str!(concat!("../../../../templates/prompts/", $name, ".md")),
        }
    };
}

const PROMPTS: [Prompt; 5] = [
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

pub(super) fn get(request: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let invalid = |message: String| ErrorData::invalid_params(message, None);
    let prompt = PROMPTS.iter().find(|prompt| prompt.name == request.name);
    let prompt =
        prompt.ok_or_else(|| invalid(format!("There is no prompt named {:?}.", request.name)))?;
    // One pass from left to right, so that braces in an argument stay text.
    let (mut text, mut rest) = (String::new(), prompt.template.trim());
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
