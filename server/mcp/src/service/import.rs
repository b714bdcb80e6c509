//! Takes an identity that was made elsewhere.

use super::{Api, identity::identity_fields};
use crate::base::{Credentials, Failure, Kind, Result};

impl Api<'_> {
    /// Stores the identity in `text`, which is JSON as in `install.json`, if the issuer accepts it.
    /// Says whether it is linked.
    pub async fn import_identity(self, text: &str) -> Result<bool> {
        let (identity, issuer) = (&self.service.identity, self.service.settings.issuer());
        self.require_stored_identity()?;
        let mut fields = identity_fields(text);
        let credentials = serde_json::from_value(fields.clone().into()).ok();
        let expected = "Expected JSON with install_id and install_secret, as in install.json.";
        let credentials = credentials
            .filter(Credentials::are_usable)
            .ok_or_else(|| Failure::argument(expected))?;
        if fields.get("issuer").is_some_and(|named| named != issuer) {
            let cause = format!("That identity is not for {issuer}.");
            return Err(Failure::argument(cause).advise("Set ZEROMIND_ISSUER to its issuer."));
        }
        let status = match self.link_status_of(&credentials).await {
            Err(failure) if failure.is(Kind::NotLinked) => {
                let cause = "The service does not accept that identity. Nothing was stored.";
                return Err(Failure::new(Kind::Refused, cause));
            }
            status => status?,
        };
        identity.set_aside_unusable().await?;
        let _lock = identity.lock().await?;
        if let Some(replaced) = identity.own()? {
            identity.retire(&replaced)?;
        }
        fields.retain(|key, _| ["private_key", "install_name", "created_at"].contains(&&**key));
        identity.store(credentials, fields).await?;
        Ok(status.is_approved())
    }
}
