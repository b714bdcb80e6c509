//! Takes an identity that was made elsewhere.

use super::{
    Api, Credentials, identity::identity_fields, link::LinkStatus, request::Request, shaped,
};
use crate::{Failure, Result, Session};

impl Session {
    /// Stores the identity in `text`, which is JSON as in `install.json`, if the issuer accepts it.
    /// Says whether it is linked.
    pub async fn import_identity(&self, text: &str) -> Result<bool> {
        let (service, settings) = (&*self.service, &self.service.settings);
        let api = Api { service, tool: "zm_link", harness: service.harness() };
        api.require_stored_identity()?;
        let mut fields = identity_fields(text);
        let credentials =
            serde_json::from_value(fields.clone().into()).ok().filter(Credentials::are_usable);
        let credentials = credentials.ok_or_else(|| {
            Failure::argument(
                "Expected JSON with install_id and install_secret, as in install.json.",
            )
        })?;
        if fields.get("issuer").is_some_and(|issuer| issuer != settings.issuer()) {
            let message = format!(
                "That identity is not for {}. Set ZEROMIND_ISSUER to its issuer.",
                settings.issuer()
            );
            return Err(Failure::argument(message));
        }
        let url =
            settings.issuer.join(&["v1", "installs", &credentials.install_id, "link-status"])?;
        let request = Request { method: reqwest::Method::GET, url, body: None };
        let status: LinkStatus = match api.exchange(&request, Some(&credentials)).await {
            Err(failure) if failure.is("not_linked") => {
                return Err(Failure::new(
                    "refused",
                    "The service does not accept that identity. Nothing was stored.",
                ));
            }
            reply => shaped(&reply?)?,
        };
        service.identity.set_aside_unusable().await?;
        let _lock = service.identity.lock().await?;
        if let Some(replaced) = service.identity.current()? {
            service.identity.retire(&replaced)?;
        }
        fields
            .retain(|key, _| ["private_key", "install_name", "created_at"].contains(&key.as_str()));
        service.identity.store(credentials, fields)?;
        Ok(status.is_approved())
    }
}
