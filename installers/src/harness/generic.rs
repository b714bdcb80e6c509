//! Any other MCP client: we edit nothing, and the user pastes the entry.

use super::{Harness, plain_entry};
use crate::Launch;
use crate::edit::{Format, Refusal};
use crate::launch::SERVER;
use crate::locate::{Places, under};

pub static GENERIC: Harness = Harness {
    id: "generic",
    name: "Any MCP client",
    restart: "Add the entry to your client's MCP config, and restart the client.",
    programs: &[],
    traces: |_| Vec::new(),
    configs: &[],
    onboarding: Places::NONE,
    ..Harness::USUAL
};

/// The entry as JSON, TOML and YAML, each with the name of its format.
pub fn snippets(launch: &Launch) -> Result<[(&'static str, String); 3], Refusal> {
    let entry = plain_entry(launch);
    // Any JSON value is a YAML value too.
    let fields = entry.as_object().into_iter().flatten();
    let yaml: String = fields.map(|(key, value)| format!("    {key}: {value}\n")).collect();
    Ok([
        ("JSON", Format::Json.set("", &under("mcpServers"), &entry)?),
        ("TOML", Format::Toml.set("", &under("mcp_servers"), &entry)?),
        ("YAML", format!("mcp_servers:\n  {SERVER}:\n{yaml}")),
    ])
}
