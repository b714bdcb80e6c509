//! The names under which programs keep secrets.

use std::path::Path;

use super::Reason;

const VERSION_CONTROL: &[&str] = &[".git", ".hg", ".svn", ".jj", ".bzr"];

/// Each also stands for its copies, such as `.env.local` and `id_rsa.bak`.
#[rustfmt::skip]
const CREDENTIALS: &[&str] = &[
    // Folders of keys and logins.
    ".aws", ".azure", ".docker", ".gnupg", ".kube", ".password-store", ".ssh",
    // Logins.
    ".boto", ".credentials.json", ".git-credentials", ".htpasswd", ".my.cnf", ".netrc", ".npmrc",
    ".pgpass", ".pypirc", ".s3cfg", ".vault-token", ".yarnrc", "_netrc", "auth.json",
    "client_secret", "client_secrets", "credentials.json", "credentials.toml",
    "export_credentials.cfg", "keystore.properties", "kubeconfig", "local.settings.json",
    "pgpass.conf", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", "token.json",
    // SSH keys.
    "id_dsa", "id_ecdsa", "id_ed25519", "id_rsa",
    // Variables, and the shell's files that export them.
    ".bash_history", ".bash_profile", ".bashrc", ".dev.vars", ".env", ".envrc", ".profile",
    ".zprofile", ".zsh_history", ".zshenv", ".zshrc", "env.development", "env.local",
    "env.production", "env.staging",
    // MCP configs, which hold other servers' keys.
    ".claude.json", ".mcp.json", ".aider.conf.yml", ".crush.json", "claude_desktop_config.json",
    "cline_mcp_settings.json", "crush.json", "kilo.json", "kilo.jsonc", "mcp.json",
    "mcp-config.json", "mcp_config.json", "mcp_settings.json", "opencode.json", "opencode.jsonc",
];

#[rustfmt::skip]
const CREDENTIAL_ENDINGS: &[&str] = &[
    ".env", ".git-credentials", ".jks", ".kdbx", ".keystore", ".netrc", ".npmrc", ".p12", ".pfx",
    ".ppk", ".tfstate", ".tfvars",
];

/// What editors and file managers add to the name of a copy, besides digits and punctuation.
const COPY_WORDS: &[&str] = &["backup", "bak", "copy", "local", "old", "orig", "save", "swp"];

/// The folders of a project in which coding agents and editors keep their settings.
#[rustfmt::skip]
const HARNESS_FOLDERS: &[&str] = &[
    ".amp", ".claude", ".codex", ".continue", ".cursor", ".devin", ".factory", ".gemini", ".kilo",
    ".opencode", ".qwen", ".roo", ".vscode", ".zed",
];

#[rustfmt::skip]
const SETTINGS_EXTENSIONS: &[&str] = &[
    "cfg", "conf", "db", "ini", "json", "json5", "jsonc", "properties", "sqlite", "toml", "xml",
    "yaml", "yml",
];

/// Why a file or folder of this name stays behind even when it is asked for.
pub(super) fn secret(name: &str) -> Option<Reason> {
    let name = name.to_lowercase();
    let is_copy_of = |known: &&str| {
        name.strip_prefix(known).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    };
    // Each of `CREDENTIAL_ENDINGS` starts with a dot, so only those places are tried.
    let dots: Vec<_> = name.rmatch_indices('.').map(|(place, _)| place).collect();
    let has_ending = |ending: &&str| {
        dots.iter().find_map(|dot| name[*dot..].strip_prefix(ending)).is_some_and(|rest| {
            let mut words = rest.split(|c: char| !c.is_alphabetic());
            words.all(|word| word.is_empty() || COPY_WORDS.contains(&word))
        })
    };
    if VERSION_CONTROL.contains(&name.as_str()) {
        return Some(Reason::VersionControl);
    }
    let is_secret = CREDENTIALS.iter().any(is_copy_of) || CREDENTIAL_ENDINGS.iter().any(has_ending);
    is_secret.then_some(Reason::Credentials)
}

pub(super) fn is_harness_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_among(name, HARNESS_FOLDERS))
}

/// Whether a path from the home folder leads into a working copy that a harness keeps there.
pub(super) fn is_in_working_copy(below_home: &Path) -> bool {
    let mut parts = below_home.iter();
    let (Some(harness), Some(folder)) = (parts.next(), parts.next()) else { return false };
    // Each of openClaw's profiles has a folder, such as `.openclaw-work`.
    let is_openclaws = harness.as_encoded_bytes().starts_with(b".openclaw");
    (is_openclaws && folder == "workspace")
        || (is_among(harness, HARNESS_FOLDERS) && folder == "worktrees")
}

pub(super) fn is_settings_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| is_among(extension, SETTINGS_EXTENSIONS))
        || path.file_name().is_some_and(|name| is_among(name, &["config", "credentials", "token"]))
}

fn is_among(name: &std::ffi::OsStr, known: &[&str]) -> bool {
    known.iter().any(|known| name.eq_ignore_ascii_case(known))
}
