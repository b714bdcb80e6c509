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

use super::Tool;
use crate::base::{Failure, Result, Toolset};

pub(super) fn tools() -> Vec<Tool> {
    use Toolset::{Engine, Identity, Library, Watch, Worlds};
    vec![
        Tool::of::<identity::AuthStatus>(Identity),
        Tool::of::<identity::Link>(Identity),
        Tool::of::<identity::LinkPoll>(Identity),
        Tool::of::<identity::Unlink>(Identity),
        Tool::of::<help::Help>(Identity),
        Tool::of::<search::Search>(Library),
        Tool::of::<inspect::Inspect>(Library),
        Tool::of::<install::Install>(Library),
        Tool::of::<engage::Engage>(Library),
        Tool::of::<issue::Issue>(Library),
        Tool::of::<profile::Profile>(Identity),
        Tool::of::<worlds::List>(Worlds),
        Tool::of::<worlds::Create>(Worlds),
        Tool::of::<worlds::Fork>(Worlds),
        Tool::of::<worlds::Delete>(Worlds),
        Tool::of::<worlds::Trash>(Worlds),
        Tool::of::<worlds::Restore>(Worlds),
        Tool::of::<attach::Address>(Worlds),
        Tool::of::<attach::Launch>(Worlds),
        Tool::of::<attach::Connect>(Worlds),
        Tool::of::<attach::Disconnect>(Worlds),
        Tool::of::<engine::Execute>(Engine),
        Tool::of::<engine::Guides>(Engine),
        Tool::of::<engine::SearchTools>(Engine),
        Tool::of::<engine::UseTool>(Engine),
        Tool::of::<engine::Capture>(Engine),
        Tool::of::<files::Read>(Engine),
        Tool::of::<files::Write>(Engine),
        Tool::of::<files::Edit>(Engine),
        Tool::of::<engine::Bash>(Engine),
        Tool::of::<engine::LuauTest>(Engine),
        Tool::of::<engine::InstanceHealth>(Engine),
        Tool::of::<engine::EngineCall>(Engine),
        Tool::of::<upload::Upload>(Engine),
        Tool::of::<watch::Watch>(Watch),
        Tool::of::<watch::Unwatch>(Watch),
        Tool::of::<wait::Wait>(Watch),
    ]
}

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
