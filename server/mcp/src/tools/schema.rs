//! Input schemas, in the subset of JSON Schema that every harness takes.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Described {
    pub description: String,
    pub schema: Arc<JsonObject>,
    /// Whether the tool passes on arguments that its schema does not list.
    pub is_open: bool,
}

/// Someone else's schema stays as it is, but for what would cost us all our tools in some harness.
pub(super) fn adopt(description: &str, mut schema: JsonObject) -> Described {
    schema.insert("type".into(), json!("object"));
    if let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) {
        properties.values_mut().filter(|it| !it.is_object()).for_each(|it| *it = json!({}));
    }
    Described { description: description.to_owned(), schema: Arc::new(schema), is_open: true }
}

/// Clients drop all of a server's tools over one schema that has another outline.
pub(super) fn is_of_object(schema: &JsonObject) -> bool {
    schema.iter().all(|(keyword, value)| match keyword.as_str() {
        "type" => value == "object",
        "properties" => value.is_object(),
        "required" => value.as_array().is_some_and(|it| it.iter().all(Value::is_string)),
        _ => true,
    })
}

pub(super) fn make_portable(schema: &mut Value) {
    let choices = ["anyOf", "oneOf"].iter().find_map(|it| schema.get(it)?.as_array());
    if let Some(Value::Object(only)) =
        choices.and_then(|it| only_one(it, |it| it["type"] != "null"))
        && let Value::Object(keywords) = schema
    {
        keywords.extend(only);
    }
    if let Some(types) = schema.get("type").and_then(Value::as_array) {
        // With several types, naming one would have a harness refuse the others.
        schema["type"] = only_one(types, |it| it != "null").unwrap_or_default();
    }
    // One boolean schema costs the server all of its tools in Gemini CLI and OpenCode.
    let Value::Object(keywords) = schema else { return *schema = json!({}) };
    if let Some(Value::Array(choices)) = keywords.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    let kind = keywords.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
    let listed: Vec<_> = keywords
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|it| it.keys().cloned())
        .collect();
    keywords.retain(|keyword, value| match (keyword.as_str(), value) {
        ("type", value) => value.is_string(),
        ("enum", Value::Array(choices)) => choices.iter().all(Value::is_string),
        ("required", Value::Array(names)) => {
            names.retain(|name| listed.iter().any(|it| name == it));
            true
        }
        ("description", Value::String(text)) => {
            *text = text.replace('\n', " ");
            true
        }
        ("properties", Value::Object(properties)) => {
            properties.values_mut().for_each(make_portable);
            true
        }
        ("items", _) => kind == "array",
        ("minimum" | "maximum" | "maxLength", value) => value.is_number(),
        _ => false,
    });
    if kind == "array" {
        make_portable(keywords.entry("items").or_insert(json!({})));
    }
}

fn only_one(items: &[Value], counts: impl Fn(&Value) -> bool) -> Option<Value> {
    let mut counted = items.iter().filter(|it| counts(it));
    counted.next().filter(|_| counted.next().is_none()).cloned()
}
