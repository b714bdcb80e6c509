//! The account that this installation is linked to, and the dialogue that links it.

use std::{
    io::{self, IsTerminal},
    sync::Arc,
};

use anyhow::{anyhow, bail};
use console::style;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use zeromind_mcp::{Session, open_in_browser};

use crate::{
    backend,
    report::{self, printable},
};

pub const LINK_LATER: &str = "Run `zeromind link` to link your account.";
const POLL_MS: u64 = 30_000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// `None` when the service could not be asked.
    pub linked: Option<bool>,
    pub install_id: Option<String>,
    #[serde(flatten)]
    pub account: Account,
    pub cause: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    user_id: Option<Value>,
    username: Option<String>,
    display_name: Option<String>,
}

impl Link {
    pub fn unknown(error: &anyhow::Error) -> Self {
        Self { cause: Some(format!("{error:#}")), ..Self::default() }
    }
}

impl Account {
    pub fn name(&self) -> String {
        printable(&match (&self.display_name, &self.username) {
            (Some(name), Some(handle)) if name != handle => format!("{name} (@{handle})"),
            (_, Some(handle)) => format!("@{handle}"),
            (Some(name), None) => name.clone(),
            (None, None) => "your account".into(),
        })
    }

    pub fn print_linked(&self) {
        report::success(format_args!("Linked to {}", self.name()));
    }
}

#[derive(Deserialize)]
struct Code {
    user_code: String,
    verification_url: String,
}

/// Asks the service only if there is an identity, since asking would register one.
pub async fn current(session: &Arc<Session>) -> anyhow::Result<Link> {
    if !session.has_identity() {
        return Ok(Link { linked: Some(false), ..Link::default() });
    }
    Ok(serde_json::from_value(call(session, "auth_status", json!({})).await?)?)
}

/// Shows a code and waits for its approval, unless this installation is linked already.
pub async fn link(session: &Arc<Session>, username: Option<&str>) -> anyhow::Result<()> {
    let spinner = report::spinner("Asking for a code");
    let mut state = call(session, "zm_link", json!({ "username": username })).await?;
    drop(spinner);
    if state["status"] != "approved" {
        show(serde_json::from_value(state)?).await;
        state = approval(session).await?;
    }
    Account::deserialize(state)?.print_linked();
    Ok(())
}

async fn show(Code { user_code, verification_url: url }: Code) {
    println!("  Open   {}", style(printable(&url)).underlined());
    println!("  Enter  {}", style(printable(&user_code)).cyan().bold());
    if io::stderr().is_terminal() && open_in_browser(&url).await.is_err() {
        eprintln!("  No browser opened here; one on any other device will do.");
    }
}

async fn approval(session: &Arc<Session>) -> anyhow::Result<Value> {
    let _spinner = report::spinner("Waiting for your approval (Ctrl-C to link later)");
    loop {
        let state = call(session, "zm_link_poll", json!({ "wait_ms": POLL_MS })).await?;
        if state["status"] == "approved" {
            return Ok(state);
        }
        // The tool names a next step when there is nothing left to wait for.
        if state["next"].is_string() {
            bail!("The code expired before it was approved. Run `zeromind link` for a new one.");
        }
    }
}

/// Calls a tool, whose error may quote the service.
pub async fn call(session: &Arc<Session>, tool: &str, input: Value) -> anyhow::Result<Value> {
    let answer = backend::call(session, tool, input).await;
    answer.map_err(|error| anyhow!(printable(&format!("{error:#}"))))
}
