//! A world's address, and opening it in the browser.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::prelude::*;
use crate::base::{Output, Result, open_in_browser};
use crate::service::WorldList;
use crate::tools::world_names::{Which, name_by_guid};
use crate::tools::{arguments::text, forward};

/// Gives a world's address, for the user to open.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Address {
    #[serde(flatten)]
    which: Which,
}

impl Declaration for Address {
    const NAME: &str = "world.open_in_browser";
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::Services { adding: &["name", "guid"] };

    async fn run(self, call: &Call) -> Result<Output> {
        Ok(json!({ "url": address(call, &self.which).await? }).into())
    }

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        let (output, url) = address_from_service(call, given).await?;
        Ok(output.with("url", url))
    }
}

/// Opens a world in the user's browser.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Launch {
    #[serde(flatten)]
    which: Which,
}

impl Declaration for Launch {
    const NAME: &str = "world.launch";
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::Services { adding: &["name", "guid"] };
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["guid"])];

    async fn run(self, call: &Call) -> Result<Output> {
        let url = address(call, &self.which).await?;
        open_in_browser(&url).await?;
        Ok(json!({ "ok": true, "url": url }).into())
    }

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        let (output, url) = address_from_service(call, given).await?;
        open_in_browser(&url).await?;
        Ok(output.with_all([("ok", json!(true)), ("url", json!(url))]))
    }
}

async fn address(call: &Call, which: &Which) -> Result<String> {
    let url =
        call.settings().world_page("edit", &which.resolve(call, &[WorldList::Live]).await?.guid)?;
    call.listen_for_tabs().await;
    Ok(url.into())
}

/// The service's reply, and the address to open. The service opens nothing itself.
async fn address_from_service(call: &Call, mut given: JsonObject) -> Result<(Output, String)> {
    let world = name_by_guid(call, &mut given, &[WorldList::Live]).await?;
    let page = call.settings().world_page("edit", &world.guid)?;
    call.workspace.links.pin.expect_engine();
    call.workspace
        .rule_out_guessing(Some(world.on_branch(text(&given, "branch").map(String::from))))
        .await;
    let reply = forward::to_service(call, &given).await?;
    let said: Value = reply.data.parse().unwrap_or_default();
    // Only the issuer's own pages and the engine's links are handed to the system.
    let (kind, prefix) = match given.get("native").is_some_and(|native| native == true) {
        true => ("native", "zero://".into()),
        false => ("browser", format!("{}/", call.settings().issuer())),
    };
    let url = said["open"][kind].as_str().filter(|url| url.starts_with(&prefix));
    Ok((reply.into(), url.unwrap_or(page.as_str()).into()))
}
