//! The `platform` toolset: whatever the service's own MCP endpoint offers and we lack.

use std::sync::Arc;

use rmcp::model::{self, ContentBlock, JsonObject};
use tokio::sync::Mutex;

use crate::{
    Failure, Output, Result, Tool, Toolset,
    inventory::{Effect, Inventory},
    service::{
        Api, Credentials, Service,
        hosted::{Hosted, Trouble},
    },
};

pub(crate) struct Platform {
    service: Arc<Service>,
    connection: Mutex<Option<(Arc<Credentials>, Arc<Hosted>)>>,
}

impl Platform {
    pub fn new(service: Arc<Service>) -> Arc<Self> {
        Arc::new(Self { service, connection: Mutex::default() })
    }

    /// A poll that fails leaves the tools as they were.
    pub async fn poll(self: &Arc<Self>, inventory: &Inventory) -> Result<()> {
        let mut offered =
            self.with_connection(async |hosted: Arc<Hosted>| hosted.tools().await).await?;
        offered.sort_by(|a, b| a.name.cmp(&b.name));
        inventory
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
        let (description, schema) =
            (tool.description.unwrap_or_default(), Arc::unwrap_or_clone(tool.input_schema));
        Tool::added(Toolset::Platform, &tool.name, &description, schema, effect, run).ok()
    }

    async fn call(self: Arc<Self>, name: Arc<str>, arguments: JsonObject) -> Result<Output> {
        let result = self.with_connection(|hosted: Arc<Hosted>| {
            let (name, arguments) = (name.clone(), arguments.clone());
            async move {
                hosted.call(&name, arguments).await.map_err(|trouble| match trouble {
                    Trouble::Broken(failure) if failure.is("connection_lost") => {
                        Trouble::Broken(Failure::outcome_unknown(failure))
                    }
                    other => other,
                })
            }
        });
        let mut result = result.await?;
        if result.content.is_empty() {
            result
                .content
                .extend(result.structured_content.map(|it| ContentBlock::text(it.to_string())));
        }
        if result.is_error == Some(true) {
            let said: Vec<_> = result
                .content
                .iter()
                .filter_map(ContentBlock::as_text)
                .map(|it| &*it.text)
                .collect();
            return Err(Failure::new("platform_error", said.join("\n")));
        }
        Ok(Output::Blocks(result.content))
    }

    /// A request that met an expired session did not run, so it gets a second try in a new one.
    async fn with_connection<T, F>(&self, request: impl Fn(Arc<Hosted>) -> F) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, Trouble>>,
    {
        let mut may_retry = true;
        loop {
            let deadline = self.service.settings.tool_timeout;
            let answer = tokio::time::timeout(deadline, request(self.connect().await?)).await;
            let silence =
                || Err(Trouble::Broken(Failure::outcome_unknown("The service did not answer")));
            let trouble = match answer.unwrap_or_else(|_| silence()) {
                Ok(answer) => return Ok(answer),
                Err(Trouble::Refused(failure)) => return Err(failure),
                Err(trouble) => trouble,
            };
            self.connection.lock().await.take();
            if !(matches!(trouble, Trouble::Expired) && std::mem::take(&mut may_retry)) {
                return Err(trouble.into_failure());
            }
        }
    }

    async fn connect(&self) -> Result<Arc<Hosted>> {
        let service = &*self.service;
        let credentials =
            Api { service, tool: "platform", harness: service.harness() }.credentials().await?;
        let mut connection = self.connection.lock().await;
        if let Some((_, hosted)) = connection.as_ref().filter(|(used, _)| *used == credentials) {
            return Ok(hosted.clone());
        }
        let hosted = Arc::new(Hosted::connect(service, &credentials).await?.0);
        Ok(connection.insert((credentials, hosted)).1.clone())
    }
}
