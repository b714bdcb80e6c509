//! Luau values to JSON and back. What JSON cannot hold becomes a string that says what it was.

use std::ffi::c_void;

use mlua::serde::SerializeOptions;
use mlua::{Lua, LuaSerdeExt, Table, Value};
use serde_json::Value as Json;

const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 1_000_000;
const MAX_TEXT_BYTES: usize = 8 << 20;

pub fn to_lua(lua: &Lua, value: &impl serde::Serialize) -> mlua::Result<Value> {
    let plain = SerializeOptions::new()
        .serialize_none_to_null(false)
        .serialize_unit_to_null(false)
        .set_array_metatable(false);
    lua.to_value_with(value, plain)
}

pub fn from_lua(value: &Value) -> mlua::Result<Json> {
    Encoder::default().value(value)
}

/// Counts what it emits, because a few tables that share children can unfold without end.
#[derive(Default)]
struct Encoder {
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

        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let is_list = entries.iter().zip(1..).all(|((key, _), index)| *key == Key::Index(index));
        let entries = entries.into_iter();
        Ok(if is_list {
            entries.map(|(_, value)| value).collect()
        } else {
            entries.map(|(key, value)| (key.into_name(), value)).collect()
        })
    }

    fn count(&mut self, values: usize, text_bytes: usize) -> mlua::Result<()> {
        self.values += values;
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
