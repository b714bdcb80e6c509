//! The `platform` toolset: whatever the service's own MCP endpoint offers and we lack.

use std::sync::Arc;

use rmcp::model::{self, ContentBlock, JsonObject};
use tokio::sync::Mutex;

use super::{Effect, Registry, Tool, schema};
use crate::base::{Credentials, Failure, Kind, Output, Result, Toolset};
use crate::service::{
    Service,
    mcp::{CallError, McpEndpoint},
};

pub(crate) struct Platform {
    service: Arc<Service>,
    connection: Mutex<Option<(Arc<Credentials>, Arc<McpEndpoint>)>>,
}

impl Platform {
    pub fn new(service: Arc<Service>) -> Arc<Self> {
        Arc::new(Self { service, connection: Mutex::default() })
    }

    /// A poll that fails leaves the tools as they were.
    pub async fn poll(self: &Arc<Self>, registry: &Registry) -> Result<()> {
        let mut offered =
            self.with_connection(async |endpoint: Arc<McpEndpoint>| endpoint.tools().await).await?;
        offered.sort_by(|a, b| a.name.cmp(&b.name));
        registry
            .replace(Toolset::Platform, offered.into_iter().filter_map(|tool| self.adopt(tool)));
        Ok(())
    }

    fn adopt(self: &Arc<Self>, tool: model::Tool) -> Option<Tool> {
        let hints = tool.annotations.unwrap_or_default();
        let effect = match (hints.read_only_hint, hints.destructive_hint) {
            (Some(true), _) => Effect::Reads,
            (_, Some(false)) => Effect::Adds,
            _ => Effect::Destroys,
        };
        let (platform, name) = (self.clone(), Arc::<str>::from(&*tool.name));
        let run = move |arguments| platform.clone().call(name.clone(), arguments);
        let description = tool.description.unwrap_or_default();
        let described = schema::adopt(&description, Arc::unwrap_or_clone(tool.input_schema));
        // One whose name no harness would take is left out.
        Tool::added(Toolset::Platform, &tool.name, described, effect, run).ok()
    }

    async fn call(self: Arc<Self>, name: Arc<str>, arguments: JsonObject) -> Result<Output> {
        let result = self.with_connection(|endpoint: Arc<McpEndpoint>| {
            let (name, arguments) = (name.clone(), arguments.clone());
            async move {
                endpoint.call(&name, arguments).await.map_err(|error| match error {
                    CallError::Broken(failure) if failure.is(Kind::ConnectionLost) => {
                        CallError::Broken(Failure::outcome_unknown(failure))
                    }
                    other => other,
                })
            }
        });
        let mut result = result.await?;
        let structured = result.structured_content.filter(|_| result.content.is_empty());
        result.content.extend(structured.map(|it| ContentBlock::text(it.to_string())));
        if result.is_error == Some(true) {
            let texts = result.content.iter().filter_map(|it| Some(&*it.as_text()?.text));
            return Err(Failure::new(Kind::PlatformError, texts.collect::<Vec<_>>().join("\n")));
        }
        Ok(Output::Blocks(result.content))
    }

    /// A request that met an expired session did not run, so it gets a second try in a new one.
    async fn with_connection<T, F>(&self, request: impl Fn(Arc<McpEndpoint>) -> F) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, CallError>>,
    {
        let mut may_retry = true;
        loop {
            let deadline = self.service.settings.tool_timeout;
            let answer = tokio::time::timeout(deadline, request(self.connect().await?)).await;
            let silence =
                || Err(CallError::Broken(Failure::outcome_unknown("The service did not answer")));
            let error = match answer.unwrap_or_else(|_| silence()) {
                Ok(answer) => return Ok(answer),
                Err(CallError::Refused(failure)) => return Err(failure),
                Err(error) => error,
            };
            self.connection.lock().await.take();
            if !(matches!(error, CallError::Expired) && std::mem::take(&mut may_retry)) {
                return Err(error.into_failure());
            }
        }
    }

    async fn connect(&self) -> Result<Arc<McpEndpoint>> {
        let credentials = self.service.api("platform").credentials().await?;
        let mut connection = self.connection.lock().await;
        if let Some((_, endpoint)) = connection.as_ref().filter(|(used, _)| *used == credentials) {
            return Ok(endpoint.clone());
        }
        let endpoint = Arc::new(McpEndpoint::connect(&self.service, &credentials).await?.0);
        Ok(connection.insert((credentials, endpoint)).1.clone())
    }
}
