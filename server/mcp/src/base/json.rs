//! JSON kept as the text that it arrived in, so that numbers and unknown fields pass unchanged.

use std::collections::HashMap;

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::value::to_raw_value(value).unwrap_or_default())
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }

    pub fn into_text(self) -> String {
        Box::<str>::from(self.0).into()
    }

    pub(crate) fn is_object(&self) -> bool {
        self.text().starts_with('{')
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(self.text()).ok()
    }

    fn has(&self, key: &str) -> bool {
        let fields = || self.parse::<HashMap<String, IgnoredAny>>();
        self.text().contains(key) && fields().is_some_and(|fields| fields.contains_key(key))
    }

    /// This object with one more field, unless it has one of that name. Any other value is returned as it is.
    pub(crate) fn with(self, key: &str, value: impl Serialize) -> Self {
        if self.has(key) {
            return self;
        }
        let Some(open) = self.text().strip_suffix('}').map(str::trim_end) else { return self };
        let comma = if open == "{" { "" } else { "," };
        let text = format!("{open}{comma}{}:{}}}", json!(key), Self::of(&value).text());
        RawValue::from_string(text).map_or(self, Self)
    }
}

impl Default for Json {
    fn default() -> Self {
        Self::of(&Value::Null)
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::of(&value)
    }
}

/// Arguments as an object, without the ones that were not given.
pub(crate) fn without_nulls(arguments: &impl Serialize) -> serde_json::Map<String, Value> {
    let Value::Object(mut fields) = json!(arguments) else { return Default::default() };
    fields.retain(|_, value| !value.is_null());
    fields
}

/// Those of `arguments` that `names`, a list separated by spaces, asks for.
pub(crate) fn pick(arguments: &impl Serialize, names: &str) -> serde_json::Map<String, Value> {
    let mut fields = without_nulls(arguments);
    fields.retain(|key, _| names.split(' ').any(|name| name == key));
    fields
}
