//! The user's worlds, and finding one by name.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Api, shaped};
use crate::base::{Destination, Failure, Json, Result, excerpt, failure};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct World {
    pub guid: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

impl World {
    pub fn from_guid(guid: &str) -> Self {
        Self { guid: guid.to_owned(), name: None, rest: Map::new() }
    }

    pub fn on_branch(self, branch: Option<String>) -> Destination {
        Destination { guid: self.guid, name: self.name, branch }
    }

    /// What a person calls it.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.guid)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Listing {
    #[serde(flatten)]
    pub rest: Map<String, Value>,
    pub worlds: Vec<World>,
}

#[derive(Clone, Copy)]
pub(crate) enum WorldList {
    Live,
    Trash,
}

impl Api<'_> {
    pub(crate) async fn worlds(self, list: WorldList) -> Result<Listing> {
        let (tool, route): (_, &[&str]) = match list {
            WorldList::Live => ("world.list", &["me", "worlds"]),
            WorldList::Trash => ("world.trash", &["me", "worlds", "trash"]),
        };
        let is_hosted = self.catalogue().await?.is_some_and(|it| it.find(tool).is_some());
        if is_hosted {
            // The endpoint may leave an empty list out.
            let mut listing: Map<String, Value> = shaped(&self.read_tool(tool).await?)?;
            listing.entry("worlds").or_insert(json!([]));
            return shaped(&Json::of(&listing));
        }
        shaped(&self.get(route).await?)
    }

    /// Only a name costs a request, so another user's guid works too.
    pub(crate) async fn world_called(
        self,
        name_or_guid: &str,
        lists: &[WorldList],
    ) -> Result<World> {
        if is_guid(name_or_guid) {
            return Ok(World::from_guid(name_or_guid));
        }
        self.world_named(name_or_guid, lists).await
    }

    /// The world of that name in the first list that has one. A guid may stand for a name.
    pub(crate) async fn world_named(self, name: &str, lists: &[WorldList]) -> Result<World> {
        let mut others = Vec::new();
        for list in lists {
            let worlds = self.worlds(*list).await?.worlds.into_iter();
            let (mut found, rest): (Vec<_>, Vec<_>) =
                worlds.partition(|world| world.label() == name || world.guid == name);
            if found.len() > 1 {
                let count = found.len();
                let failure = failure!(
                    AmbiguousName,
                    "{count} worlds are named {name:?}.",
                    "Pass the guid of one."
                );
                return Err(failure.with("worlds", found));
            }
            if let Some(world) = found.pop() {
                return Ok(world);
            }
            others.extend(rest);
        }
        if is_guid(name) { Ok(World::from_guid(name)) } else { Err(unknown(name, &others)) }
    }
}

pub(crate) fn is_guid(text: &str) -> bool {
    let is_uuid = text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
    is_uuid || text.starts_with("wld_")
}

fn unknown(name: &str, worlds: &[World]) -> Failure {
    let name = excerpt(name, 100);
    let likeness =
        |world: &World| strsim::jaro_winkler(&world.label().to_lowercase(), &name.to_lowercase());
    let mut near: Vec<_> = worlds.iter().map(|world| (likeness(world), world.label())).collect();
    near.retain(|(likeness, _)| *likeness > 0.8);
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let near: Vec<_> = near.iter().take(3).map(|(_, name)| format!("{name:?}")).collect();
    let advice = if near.is_empty() {
        "world_list shows yours, and world_create makes one.".to_owned()
    } else {
        format!("Did you mean {}?", near.join(" or "))
    };
    failure!(WorldNotFound, "You have no world named {name:?}.", "{advice}")
}
