//! Bringing library content into the attached world.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::needed;
use super::prelude::*;
use crate::base::{Output, Result, fail, luau, pick};
use crate::engine::Request;
use crate::tools::{forward, relay::relay};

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
    /// Only if a refusal asks for it
    move_dependencies: Option<bool>,
}

impl Declaration for Install {
    const NAME: &str = "zeromind.install";
    const TOOLSET: Toolset = Toolset::Library;
    const EFFECT: Effect = Effect::Destroys;
    const NEEDS: Needs = Needs::World;
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["guid", "world"])];

    async fn run(self, call: &Call) -> Result<Output> {
        let implied = self
            .world
            .as_ref()
            .map(|_| InstallTarget::Library)
            .or(self.guid.as_ref().map(|_| InstallTarget::Asset));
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
            Some(format!("{name} = {}", luau::string(value.as_ref()?)))
        };
        let moves =
            (self.move_dependencies == Some(true)).then(|| "move_dependencies = true".into());
        let fields = fields.iter().filter_map(field).chain(moves).collect::<Vec<_>>().join(", ");
        relay(call, Request::execute(&format!("return world.{function}({{ {fields} }})"))).await
    }

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        forward::to_engine(call, &given, |request| request.without_speaker()).await
    }
}

/// Lists the files that installing an asset would write.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Preview {
    guid: String,
    at: Option<String>,
    r#ref: Option<String>,
}

impl Declaration for Preview {
    const NAME: &str = "zeromind.preview";
    const TOOLSET: Toolset = Toolset::Library;
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;

    async fn run(self, call: &Call) -> Result<Output> {
        Ok(call
            .api()
            .query(&["assets", &self.guid, "preview"], pick(&self, "at ref"))
            .await?
            .into())
    }
}
