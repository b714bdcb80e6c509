//! Answers one client's MCP requests.

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
        Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams,
        ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};

use super::{client::Client, prompts};
use crate::{Failure, Session, VERSION, output, tools::help::INSTRUCTIONS};

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

pub(super) struct Handler {
    pub session: Arc<Session>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_tools().build())
            .with_server_info(Implementation::new("zeromind", VERSION).with_title("ZeroMind"))
            .with_instructions(INSTRUCTIONS.trim())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListToolsResult> {
        let dotted = self.session.service.settings.dotted_names;
        Ok(ListToolsResult::with_all_items(
            self.session.tools().map(|tool| tool.listing(dotted)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Reply<CallToolResponse> {
        self.session
            .tool(&request.name)
            .map_err(|it| ErrorData::invalid_params(it.message, None))?;
        let (arguments, client) =
            (request.arguments.unwrap_or_default(), Arc::new(Client::of(&context)));
        let result = tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(Failure::new("cancelled", "The call was cancelled.")),
            result = self.session.call(&request.name, arguments, client.clone()) => result,
        };
        client.flush().await;
        Ok(output::to_mcp(result).into())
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
        Ok(prompts::get(&request)?.into())
    }
}
