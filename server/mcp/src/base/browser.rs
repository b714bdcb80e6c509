//! Opens an address in the user's browser, never through a shell.

use std::{
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use zeromind_common::child;

use super::{Result, failure, variable};

/// An opener that is still running after this long is the browser itself.
const OPENER_TIMEOUT: Duration = Duration::from_millis(1500);

pub async fn open_in_browser(url: &str) -> Result<()> {
    let openers =
        variable("BROWSER").map_or_else(|| open::commands(url), |it| vec![chosen(it, url)]);
    let mut cause = None;
    for opener in openers {
        match run(opener).await {
            Ok(()) => return Ok(()),
            Err(failed) => cause = cause.or(Some(failed)),
        }
    }
    let cause = cause.unwrap_or_default();
    let failure = failure!(
        BrowserFailed,
        "No browser could be opened ({cause}).",
        "Ask the user to open {url}"
    );
    Err(failure.with("url", url))
}

/// `BROWSER` is a program, perhaps with arguments, where `%s` stands for the address.
fn chosen(browser: &str, url: &str) -> Command {
    let is_one_path = Path::new(browser).is_file();
    let mut words = browser.split(|c: char| c == ' ' && !is_one_path).filter(|it| !it.is_empty());
    let mut command = child::command(words.next().unwrap_or(browser));
    command.args(words.map(|word| word.replace("%s", url)));
    if !browser.contains("%s") {
        command.arg(url);
    }
    command
}

async fn run(opener: Command) -> Result<(), String> {
    let program = opener.get_program().display().to_string();
    let mut opener = tokio::process::Command::from(child::without_secrets(opener));
    opener.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    match tokio::time::timeout(OPENER_TIMEOUT, opener.status()).await {
        Ok(Err(error)) => Err(format!("{program}: {error}")),
        Ok(Ok(status)) if !status.success() => Err(format!("{program}: {status}")),
        _ => Ok(()),
    }
}
