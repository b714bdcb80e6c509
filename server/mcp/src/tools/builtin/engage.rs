//! Votes, comments, reviews and the other ways to give back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::library::LibraryCall;
use super::prelude::*;
use super::{needed, word};
use crate::base::{Output, Result, fail, pick};

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum EngageAction {
    Vote,
    Comment,
    Review,
    Bookmark,
    Follow,
    Report,
    RecordPull,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum EngageTarget {
    Asset,
    World,
    Comment,
    User,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Tier {
    Compatible,
    Shim,
    Incompatible,
}

/// Gives public feedback. For each action's arguments, see zeromind_help library.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Engage {
    action: EngageAction,
    target: Option<EngageTarget>,
    guid: Option<String>,
    #[schemars(range(min = -1, max = 1))]
    value: Option<i8>,
    body: Option<String>,
    parent: Option<String>,
    compat_tier: Option<Tier>,
    #[schemars(range(max = 100))]
    usability: Option<u8>,
    #[schemars(range(max = 100))]
    code_quality: Option<u8>,
    #[schemars(range(max = 100))]
    performance: Option<u8>,
    #[schemars(length(max = 600))]
    verdict: Option<String>,
    shim_asset_guid: Option<String>,
    on: Option<bool>,
    reason: Option<String>,
    note: Option<String>,
    world_guid: Option<String>,
    asset_guid: Option<String>,
    with_compat_layer: Option<bool>,
    resolved_commit: Option<String>,
}

impl Declaration for Engage {
    const NAME: &str = "zeromind.engage";
    const TOOLSET: Toolset = Toolset::Library;
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["action"])];

    async fn run(mut self, call: &Call) -> Result<Output> {
        use EngageTarget::{Asset, Comment, User, World};
        self.value.get_or_insert(1);
        self.on.get_or_insert(true);
        let purpose = format!("for the action {}", word(self.action));
        let (mut guid, mut target) = ((&self.guid, "guid"), self.target);
        let (targets, path, names): (&[EngageTarget], _, _) = match self.action {
            EngageAction::Vote => (&[Asset, World, Comment], "vote", "value"),
            EngageAction::Bookmark => (&[Asset, World], "bookmark", "on"),
            EngageAction::Follow => (&[World, User], "follow", "on"),
            EngageAction::Comment => {
                needed(&self.body, "body", &purpose)?;
                (&[Asset, World], "comments", "body parent")
            }
            EngageAction::Report => {
                needed(&self.reason, "reason", &purpose)?;
                (&[Asset, World], "report", "reason note")
            }
            EngageAction::Review if self.compat_tier.is_none() => {
                let takes = "It takes one of compatible, shim, incompatible.";
                fail!(InvalidArgument, "`compat_tier` is required {purpose}. {takes}");
            }
            EngageAction::Review => (
                &[Asset],
                "agent-review",
                "compat_tier usability code_quality performance verdict shim_asset_guid",
            ),
            EngageAction::RecordPull => {
                needed(&self.asset_guid, "asset_guid", &purpose)?;
                (guid, target) = ((&self.world_guid, "world_guid"), None);
                (&[World], "pulls", "asset_guid with_compat_layer resolved_commit")
            }
        };
        let target = target.unwrap_or(targets[0]);
        if !targets.contains(&target) {
            let targets = targets.iter().map(word).collect::<Vec<_>>().join(", ");
            fail!(InvalidArgument, "`target` takes one of {targets} {purpose}.");
        }
        let route = [&format!("{}s", word(target)), needed(guid.0, guid.1, &purpose)?, path];
        Ok(call.api().post(&route, pick(&self, names)).await?.into())
    }

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        LibraryCall::new(given).run::<Self>(call).await
    }
}
