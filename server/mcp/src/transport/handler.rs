//! Answers one client's MCP requests.

use std::sync::{Arc, OnceLock};

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CancelTaskParams, GetPromptRequestParams,
        GetPromptResponse, GetTaskParams, GetTaskResult, Implementation, InputRequiredResult,
        ListPromptsResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
        ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig,
        SubscriptionFilter, UpdateTaskParams,
    },
    service::{NotificationContext, RequestContext, SubscriptionContext},
    task_manager::TaskManager,
};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::task::AbortOnDropHandle;

use super::{
    client::Client,
    current::{CurrentSession, Serving},
    prompts, resources,
    roots::{Answers, Roots},
    shared_key,
    stdout::Stdout,
    tasks,
};
use crate::base::{Kind, ProjectFolder, Result, VERSION, failure, output};
use crate::server::{Server, Session};
use crate::tools::{Declaration, builtin::wait::Wait, instructions};
use crate::watch::{Caller, Wake};

type Page = Option<PaginatedRequestParams>;
type Context = RequestContext<RoleServer>;
type McpResult<T> = Result<T, ErrorData>;

/// Further calls of one client queue.
const CONCURRENT_CALLS: usize = 32;

/// Gives the server for the service of a project.
pub(super) type ServerForProject = Box<dyn Fn(&ProjectFolder) -> Result<Server> + Send + Sync>;

pub(super) enum Via {
    Stdio {
        /// Where replies wait for the client to read them.
        output: Stdout,
        server_for_project: ServerForProject,
    },
    Http,
    /// HTTP, under a key that several clients may have in common.
    SharedKey,
}

pub(super) struct ClientHandler {
    pub current: CurrentSession,
    tasks: TaskManager,
    call_slots: Semaphore,
    via: Via,
    roots: Roots,
    /// Holds the task that tells of changes, which ends when this is dropped.
    announcer: OnceLock<AbortOnDropHandle<()>>,
}

impl ClientHandler {
    pub fn new(session: Arc<Session>, via: Via) -> Self {
        Self {
            call_slots: Semaphore::new(CONCURRENT_CALLS),
            via,
            roots: Roots::default(),
            announcer: OnceLock::new(),
            tasks: TaskManager::new(),
            current: CurrentSession::new(session),
        }
    }

    /// Over HTTP, many clients share the process and its folder, so only a client on stdio is followed.
    /// A result is a question that the client has to answer first.
    async fn follow_project(
        &self,
        context: &Context,
        answers: Answers<'_>,
    ) -> Result<Option<InputRequiredResult>> {
        let Via::Stdio { server_for_project, .. } = &self.via else { return Ok(None) };
        let move_to = |folder| {
            server_for_project(&folder).map(|server| self.current.move_to(&server, folder))
        };
        self.roots
            .follow(context, answers, || self.current.session().workspace.folder(), move_to)
            .await
    }

    /// The same, for a request that has no result in which to fail.
    async fn follow_project_or_error(
        &self,
        context: &Context,
        answers: Answers<'_>,
    ) -> McpResult<Option<InputRequiredResult>> {
        let followed = self.follow_project(context, answers).await;
        followed.map_err(|failure| ErrorData::internal_error(failure.to_string(), None))
    }

    /// No call starts while earlier replies are unread, so that replies cannot pile up.
    async fn wait_for_turn(&self) -> Option<SemaphorePermit<'_>> {
        let slot = self.call_slots.acquire().await.ok();
        if let Via::Stdio { output, .. } = &self.via {
            output.drained().await;
        }
        slot
    }
}

impl Drop for ClientHandler {
    /// A task may hold the session for as long as its watcher runs.
    fn drop(&mut self) {
        if !matches!(self.via, Via::Stdio { .. }) {
            self.current.session().close("The client disconnected, or was idle for too long.");
        }
    }
}

impl ServerHandler for ClientHandler {
    #[expect(deprecated, reason = "clients of the older revisions still set a log level")]
    fn get_info(&self) -> ServerConfig {
        let server = &self.current.session().server;
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_logging()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.enable_tasks().build())
            .with_server_info(Implementation::new("zeromind", VERSION).with_title("ZeroMind"))
            .with_instructions(instructions(&server.registry, server.settings()))
    }

    /// We send no log messages, which satisfies every level.
    #[expect(deprecated, reason = "clients of the older revisions still set a log level")]
    async fn set_level(&self, _: rmcp::model::SetLevelRequestParams, _: Context) -> McpResult<()> {
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.current.tool_changes();
        let announce = async move {
            while changes.next().await && context.peer.notify_tool_list_changed().await.is_ok() {}
        };
        self.announcer.get_or_init(|| AbortOnDropHandle::new(tokio::spawn(announce)));
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.roots.mark_changed();
    }

    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        let mut served = SubscriptionFilter::new();
        served.tools_list_changed = asked.tools_list_changed;
        Some(served)
    }

    async fn listen(&self, context: SubscriptionContext) -> McpResult<()> {
        let mut changes = self.current.tool_changes();
        let telling = async {
            while changes.next().await {
                // A client may listen for other things only.
                context.sink().notify_tool_list_changed().await.ok();
            }
        };
        tokio::select! { () = telling => {}, () = context.cancelled() => {} }
        Ok(())
    }

    async fn list_tools(&self, _: Page, _: Context) -> McpResult<ListToolsResult> {
        let server = &self.current.session().server;
        let tools = server.tools().into_iter().map(|it| it.listing(server.settings().dotted_names));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> McpResult<CallToolResponse> {
        let answers =
            Answers { responses: &request.input_responses, state: &request.request_state };
        let followed = self.follow_project(&context, answers).await;
        let Serving { session, codex, .. } = self.current.serving();
        let settings = session.server.settings().clone();
        match followed {
            Ok(None) => {}
            Ok(Some(question)) => return Ok(question.into()),
            Err(failure) => return Ok(output::to_mcp(Err(failure), &settings).await.into()),
        }
        let mut arguments = request.arguments.unwrap_or_default();
        let turn = session.take_turn(&request.name, &arguments);
        let client = Client::of(&context, &codex);
        let cancelled = || failure!(Cancelled, "The call was cancelled.");
        let tool =
            context.ct.run_until_cancelled(session.tool(&request.name, &client, &turn)).await;
        let tool = match tool.unwrap_or_else(|| Err(cancelled())) {
            Err(failure) if failure.is(Kind::UnknownTool) => {
                return Err(ErrorData::invalid_params(failure.to_string(), None));
            }
            Err(failure) => return Ok(output::to_mcp(Err(failure), &settings).await.into()),
            Ok(tool) => tool,
        };
        if tool.name() == Wait::NAME && client.wake() == Wake::Task {
            let client = Arc::new(client.without_progress());
            let call = async move {
                output::to_mcp(session.call(&tool, arguments, client, turn).await, &settings).await
            };
            return Ok(tasks::answer(&self.tasks, call).await);
        }
        let (client, mut destination) = (Arc::new(client), None);
        let calling = async {
            // The calls that wait for a choice of world hold slots, so it must not wait for one.
            let _slot = if tool.only_waits || turn.has_yet_to_choose() {
                None
            } else {
                self.wait_for_turn().await
            };
            if let Via::SharedKey = self.via {
                destination =
                    shared_key::destination(&session.workspace, &turn, &tool, &mut arguments)
                        .await?;
            }
            session.call(&tool, arguments, client.clone(), turn).await
        };
        let result = tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(cancelled()),
            result = calling => result,
        };
        client.flush().await;
        let mut result = output::to_mcp(result, &settings).await;
        if let Some(world) = destination.filter(|_| result.is_error != Some(true)) {
            shared_key::name_world(&mut result, &world);
        }
        Ok(result.into())
    }

    async fn get_task(&self, request: GetTaskParams, _: Context) -> McpResult<GetTaskResult> {
        self.tasks.get_task(&request.task_id).map(GetTaskResult::new)
    }

    async fn update_task(&self, request: UpdateTaskParams, _: Context) -> McpResult<()> {
        self.tasks.update_task(&request.task_id, request.input_responses)
    }

    async fn cancel_task(&self, request: CancelTaskParams, _: Context) -> McpResult<()> {
        self.tasks.cancel_task(&request.task_id)
    }

    async fn list_prompts(&self, _: Page, _: Context) -> McpResult<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(prompts::list()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> McpResult<GetPromptResponse> {
        let answers =
            Answers { responses: &request.input_responses, state: &request.request_state };
        match self.follow_project_or_error(&context, answers).await? {
            Some(question) => Ok(question.into()),
            None => Ok(prompts::get(&self.current.session(), &request)?.into()),
        }
    }

    async fn list_resources(&self, _: Page, _: Context) -> McpResult<ListResourcesResult> {
        Ok(ListResourcesResult::with_all_items(resources::list()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> McpResult<ReadResourceResponse> {
        let answers =
            Answers { responses: &request.input_responses, state: &request.request_state };
        match self.follow_project_or_error(&context, answers).await? {
            Some(question) => Ok(question.into()),
            None => Ok(resources::read(&self.current.session(), &request.uri)?.into()),
        }
    }
}
