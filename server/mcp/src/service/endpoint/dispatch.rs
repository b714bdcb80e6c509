//! The tries of one request to the endpoint. The caller drives them, so that it can check before
//! each that the request would still go to the right engine.

use std::{mem, sync::atomic::Ordering};

use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::Instant,
};

use super::{ReplyText, ToolResult, message::RpcMessage};
use crate::base::{Failure, Json, Payload, Ran, Result, Retries};
use crate::service::Api;

pub(crate) struct Dispatch<'a> {
    api: Api<'a>,
    slots: &'a Semaphore,
    only_reads: bool,
    retries: Retries,
    /// A pause that the service asks for is waited out only until then.
    patience: Instant,
    has_renewed_session: bool,
    /// Whether the last try did not run, for a cause that is gone or that `wait_for_turn` waits out.
    goes_again: bool,
}

impl<'a> Dispatch<'a> {
    pub(super) fn new(api: Api<'a>, slots: &'a Semaphore, only_reads: bool) -> Self {
        let longest_pause = api.deadline() / 2;
        Self {
            api,
            slots,
            only_reads,
            retries: Retries::new(only_reads, longest_pause),
            patience: Instant::now() + longest_pause,
            has_renewed_session: false,
            goes_again: false,
        }
    }

    pub fn to_engine(api: Api<'a>, only_reads: bool) -> Self {
        Self::new(api, &api.service.traffic.engine_slots, only_reads)
    }

    /// Waits for a free slot, and for the end of any pause that the service has asked for.
    pub async fn wait_for_turn(&mut self) -> Result<Option<SemaphorePermit<'a>>> {
        let queued_at = Instant::now();
        let slot = self.slots.acquire().await.ok();
        self.patience += queued_at.elapsed();
        self.api.service.traffic.pace.wait(self.patience).await?;
        Ok(slot)
    }

    /// Sends a tool's call once, in the conversation of `api`.
    pub async fn send_call(
        &mut self,
        api: Api<'_>,
        tool: &str,
        arguments: Payload,
        text: ReplyText,
    ) -> Result<ToolResult> {
        ToolResult::read(tool, &self.send(api, &api.tool_call(tool, arguments)).await?, text)
    }

    pub(super) async fn send(&mut self, api: Api<'_>, message: &RpcMessage) -> Result<Json> {
        let credentials = api.credentials().await?;
        let session = api.conversation.session.lock().await.clone();
        let failure = match api.post_message(message, &credentials, &session).await {
            Ok((result, _)) => {
                api.service.has_answered.store(true, Ordering::Relaxed);
                return Ok(result);
            }
            Err(failure) => failure,
        };
        if !self.has_renewed_session
            && api.lacks_session(&failure, message, self.only_reads, &credentials, &session).await
        {
            // Boxed, or every call would hold room for this rare and large future.
            let renewed = Box::pin(api.renew_session(&credentials, &session)).await;
            renewed.map_err(|failure| failure.having_run(Ran::No))?;
            (self.has_renewed_session, self.goes_again) = (true, true);
            return Err(failure.having_run(Ran::No));
        }
        self.goes_again =
            failure.status == Some(429) || api.finds_other_identity(&failure, &credentials).await;
        Err(failure)
    }

    /// Waits for the next try, or gives the failure back if there is to be none.
    pub async fn pause_after(&mut self, failure: Failure) -> Result<()> {
        if mem::take(&mut self.goes_again) && failure.is_harmless_to_repeat(self.only_reads) {
            return Ok(());
        }
        self.retries.pause_after(failure).await.map_err(|failure| self.api.give_up(failure))
    }
}
