//! The tools that the service's MCP endpoint offers.

use std::sync::Arc;

use rmcp::model::{JsonObject, ToolAnnotations};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Api, reply::not_the_api};
use crate::base::{Json, Result, fail, is_same_name};

const MAX_TOOLS: usize = 1000;
const MAX_PAGES: usize = 50;

/// The tools that our own code calls or adapts, with the arguments that it sends them.
const RELIED_ON: &[(&str, &[&str])] = &[
    ("bash", &["command", "as"]),
    ("capture", &["renderLayers"]),
    ("edit_file", &["path", "old_string", "new_string"]),
    ("execute", &["code", "as"]),
    ("guides", &["path", "query", "list"]),
    ("read_file", &["path"]),
    ("search_tools", &["query"]),
    ("session.connect", &["session"]),
    ("session.list", &[]),
    ("use_tool", &["toolbox", "tool", "args"]),
    ("wait", &["taskId", "kickoffId", "timeout_secs"]),
    ("world.connect", &["world", "branch"]),
    ("world.create", &["name", "draft"]),
    ("world.delete", &["guid"]),
    ("world.disconnect", &[]),
    ("world.fork", &["source"]),
    ("world.launch", &["guid"]),
    ("world.list", &[]),
    ("world.restore", &["guid"]),
    ("world.trash", &[]),
    ("write_file", &["path", "content", "content_b64"]),
    ("zeromind.engage", &["action"]),
    ("zeromind.inspect", &["guid", "scope", "view"]),
    ("zeromind.install", &["guid", "world"]),
    ("zeromind.issue", &["body"]),
    ("zeromind.profile", &[]),
    ("zeromind.search", &["q", "scope", "assetType"]),
];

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
    pub fn shortfalls(&self) -> Vec<String> {
        let of_tool = |(name, arguments): &(&str, &[&str])| match self.find(name) {
            None => vec![name.to_string()],
            Some(tool) => {
                let lacking = arguments.iter().filter(|it| !tool.lists(it));
                lacking.map(|argument| format!("{name}({argument})")).collect()
            }
        };
        RELIED_ON.iter().flat_map(of_tool).collect()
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
        let (mut tools, mut cursor) = (Vec::new(), None);
        for _ in 0..MAX_PAGES {
            let page = self.list_tools(cursor.as_deref()).await?;
            let page: Page = page.parse().ok_or_else(|| not_the_api("without a list of tools"))?;
            tools.extend(page.tools.iter().filter_map(Json::parse));
            cursor = page.next_cursor.filter(|it| !it.is_empty());
            if tools.len() > MAX_TOOLS {
                break;
            }
            if cursor.is_none() {
                return Ok(Catalogue(tools));
            }
        }
        fail!(
            TooManyTools,
            "The service lists over {MAX_TOOLS} tools or {MAX_PAGES} pages of them.",
            "Check ZEROMIND_ISSUER."
        )
    }
}
