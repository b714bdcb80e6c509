//! `zeromind whoami`: the linked account, as JSON.

use std::process::ExitCode;

use anyhow::ensure;
use serde_json::json;

use crate::account::LINK_LATER;
use crate::backend::Backend;
use crate::one_call::{self, DestinationFlags, OneCall};
use crate::report::print_data;

pub fn run() -> anyhow::Result<ExitCode> {
    // Asking would register an install.
    ensure!(
        Backend::default().run(async |server| Ok(server.has_identity()))?,
        "Not linked. {LINK_LATER}"
    );
    OneCall::new("zeromind.profile", json!({})).run(DestinationFlags::HOSTED, |outcome| {
        let profile = one_call::objects(&outcome).pop().unwrap_or_default();
        outcome?;
        let user = profile.get("user").unwrap_or(&profile);
        let id = user.get("id").or(user.get("user_id"));
        print_data(json!({ "id": id, "username": user["username"], "is_agent": user["is_agent"], "scopes": profile["scopes"] }));
        Ok(ExitCode::SUCCESS)
    })
}
