//! Changes the tabs and the network, just before a request is carried out.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use axum::{http::StatusCode, response::IntoResponse};

use super::*;
use crate::support::scripted::{Fate, Http, Scene};

/// One request in so many meets a change or a fault.
const RARITY: u8 = 30;
const RIVAL: &str = "another conversation";

/// A request by which the client learnt where its pin is.
pub struct Check {
    pub pinned: Option<String>,
    /// How many calls had reached an engine before it.
    pub calls_before: usize,
}

pub struct Chaos {
    pub places: Vec<&'static str>,
    pub checks: Vec<Check>,
    /// The places that a list of engines has shown.
    pub listed: HashSet<String>,
    /// Loading a world takes far longer than a call, so no tab goes away and comes back within one.
    switched_tabs: HashSet<String>,
    tabs_opened: usize,
    rng: Rng,
}

fn place_of_tab(scene: &Scene, tab: &str) -> Option<String> {
    let (_, world) = scene.tabs.iter().find(|(open, _)| open == tab)?;
    Some(format!("{world}@{}", text(&scene.hosted.tab_fields[tab]["branch"])))
}

impl Chaos {
    pub fn start(service: &Scripted, places: &[&'static str], rng: Rng) -> Arc<Mutex<Self>> {
        let (checks, listed, switched_tabs, tabs_opened) = Default::default();
        let mut chaos =
            Self { places: places.into(), checks, listed, switched_tabs, tabs_opened, rng };
        service.scene().tabs.clear();
        chaos.open_missing_tabs(&mut service.scene());
        let chaos = Arc::new(Mutex::new(chaos));
        let shared = chaos.clone();
        service.on_arrival(move |scene, request| shared.lock().unwrap().meet(scene, request));
        chaos
    }

    fn meet(&mut self, scene: &mut Scene, request: &Http) -> Fate {
        if request.tool() == Some("session.list") && self.rng.u8(..4) > 0 {
            self.open_missing_tabs(scene);
        }
        let fate = if self.rng.u8(..RARITY) == 0 { self.strike(scene) } else { Fate::Served };
        let session = request.headers.get("mcp-session-id").map(|id| id.to_str().unwrap());
        let has_expired = scene.hosted.dialect.unwrap().needs_handshake
            && session.is_none_or(|id| !scene.hosted.sessions.contains(id));
        if matches!(fate, Fate::Served) && !has_expired {
            self.note_check(scene, request);
        }
        fate
    }

    fn strike(&mut self, scene: &mut Scene) -> Fate {
        let Some((tab, _)) = self.rng.choice(&scene.tabs).cloned() else { return Fate::Served };
        let (here, elsewhere) =
            (place_of_tab(scene, &tab).unwrap(), *self.rng.choice(&self.places).unwrap());
        let is_crowded = scene.tabs.len() > self.places.len();
        match self.rng.u8(..14) {
            0 if !is_crowded => self.open_tab(scene, elsewhere),
            0..=3 => scene.close_tab(&tab),
            4 | 5 => {
                scene.close_tab(&tab);
                self.open_tab(scene, &here);
            }
            6 | 7 if self.switched_tabs.insert(tab.clone()) => {
                let (world, branch) = world_and_branch(elsewhere);
                scene.load(&tab, world, branch);
            }
            6..=8 => scene.hosted.pins.clear(),
            9 => {
                scene.hosted.pins.retain(|_, pinned| *pinned != tab);
                scene.hosted.pins.insert(RIVAL.into(), tab);
            }
            10 => scene.hosted.sessions.clear(),
            11 => {
                return Fate::Refused(
                    (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response(),
                );
            }
            12 => return Fate::Refused(StatusCode::BAD_GATEWAY.into_response()),
            _ => {
                let status =
                    if self.rng.bool() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
                return Fate::Garbled(status.into_response());
            }
        }
        Fate::Served
    }

    fn open_missing_tabs(&mut self, scene: &mut Scene) {
        scene.hosted.pins.remove(RIVAL);
        for place in self.places.clone() {
            if scene.tabs.iter().all(|(tab, _)| place_of_tab(scene, tab).unwrap() != place) {
                self.open_tab(scene, place);
            }
        }
    }

    fn open_tab(&mut self, scene: &mut Scene, place: &str) {
        let (world, branch) = world_and_branch(place);
        self.tabs_opened += 1;
        scene.load(&format!("tab_{}", self.tabs_opened), world, branch);
    }

    fn note_check(&mut self, scene: &Scene, request: &Http) {
        let (params, at) = (&request.body["params"], |tab: &str| place_of_tab(scene, tab));
        let pinned = match request.tool() {
            Some("session.list") => {
                self.listed.extend(scene.tabs.iter().filter_map(|(tab, _)| at(tab)));
                scene.hosted.pins.get(&text(&params["_meta"]["threadId"])).and_then(|tab| at(tab))
            }
            Some("session.connect") => at(&text(&params["arguments"]["session"])),
            Some("world.connect") => Some(place_of(&params["arguments"])),
            _ => return,
        };
        self.checks.push(Check { pinned, calls_before: scene.calls.len() });
    }
}
