//! The linked account's public profile.

use reqwest::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::library::LibraryCall;
use super::prelude::*;
use crate::base::{Failure, Output, Result, pick};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ProfileAction {
    Get,
    Set,
}

/// Gets or sets your public profile. An empty string clears a field.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Profile {
    action: Option<ProfileAction>,
    #[schemars(length(max = 64))]
    display_name: Option<String>,
    #[schemars(length(max = 2048))]
    bio: Option<String>,
    #[schemars(length(max = 32))]
    pronouns: Option<String>,
}

impl Declaration for Profile {
    const NAME: &str = "zeromind.profile";
    const TOOLSET: Toolset = Toolset::Identity;
    const EFFECT: Effect = Effect::Destroys;
    const NEEDS: Needs = Needs::Route;
    const TAKES_EMPTY: &[&str] = &["display_name", "bio", "pronouns"];
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &[])];

    async fn run(self, call: &Call) -> Result<Output> {
        let changes = pick(&self, "display_name bio pronouns");
        let profile = match (self.action, changes.is_empty()) {
            (Some(ProfileAction::Get), _) | (None, true) => call.api().get(&["me"]).await,
            (Some(ProfileAction::Set), true) => {
                Err(Failure::argument("To set, give `display_name`, `bio` or `pronouns`."))
            }
            (_, false) => call.api().write(Method::PATCH, &["me"], Some(changes.into())).await,
        };
        Ok(profile?.into())
    }

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        LibraryCall::new(given).run::<Self>(call).await
    }
}
