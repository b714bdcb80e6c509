//! Bringing library content into the attached world.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{filled, needed, relay::relay};
use crate::base::{Output, Result, fail, luau};
use crate::engine::Request;
use crate::tools::{Call, Declaration, Effect};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum InstallTarget {
    Library,
    Asset,
}

/// Adds an asset (guid), or a world as a library (world), to the attached world.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Install {
    guid: Option<String>,
    /// Parent folder; default /source
    at: Option<String>,
    world: Option<String>,
    /// The library mounts as @<as>
    r#as: Option<String>,
    r#ref: Option<String>,
    commit: Option<String>,
    target: Option<InstallTarget>,
}

impl Declaration for Install {
    const NAME: &str = "zeromind.install";
    const EFFECT: Effect = Effect::Destroys;

    async fn run(self, call: &Call) -> Result<Output> {
        let implied = filled(&self.world)
            .map(|_| InstallTarget::Library)
            .or(filled(&self.guid).map(|_| InstallTarget::Asset));
        let (function, fields): (_, &[_]) = match self.target.or(implied) {
            Some(InstallTarget::Library) => {
                needed(&self.world, "world", "to install a library")?;
                let (world, commit) = (("world", &self.world), ("commit", &self.commit));
                ("installLibrary", &[world, ("ref", &self.r#ref), commit, ("as", &self.r#as)])
            }
            Some(InstallTarget::Asset) => {
                needed(&self.guid, "guid", "to install an asset")?;
                let (guid, commit) = (("guid", &self.guid), ("commit", &self.commit));
                ("installAsset", &[guid, ("ref", &self.r#ref), commit, ("at", &self.at)])
            }
            None => {
                fail!(InvalidArgument, "Give `guid` (of an asset) or `world` (a world's guid).");
            }
        };
        let field = |(name, value): &(&str, &Option<String>)| {
            Some(format!("{name} = {}", luau::string(filled(value)?)))
        };
        let fields = fields.iter().filter_map(field).collect::<Vec<_>>().join(", ");
        relay(call, Request::execute(&format!("return world.{function}({{ {fields} }})"))).await
    }
}
