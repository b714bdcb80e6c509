//! The built-in tools, a file a subject.

mod attach;
mod engage;
mod engine;
pub(super) mod engine_call;
mod files;
pub(crate) mod help;
mod identity;
mod inspect;
mod install;
mod issue;
mod launch;
mod library;
mod profile;
mod search;
mod sync;
mod upload;
pub(crate) mod wait;
mod watch;
mod worlds;

/// What nearly every declaration names.
mod prelude {
    pub(super) use rmcp::model::JsonObject;

    pub(super) use crate::base::Toolset;
    pub(super) use crate::service::Reliance;
    pub(super) use crate::tools::{Call, Declaration, Effect, Needs, OnHosted};
}

use std::sync::Weak;

use super::{Registry, Tool};
use crate::base::{Failure, Json, Output, Result, without_nulls};

pub(super) fn tools(registry: &Weak<Registry>) -> Vec<Tool> {
    vec![
        Tool::with_state::<identity::AuthStatus, _>(registry.clone()),
        Tool::of::<identity::Link>(),
        Tool::of::<identity::LinkPoll>(),
        Tool::of::<identity::Unlink>(),
        Tool::with_state::<help::Help, _>(registry.clone()),
        Tool::of::<search::Search>(),
        Tool::of::<inspect::Inspect>(),
        Tool::of::<install::Preview>(),
        Tool::of::<install::Install>(),
        Tool::of::<engage::Engage>(),
        Tool::of::<issue::Issue>(),
        Tool::of::<profile::Profile>(),
        Tool::of::<worlds::List>(),
        Tool::of::<worlds::Create>(),
        Tool::of::<worlds::Fork>(),
        Tool::of::<worlds::Rename>(),
        Tool::of::<worlds::Delete>(),
        Tool::of::<worlds::Trash>(),
        Tool::of::<worlds::Restore>(),
        Tool::of::<launch::Address>(),
        Tool::of::<launch::Launch>(),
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
        Tool::with_state::<engine_call::EngineCall, _>(registry.clone()),
        Tool::of::<upload::Upload>(),
        Tool::of::<sync::WorldSync>(),
        Tool::of::<watch::Watch>(),
        Tool::of::<watch::Unwatch>(),
        Tool::of::<wait::Wait>(),
    ]
}

/// A text argument that only some uses of a tool require.
fn needed<'a>(argument: &'a Option<String>, name: &str, purpose: &str) -> Result<&'a str> {
    argument.as_deref().ok_or_else(|| {
        Failure::argument(format!("`{name}` is required {purpose}. It takes a string."))
    })
}

/// Says which of the arguments that were `given` a route had no use for, so that no filter is
/// dropped in silence. `used` is a list separated by spaces.
fn naming_unused(reply: Json, given: &impl serde::Serialize, used: &str) -> Output {
    let mut unused = without_nulls(given);
    unused.retain(|name, _| !used.split(' ').any(|it| it == name));
    let unused: Vec<_> = unused.keys().collect();
    if unused.is_empty() { reply.into() } else { reply.with("unused_arguments", unused).into() }
}

/// How the wire spells a variant of an argument's enum.
fn word(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
