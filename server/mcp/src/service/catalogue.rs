//! The tools that the service's MCP endpoint offers.

use std::sync::Arc;

use rmcp::model::{JsonObject, ToolAnnotations};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Api, reply::not_the_api};
use crate::base::{Json, Result, fail, is_same_name};

const MAX_TOOLS: usize = 1000;
const MAX_PAGES: usize = 50;

/// A tool of the service's that our own code calls, with the arguments that it sends.
pub(crate) type Reliance = (&'static str, &'static [&'static str]);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Catalogue(pub Vec<Arc<ServiceTool>>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServiceTool {
    pub name: String,
    pub description: Option<String>,
    #[serde(default)]
    pub input_schema: JsonObject,
    pub annotations: Option<ToolAnnotations>,
}

impl Catalogue {
    pub fn find(&self, name: &str) -> Option<&Arc<ServiceTool>> {
        self.0.iter().find(|tool| is_same_name(&tool.name, name))
    }

    /// Each tool, or `tool(argument)`, that we rely on and it lacks.
    pub fn shortfalls(&self, mut relied_on: Vec<Reliance>) -> Vec<String> {
        let of_tool = |(name, arguments): &(&str, &[&str])| match self.find(name) {
            None => vec![name.to_string()],
            Some(tool) => {
                let lacking = arguments.iter().filter(|it| !tool.lists(it));
                lacking.map(|argument| format!("{name}({argument})")).collect()
            }
        };
        relied_on.sort();
        relied_on.iter().flat_map(of_tool).collect()
    }
}

impl ServiceTool {
    pub fn argument(&self, name: &str) -> Option<&Value> {
        self.input_schema.get("properties")?.get(name)
    }

    pub fn lists(&self, argument: &str) -> bool {
        self.argument(argument).is_some()
    }

    /// A schema that names no argument says nothing of what the tool takes.
    pub fn lists_any(&self) -> bool {
        self.input_schema
            .get("properties")
            .and_then(Value::as_object)
            .is_some_and(|it| !it.is_empty())
    }
}

impl Api<'_> {
    /// A tool that cannot be read is left out, and costs no other.
    pub(super) async fn fetch_catalogue(self) -> Result<Catalogue> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            tools: Vec<Json>,
            next_cursor: Option<String>,
        }
        let (mut catalogue, mut cursors) = (Catalogue(Vec::new()), Vec::new());
        while cursors.len() < MAX_PAGES {
            let page = self.list_tools(cursors.last().map(String::as_str)).await?;
            let page: Page = page.parse().ok_or_else(|| not_the_api("without a list of tools"))?;
            if catalogue.0.len() + page.tools.len() > MAX_TOOLS {
                break;
            }
            let tools = page.tools.iter().filter_map(Json::parse::<Arc<ServiceTool>>);
            let new: Vec<_> = tools.filter(|tool| catalogue.find(&tool.name).is_none()).collect();
            let is_repeat = new.is_empty() && cursors.last().is_some_and(String::is_empty);
            catalogue.0.extend(new);
            // An empty cursor is a cursor. A server that means "no more" by it starts over.
            match page.next_cursor.filter(|_| !is_repeat) {
                Some(cursor) => cursors.push(cursor),
                None => return Ok(catalogue),
            }
        }
        fail!(
            TooManyTools,
            "The service lists over {MAX_TOOLS} tools or {MAX_PAGES} pages of them.",
            "Check ZEROMIND_ISSUER."
        )
    }
}
