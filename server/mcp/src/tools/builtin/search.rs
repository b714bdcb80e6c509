//! Searching the library.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::library::LibraryCall;
use super::prelude::*;
use super::{naming_unused, needed};
use crate::base::{Output, Result, pick};
use crate::tools::forward;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Scope {
    Assets,
    Worlds,
    Both,
    Feed,
    Similar,
    TopByKind,
    Kinds,
    Capabilities,
    Schemas,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Sort {
    Hot,
    Top,
    Popular,
    New,
    Similar,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Window {
    Day,
    Week,
    Month,
    Quarter,
    Year,
    All,
}

/// Searches the shared library of assets (default) and worlds. Use it before you build.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Search {
    /// The need, in plain words
    q: Option<String>,
    scope: Option<Scope>,
    /// A folder's suffix, such as module, component, bundle, scene, material or shader
    kind: Option<String>,
    lang: Option<String>,
    capability: Option<String>,
    tag: Option<String>,
    license: Option<String>,
    conforms_to: Option<String>,
    provides_schema: Option<String>,
    sort: Option<Sort>,
    window: Option<Window>,
    /// For similar
    asset_guid: Option<String>,
    /// For capabilities, schemas
    prefix: Option<String>,
    /// For feed
    cursor: Option<String>,
    limit: Option<u64>,
    offset: Option<u64>,
    include_matched_chunks: Option<bool>,
    #[schemars(range(min = 1, max = 10))]
    chunks_per_hit: Option<u8>,
}

const DISCOVER: &str = "q kind lang capability tag conforms_to sort limit offset include_matched_chunks chunks_per_hit";

impl Declaration for Search {
    const NAME: &str = "zeromind.search";
    const TOOLSET: Toolset = Toolset::Library;
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["q", "scope", "assetType"])];

    async fn run(self, call: &Call) -> Result<Output> {
        let scope = self.scope.unwrap_or(Scope::Assets);
        let (route, names): (&[&str], &str) = match scope {
            Scope::Assets => (&["discover"], &format!("{DISCOVER} license provides_schema")),
            Scope::Worlds => (&["discover", "worlds"], DISCOVER),
            Scope::Both => {
                needed(&self.q, "q", "for the scope both")?;
                (&["search"], "q kind limit")
            }
            Scope::Feed => (&["feed"], "sort window q cursor limit kind"),
            Scope::Similar => {
                let guid = needed(&self.asset_guid, "asset_guid", "for the scope similar")?;
                (&["discover", "similar", guid], "limit")
            }
            Scope::TopByKind => {
                needed(&self.kind, "kind", "for the scope top_by_kind")?;
                (&["discover", "top-by-kind"], "kind limit")
            }
            Scope::Kinds => (&["discover", "kinds"], ""),
            Scope::Capabilities => (&["discover", "capabilities"], "prefix limit"),
            Scope::Schemas => (&["schemas"], "prefix limit"),
        };
        let mut query = pick(&self, names);
        if matches!(scope, Scope::Assets | Scope::Worlds) {
            query.insert("lean".into(), json!(true));
        }
        if scope == Scope::Feed
            && !matches!(self.kind.as_deref(), Some("world" | "asset"))
            && let Some(kind) = query.remove("kind")
        {
            query.insert("asset_kind".into(), kind);
        }
        let in_route = if scope == Scope::Similar { "scope asset_guid" } else { "scope" };
        Ok(naming_unused(
            call.api().query(route, query).await?,
            &self,
            &format!("{in_route} {names}"),
        ))
    }

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        if given.get("from").is_some_and(|from| from == "bound") {
            return forward::to_engine(call, &given, |request| request).await;
        }
        let known_choices = Some(("scope", &["assets", "worlds"][..]));
        LibraryCall { known_choices, ..LibraryCall::with_asset_type(call, given) }
            .run::<Self>(call)
            .await
    }
}
