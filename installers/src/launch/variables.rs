//! What kind of variable an entry holds: ours to decide, one person's, or a secret.

use zeromind_common::{redact, secrets};

use super::{FOLDER_VARIABLES, IDE_NAME, SERVICE_VARIABLES, is_placeholder};

/// These belong to one person's network. The proxy ones count in lower case too.
const NETWORK: [&str; 7] = [
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
];
const SECRET_WORDS: [&str; 9] =
    ["APIKEY", "AUTH", "CREDENTIALS", "KEY", "PASS", "PASSWORD", "PAT", "SECRET", "TOKEN"];
/// A run of letters and digits counts as a token if it is this long and has a digit.
const SHORTEST_TOKEN: usize = 20;

/// Whether an install decides this variable by rules of its own.
pub fn is_managed(name: &str) -> bool {
    name == IDE_NAME || SERVICE_VARIABLES.contains(&name) || FOLDER_VARIABLES.contains(&name)
}

pub fn is_network(name: &str) -> bool {
    NETWORK.iter().any(|it| it.eq_ignore_ascii_case(name))
}

pub fn is_secret(name: &str, value: &str) -> bool {
    let has_secret_name = name.to_uppercase().split('_').any(|word| SECRET_WORDS.contains(&word));
    looks_secret(value) || (has_secret_name && !is_placeholder(value))
}

pub fn looks_secret(text: &str) -> bool {
    let is_token = |run: &str| run.len() >= SHORTEST_TOKEN && run.contains(char::is_numeric);
    let has_token = text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token);
    redact::may_hold_credentials(text)
        || secrets::in_bytes(text.as_bytes()).is_some()
        || (has_token && !text.contains("://") && !is_absolute(text))
}

/// Whether this has no place in a file that is committed.
pub fn is_personal(name: &str, value: &str) -> bool {
    is_secret(name, value) || is_absolute(value) || (is_network(name) && !is_placeholder(value))
}

/// On any system, since a teammate may have written it.
pub fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'\\' | b'/', ..])
}
