//! Holds arguments to their schema. It converts where the meaning is plain, and else names the field.

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::base::{Failure, Result, excerpt, fail};

/// Fields that the schema does not list pass unchecked: an engine may know them. `parent` is the
/// path to `fields`, for messages.
pub(super) fn conform(fields: &mut JsonObject, schema: &JsonObject, parent: &str) -> Result<()> {
    let required = schema.get("required").and_then(Value::as_array);
    let properties = schema.get("properties").and_then(Value::as_object);
    for (name, property) in properties.into_iter().flatten() {
        if fields.get(name).is_some_and(|value| means_absent(value, property)) {
            fields.shift_remove(name);
        }
        match fields.get_mut(name) {
            Some(value) => conform_value(value, property, &format!("{parent}{name}"))?,
            None if required.is_some_and(|required| required.iter().any(|it| it == name)) => {
                let takes = expectation(property);
                fail!(InvalidArgument, "`{parent}{name}` is required.", "It takes {takes}.");
            }
            None => {}
        }
    }
    Ok(())
}

pub(super) fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    T::deserialize(Value::from(arguments)).map_err(|it| Failure::argument(it.to_string()))
}

/// Converts as `conform` does, and refuses nothing: the service judges its own tools' arguments.
pub(super) fn convert(fields: &mut JsonObject, schema: &JsonObject) {
    let Some(properties) = schema.get("properties") else { return };
    fields.retain(|name, value| !means_absent(value, &properties[name]));
    for (name, value) in fields {
        conform_value(value, &properties[name], name).ok();
    }
}

/// Models fill in every argument, and send null or an empty string for those that they do not mean.
pub(super) fn drop_unmeant(fields: &mut JsonObject, takes_empty: &[&str]) {
    fields.retain(|name, value| {
        !value.is_null() && (!is_blank(value) || takes_empty.contains(&&**name))
    });
}

/// An argument of a tool that we do not know, unless it is blank.
pub(super) fn text<'a>(fields: &'a JsonObject, name: &str) -> Option<&'a str> {
    fields.get(name).filter(|value| !is_blank(value))?.as_str()
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn means_absent(value: &Value, schema: &Value) -> bool {
    let takes_any_text = schema["type"] == "string" && schema["enum"].is_null();
    schema["type"].is_string() && (value.is_null() || (value == "" && !takes_any_text))
}

fn conform_value(value: &mut Value, schema: &Value, field: &str) -> Result<()> {
    let Some(kind) = schema["type"].as_str() else { return Ok(()) };
    if let Some(meant) = retyped(value, kind, schema) {
        *value = meant;
    }
    if kind == "integer"
        && let Some(whole) = value.as_f64().filter(|it| value.is_f64() && it.fract() == 0.0)
    {
        *value = json!(whole as i64);
    }
    if !fits(value, kind, schema) {
        let (takes, got) = (expectation(schema), excerpt(&value.to_string(), 60));
        fail!(InvalidArgument, "`{field}` takes {takes}, not {got}.");
    }
    match (value, schema) {
        (Value::Object(fields), Value::Object(schema)) => {
            conform(fields, schema, &format!("{field}."))
        }
        (Value::Array(items), _) => (items.iter_mut().enumerate()).try_for_each(|(index, item)| {
            conform_value(item, &schema["items"], &format!("{field}[{index}]"))
        }),
        _ => Ok(()),
    }
}

/// What a value was before a client changed its type, where only one thing can have been meant.
fn retyped(value: &Value, kind: &str, schema: &Value) -> Option<Value> {
    match (kind, value) {
        // 1.1 may have been "1.10", and an object's text may have had any layout.
        ("string", Value::Number(number)) if !number.is_f64() => Some(json!(number.to_string())),
        ("string", Value::Bool(truth)) => Some(json!(truth.to_string())),
        ("string", _) => None,
        ("boolean", Value::String(text)) => text.trim().to_lowercase().parse().ok(),
        ("array", Value::String(text))
            if schema["items"]["type"] == "string" && !text.contains(['[', ',']) =>
        {
            Some(json!([text]))
        }
        (_, Value::String(text)) => text.parse().ok(),
        _ => None,
    }
}

fn fits(value: &Value, kind: &str, schema: &Value) -> bool {
    match (kind, value) {
        ("string", Value::String(text)) => {
            schema["enum"].as_array().is_none_or(|choices| choices.contains(value))
                && schema["maxLength"]
                    .as_u64()
                    .is_none_or(|most| text.chars().count() as u64 <= most)
        }
        ("integer" | "number", Value::Number(number)) => {
            (kind == "number" || !number.is_f64())
                && schema["minimum"].as_f64().is_none_or(|least| number.as_f64() >= Some(least))
                && schema["maximum"].as_f64().is_none_or(|most| number.as_f64() <= Some(most))
        }
        ("boolean", Value::Bool(_)) | ("array", Value::Array(_)) | ("object", Value::Object(_)) => {
            true
        }
        _ => false,
    }
}

fn expectation(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        let words: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
        return format!("one of {}", words.join(", "));
    }
    let kind = match schema["type"].as_str() {
        Some("string") => "a string",
        Some("integer") => "a whole number",
        Some("number") => "a number",
        Some("boolean") => "true or false",
        Some("array") => "an array",
        Some("object") => "an object",
        _ => "any JSON",
    };
    match (schema.get("minimum"), schema.get("maximum"), schema.get("maxLength")) {
        (Some(least), Some(most), _) => format!("{kind} from {least} to {most}"),
        (Some(least), ..) => format!("{kind} of at least {least}"),
        (.., Some(most)) => format!("{kind} of at most {most} characters"),
        _ => kind.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conformed(kind: &str, value: Value) -> Option<Value> {
        let schema =
            json!({ "properties": { "a": { "type": kind, "items": { "type": "string" } } } });
        let mut fields = JsonObject::from_iter([("a".into(), value)]);
        conform(&mut fields, schema.as_object().unwrap(), "")
            .ok()
            .map(|()| json!(fields)["a"].take())
    }

    #[test]
    fn a_value_is_converted_only_where_one_thing_can_be_meant() {
        assert_eq!(conformed("integer", json!("7")), Some(json!(7)));
        assert_eq!(conformed("integer", json!(7.0)), Some(json!(7)));
        assert_eq!(conformed("integer", json!("")), Some(Value::Null));
        assert_eq!(conformed("boolean", json!(" True")), Some(json!(true)));
        assert_eq!(conformed("array", json!("x")), Some(json!(["x"])));
        assert_eq!(conformed("array", json!("x,y")), None);
        assert_eq!(conformed("integer", json!(7.5)), None);
        assert_eq!(conformed("string", json!(1.1)), None);
    }
}
