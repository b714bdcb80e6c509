//! The tools that a server has. Listing and dispatch derive from here.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::watch;

use super::Tool;
use crate::base::{Failure, Result, Selection, Toolset, excerpt, fail};
use crate::service::Catalogue;

pub(crate) struct Registry {
    pub selection: Selection,
    pub built_in: Vec<Arc<Tool>>,
    /// On the hosted route, what takes the place of the built-in tools.
    served: Mutex<Option<Arc<ServedTools>>>,
    /// Tools that come and go while we run.
    added: Mutex<BTreeMap<Toolset, Vec<Arc<Tool>>>>,
    changes: watch::Sender<()>,
}

pub(crate) struct ServedTools {
    /// What they were made from.
    pub catalogue: Arc<Catalogue>,
    pub listed: Vec<Arc<Tool>>,
    /// Those that the service lacks, or that the listing has no room for. They can still be called.
    pub unlisted: Vec<Arc<Tool>>,
}

impl Registry {
    pub fn new(selection: Selection, built_in: Vec<Tool>) -> Self {
        let built_in = built_in.into_iter().map(Arc::new).collect();
        Self {
            selection,
            built_in,
            served: Mutex::default(),
            added: Mutex::default(),
            changes: watch::Sender::new(()),
        }
    }

    pub fn offered(&self) -> Vec<Arc<Tool>> {
        self.all().into_iter().filter(|tool| self.refusal(tool).is_none()).collect()
    }

    pub fn find(&self, name: &str) -> Result<Arc<Tool>> {
        let is_it = |tool: &Arc<Tool>| tool.answers_to(name);
        let served = self.served();
        let (listed, unlisted) =
            served.as_ref().map_or((&self.built_in, &[][..]), |it| (&it.listed, &it.unlisted));
        let built_in = listed.iter().chain(unlisted).find(|tool| is_it(tool)).cloned();
        let Some(tool) = built_in.or_else(|| self.all().into_iter().find(is_it)) else {
            let (name, names) =
                (excerpt(name, 80), self.offered().into_iter().map(|tool| tool.listed_name()));
            let nearest = names.min_by_key(|known| strsim::levenshtein(known, &name));
            let is_near = |known: &String| strsim::normalized_levenshtein(known, &name) >= 0.5;
            let advice = match nearest.filter(is_near) {
                Some(nearest) => format!("The nearest is {nearest}."),
                None => "Choose one from the list of tools.".into(),
            };
            fail!(UnknownTool, "There is no tool named {name:?}.", "{advice}");
        };
        self.refusal(&tool).map_or(Ok(tool), Err)
    }

    /// Replaces what was added to `toolset`. Clients hear of it only if the listing changes.
    pub fn replace(&self, toolset: Toolset, tools: impl IntoIterator<Item = Tool>) {
        let listing = || {
            let of_toolset = self.offered().into_iter().filter(|tool| tool.toolset == toolset);
            of_toolset.map(|tool| tool.listing(false)).collect::<Vec<_>>()
        };
        let before = listing();
        self.added.lock().insert(toolset, tools.into_iter().map(Arc::new).collect());
        if listing() != before {
            self.changes.send_replace(());
        }
    }

    pub fn served(&self) -> Option<Arc<ServedTools>> {
        self.served.lock().clone()
    }

    pub fn serve(&self, tools: Option<ServedTools>) {
        *self.served.lock() = tools.map(Arc::new);
        self.changes.send_replace(());
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    fn refusal(&self, tool: &Tool) -> Option<Failure> {
        if let Err(failure) = self.selection.require(tool.toolset, tool.is_platform, &tool.name) {
            return Some(failure);
        }
        let is_refused = self.selection.read_only && !tool.is_read_only();
        is_refused.then(|| Failure::read_only(&tool.listed_name()))
    }

    /// Of two tools with one name the earlier wins, so nothing shadows a built-in one.
    fn all(&self) -> Vec<Arc<Tool>> {
        let mut all = self.served().map_or_else(|| self.built_in.clone(), |it| it.listed.clone());
        for tool in self.added.lock().values().flatten() {
            let name = tool.listed_name();
            if !all.iter().any(|earlier| earlier.answers_to(&name)) {
                all.push(tool.clone());
            }
        }
        all
    }
}
