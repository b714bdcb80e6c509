//! Looking at one world or asset.

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::library::LibraryCall;
use super::prelude::*;
use super::{naming_unused, word};
use crate::base::{Json, Output, Result, fail, pick};

/// The arguments that say what to look at.
const ADDRESS: &str = "target guid view";

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum InspectTarget {
    World,
    Asset,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum View {
    Overview,
    Detail,
    Summary,
    Comments,
    Contents,
    Published,
    Dependents,
    Closure,
    Children,
    Pulls,
}

impl InspectTarget {
    /// Each view with the arguments that it takes. The first three make the overview.
    fn views(self) -> &'static [(View, &'static str)] {
        match self {
            Self::World => &[
                (View::Detail, ""),
                (View::Summary, ""),
                (View::Comments, ""),
                (View::Contents, "kind sort limit offset"),
                (View::Published, "kind sort limit"),
            ],
            Self::Asset => &[
                (View::Detail, ""),
                (View::Comments, ""),
                (View::Dependents, ""),
                (View::Closure, "depth conforms"),
                (View::Children, "kind limit offset"),
                (View::Pulls, "limit"),
            ],
        }
    }
}

/// Shows a world's or asset's metadata, comments and relations, to vet a hit.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Inspect {
    target: InspectTarget,
    guid: String,
    view: Option<View>,
    kind: Option<String>,
    sort: Option<String>,
    limit: Option<u64>,
    offset: Option<u64>,
    depth: Option<u64>,
    conforms: Option<bool>,
}

impl Declaration for Inspect {
    const NAME: &str = "zeromind.inspect";
    const TOOLSET: Toolset = Toolset::Library;
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::Services { adding: &["target"] };
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["guid", "scope", "view"])];

    async fn run(self, call: &Call) -> Result<Output> {
        let views = self.target.views();
        let wanted = self.view.unwrap_or(View::Overview);
        if wanted == View::Overview {
            return Ok(naming_unused(self.overview(call).await?, &self, ADDRESS));
        }
        let Some(view) = views.iter().find(|(view, _)| *view == wanted) else {
            let (target, views) = (word(self.target), views.iter().map(|(view, _)| word(view)));
            let views = views.collect::<Vec<_>>().join(", ");
            fail!(InvalidArgument, "For the target {target}, `view` takes overview, {views}.");
        };
        Ok(naming_unused(self.fetch(call, view).await?, &self, &format!("{ADDRESS} {}", view.1)))
    }

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        let mut spelled = LibraryCall::with_asset_type(call, given);
        spelled.known_choices =
            Some(("view", &["overview", "detail", "similar", "summary", "published", "contents"]));
        // Our `target` is the service's `scope`, in the singular.
        if !call.service_takes("target")
            && let Some(target) = spelled.for_service.shift_remove("target")
        {
            let scope =
                target.as_str().map_or(target.clone(), |target| json!(format!("{target}s")));
            spelled.for_service.entry("scope").or_insert(scope);
        }
        let is_world =
            spelled.for_rest.shift_remove("scope").is_some_and(|scope| scope == "worlds");
        spelled.for_rest.entry("target").or_insert(json!(if is_world { "world" } else { "asset" }));
        spelled.run::<Self>(call).await
    }
}

impl Inspect {
    async fn fetch(&self, call: &Call, (view, names): &(View, &str)) -> Result<Json> {
        let route = [&format!("{}s", word(self.target)), self.guid.as_str(), &word(view)];
        let route = if *view == View::Detail { &route[..2] } else { &route };
        call.api().query(route, pick(self, names)).await
    }

    /// A part that fails is null, and is explained under `errors`.
    async fn overview(&self, call: &Call) -> Result<Json> {
        let views = &self.target.views()[..3];
        let parts = join_all(views.iter().map(|view| self.fetch(call, view))).await;
        if let [Err(failure), Err(_), Err(_)] = &parts[..] {
            return Err(failure.clone());
        }
        let (mut overview, mut errors) = (Json::from(json!({})), Map::new());
        for ((view, _), part) in views.iter().zip(parts) {
            let part =
                part.map_err(|failure| errors.insert(word(view), json!(failure.to_string())));
            overview = overview.with(&word(view), part.ok());
        }
        Ok(if errors.is_empty() { overview } else { overview.with("errors", errors) })
    }
}
