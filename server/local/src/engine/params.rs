//! The parameters of the methods that workers serve. Unknown ones are ignored.

use std::time::Duration;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::path;
use crate::{Error, Result};

const LONGEST_WAIT_SECS: f64 = 20.0;

/// No parameters, and the empty table of Luau, count as an empty object.
pub fn parse<T: DeserializeOwned>(params: Value) -> Result<T> {
    let params = if params.is_null() || params == json!([]) { json!({}) } else { params };
    serde_json::from_value(params).map_err(|why| Error::Invalid(format!("bad arguments: {why}")))
}

#[derive(Deserialize)]
pub struct Bash {
    pub command: String,
}

#[derive(Deserialize, Serialize)]
pub struct Execute {
    code: Option<String>,
    file: Option<String>,
    /// What errors call the code. With a path of the world, it runs as that file.
    script_name: Option<String>,
    args: Option<Value>,
}

impl Execute {
    pub fn checked(self) -> Result<Self> {
        if self.code.is_some() == self.file.is_some() {
            return Err(Error::Invalid("give either code, or a file of the world".into()));
        }
        Ok(Self { file: self.file.as_deref().map(path::parse).transpose()?, ..self })
    }
}

#[derive(Deserialize, Serialize)]
pub struct LuauTest {
    /// Runs this file alone.
    pub file: Option<String>,
    pub filter: Option<String>,
    pub list_passed: Option<bool>,
}

#[derive(Deserialize, Serialize)]
pub struct SearchTools {
    query: Option<String>,
    toolbox: Option<String>,
    limit: Option<u32>,
}

#[derive(Deserialize, Serialize)]
pub struct UseTool {
    tool: Option<String>,
    toolbox: Option<String>,
    args: Option<Vec<Value>>,
    calls: Option<Vec<ToolCall>>,
    #[serde(default)]
    mode: Mode,
}

#[derive(Deserialize, Serialize)]
struct ToolCall {
    tool: String,
    toolbox: Option<String>,
    args: Option<Vec<Value>>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Sequential,
    Parallel,
}

impl UseTool {
    pub fn checked(self) -> Result<Self> {
        if self.tool.is_some() == self.calls.is_some() {
            return Err(Error::Invalid("give either tool, or calls for a batch".into()));
        }
        Ok(self)
    }
}

#[derive(Deserialize)]
pub struct Wait {
    #[serde(rename = "taskId")]
    task: Value,
    timeout_secs: Option<f64>,
}

impl Wait {
    pub fn task_and_timeout(self) -> Result<(u64, Duration)> {
        let task = self.task.as_u64().or_else(|| self.task.as_str()?.parse().ok());
        let task = task.ok_or_else(|| Error::Invalid("taskId takes a task's number".into()))?;
        let seconds = self.timeout_secs.unwrap_or(LONGEST_WAIT_SECS).clamp(0.0, LONGEST_WAIT_SECS);
        Ok((task, Duration::from_secs_f64(seconds)))
    }
}
