//! Luau values to JSON and back. What JSON cannot hold becomes a string that says what it was.

use std::ffi::c_void;

use mlua::{Lua, LuaSerdeExt, Table, Value};
use serde_json::Value as Json;

const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 1_000_000;
const MAX_TEXT_BYTES: usize = 8 << 20;

/// The registry's weak table of what Luau cannot tell of a table that came from JSON. An array maps
/// to its length if it ends in null and else to 0; an object maps to a list of its null keys.
const SHAPES: &str = "json.shapes";

pub fn install(lua: &Lua) -> mlua::Result<()> {
    let shapes = lua.create_table()?;
    shapes.set_metatable(Some(lua.create_table_from([("__mode", "k")])?))?;
    lua.set_named_registry_value(SHAPES, shapes)
}

pub fn to_lua(lua: &Lua, value: &impl serde::Serialize) -> mlua::Result<Value> {
    let value = serde_json::to_value(value).map_err(mlua::Error::runtime)?;
    decode(lua, &lua.named_registry_value(SHAPES)?, &value)
}

fn decode(lua: &Lua, shapes: &Table, value: &Json) -> mlua::Result<Value> {
    match value {
        Json::Null => Ok(Value::Nil),
        Json::Array(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            for (place, item) in items.iter().enumerate() {
                table.raw_set(place + 1, decode(lua, shapes, item)?)?;
            }
            let ends_in_null = items.last().is_some_and(Json::is_null);
            shapes.raw_set(&table, if ends_in_null { items.len() } else { 0 })?;
            Ok(Value::Table(table))
        }
        Json::Object(fields) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            for (key, field) in fields {
                table.raw_set(key.as_str(), decode(lua, shapes, field)?)?;
            }
            let nulls = fields.iter().filter(|(_, field)| field.is_null());
            shapes
                .raw_set(&table, lua.create_sequence_from(nulls.map(|(key, _)| key.as_str()))?)?;
            Ok(Value::Table(table))
        }
        scalar => lua.to_value(scalar),
    }
}

pub fn from_lua(lua: &Lua, value: &Value) -> mlua::Result<Json> {
    let shapes = lua.named_registry_value(SHAPES)?;
    Encoder { shapes, ancestors: Vec::new(), values: 0, text_bytes: 0 }.value(value)
}

/// Counts what it emits, because a few tables that share children can unfold without end.
struct Encoder {
    shapes: Table,
    ancestors: Vec<*const c_void>,
    values: usize,
    text_bytes: usize,
}

impl Encoder {
    fn value(&mut self, value: &Value) -> mlua::Result<Json> {
        self.count(1, 0)?;
        Ok(match value {
            Value::Nil => Json::Null,
            Value::Boolean(flag) => Json::from(*flag),
            Value::Integer(integer) => Json::from(*integer),
            Value::Number(float) => number(*float),
            Value::Vector(v) => {
                [v.x(), v.y(), v.z()].map(|n| number(n.into())).into_iter().collect()
            }
            Value::Table(table) => self.table(table)?,
            other => Json::from(self.text(other)?),
        })
    }

    fn text(&mut self, value: &Value) -> mlua::Result<String> {
        let text = match value {
            Value::String(text) => text.to_string_lossy(),
            Value::Boolean(_) | Value::Integer(_) | Value::Number(_) | Value::Vector(_) => {
                value.to_string()?
            }
            other => format!("<{}>", other.type_name()),
        };
        self.count(0, text.len())?;
        Ok(text)
    }

    fn table(&mut self, table: &Table) -> mlua::Result<Json> {
        if self.ancestors.contains(&table.to_pointer()) {
            return Ok("<cycle>".into());
        }
        if self.ancestors.len() == MAX_DEPTH {
            return Ok("<too deep>".into());
        }
        self.ancestors.push(table.to_pointer());
        let mut entries = Vec::new();
        table.for_each(|key: Value, value: Value| {
            let key = match key {
                Value::Integer(index) => Key::Index(index),
                other => Key::Name(self.text(&other)?),
            };
            entries.push((key, self.value(&value)?));
            Ok(())
        })?;
        self.ancestors.pop();

        let shape: Value = self.shapes.raw_get(table)?;
        if let Value::Table(null_keys) = &shape {
            for key in null_keys.sequence_values::<Value>() {
                let key = key?;
                if table.raw_get::<Value>(&key)?.is_nil() {
                    entries.push((Key::Name(self.text(&key)?), self.value(&Value::Nil)?));
                }
            }
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let places: Option<Vec<usize>> = entries.iter().map(|(key, _)| key.place()).collect();
        let list = places.and_then(|places| {
            let end = places.last().map_or(0, |last| last + 1);
            let plain = (shape.is_nil() && end == places.len()).then_some(end);
            Some((shape.as_usize().map(|length| length.max(end)).or(plain)?, places))
        });
        let Some((length, places)) = list else {
            return Ok(entries.into_iter().map(|(key, value)| (key.into_name(), value)).collect());
        };
        self.count(length - places.len(), 0)?;
        let mut items = vec![Json::Null; length];
        for (place, (_, value)) in places.into_iter().zip(entries) {
            items[place] = value;
        }
        Ok(items.into())
    }

    fn count(&mut self, values: usize, text_bytes: usize) -> mlua::Result<()> {
        self.values = self.values.saturating_add(values);
        self.text_bytes += text_bytes;
        if self.values > MAX_VALUES || self.text_bytes > MAX_TEXT_BYTES {
            return Err(mlua::Error::runtime(format!(
                "the value is too large for JSON (over {MAX_VALUES} values or {} MiB of text); \
                 return a summary or a part of it",
                MAX_TEXT_BYTES >> 20
            )));
        }
        Ok(())
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Index(mlua::Integer),
    Name(String),
}

impl Key {
    /// Where the key's value would stand in an array, from 0.
    fn place(&self) -> Option<usize> {
        let Self::Index(index) = self else { return None };
        usize::try_from(*index).ok()?.checked_sub(1)
    }

    fn into_name(self) -> String {
        match self {
            Self::Index(index) => index.to_string(),
            Self::Name(name) => name,
        }
    }
}

fn number(float: f64) -> Json {
    match float {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if float.is_nan() => "NaN".into(),
        _ => float.into(),
    }
}
