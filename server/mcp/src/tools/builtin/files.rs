//! The attached world's files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{engine::engine_method, relay::forward};
use crate::base::{Output, Result, fail};
use crate::tools::{Call, Declaration, Effect};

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
engine_method!(Read, "read_file", Reads);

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
    const EFFECT: Effect = Effect::Destroys;

    async fn run(mut self, call: &Call) -> Result<Output> {
        if self.content.is_some() {
            self.content_b64.take_if(|bytes| bytes.is_empty());
        }
        if self.content_b64.is_some() {
            self.content.take_if(|text| text.is_empty());
        }
        if self.content.is_some() == self.content_b64.is_some() {
            fail!(
                InvalidArgument,
                "Give exactly one of `content` (text) and `content_b64` (bytes)."
            );
        }
        forward_naming_world(call, &self).await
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

impl Declaration for Edit {
    const NAME: &str = "edit_file";
    const EFFECT: Effect = Effect::Destroys;

    async fn run(self, call: &Call) -> Result<Output> {
        forward_naming_world(call, &self).await
    }
}

async fn forward_naming_world(call: &Call, arguments: &(impl Serialize + Sync)) -> Result<Output> {
    naming_world(call, forward(call, arguments)).await
}

/// An agent that is wrong about which world is attached finds out with its first write.
pub(in crate::tools) async fn naming_world(
    call: &Call,
    write: impl Future<Output = Result<Output>>,
) -> Result<Output> {
    let target = call.workspace.target()?;
    Ok(write.await?.with("attached_world", target.world.label()))
}
