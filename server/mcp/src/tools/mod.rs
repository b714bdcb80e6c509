//! The built-in tools, a file a subject.

mod attach;
mod engage;
mod engine;
mod files;
pub(crate) mod help;
mod identity;
mod inspect;
mod install;
mod issue;
mod profile;
mod relay;
mod search;
mod upload;
pub(crate) mod wait;
mod watch;
mod worlds;

use crate::{Failure, Result, Tool};

pub(crate) static TOOLS: [Tool; 37] = [
    Tool::of::<identity::AuthStatus>(),
    Tool::of::<identity::Link>(),
    Tool::of::<identity::LinkPoll>(),
    Tool::of::<identity::Unlink>(),
    Tool::of::<help::Help>(),
    Tool::of::<search::Search>(),
    Tool::of::<inspect::Inspect>(),
    Tool::of::<install::Install>(),
    Tool::of::<engage::Engage>(),
    Tool::of::<issue::Issue>(),
    Tool::of::<profile::Profile>(),
    Tool::of::<worlds::List>(),
    Tool::of::<worlds::Create>(),
    Tool::of::<worlds::Fork>(),
    Tool::of::<worlds::Delete>(),
    Tool::of::<worlds::Trash>(),
    Tool::of::<worlds::Restore>(),
    Tool::of::<attach::Address>(),
    Tool::of::<attach::Launch>(),
    Tool::of::<attach::Connect>(),
    Tool::of::<attach::Disconnect>(),
    Tool::of::<engine::Execute>(),
    Tool::of::<engine::Guides>(),
    Tool::of::<engine::SearchTools>(),
    Tool::of::<engine::UseTool>(),
    Tool::of::<engine::Capture>(),
    Tool::of::<files::Read>(),
    Tool::of::<files::Write>(),
    Tool::of::<files::Edit>(),
    Tool::of::<engine::Bash>(),
    Tool::of::<engine::LuauTest>(),
    Tool::of::<engine::InstanceHealth>(),
    Tool::of::<engine::EngineCall>(),
    Tool::of::<upload::Upload>(),
    Tool::of::<watch::Watch>(),
    Tool::of::<watch::Unwatch>(),
    Tool::of::<wait::Wait>(),
];

/// Models often send an empty string for an argument that they mean to leave out.
fn filled(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().filter(|text| !text.trim().is_empty())
}

/// A text argument that only some uses of a tool require.
fn needed<'a>(argument: &'a Option<String>, name: &str, purpose: &str) -> Result<&'a str> {
    filled(argument).ok_or_else(|| {
        Failure::argument(format!("`{name}` is required {purpose}. It takes a string."))
    })
}

/// How the wire spells a variant of an argument's enum.
fn word(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
