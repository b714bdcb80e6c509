//! The attached world's files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::prelude::*;
use super::{engine::engine_method, upload};
use crate::base::{Output, Result, fail};
use crate::service::ReplyText;
use crate::tools::{arguments::text, forward, relay::relay_as_it_is};

/// Reads a file or folder of the world. Source is under /source.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Read {
    path: String,
    /// First line, from 1
    offset: Option<u64>,
    limit: Option<u64>,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(Read, "read_file", Reads, relying_on["path"], {
    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        forward::to_engine(call, &given, |request| request.with_reply_text(ReplyText::File)).await
    }
});

/// Where a write's content may come from. Only the service's tool lists the last three.
const SOURCES: [&str; 5] = ["content", "content_b64", "source", "sources", "local_path"];

/// Writes a file of the world, which reloads it at once.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Write {
    path: String,
    content: Option<String>,
    content_b64: Option<String>,
    /// Hold back importers and hooks
    quiet: Option<bool>,
    #[serde(flatten)]
    more: Map<String, Value>,
}

impl Declaration for Write {
    const NAME: &str = "write_file";
    const TOOLSET: Toolset = Toolset::Engine;
    const EFFECT: Effect = Effect::Destroys;
    const NEEDS: Needs = Needs::World;
    const NAMES_WORLD: bool = true;
    const TAKES_EMPTY: &[&str] = &["content", "content_b64"];
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["path", "content", "content_b64"])];

    async fn prepare(given: &mut JsonObject, call: &Call) -> Result<()> {
        // An empty one of these is an empty file only if no other gives the content.
        for name in ["content_b64", "content"] {
            let has_other =
                SOURCES.iter().any(|other| *other != name && given.contains_key(*other));
            if has_other && given.get(name).is_some_and(|value| value == "") {
                given.shift_remove(name);
            }
        }
        // Some clients parse every string that spells JSON, however the model quotes it.
        let is_json_file =
            text(given, "path").is_some_and(|path| path.to_lowercase().ends_with(".json"));
        if let Some(parsed) =
            given.get_mut("content").filter(|content| is_json_file && !content.is_string())
        {
            *parsed = format!("{parsed:#}\n").into();
        }
        match text(given, "local_path") {
            Some(path) => upload::check_may_leave(path, call).await,
            None => Ok(()),
        }
    }

    async fn run(self, call: &Call) -> Result<Output> {
        if self.content.is_some() == self.content_b64.is_some() {
            fail!(
                InvalidArgument,
                "Give exactly one of `content` (text) and `content_b64` (bytes)."
            );
        }
        relay_as_it_is(call, &self).await
    }
}

/// Replaces exact text in a file of the world.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Edit {
    path: String,
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
    quiet: Option<bool>,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(Edit, "edit_file", Destroys, relying_on ["path", "old_string", "new_string"], {
    const NAMES_WORLD: bool = true;
    const TAKES_EMPTY: &[&str] = &["old_string", "new_string", "old", "new"];
});
