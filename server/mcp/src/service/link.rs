//! Links this installation to an account with a device code.

use std::time::Duration;

use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::{Api, Credentials, reply::not_the_api, shaped};
use crate::{Failure, Json, Result, json::given, private_files, settings::CredentialSource};

#[derive(Serialize, Deserialize)]
pub(crate) struct LinkStatus {
    status: String,
    #[serde(flatten)]
    pub account: Map<String, Value>,
}

impl LinkStatus {
    pub fn is_approved(&self) -> bool {
        self.status == "approved"
    }
}

/// Kept on disk, because a new code would cancel the one that another window is showing.
#[derive(Serialize, Deserialize)]
struct Code {
    user_code: String,
    username: Option<String>,
    expires_at: i64,
    interval: f64,
}

impl Code {
    fn seconds_left(&self) -> i64 {
        self.expires_at.saturating_sub(chrono::Utc::now().timestamp())
    }
}

impl Api<'_> {
    pub async fn link_status(self) -> Result<LinkStatus> {
        let credentials = self.credentials().await?;
        let reply = self.get(&["installs", &credentials.install_id, "link-status"]).await;
        let status: Result<LinkStatus> = reply.and_then(|reply| shaped(&reply));
        if status.as_ref().err().is_none_or(|failure| failure.is("not_linked")) {
            let linked = status.as_ref().is_ok_and(LinkStatus::is_approved);
            self.service.identity.remember_link(&credentials, linked);
        }
        status
    }

    /// The approved status, or a code to approve.
    pub async fn link(self, username: Option<String>) -> Result<Value> {
        self.service.identity.set_aside_unusable().await?;
        let mut credentials = self.credentials().await?;
        match self.link_status().await {
            Ok(status) if status.is_approved() => return Ok(json!(status)),
            Ok(_) => {}
            Err(failure) if failure.is("not_linked") && self.require_stored_identity().is_ok() => {
                let lock = self.service.identity.lock().await?;
                self.service.identity.retire(&credentials)?;
                drop(lock);
                credentials = self.credentials().await?;
            }
            Err(failure) => return Err(failure),
        }
        let wanted = |code: &Code| username.is_none() || code.username == username;
        let code = match self.saved_code(&credentials) {
            Some(code) if code.seconds_left() > 30 && wanted(&code) => code,
            _ => self.new_code(&credentials, username).await?,
        };
        let pending = json!({
            "status": "pending",
            "user_code": code.user_code,
            // The address that the service sends has named a host without that page.
            "verification_url": self.service.settings.issuer.join(&["link"])?.as_str(),
            "expires_in": code.seconds_left(),
            "interval": code.interval.ceil() as u64,
            "notice": self.service.identity.take_notice(),
        });
        Ok(given(&pending).into())
    }

    /// The status once it is approved, the code has expired, or `patience` has run out.
    pub async fn await_approval(self, patience: Duration) -> Result<Value> {
        let give_up = Instant::now() + patience;
        loop {
            let status = self.link_status().await?;
            if status.is_approved() {
                return Ok(json!(status));
            }
            let Some(code) = self.saved_code(&*self.credentials().await?) else {
                let next = "No code is waiting for approval. Call zm_link to get one.";
                return Ok(json!({ "status": status.status, "next": next }));
            };
            if code.seconds_left() <= 0 {
                return Ok(json!({ "status": "expired", "next": "Call zm_link for a new code." }));
            }
            if Instant::now() >= give_up {
                return Ok(json!(status));
            }
            let pause = Duration::from_secs_f64(code.interval.clamp(0.2, 30.0));
            tokio::time::sleep_until(give_up.min(Instant::now() + pause)).await;
        }
    }

    /// Deletes the identity, and says whether the service has revoked it.
    pub async fn unlink(self, local_only: bool) -> Result<bool> {
        let identity = &self.service.identity;
        self.require_stored_identity()?;
        if local_only {
            identity.set_aside_unusable().await?;
        }
        let Some(credentials) = identity.current()? else { return Ok(false) };
        if !local_only {
            let route = ["installs", &credentials.install_id, "unlink"];
            if let Err(mut failure) =
                self.write(Method::POST, &route, None).await.and_then(check_revoked)
                && !failure.is("not_linked")
            {
                failure.message += " The identity was kept. To delete it without revoking it, call \
                                    zm_unlink with local_only, or run `zeromind unlink --local-only`.";
                return Err(failure);
            }
        }
        let _lock = identity.lock().await?;
        identity.delete(&credentials)?;
        Ok(!local_only)
    }

    pub(super) fn require_stored_identity(self) -> Result<()> {
        let source = match self.service.settings.credentials {
            CredentialSource::Stored => return Ok(()),
            CredentialSource::Embedded(_) => "the embedded local stack",
            CredentialSource::Environment(_) => "ZEROMIND_INSTALL_ID and ZEROMIND_INSTALL_SECRET",
        };
        let message = format!("The identity comes from {source}, so it cannot be changed here.");
        Err(Failure::new("fixed_identity", message))
    }

    fn saved_code(self, credentials: &Credentials) -> Option<Code> {
        private_files::read_json(&self.service.identity.cache_file(credentials, "code"))
    }

    async fn new_code(self, credentials: &Credentials, username: Option<String>) -> Result<Code> {
        let route = ["installs", &credentials.install_id, "link-codes"];
        let reply = self.post(&route, given(&json!({ "suggested_username": username }))).await?;
        let reply: Value = shaped(&reply)?;
        let user_code = reply["user_code"].as_str().ok_or_else(|| not_the_api("without a code"))?;
        let lifetime = reply["expires_in"].as_i64().unwrap_or(600);
        let code = Code {
            user_code: user_code.to_owned(),
            username,
            expires_at: chrono::Utc::now().timestamp().saturating_add(lifetime),
            interval: reply["interval"].as_f64().unwrap_or(5.0),
        };
        // Without the file the code still works; it is only not offered again.
        let _ = private_files::write_json(
            &self.service.identity.cache_file(credentials, "code"),
            &code,
        );
        Ok(code)
    }
}

/// A gateway may report its own error under a status that means success.
fn check_revoked(reply: Json) -> Result<()> {
    let reply: Map<String, Value> = shaped(&reply)?;
    let is_refusal = reply.contains_key("error") || reply.get("ok").is_some_and(|ok| ok != true);
    if is_refusal { Err(not_the_api("without confirming the revocation")) } else { Ok(()) }
}
