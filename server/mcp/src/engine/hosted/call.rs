//! Sends a call to the pinned engine, and finds out what a failure says about the pin.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;

use super::claim::Seat;
use super::sessions::{OpenEngines, Place};
use super::{Pin, PinSearch};
use crate::base::{Json, Kind, Payload, Result, digest, fail};
use crate::engine::{
    TabId,
    channel::tab_closed,
    request::{Answer, Request, takes_speaker},
};
use crate::service::ToolResult;

const MAX_ATTEMPTS: usize = 3;

impl Pin {
    /// `tab` follows the engine that takes the calls. `timeout` is for one that is reloading.
    pub(in crate::engine) async fn call(
        &self,
        place: &Place,
        tab: &Mutex<TabId>,
        request: &Request<'_>,
        timeout: Duration,
    ) -> Result<Answer> {
        let mut attempts = 1..MAX_ATTEMPTS;
        loop {
            let preferred = tab.lock().clone();
            let timeout = if request.only_in.is_some() { Duration::ZERO } else { timeout };
            let search = PinSearch {
                place,
                preferred: Some(&preferred),
                timeout,
                urgent: request.urgent,
                asked: None,
            };
            let (seat, sighting) = self.hold(search).await?;
            let used = sighting.tab;
            tab.lock().clone_from(&used);
            if request.only_in.is_some_and(|only| *only != used) {
                fail!(NoActiveSession, "The tab has reloaded.");
            }
            let (api, params) = (self.claim.api(&seat.conversation), self.params(&seat, request));
            let failure = match api.call_tool(request.method, params, request.repeatable).await {
                Ok(ToolResult { data, blocks }) => {
                    self.note_answer();
                    return Ok(Answer { reply: data, blocks, tab: used });
                }
                Err(failure) => failure,
            };
            self.doubt();
            if !failure.is_an_answer() {
                return Err(failure);
            }
            let Ok(engines) = OpenEngines::list(api).await else { return Err(failure) };
            if engines.pinned().is_some_and(|it| it.session_id == used) {
                return Err(failure);
            }
            let may_resend = request.repeatable || failure.is(Kind::NoActiveSession);
            match engines.find(&used) {
                _ if may_resend && attempts.next().is_some() => {}
                None if !may_resend => {
                    return Err(tab_closed().with("service_message", failure.cause));
                }
                _ => return Err(failure),
            }
        }
    }

    /// A guest calls under a name of its own, which gives it a shell apart from the agent's.
    fn params(&self, seat: &Seat, request: &Request) -> Payload {
        let takes_name =
            || self.service.known_tool(request.method).is_some_and(|it| it.lists("as"));
        let needs_name = seat.is_guest && takes_speaker(request.method) && takes_name();
        // Only an upload's arguments are on disk, and an upload uses no shell, so it needs no name.
        let Some(params) = request.params.in_memory().filter(|_| needs_name) else {
            return request.params.clone();
        };
        let mut params: BTreeMap<String, Json> = serde_json::from_slice(params).unwrap_or_default();
        let name = format!("shell-{}", digest(self.conversation().id()));
        params.entry("as".into()).or_insert(Json::of(&name));
        Json::of(&params).into_text().into()
    }
}
