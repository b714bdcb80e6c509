//! The built-in tools, a file a subject.

pub(super) mod attach;
mod engage;
pub(super) mod engine;
pub(super) mod files;
pub(crate) mod help;
mod identity;
mod inspect;
mod install;
mod issue;
mod profile;
pub(super) mod relay;
mod search;
mod sync;
pub(super) mod upload;
pub(crate) mod wait;
mod watch;
pub(super) mod worlds;

use std::sync::Weak;

use super::{Registry, Tool};
use crate::base::{Failure, Json, Output, Result, Toolset, without_nulls};

pub(super) fn tools(registry: &Weak<Registry>) -> Vec<Tool> {
    use Toolset::{Engine, Identity, Library, Watch, Worlds};
    vec![
        Tool::with_state::<identity::AuthStatus, _>(Identity, registry.clone()),
        Tool::of::<identity::Link>(Identity),
        Tool::of::<identity::LinkPoll>(Identity),
        Tool::of::<identity::Unlink>(Identity),
        Tool::with_state::<help::Help, _>(Identity, registry.clone()),
        Tool::of::<search::Search>(Library),
        Tool::of::<inspect::Inspect>(Library),
        Tool::of::<install::Install>(Library),
        Tool::of::<engage::Engage>(Library),
        Tool::of::<issue::Issue>(Library),
        Tool::of::<profile::Profile>(Identity),
        Tool::of::<worlds::List>(Worlds),
        Tool::of::<worlds::Create>(Worlds),
        Tool::of::<worlds::Fork>(Worlds),
        Tool::of::<worlds::Rename>(Worlds),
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
        Tool::of::<sync::WorldSync>(Engine),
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

/// Says which of the arguments that were `given` a route had no use for, so that no filter is
/// dropped in silence. `used` is a list separated by spaces.
fn naming_unused(reply: Json, given: &impl serde::Serialize, used: &str) -> Output {
    let mut unused = without_nulls(given);
    unused.retain(|name, value| value != "" && !used.split(' ').any(|it| it == name));
    let unused: Vec<_> = unused.keys().collect();
    if unused.is_empty() { reply.into() } else { reply.with("unused_arguments", unused).into() }
}

/// How the wire spells a variant of an argument's enum.
fn word(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
