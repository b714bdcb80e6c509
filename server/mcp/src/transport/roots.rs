//! Asks the client which folders it has open, before the first call and after they change.
#![expect(deprecated, reason = "roots are how today's editors name their project")]

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use rmcp::{
    RoleServer,
    model::{InputRequest, InputRequiredResult, InputResponses, ListRootsRequest, ListRootsResult},
    service::RequestContext,
};
use serde::Deserialize;
use tokio::{sync::Mutex, task::JoinHandle, time::timeout};
use url::Url;

use super::client::is_stateless;
use crate::base::{ProjectFolder, Result};

/// A client that declares roots and never answers delays one call by this much.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(2);
/// One that has answered before is only slow, and a call must not go to the project that it has left.
const LATER_ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
/// The name of our question, and the state that marks a request as the answer to it.
const QUESTION: &str = "roots";

#[derive(Default)]
pub(super) struct Roots {
    are_current: AtomicBool,
    has_answered: AtomicBool,
    /// The question whose answer is overdue. Calls that arrive while one is asked wait at this lock.
    overdue: Mutex<Option<JoinHandle<Option<ListRootsResult>>>>,
}

/// What a request carries if it is sent again, with the answers to our questions.
#[derive(Clone, Copy)]
pub(super) struct Answers<'a> {
    pub responses: &'a Option<InputResponses>,
    pub state: &'a Option<String>,
}

impl Roots {
    pub fn mark_changed(&self) {
        self.are_current.store(false, Ordering::Relaxed);
    }

    /// Calls `move_to` with the client's project, before any other call goes on. If that fails, the
    /// next call starts over. Gives a question where the client has to be asked in a result.
    pub async fn follow(
        &self,
        context: &RequestContext<RoleServer>,
        answers: Answers<'_>,
        current: impl FnOnce() -> ProjectFolder,
        move_to: impl FnOnce(ProjectFolder) -> Result<()>,
    ) -> Result<Option<InputRequiredResult>> {
        let mut overdue = self.overdue.lock().await;
        let is_current = self.are_current.swap(true, Ordering::Relaxed);
        let late = overdue
            .take_if(|question| question.is_finished() || !is_current)
            .filter(|_| is_current);
        if is_current && late.is_none() {
            return Ok(None);
        }
        let (folder, has_roots) = (
            current(),
            context.client_capabilities().is_some_and(|capabilities| capabilities.roots.is_some()),
        );
        let listed = match answers.responses.as_ref().and_then(|responses| responses.get(QUESTION))
        {
            Some(answer) => ListRootsResult::deserialize(answer).ok(),
            None if !has_roots => {
                // Zed may start a user's server in the folder of another project than the one that is open.
                let is_zed = context.client_info().is_some_and(|client| client.name == "Zed");
                let is_doubtful = is_zed && !folder.path().join(".zed/settings.json").exists();
                return if is_doubtful {
                    move_to(folder.doubted()).map(|()| None)
                } else {
                    Ok(None)
                };
            }
            None if !is_stateless(context) => {
                let peer = context.peer.clone();
                let ask = || tokio::spawn(async move { peer.list_roots().await.ok() });
                let mut question = late.unwrap_or_else(ask);
                let has_answered = self.has_answered.load(Ordering::Relaxed);
                let patience = if has_answered { LATER_ANSWER_TIMEOUT } else { ANSWER_TIMEOUT };
                let answer = timeout(patience, &mut question).await;
                *overdue = answer.is_err().then_some(question);
                answer.ok().and_then(Result::ok).flatten()
            }
            // It has been asked, and has declined.
            None if answers.state.is_some() => None,
            None => {
                self.mark_changed();
                let question =
                    (QUESTION.into(), InputRequest::ListRoots(ListRootsRequest::default()));
                return Ok(Some(InputRequiredResult::new(
                    Some([question].into()),
                    Some(QUESTION.into()),
                )));
            }
        };
        let Some(listed) = listed else { return Ok(None) };
        self.has_answered.store(true, Ordering::Relaxed);
        let open: Vec<_> = listed
            .roots
            .iter()
            .filter_map(|root| Url::parse(&root.uri).ok()?.to_file_path().ok())
            .collect();
        move_to(folder.among(&open)).inspect_err(|_| self.mark_changed()).map(|()| None)
    }
}
