//! One client's handler, with a guard for when several clients may go by its key.

use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock},
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use serde_json::Value;

use crate::{
    Failure, Json, Session, Tool, Toolset, output, service::worlds::World,
    transport::handler::Handler,
};

/// In a result it says where the call went, and in a call where it is meant to go.
const FIELD: &str = "attached_world";

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;
type Page = Option<model::PaginatedRequestParams>;

pub(super) struct Seat {
    pub session: Arc<Session>,
    handler: Handler,
    may_be_shared: bool,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    latest: Option<World>,
    /// One client that moves on to a second world looks just like two clients with one each.
    has_changed: bool,
}

impl Seat {
    pub fn new(session: Arc<Session>, may_be_shared: bool) -> Self {
        let handler = Handler::new(session.clone(), None);
        Self { session, handler, may_be_shared, history: Mutex::default() }
    }

    fn note_attachment(&self, result: &CallToolResult) {
        let text = result.content.first().and_then(ContentBlock::as_text);
        let Some(world) = text.and_then(|it| serde_json::from_str::<World>(&it.text).ok()) else {
            return;
        };
        let mut history = self.history.lock();
        history.has_changed |= history.latest.as_ref().is_some_and(|it| it.guid != world.guid);
        history.latest = Some(world);
    }

    /// The label of the world that the call goes to, unless it may be meant for another.
    fn destination(&self, meant: Option<Value>) -> crate::Result<Option<String>> {
        let history = self.history.lock();
        let Some(world) = &history.latest else { return Ok(None) };
        let label = world.label();
        if meant.map_or(!history.has_changed, |it| it == label || it == world.guid) {
            return Ok(Some(label.to_owned()));
        }
        let message = format!(
            "Nothing was sent. This server cannot tell your program's windows apart, and the world \
             attached last is {label:?}. If you mean another, call world_connect. Then add the \
             argument `{FIELD}`, with your world's name, to this call and later ones. The user can \
             end this by giving each window its own URL: /mcp?client=NAME."
        );
        Err(Failure::new("ambiguous_world", message))
    }
}

impl Drop for Seat {
    /// A task may hold the session for as long as its watcher runs.
    fn drop(&mut self) {
        self.session.watchers.cancel_all("The client disconnected, or was idle for too long.");
    }
}

fn acts_on_world(tool: &Tool) -> bool {
    tool.toolset == Toolset::Engine || ["zeromind.install", "watch"].contains(&tool.name())
}

fn name_world(result: &mut CallToolResult, label: &str) {
    let [ContentBlock::Text(block)] = result.content.as_mut_slice() else {
        return result.content.push(ContentBlock::text(format!("{FIELD}: {label}")));
    };
    match serde_json::from_str::<Json>(&block.text).ok().filter(Json::is_object) {
        Some(_) if block.text.contains(&format!(",\"{FIELD}\":")) => {}
        Some(json) => block.text = json.with(FIELD, label).into_text(),
        None => result.content.push(ContentBlock::text(format!("{FIELD}: {label}"))),
    }
}

macro_rules! pass_on {
    ($($method:ident($request:ty) -> $result:ty;)*) => {$(
        async fn $method(&self, request: $request, context: Context) -> Reply<$result> {
            self.handler.$method(request, context).await
        }
    )*};
}

#[expect(deprecated, reason = "clients of the older revisions still set a log level")]
impl ServerHandler for Seat {
    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: Context,
    ) -> Reply<CallToolResponse> {
        let Some(tool) = self.session.tool(&request.name).ok().filter(|_| self.may_be_shared)
        else {
            return self.handler.call_tool(request, context).await;
        };
        let meant = request.arguments.as_mut().and_then(|it| it.shift_remove(FIELD));
        let label = match acts_on_world(&tool).then(|| self.destination(meant)).transpose() {
            Ok(label) => label.flatten(),
            Err(failure) => {
                return Ok(output::to_mcp(Err(failure), &self.session.service.settings).into());
            }
        };
        let mut response = self.handler.call_tool(request, context).await?;
        if let CallToolResponse::Complete(result) = &mut response
            && result.is_error != Some(true)
        {
            if tool.name() == "world.connect" {
                self.note_attachment(result);
            } else if let Some(label) = label {
                name_world(result, &label);
            }
        }
        Ok(response)
    }

    fn get_info(&self) -> model::ServerConfig {
        self.handler.get_info()
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.handler.on_initialized(context).await;
    }

    fn accepted_subscription_filter(
        &self,
        requested: &model::SubscriptionFilter,
    ) -> Option<model::SubscriptionFilter> {
        self.handler.accepted_subscription_filter(requested)
    }

    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        self.handler.listen(context).await
    }

    pass_on! {
        list_tools(Page) -> model::ListToolsResult;
        list_prompts(Page) -> model::ListPromptsResult;
        get_prompt(model::GetPromptRequestParams) -> model::GetPromptResponse;
        list_resources(Page) -> model::ListResourcesResult;
        list_resource_templates(Page) -> model::ListResourceTemplatesResult;
        read_resource(model::ReadResourceRequestParams) -> model::ReadResourceResponse;
        get_task(model::GetTaskParams) -> model::GetTaskResult;
        cancel_task(model::CancelTaskParams) -> ();
        complete(model::CompleteRequestParams) -> model::CompleteResult;
        set_level(model::SetLevelRequestParams) -> ();
    }
}
