//! Input schemas, in the subset of JSON Schema that every harness takes.

use std::sync::Arc;

use rmcp::model::JsonObject;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Value, json};

#[derive(Clone)]
pub(crate) struct Described {
    pub description: String,
    pub schema: Arc<JsonObject>,
    /// Whether the tool passes on arguments that its schema does not list.
    pub is_open: bool,
}

const PORTABLE_KEYWORDS: [&str; 9] = [
    "type",
    "description",
    "properties",
    "required",
    "items",
    "enum",
    "minimum",
    "maximum",
    "maxLength",
];

pub(super) fn describe<T: JsonSchema>() -> Described {
    let mut generator =
        SchemaSettings::default().with(|it| it.inline_subschemas = true).into_generator();
    let mut schema = T::json_schema(&mut generator).to_value();
    let is_open = schema["additionalProperties"] == true;
    make_portable(&mut schema);
    let mut schema = schema.as_object_mut().map(std::mem::take).unwrap_or_default();
    schema.entry("properties").or_insert(json!({}));
    let description =
        schema.shift_remove("description").and_then(|it| it.as_str().map(str::to_owned));
    Described { description: description.unwrap_or_default(), schema: Arc::new(schema), is_open }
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

fn make_portable(schema: &mut Value) {
    // One boolean schema costs the server all of its tools in Gemini CLI and OpenCode.
    let Value::Object(keywords) = schema else { return *schema = json!({}) };
    keywords.retain(|keyword, _| PORTABLE_KEYWORDS.contains(&keyword.as_str()));
    for (keyword, value) in keywords {
        match (keyword.as_str(), &mut *value) {
            ("type", Value::Array(types)) => {
                *value = types.iter().find(|it| *it != "null").cloned().unwrap_or_default()
            }
            ("enum", Value::Array(choices)) => choices.retain(|choice| !choice.is_null()),
            ("description", Value::String(text)) => *text = text.replace('\n', " "),
            ("properties", Value::Object(properties)) => {
                properties.values_mut().for_each(make_portable)
            }
            ("items", items) => make_portable(items),
            _ => {}
        }
    }
}
