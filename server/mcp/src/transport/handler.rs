//! Answers one client's MCP requests.

use std::sync::{Arc, OnceLock};

use futures_util::future::OptionFuture;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CancelTaskParams, GetPromptRequestParams,
        GetPromptResponse, GetTaskParams, GetTaskResult, Implementation, ListPromptsResult,
        ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
        ReadResourceResponse, ServerCapabilities, ServerConfig, SubscriptionFilter,
    },
    service::{NotificationContext, RequestContext, SubscriptionContext},
    task_manager::TaskManager,
};
use tokio::sync::{Semaphore, SemaphorePermit, watch};
use tokio_util::task::AbortOnDropHandle;

use super::{client::Client, codex::Queue, prompts, resources, stdio::Writer, tasks};
use crate::{
    Caller, Failure, Session, VERSION, Wake,
    inventory::Declaration,
    output,
    tools::{help::INSTRUCTIONS, wait::Wait},
};

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

/// Further calls of one client queue.
const CONCURRENT_CALLS: usize = 32;

pub(super) struct Handler {
    session: Arc<Session>,
    tasks: TaskManager,
    codex: Arc<Queue>,
    /// From before the first listing, so that no change falls between that and a subscription.
    changes: watch::Receiver<()>,
    call_slots: Semaphore,
    /// Where replies wait for a stdio client to read them.
    output: Option<Writer>,
    /// Holds the task that tells of changes, which ends when this is dropped.
    announcer: OnceLock<AbortOnDropHandle<()>>,
}

impl Handler {
    pub fn new(session: Arc<Session>, output: Option<Writer>) -> Self {
        Self {
            call_slots: Semaphore::new(CONCURRENT_CALLS),
            output,
            announcer: OnceLock::new(),
            tasks: TaskManager::new(),
            codex: Queue::new(&session.watchers),
            changes: session.inventory.changes(),
            session,
        }
    }

    /// No call starts while earlier replies are unread, so that replies cannot pile up.
    async fn wait_for_turn(&self) -> Option<SemaphorePermit<'_>> {
        let slot = self.call_slots.acquire().await.ok();
        OptionFuture::from(self.output.as_ref().map(Writer::drained)).await;
        slot
    }
}

impl ServerHandler for Handler {
    #[expect(deprecated, reason = "clients of the older revisions still set a log level")]
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_logging()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.enable_tasks().build())
            .with_server_info(Implementation::new("zeromind", VERSION).with_title("ZeroMind"))
            .with_instructions(INSTRUCTIONS.trim())
    }

    /// We send no log messages, which satisfies every level.
    #[expect(deprecated, reason = "clients of the older revisions still set a log level")]
    async fn set_level(&self, _: rmcp::model::SetLevelRequestParams, _: Context) -> Reply<()> {
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.changes.clone();
        let announce = async move {
            while changes.changed().await.is_ok()
                && context.peer.notify_tool_list_changed().await.is_ok()
            {}
        };
        self.announcer.get_or_init(|| AbortOnDropHandle::new(tokio::spawn(announce)));
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        let mut changes = self.changes.clone();
        let telling = async {
            while changes.changed().await.is_ok() {
                // A client may listen for other things only.
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        tokio::select! { () = telling => {}, () = context.cancelled() => {} }
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListToolsResult> {
        let dotted = self.session.service.settings.dotted_names;
        Ok(ListToolsResult::with_all_items(
            self.session.tools().iter().map(|tool| tool.listing(dotted)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Reply<CallToolResponse> {
        let tool = match self.session.tool(&request.name) {
            Err(failure) if failure.is("unknown_tool") => {
                return Err(ErrorData::invalid_params(failure.message, None));
            }
            tool => tool,
        };
        let (arguments, client) =
            (request.arguments.unwrap_or_default(), Client::of(&context, &self.codex));
        let queues = tool.as_ref().is_ok_and(|tool| !tool.only_waits);
        if tool.is_ok_and(|tool| tool.name() == Wait::NAME) && client.wake() == Wake::Task {
            let (session, client) = (self.session.clone(), Arc::new(client.without_progress()));
            let call = async move {
                output::to_mcp(
                    session.call(Wait::NAME, arguments, client).await,
                    &session.service.settings,
                )
            };
            return Ok(tasks::answer(&self.tasks, call));
        }
        let client = Arc::new(client);
        let calling = async {
            let _slot = if queues { self.wait_for_turn().await } else { None };
            self.session.call(&request.name, arguments, client.clone()).await
        };
        let result = tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(Failure::new("cancelled", "The call was cancelled.")),
            result = calling => result,
        };
        client.flush().await;
        Ok(output::to_mcp(result, &self.session.service.settings).into())
    }

    async fn get_task(&self, request: GetTaskParams, _: Context) -> Reply<GetTaskResult> {
        self.tasks.get_task(&request.task_id).map(GetTaskResult::new)
    }

    async fn cancel_task(&self, request: CancelTaskParams, _: Context) -> Reply<()> {
        self.tasks.cancel_task(&request.task_id)
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(prompts::list()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Reply<GetPromptResponse> {
        Ok(prompts::get(&self.session, &request)?.into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListResourcesResult> {
        Ok(ListResourcesResult::with_all_items(resources::list()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Reply<ReadResourceResponse> {
        Ok(resources::read(&self.session, &request.uri)?.into())
    }
}
