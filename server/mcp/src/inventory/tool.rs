//! One tool: what it is called, what it takes and what it does.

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

use super::{Toolset, arguments, schema};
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
    /// Such a call costs nothing while it lasts, so it does not queue behind others or hold them up.
    const ONLY_WAITS: bool = false;

    /// `usual` is `ZEROMIND_TOOL_TIMEOUT_MS`.
    fn deadline(&self, usual: Duration) -> Duration {
        usual
    }

    fn run(self, call: &Call) -> impl Future<Output = Result<Output>> + Send;
}

type Handler = for<'a> fn(Value, &'a Call) -> BoxFuture<'a, Result<Output>>;

type AddedHandler = Box<dyn Fn(JsonObject) -> BoxFuture<'static, Result<Output>> + Send + Sync>;

/// The longest that every harness takes, with its prefix for our server.
const MAX_NAME_BYTES: usize = 48;

pub struct Tool {
    name: Cow<'static, str>,
    pub toolset: Toolset,
    effect: Effect,
    pub(crate) only_waits: bool,
    body: Body,
}

enum Body {
    /// Described on first need, which keeps that off the path of a hook.
    BuiltIn {
        describe: fn() -> schema::Described,
        described: OnceLock<schema::Described>,
        handler: Handler,
    },
    Added {
        described: schema::Described,
        handler: AddedHandler,
    },
}

impl Tool {
    pub(crate) fn of<D: Declaration>(toolset: Toolset) -> Self {
        let body = Body::BuiltIn {
            describe: schema::describe::<D>,
            described: OnceLock::new(),
            handler: handle::<D>,
        };
        Self { name: D::NAME.into(), toolset, effect: D::EFFECT, only_waits: D::ONLY_WAITS, body }
    }

    /// A tool that was found while running. `run` checks its arguments and keeps its deadline.
    pub(crate) fn added<F: Future<Output = Result<Output>> + Send + 'static>(
        toolset: Toolset,
        name: &str,
        description: &str,
        schema: JsonObject,
        effect: Effect,
        run: impl Fn(JsonObject) -> F + Send + Sync + 'static,
    ) -> Result<Self> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        if !name.starts_with(|c: char| c.is_ascii_alphabetic())
            || !name.chars().all(is_allowed)
            || name.len() > MAX_NAME_BYTES
        {
            let rule = format!(
                "A tool's name is a letter, then letters, digits, _ or -, and at most {MAX_NAME_BYTES} in all."
            );
            return Err(Failure::argument(rule));
        }
        let handler: AddedHandler = Box::new(move |arguments| Box::pin(run(arguments)));
        let body = Body::Added { described: schema::adopt(description, schema), handler };
        Ok(Self { name: name.to_owned().into(), toolset, effect, only_waits: false, body })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Several harnesses refuse a dot.
    pub fn listed_name(&self) -> String {
        self.name.replace('.', "_")
    }

    pub fn is_read_only(&self) -> bool {
        self.effect == Effect::Reads
    }

    pub fn answers_to(&self, name: &str) -> bool {
        let name = match name {
            "track" => "watch",
            "untrack" => "unwatch",
            name => name,
        };
        self.name == name
            || self.name.bytes().map(|it| if it == b'.' { b'_' } else { it }).eq(name.bytes())
    }

    pub fn listing(&self, dotted: bool) -> rmcp::model::Tool {
        let schema::Described { description, schema, .. } = self.described();
        let name = if dotted { self.name.clone() } else { self.listed_name().into() };
        let mut annotations = ToolAnnotations::new().read_only(self.is_read_only());
        annotations.destructive_hint =
            (!self.is_read_only()).then_some(self.effect == Effect::Destroys);
        rmcp::model::Tool::new(name, description.clone(), Arc::clone(schema))
            .with_title(self.name())
            .with_annotations(annotations)
    }

    pub(crate) async fn run(&self, arguments: JsonObject, call: &Call) -> Result<Output> {
        let handler = match &self.body {
            Body::Added { handler, .. } => {
                return handler(arguments::without_harness_fields(arguments)).await;
            }
            Body::BuiltIn { handler, .. } => handler,
        };
        let schema::Described { schema, is_open, .. } = self.described();
        let arguments = arguments::conform(arguments::without_harness_fields(arguments), schema)?;
        let is_ignored = |name: &&String| !is_open && schema["properties"].get(name).is_none();
        let ignored: Vec<_> = arguments.keys().filter(is_ignored).cloned().collect();
        // Harnesses add arguments of their own, so a misnamed one is pointed out, not refused.
        match handler(arguments.into(), call).await {
            result if ignored.is_empty() => result,
            Ok(Output::Json(json)) => Ok(json.with("ignored_arguments", ignored).into()),
            result => result.map_err(|failure| failure.with("ignored_arguments", ignored)),
        }
    }

    fn described(&self) -> &schema::Described {
        match &self.body {
            Body::BuiltIn { describe, described, .. } => described.get_or_init(describe),
            Body::Added { described, .. } => described,
        }
    }
}

fn handle<D: Declaration>(arguments: Value, call: &Call) -> BoxFuture<'_, Result<Output>> {
    Box::pin(async move {
        let tool: D =
            serde_json::from_value(arguments).map_err(|it| Failure::argument(it.to_string()))?;
        let deadline = tool.deadline(call.timeout());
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
