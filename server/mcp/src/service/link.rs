//! Links this installation to an account with a device code.

use std::time::Duration;

use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::{
    Api,
    reply::{RestRequest, not_the_api},
    shaped,
};
use crate::base::{
    CredentialSource, Credentials, Failure, Json, Kind, Result, disk, fail, without_nulls,
};
use zeromind_common::{OrLog, files};

const APPROVED: &str = "approved";
const PENDING: &str = "pending";

/// The service's answer, with all its fields.
#[derive(Serialize, Deserialize)]
pub struct LinkStatus {
    status: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl LinkStatus {
    pub fn is_approved(&self) -> bool {
        self.status == APPROVED
    }

    pub fn account(&self) -> Account {
        Account::deserialize(&self.rest).unwrap_or_default()
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub user_id: Option<Value>,
    pub username: Option<String>,
    pub display_name: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LinkState {
    /// `None` when the service could not be asked.
    pub linked: Option<bool>,
    pub install_id: Option<String>,
    pub account: Account,
    pub failure: Option<Failure>,
}

/// How far linking has come. Its JSON is what the tools answer.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Linking {
    /// Approved, or still waiting for that.
    Status(LinkStatus),
    /// A code for the user to approve.
    Code {
        status: &'static str,
        user_code: String,
        verification_url: String,
        expires_in: i64,
        interval: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        notice: Option<String>,
    },
    /// No code is left to wait for.
    Over { status: String, next: &'static str },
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
    /// Registers this installation if it has no identity yet.
    pub async fn link_state(self) -> LinkState {
        let status = self.link_status().await;
        let identity = self.service.identity.current().ok().flatten();
        let is_refused = |failure: &Failure| failure.is(Kind::NotLinked).then_some(false);
        LinkState {
            linked: status.as_ref().map_or_else(is_refused, |it| Some(it.is_approved())),
            install_id: identity.and_then(|it| it.id().map(str::to_owned)),
            account: status.as_ref().map(LinkStatus::account).unwrap_or_default(),
            failure: status.err(),
        }
    }

    /// An identity that turns out not to be linked makes way for the next that we may use.
    async fn link_status(self) -> Result<LinkStatus> {
        let identity = &self.service.identity;
        loop {
            let credentials = self.credentials().await?;
            let status = self.link_status_of(&credentials).await;
            if status.as_ref().is_err_and(|failure| !failure.is(Kind::NotLinked)) {
                return status;
            }
            let linked = status.as_ref().is_ok_and(LinkStatus::is_approved);
            identity.remember_link(&credentials, linked).await;
            if linked || !identity.could_borrow() || identity.is_current(&credentials) {
                return status;
            }
        }
    }

    pub(super) async fn link_status_of(self, credentials: &Credentials) -> Result<LinkStatus> {
        let route = credentials.id().map_or(vec!["me"], |id| vec!["installs", id, "link-status"]);
        let request = RestRequest { method: Method::GET, url: self.url(&route)?, body: None };
        let reply = self.exchange(&request, Some(credentials)).await?;
        if credentials.id().is_some() {
            return shaped(&reply);
        }
        // Only a linked install has an account to show.
        let reply: Value = shaped(&reply)?;
        let user = reply.get("user").unwrap_or(&reply);
        let id = user
            .get("id")
            .or(user.get("user_id"))
            .ok_or_else(|| not_the_api("without an account"))?;
        let account = json!({ "user_id": id, "username": user["username"], "display_name": user["display_name"] });
        Ok(LinkStatus { status: APPROVED.into(), rest: without_nulls(&account) })
    }

    /// After a refusal of `used`: whether the service confirms it, and another identity is at hand.
    pub(super) async fn finds_other_identity(self, refusal: &Failure, used: &Credentials) -> bool {
        let identity = &self.service.identity;
        refusal.is(Kind::NotLinked)
            && identity.could_borrow()
            && Box::pin(self.link_status()).await.is_ok_and(|status| status.is_approved())
            && !identity.is_current(used)
    }

    /// The approved status, or a code to approve.
    pub async fn link(self, username: Option<String>) -> Result<Linking> {
        self.service.identity.set_aside_unusable().await?;
        let status = self.link_status().await;
        let mut credentials = self.credentials().await?;
        match status {
            Ok(status) if status.is_approved() => return Ok(Linking::Status(status)),
            Ok(_) => {}
            Err(failure)
                if failure.is(Kind::NotLinked) && self.require_stored_identity().is_ok() =>
            {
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
        // The address that the service sends has named a host without that page.
        let mut page = self.service.settings.issuer.join(&["link"])?;
        page.query_pairs_mut().append_pair("user_code", &code.user_code);
        Ok(Linking::Code {
            status: PENDING,
            verification_url: page.into(),
            expires_in: code.seconds_left(),
            interval: code.interval.ceil() as u64,
            user_code: code.user_code,
            notice: self.service.identity.take_notice(),
        })
    }

    /// The status once the code is approved, denied or expired, or `timeout` has run out.
    pub async fn await_approval(self, timeout: Duration) -> Result<Linking> {
        let give_up = Instant::now() + timeout;
        loop {
            let status = self.link_status().await?;
            if status.is_approved() {
                return Ok(Linking::Status(status));
            }
            let credentials = self.credentials().await?;
            let Some(code) = self.saved_code(&credentials) else {
                let next = "No code is waiting for approval. Call zm_link to get one.";
                return Ok(Linking::Over { status: status.status, next });
            };
            if status.status != PENDING {
                // That code will never be approved, so it must not be offered again.
                files::remove(&self.service.identity.cache_file(&credentials, "code"))
                    .or_log("forget a code");
                let next = "The link was not approved. Call zm_link for a new code only if the user wants one.";
                return Ok(Linking::Over { status: status.status, next });
            }
            if code.seconds_left() <= 0 {
                let next = "Call zm_link for a new code.";
                return Ok(Linking::Over { status: "expired".into(), next });
            }
            if Instant::now() >= give_up {
                return Ok(Linking::Status(status));
            }
            let pause = Duration::from_secs_f64(code.interval.clamp(0.2, 30.0));
            tokio::time::sleep_until(give_up.min(Instant::now() + pause)).await;
        }
    }

    /// Deletes our identity and stops using any borrowed one. Says whether the service revoked ours.
    pub async fn unlink(self, local_only: bool) -> Result<bool> {
        let identity = &self.service.identity;
        self.require_stored_identity()?;
        if local_only {
            identity.set_aside_unusable().await?;
        }
        let Some(credentials) = identity.own()? else {
            return identity.decline_borrowed().map(|()| false);
        };
        if !local_only {
            let url = self.url(&["installs", &credentials.install_id, "unlink"])?;
            let request = RestRequest { method: Method::POST, url, body: None };
            if let Err(failure) =
                self.exchange(&request, Some(&credentials)).await.and_then(check_revoked)
                && !failure.is(Kind::NotLinked)
            {
                return Err(failure.advise(
                    "The identity was kept. To delete it without revoking it, call \
                     zm_unlink with local_only, or run `zeromind unlink --local-only`.",
                ));
            }
        }
        let _lock = identity.lock().await?;
        identity.decline_borrowed()?;
        identity.delete(&credentials)?;
        Ok(!local_only)
    }

    pub(super) fn require_stored_identity(self) -> Result<()> {
        let source = match self.service.settings.credentials {
            CredentialSource::Stored => return Ok(()),
            CredentialSource::Embedded(_) => "the embedded local stack",
            CredentialSource::Environment(_) => "ZEROMIND_INSTALL_SECRET",
        };
        fail!(FixedIdentity, "The identity comes from {source}, so it cannot be changed here.")
    }

    fn saved_code(self, credentials: &Credentials) -> Option<Code> {
        disk::read_json(&self.service.identity.cache_file(credentials, "code"))
    }

    async fn new_code(self, credentials: &Credentials, username: Option<String>) -> Result<Code> {
        let route = ["installs", &credentials.install_id, "link-codes"];
        let reply =
            self.post(&route, without_nulls(&json!({ "suggested_username": username }))).await?;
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
        disk::queue_json(self.service.identity.cache_file(credentials, "code"), json!(code));
        disk::flush().await;
        Ok(code)
    }
}

/// A gateway may report its own error under a status that means success.
fn check_revoked(reply: Json) -> Result<()> {
    let reply: Map<String, Value> = shaped(&reply)?;
    let is_refusal = reply.contains_key("error") || reply.get("ok").is_some_and(|ok| ok != true);
    if is_refusal { Err(not_the_api("without confirming the revocation")) } else { Ok(()) }
}
