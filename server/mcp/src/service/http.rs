//! HTTP clients that honour the user's proxy and certificate authorities.

use std::{error::Error, fs, sync::OnceLock, time::Duration};

use reqwest::{
    Certificate, Client,
    header::{HeaderMap, HeaderValue},
    redirect::Policy,
};
use url::{Host, Url};
use zeromind_common::{Environment, loopback};

use crate::{Failure, Result};

const CLIENT_LABEL: &str = concat!("zeromind-plugin/", env!("CARGO_PKG_VERSION"));
const CONNECT_DEADLINE: Duration = Duration::from_secs(10);

/// Built on first use, since loading the system's certificates is slower than our whole start.
pub(crate) struct LazyClient {
    target: Url,
    client: OnceLock<Client>,
}

impl LazyClient {
    pub fn new(target: Url) -> Self {
        Self { target, client: OnceLock::new() }
    }

    pub fn get(&self) -> Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let client = client_for(&self.target)?;
        Ok(self.client.get_or_init(|| client))
    }
}

/// A client for `target` alone. It follows no redirect.
pub fn client_for(target: &Url) -> Result<Client> {
    #[allow(deprecated, reason = "ring builds on every target with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut headers = HeaderMap::new();
    headers.insert("x-zeromind-client", HeaderValue::from_static(CLIENT_LABEL));
    let mut builder = Client::builder()
        .user_agent(CLIENT_LABEL)
        .default_headers(headers)
        .connect_timeout(CONNECT_DEADLINE)
        .redirect(Policy::none())
        // A websocket upgrade fails over HTTP/2.
        .http1_only();
    if is_loopback(target) {
        // A write must not go out on a connection just as the local stack closes it for being idle.
        builder = builder.no_proxy().pool_idle_timeout(loopback::HEADER_TIMEOUT / 2);
    }
    builder = match target.scheme() {
        "https" => builder.tls_certs_merge(private_authorities()?),
        _ => builder.tls_certs_only([]),
    };
    builder.build().map_err(|error| unreachable(target, &error))
}

/// A request that never left this machine, or never got a connection.
pub(crate) fn unreachable(target: &Url, error: &reqwest::Error) -> Failure {
    let (origin, cause) = (target.origin().ascii_serialization(), root_cause(error));
    if cause.contains("certificate") {
        let advice = "If a proxy inspects TLS, name its authority's PEM file in SSL_CERT_FILE, in \
                      the env of this server's entry.";
        return Failure::new(
            "untrusted_certificate",
            format!("Cannot trust {origin}: {cause}. {advice}"),
        );
    }
    let advice = "Check the network, HTTPS_PROXY and ZEROMIND_ISSUER, then try again.";
    Failure::new("unreachable", format!("Cannot reach {origin}: {cause}. {advice}"))
}

pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn private_authorities() -> Result<Vec<Certificate>> {
    let mut authorities = Vec::new();
    for name in ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"] {
        let Some(path) = Environment::of_process().path(name)? else { continue };
        let unusable = |cause: String| {
            let message =
                format!("{name} names {}: {cause}. Correct it, or unset it.", path.display());
            Failure::new("invalid_setting", message)
        };
        let pem = fs::read(&path).map_err(|error| unusable(error.to_string()))?;
        authorities
            .extend(Certificate::from_pem_bundle(&pem).map_err(|it| unusable(root_cause(&it)))?);
    }
    Ok(authorities)
}
