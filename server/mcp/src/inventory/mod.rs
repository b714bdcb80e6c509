//! Each tool is declared once, here. Listing, dispatch and approval all derive from that.

mod arguments;
mod schema;

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::BoxFuture;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Call, Failure, Output, Result};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Reads,
    /// Changes something, and loses nothing.
    Adds,
    /// May overwrite or delete.
    Destroys,
}

/// A tool, as the type of its arguments. The type's doc comment is the description.
pub(crate) trait Declaration: DeserializeOwned + JsonSchema + Send + 'static {
    /// The tool's own name, with its dot.
    const NAME: &str;
    const EFFECT: Effect;

    /// `usual` is `ZEROMIND_TOOL_TIMEOUT_MS`.
    fn deadline(&self, usual: Duration) -> Duration {
        usual
    }

    fn run(self, call: &Call) -> impl Future<Output = Result<Output>> + Send;
}

type Handler = for<'a> fn(Value, &'a Call) -> BoxFuture<'a, Result<Output>>;

pub struct Tool {
    name: &'static str,
    pub(crate) effect: Effect,
    describe: fn() -> schema::Described,
    described: OnceLock<schema::Described>,
    handler: Handler,
}

impl Tool {
    pub(crate) const fn of<D: Declaration>() -> Self {
        let described = OnceLock::new();
        Self {
            name: D::NAME,
            effect: D::EFFECT,
            describe: schema::describe::<D>,
            described,
            handler: handle::<D>,
        }
    }

    pub fn name(&self) -> &str {
        self.name
    }

    /// Several harnesses refuse a dot.
    pub fn listed_name(&self) -> String {
        self.name.replace('.', "_")
    }

    pub fn is_read_only(&self) -> bool {
        self.effect == Effect::Reads
    }

    pub(crate) fn answers_to(&self, name: &str) -> bool {
        let name = match name {
            "track" => "watch",
            "untrack" => "unwatch",
            name => name,
        };
        self.name == name
            || self.name.bytes().map(|it| if it == b'.' { b'_' } else { it }).eq(name.bytes())
    }

    pub(crate) fn listing(&self, dotted: bool) -> rmcp::model::Tool {
        let schema::Described { description, schema, .. } = self.described();
        let name = if dotted { Cow::Borrowed(self.name) } else { self.listed_name().into() };
        let mut annotations = ToolAnnotations::new().read_only(self.is_read_only());
        annotations.destructive_hint =
            (!self.is_read_only()).then_some(self.effect == Effect::Destroys);
        rmcp::model::Tool::new(name, description.clone(), Arc::clone(schema))
            .with_title(self.name)
            .with_annotations(annotations)
    }

    pub(crate) async fn run(&self, arguments: JsonObject, call: &Call) -> Result<Output> {
        let schema::Described { schema, is_open, .. } = self.described();
        let arguments = arguments::conform(arguments, schema)?;
        let is_ignored = |name: &&String| !is_open && schema["properties"].get(name).is_none();
        let ignored: Vec<_> = arguments.keys().filter(is_ignored).cloned().collect();
        // Harnesses add arguments of their own, so a misnamed one is pointed out, not refused.
        match (self.handler)(arguments.into(), call).await {
            result if ignored.is_empty() => result,
            Ok(Output::Json(json)) => Ok(json.with("ignored_arguments", ignored).into()),
            result => result.map_err(|failure| failure.with("ignored_arguments", ignored)),
        }
    }

    fn described(&self) -> &schema::Described {
        self.described.get_or_init(self.describe)
    }
}

fn handle<D: Declaration>(arguments: Value, call: &Call) -> BoxFuture<'_, Result<Output>> {
    Box::pin(async move {
        let tool: D =
            serde_json::from_value(arguments).map_err(|it| Failure::argument(it.to_string()))?;
        let deadline = tool.deadline(call.settings().tool_timeout);
        let result = tokio::time::timeout(deadline, tool.run(call)).await;
        result.unwrap_or_else(|_| Err(timed_out(D::NAME, D::EFFECT, deadline)))
    })
}

fn timed_out(name: &str, effect: Effect, deadline: Duration) -> Failure {
    let cause = format!("{name} timed out after {} ms", deadline.as_millis());
    match effect {
        Effect::Reads => Failure::new(
            "timeout",
            format!("{cause}. Try again; auth_status shows the connection."),
        ),
        _ => Failure::outcome_unknown(cause),
    }
}
