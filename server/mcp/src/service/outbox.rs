//! Reports that could not be sent, kept until the service answers again.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use zeromind_common::files;

use super::{Api, Service};
use crate::{Failure, Result, private_files};

const FORMAT_VERSION: u32 = 1;
const MAX_REPORTS: usize = 100;

// A report's extension says how it stands. Only one that is waiting is ever sent.
const WAITING: &str = "json";
/// It was sent, or is being sent, and the service has not said whether it has it.
const UNCONFIRMED: &str = "unconfirmed";
const REFUSED: &str = "refused";

#[derive(Serialize, Deserialize)]
struct Kept {
    version: u32,
    report: Map<String, Value>,
}

impl Api<'_> {
    /// Gives the file that holds it.
    pub fn keep_report(self, report: Map<String, Value>) -> Result<PathBuf> {
        if self.reports(WAITING).len() >= MAX_REPORTS {
            let message = format!(
                "The service is out of reach, and {MAX_REPORTS} reports are waiting for it. Try again later."
            );
            return Err(Failure::new("outbox_full", message));
        }
        let name =
            format!("{}-{}.{WAITING}", chrono::Utc::now().timestamp_millis(), crate::random_id());
        let path = self.outbox().join(name);
        let content = crate::Json::of(&Kept { version: FORMAT_VERSION, report });
        files::write_private_synced(&path, content.text().as_bytes())
            .map_err(|error| Failure::file(&path, error))?;
        self.service.may_have_mail.store(true, Ordering::Relaxed);
        Ok(path)
    }

    /// False if some have to wait for another time.
    async fn send_waiting_reports(self) -> bool {
        for path in self.reports(WAITING) {
            if matches!(self.send_report(&path).await, Ok(Sending::Postponed)) {
                return false;
            }
        }
        for extension in [UNCONFIRMED, REFUSED] {
            files::sweep::keep_newest(self.reports(extension), MAX_REPORTS);
        }
        true
    }

    async fn send_report(self, path: &Path) -> io::Result<Sending> {
        let Some(Kept { version: FORMAT_VERSION, report }) = private_files::read_json(path) else {
            return Ok(Sending::Over);
        };
        // Of several windows only one can rename it, and after a kill nobody sends it again.
        let sending = path.with_extension(UNCONFIRMED);
        fs::rename(path, &sending)?;
        match self.post(&["issues"], report).await {
            Ok(_) => fs::remove_file(sending)?,
            Err(failure) if was_not_taken(&failure) || failure.http_status() == Some(401) => {
                fs::rename(sending, path)?;
                return Ok(Sending::Postponed);
            }
            Err(failure) if matches!(failure.http_status(), Some(400..500)) => {
                fs::rename(sending, path.with_extension(REFUSED))?;
            }
            Err(_) => {}
        }
        Ok(Sending::Over)
    }

    /// A report goes only to the service that it was meant for.
    fn outbox(self) -> PathBuf {
        let settings = &self.service.settings;
        settings.config_dir.join("outbox").join(private_files::digest(settings.issuer()))
    }

    /// Oldest first.
    fn reports(self, extension: &str) -> Vec<PathBuf> {
        let mut reports = files::children(&self.outbox());
        reports.retain(|path| path.extension().is_some_and(|it| it == extension));
        reports
    }
}

enum Sending {
    Over,
    Postponed,
}

impl Service {
    /// Sends them in the background, if the service has just answered and some may be waiting.
    pub fn send_kept_reports(self: &Arc<Self>) {
        if self.settings.selection.read_only
            || !self.has_answered.swap(false, Ordering::Relaxed)
            || !self.may_have_mail.swap(false, Ordering::Relaxed)
        {
            return;
        }
        let service = self.clone();
        self.background.spawn(async move {
            let api = Api { service: &service, tool: "zeromind.issue", harness: service.harness() };
            if !api.send_waiting_reports().await {
                service.may_have_mail.store(true, Ordering::Relaxed);
            }
        });
    }
}

/// Whether a report is known not to have arrived, and may arrive if it is sent later.
pub(crate) fn was_not_taken(failure: &Failure) -> bool {
    ["unreachable", "untrusted_certificate"].contains(&&*failure.code)
        || matches!(failure.http_status(), Some(429 | 503))
}
