//! Anonymous downloads, through the user's proxy and certificate authorities.

use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use indicatif::ProgressBar;
use reqwest::{Response, StatusCode, Url, header::LOCATION};
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use zeromind_common::capped;

use super::NETWORK_TIMEOUT;
use crate::runtime::block_on;

const MAX_REDIRECTS: usize = 10;
const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_ARCHIVE_BYTES: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
#[error("{origin} answered {status}")]
struct Refused {
    origin: String,
    status: StatusCode,
}

pub fn is_not_found(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|it: &Refused| it.status == StatusCode::NOT_FOUND)
}

pub fn json<T: DeserializeOwned>(address: &str, limit: Duration) -> anyhow::Result<T> {
    let text = text(address, limit)?;
    serde_json::from_str(&text).map_err(|_| anyhow!("the answer does not describe a release"))
}

pub fn text(address: &str, limit: Duration) -> anyhow::Result<String> {
    let body = async { read(get(address).await?, MAX_TEXT_BYTES, &ProgressBar::hidden()).await };
    let body = block_on(async { timeout(limit, body).await.context("no answer came")? })?;
    Ok(String::from_utf8_lossy(&body).into())
}

/// Takes as long as it needs, provided that it does not stall.
pub fn archive(address: &str, progress: &ProgressBar) -> anyhow::Result<Vec<u8>> {
    block_on(async { read(get(address).await?, MAX_ARCHIVE_BYTES, progress).await })
}

/// Each hop gets its own client, since the choice of proxy and authorities depends on the address.
async fn get(address: &str) -> anyhow::Result<Response> {
    let mut url = Url::parse(address).context("the source's address is not a URL")?;
    for _ in 0..=MAX_REDIRECTS {
        // Either would be sent as a credential. Only an address that cannot have one refuses this.
        url.set_username("").and(url.set_password(None)).ok();
        let origin = url.origin().ascii_serialization();
        // Some mirrors label a .tar.gz as gzip-encoded, and its checksum is of the packed bytes.
        let client =
            zeromind_mcp::http_client(&url, |it| it.no_gzip().read_timeout(NETWORK_TIMEOUT))?;
        let response = client.get(url.clone()).send().await;
        let response = response.map_err(|it| anyhow!("cannot reach {origin}: {}", cause(it)))?;
        let status = response.status();
        let Some(next) = response.headers().get(LOCATION).filter(|_| status.is_redirection())
        else {
            ensure!(status.is_success(), Refused { origin, status });
            return Ok(response);
        };
        let next = url.join(next.to_str()?)?;
        ensure!(
            next.scheme() == "https" || url.scheme() == "http",
            "{origin} redirected to an address that is not HTTPS"
        );
        url = next;
    }
    bail!("there were more than {MAX_REDIRECTS} redirects")
}

async fn read(mut response: Response, limit: usize, bar: &ProgressBar) -> anyhow::Result<Vec<u8>> {
    bar.set_length(response.content_length().unwrap_or_default());
    let body = capped::body(&mut response, limit, |bytes| bar.set_position(bytes as u64)).await;
    let body = body.map_err(|error| anyhow!("the download was cut off: {}", cause(error)))?;
    ensure!(body.len() <= limit, "the download is over {} MiB", limit >> 20);
    Ok(body)
}

/// Without the address, whose path or query may hold a token.
fn cause(error: reqwest::Error) -> String {
    anyhow!(error.without_url()).root_cause().to_string()
}
