//! The account that this installation is linked to, and the dialogue that links it.

use std::{
    io::{self, IsTerminal},
    time::Duration,
};

use anyhow::{anyhow, bail};
use console::style;
use zeromind_mcp::{Account, Failure, LinkState, Linking, Server, open_in_browser};

use crate::report::{self, printable};

pub const LINK_LATER: &str = "Run `zeromind link` to link your account.";

pub fn name(account: &Account) -> String {
    printable(&match (&account.display_name, &account.username) {
        (Some(name), Some(handle)) if name != handle => format!("{name} (@{handle})"),
        (_, Some(handle)) => format!("@{handle}"),
        (Some(name), None) => name.clone(),
        (None, None) => "your account".into(),
    })
}

pub fn print_linked(account: &Account) {
    report::success(format_args!("Linked to {}", name(account)));
}

/// Asks the service only if there is an identity, since asking would register one.
pub async fn current(server: &Server) -> LinkState {
    if !server.has_identity() {
        return LinkState { linked: Some(false), ..LinkState::default() };
    }
    server.api("auth_status").link_state().await
}

/// Shows a code and waits for its approval, unless this installation is linked already.
pub async fn link(
    server: &Server,
    username: Option<String>,
    opens_browser: bool,
) -> anyhow::Result<()> {
    let mut spinner = report::spinner("Asking for a code");
    let mut linking = server.api("zm_link").link(username).await;
    loop {
        match linking.map_err(on_one_line)? {
            Linking::Status(status) if status.is_approved() => {
                drop(spinner);
                print_linked(&status.account());
                learn_tools(server).await;
                return Ok(());
            }
            Linking::Status(_) => {}
            Linking::Code { user_code, verification_url, .. } => {
                drop(spinner);
                show(&user_code, &verification_url, opens_browser).await;
                spinner = report::spinner("Waiting for your approval (Ctrl-C to link later)");
            }
            Linking::Over { status, .. } if !["expired", "pending"].contains(&&*status) => {
                bail!(
                    "The link was not approved: the service says {:?}. Run `zeromind link` to try again.",
                    printable(&status)
                )
            }
            Linking::Over { .. } => {
                bail!("The code expired before it was approved. Run `zeromind link` for a new one.")
            }
        }
        linking = server.api("zm_link_poll").await_approval(Duration::from_secs(30)).await;
    }
}

/// Keeps the service's catalogue, so that an agent's first listing has its tools. If it does not
/// come, the agent's first call asks again.
pub async fn learn_tools(server: &Server) {
    tokio::time::timeout(Duration::from_secs(5), server.survey_service()).await.ok();
}

async fn show(code: &str, url: &str, opens_browser: bool) {
    println!("  Open   {}", style(printable(url)).underlined());
    println!("  Enter  {}", style(printable(code)).cyan().bold());
    if opens_browser && io::stderr().is_terminal() && open_in_browser(url).await.is_err() {
        eprintln!("  No browser opened here; one on any other device will do.");
    }
}

/// A failure may quote the service.
pub fn on_one_line(failure: Failure) -> anyhow::Error {
    anyhow!(printable(&failure.to_string()))
}
