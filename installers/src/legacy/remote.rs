//! The entries of the package's version 0.8, which name the service's endpoint and hold its secret.

use serde_json::Value;

/// What tells its entries, and its bundles, from those that a user wrote by hand.
pub const MARKS: [&str; 2] = ["X-ZM-Harness", "ZEROMIND_INSTALL_SECRET"];
/// An entry with one of these is for a server over HTTP, and a command beside it is an error.
pub const ADDRESS_KEYS: [&str; 4] = ["url", "httpUrl", "serverUrl", "uri"];
const HEADER_KEYS: [&str; 4] =
    ["headers", "http_headers", "requestOptions", "bearer_token_env_var"];

/// The service that `entry` uses, if the package wrote it.
pub fn issuer_of(entry: &Value) -> Option<String> {
    let is_marked = |key: &&str| MARKS.iter().any(|mark| entry[key].to_string().contains(mark));
    let address = ADDRESS_KEYS.iter().find_map(|key| entry[key].as_str())?;
    address.strip_suffix("/mcp").filter(|_| HEADER_KEYS.iter().any(is_marked)).map(str::to_owned)
}

/// The keys that have to go before a command can stand in such an entry. The user's others stay.
pub fn transport_keys(entry: &Value) -> impl Iterator<Item = &'static str> {
    ADDRESS_KEYS
        .into_iter()
        .chain(HEADER_KEYS)
        .chain(["type"])
        .filter(|key| entry.get(key).is_some())
}
