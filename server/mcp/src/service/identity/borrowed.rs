//! The identities of the TypeScript package and of the desktop engine. We use them, and never
//! change or revoke them.

use std::path::{Path, PathBuf};
use zeromind_common::HOSTED_ISSUER;

use zeromind_common::capped;

use super::identity_fields;
use crate::base::{Credentials, Settings, origin::Origin};

/// The preferred one first.
const FILES: [&str; 2] = ["cli-agent.json", "session.json"];
const SECRET_PREFIX: &str = "ins_sec_";

pub(super) fn paths(settings: &Settings) -> [PathBuf; 2] {
    FILES.map(|name| settings.zero_config_dir.join(name))
}

/// Nothing unless the file holds a secret for our issuer. It is not ours to report as broken.
pub(super) fn read(path: &Path, settings: &Settings) -> Option<Credentials> {
    let fields = identity_fields(&String::from_utf8_lossy(&capped::file(path, 1).ok()?));
    let text = |name: &str| fields.get(name)?.as_str().filter(|it| !it.is_empty());
    let issuer = Origin::parse(text("issuer").unwrap_or(HOSTED_ISSUER))?;
    let token = text("session_token").filter(|it| it.starts_with(SECRET_PREFIX));
    let credentials = Credentials {
        install_id: text("install_id").unwrap_or_default().into(),
        install_secret: text("install_secret").or(token)?.into(),
    };
    (issuer.as_str() == settings.issuer() && credentials.are_usable_without_id())
        .then_some(credentials)
}
