//! A destination that calls go to, and the link that carries them.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;

use super::link::{Capabilities, EngineLink, EngineSearch, outage_timeout};
use super::links::Links;
use super::request::{Answer, Request, TabId};
use crate::base::{Destination, Ran, Result, fail, without_nulls};
use crate::service::Api;

pub(crate) struct AttachedWorld {
    links: Arc<Links>,
    /// Only its name ever changes.
    destination: Mutex<Destination>,
    /// Replaced only if the service changes its route.
    link: Mutex<Arc<dyn EngineLink>>,
    /// The tab in which the agent believes its runtime state to be.
    reported_tab: Mutex<TabId>,
}

impl AttachedWorld {
    pub async fn find(
        links: &Arc<Links>,
        wanted: &Destination,
        search: EngineSearch<'_>,
    ) -> Result<Arc<Self>> {
        let (link, found) = links.open(wanted, search).await?;
        Ok(Arc::new(Self {
            links: links.clone(),
            destination: Mutex::new(found),
            reported_tab: Mutex::new(link.tab()),
            link: Mutex::new(link),
        }))
    }

    pub fn destination(&self) -> Destination {
        self.destination.lock().clone()
    }

    pub fn rename(&self, name: &str) {
        self.destination.lock().name = Some(name.into());
    }

    pub fn capabilities(&self) -> &'static Capabilities {
        self.link.lock().capabilities()
    }

    /// Whether the service lists this argument of an engine's method. It may refuse any other.
    pub fn takes(&self, method: &str, argument: &str) -> bool {
        self.links.service.known_tool(method).is_some_and(|tool| tool.lists(argument))
    }

    /// A script of our own making, which an error in one of the world's files must not hold up.
    pub fn own_script(&self, code: &str) -> Request<'static> {
        let strict = self.takes("execute", "strict").then_some(false);
        Request::new("execute", &without_nulls(&json!({ "code": code, "strict": strict })))
    }

    pub fn tab(&self) -> TabId {
        self.link.lock().tab()
    }

    /// What to tell the agent, once after each move to another tab.
    pub fn take_reset_notice(&self) -> Option<&'static str> {
        let tab = self.tab();
        let has_moved = std::mem::replace(&mut *self.reported_tab.lock(), tab.clone()) != tab;
        has_moved.then(|| self.capabilities().reset_notice)
    }

    pub async fn closing_of(&self, tab: &TabId) {
        let link = self.link.lock().clone();
        link.closing_of(tab).await;
    }

    /// For an engine that keeps each caller's steps apart.
    pub fn caller(&self) -> &str {
        &self.links.caller
    }

    pub fn api(&self, tool: &'static str) -> Api<'_> {
        self.links.service.api(tool)
    }

    pub async fn call(&self, mut request: Request<'_>) -> Result<Answer> {
        self.check_size(request.params.len())?;
        let mut link = self.link.lock().clone();
        if !self.links.is_in_use(&*link) {
            link = Box::pin(self.relink(&*link)).await?;
        }
        if link.capabilities().has_undo_steps {
            request.sign(self.caller());
        }
        let answer = link.call(&request).await?;
        let fits = self.check_limit("The call ran, and its reply", answer.reply.text().len());
        let remedy = "Ask for less at a time, or raise ZEROMIND_MAX_MESSAGE_BYTES.";
        fits.map(|()| answer).map_err(|failure| failure.advise(remedy).having_run(Ran::Yes))
    }

    async fn relink(&self, old: &dyn EngineLink) -> Result<Arc<dyn EngineLink>> {
        let attached = self.destination();
        let wanted = Destination { branch: Some(attached.branch_or_main().into()), ..attached };
        let timeout = outage_timeout(&self.links.service.settings);
        let search =
            EngineSearch { preferred: Some(&old.tab()), timeout, ..EngineSearch::default() };
        let (link, _) = self.links.open(&wanted, search).await?;
        *self.link.lock() = link.clone();
        Ok(link)
    }

    pub fn check_size(&self, bytes: usize) -> Result<()> {
        let remedy =
            "Send less at a time, or raise ZEROMIND_MAX_MESSAGE_BYTES if the service takes more.";
        self.check_limit("The call", bytes).map_err(|failure| failure.advise(remedy))
    }

    fn check_limit(&self, what: &str, bytes: usize) -> Result<()> {
        let limit = self.links.service.settings.max_message_bytes;
        if bytes > limit {
            fail!(TooLarge, "{what} is {bytes} bytes, over the limit of {limit}.");
        }
        Ok(())
    }
}
