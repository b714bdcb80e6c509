//! HTTP clients that honour the user's proxy and certificate authorities.

use std::{error::Error, fs, io, sync::OnceLock, time::Duration};

use reqwest::{
    Certificate, Client, ClientBuilder,
    header::{HeaderMap, HeaderValue},
    redirect::Policy,
};
use url::Url;
use zeromind_common::{Environment, loopback};

use crate::base::{Failure, Kind, Result, failure};

const CLIENT_LABEL: &str = concat!("zeromind-plugin/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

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
        let client = http_client(&self.target, |builder| builder)?;
        Ok(self.client.get_or_init(|| client))
    }
}

/// A client of `target` alone, which follows no redirect.
pub fn http_client(
    target: &Url,
    adjust: impl FnOnce(ClientBuilder) -> ClientBuilder,
) -> Result<Client> {
    adjust(client_builder(target)?).build().map_err(|error| {
        // The verifier has no type for this error.
        if !root_cause(&error).contains("No CA certificates") {
            return unreachable(target, &error);
        }
        failure!(
            UntrustedCertificate,
            "This system has no certificate authorities, so no HTTPS address can be trusted.",
            "Install its ca-certificates package, or name a PEM file of them in SSL_CERT_FILE."
        )
    })
}

fn client_builder(target: &Url) -> Result<ClientBuilder> {
    // This fails only when an earlier client has installed it.
    #[allow(deprecated, reason = "ring builds on every target with a C compiler alone")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let mut headers = HeaderMap::new();
    headers.insert("x-zeromind-client", HeaderValue::from_static(CLIENT_LABEL));
    let mut builder = Client::builder()
        .user_agent(CLIENT_LABEL)
        .default_headers(headers)
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(Policy::none())
        // A websocket upgrade fails over HTTP/2.
        .http1_only();
    if target.host_str().is_some_and(loopback::is_loopback) {
        // A write must not go out on a connection just as the local stack closes it for being idle.
        builder = builder.no_proxy().pool_idle_timeout(loopback::HEADER_TIMEOUT / 2);
    }
    Ok(match target.scheme() {
        "https" => builder.tls_certs_merge(private_authorities()?),
        _ => builder.tls_certs_only([]),
    })
}

/// A request that never left this machine, or never got a connection.
pub(crate) fn unreachable(target: &Url, error: &reqwest::Error) -> Failure {
    let (origin, cause) = (target.origin().ascii_serialization(), root_cause(error));
    if is_about_certificate(error) {
        let remedy = "If a proxy inspects TLS, name its authority's PEM file in SSL_CERT_FILE, in \
                      the env of this server's entry.";
        return failure!(UntrustedCertificate, "Cannot trust {origin}: {cause}.", "{remedy}");
    }
    Failure::new(Kind::Unreachable, format!("Cannot reach {origin}: {cause}."))
        .advise("Check the network, HTTPS_PROXY and ZEROMIND_ISSUER, then try again.")
}

pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn is_about_certificate(error: &(dyn Error + 'static)) -> bool {
    // `source` skips the error that an `io::Error` wraps.
    let wrapped = error.downcast_ref().and_then(io::Error::get_ref).map(|it| it as &dyn Error);
    matches!(error.downcast_ref(), Some(rustls::Error::InvalidCertificate(_)))
        || wrapped.or(error.source()).is_some_and(is_about_certificate)
}

fn private_authorities() -> Result<Vec<Certificate>> {
    let mut authorities = Vec::new();
    for name in ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"] {
        let Some(path) = Environment::of_process().path(name)? else { continue };
        let file = path.display();
        let unusable = |cause| {
            failure!(InvalidSetting, "{name} names {file}: {cause}.", "Correct it, or unset it.")
        };
        let pem = fs::read(&path).map_err(|error| unusable(error.to_string()))?;
        let bundle = Certificate::from_pem_bundle(&pem);
        authorities.extend(bundle.map_err(|error| unusable(root_cause(&error)))?);
    }
    Ok(authorities)
}
