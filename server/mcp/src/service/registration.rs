//! Registers this installation the first time that it needs the service.

use std::sync::Arc;

use ed25519_dalek::{
    SigningKey,
    pkcs8::{EncodePrivateKey, EncodePublicKey, KeypairBytes, spki::der::pem::LineEnding},
};
use reqwest::Method;
use serde_json::json;

use super::reply::{self, RestRequest};
use super::{Api, shaped};
use crate::base::{Credentials, Ran, Result, failure, without_nulls};

impl Api<'_> {
    pub(crate) async fn credentials(self) -> Result<Arc<Credentials>> {
        let identity = &self.service.identity;
        if let Some(credentials) = identity.for_request().await? {
            return Ok(credentials);
        }
        // Windows that start together register once: the service allows ten an hour.
        let _lock = identity.lock().await?;
        if let Some(credentials) = identity.current()? {
            return Ok(credentials);
        }
        let (private_key, public_key) = key_pair().map_err(|error| {
            failure!(RegistrationFailed, "Cannot make a key: {error}.", "Try again.")
        })?;
        let body = json!({ "install_name": self.harness, "public_key": public_key });
        let url = self.url(&["installs", "register"])?;
        let request = RestRequest { method: Method::POST, url, body: Some(body) };
        let registering = async {
            let credentials: Credentials = shaped(&self.exchange(&request, None).await?)?;
            let unusable = || reply::not_the_api("a registration without an identity");
            Some(credentials).filter(Credentials::are_usable).ok_or_else(unusable)
        };
        // Whatever became of the registration, the request that needed it has not been sent.
        let credentials = registering.await.map_err(|failure| failure.having_run(Ran::No))?;
        let created_at = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, true);
        let rest = json!({ "private_key": private_key, "install_name": self.harness, "created_at": created_at });
        identity.store(credentials.clone(), without_nulls(&rest)).await?;
        Ok(Arc::new(credentials))
    }
}

/// An ed25519 pair, as PKCS#8 and SPKI in PEM.
fn key_pair() -> Result<(String, String), Box<dyn std::error::Error>> {
    let mut secret_key = [0; 32];
    getrandom::fill(&mut secret_key)?;
    let public = SigningKey::from_bytes(&secret_key).verifying_key();
    // With the public half inside, the file would be PKCS#8 v2, which OpenSSL cannot read.
    let private = KeypairBytes { secret_key, public_key: None }.to_pkcs8_pem(LineEnding::LF)?;
    Ok((private.to_string(), public.to_public_key_pem(LineEnding::LF)?))
}
