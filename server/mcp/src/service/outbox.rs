//! Reports that could not be sent, kept until the service answers again.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use zeromind_common::{OrLog, files};

use super::{Api, Service};
use crate::base::{
    Failure, Json, Kind, Outlook, Output, Ran, Result, VERSION, digest, disk, fail, random_id,
    without_nulls,
};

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
    /// Sends a report to the platform's makers, or keeps it if the service is out of reach.
    pub(crate) async fn file_report(self, mut report: Map<String, Value>) -> Result<Output> {
        report
            .extend(without_nulls(&json!({ "plugin_version": VERSION, "harness": self.harness })));
        // Neither of these sends the report, whatever becomes of it.
        let prepared = async {
            self.credentials().await?;
            self.catalogue().await
        }
        .await;
        let sent = match prepared {
            Ok(_) => self.post_report(report.clone()).await,
            Err(failure) => Err(failure.having_run(Ran::No)),
        };
        match sent {
            Err(failure) if can_wait(&failure) => {
                let path = self.keep_report(report).await?.display().to_string();
                let note = "The service is out of reach. The report is kept, and goes when it answers again.";
                Ok(json!({ "status": "queued", "path": path, "note": note }).into())
            }
            Err(failure) if failure.status == Some(404) => {
                fail!(
                    Unsupported,
                    "This service takes no reports.",
                    "Tell the user what you found."
                )
            }
            reply => reply,
        }
    }

    async fn post_report(self, mut report: Map<String, Value>) -> Result<Output> {
        let Some(tool) = self.service.known_tool("zeromind.issue") else {
            return Ok(self.post(&["issues"], report).await?.into());
        };
        report.retain(|name, _| {
            tool.lists(name) || !["plugin_version", "harness"].contains(&&**name)
        });
        Ok(self.call_tool(&tool.name, Json::of(&report).into_text(), false).await?.into())
    }

    /// Gives the file that holds it.
    async fn keep_report(self, report: Map<String, Value>) -> Result<PathBuf> {
        if self.reports(WAITING).len() >= MAX_REPORTS {
            let cause = format!(
                "The service is out of reach, and {MAX_REPORTS} reports are waiting for it."
            );
            return Err(Failure::new(Kind::OutboxFull, cause).advise("Try again later."));
        }
        let name = format!("{}-{}.{WAITING}", chrono::Utc::now().timestamp_millis(), random_id());
        let path = self.outbox().join(name);
        let (file, content) = (path.clone(), Json::of(&Kept { version: FORMAT_VERSION, report }));
        let written =
            disk::run(move || files::write_private_synced(&file, content.text().as_bytes()));
        written.await.map_err(|error| Failure::file(&path, error))?;
        self.service.may_have_reports.store(true, Ordering::Relaxed);
        Ok(path)
    }

    /// False if some have to wait for another time.
    async fn send_waiting_reports(self) -> bool {
        for path in self.reports(WAITING) {
            if let Some(Sending::Postponed) = self.send_report(&path).await.or_log("send a report")
            {
                return false;
            }
        }
        for extension in [UNCONFIRMED, REFUSED] {
            files::sweep::keep_newest(self.reports(extension), MAX_REPORTS);
        }
        true
    }

    async fn send_report(self, path: &Path) -> io::Result<Sending> {
        let Some(Kept { version: FORMAT_VERSION, report }) = disk::read_json(path) else {
            return Ok(Sending::Over);
        };
        // Of several windows only one can rename it, and after a kill nobody sends it again.
        let sending = path.with_extension(UNCONFIRMED);
        fs::rename(path, &sending)?;
        match self.post_report(report).await {
            Ok(_) => fs::remove_file(sending)?,
            Err(failure)
                if can_wait(&failure)
                    || failure.outlook() == Outlook::NeedsUser
                    || failure.status == Some(401) =>
            {
                fs::rename(sending, path)?;
                return Ok(Sending::Postponed);
            }
            Err(failure) if failure.ran != Ran::Maybe => {
                fs::rename(sending, path.with_extension(REFUSED))?;
            }
            Err(_) => {}
        }
        Ok(Sending::Over)
    }

    /// A report goes only to the service that it was meant for.
    fn outbox(self) -> PathBuf {
        let settings = &self.service.settings;
        settings.config_dir.join("outbox").join(digest(settings.issuer()))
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
            || !self.may_have_reports.swap(false, Ordering::Relaxed)
        {
            return;
        }
        let service = self.clone();
        self.background.spawn(async move {
            if !service.api("zeromind.issue").send_waiting_reports().await {
                service.may_have_reports.store(true, Ordering::Relaxed);
            }
        });
    }
}

/// Whether a report should be kept and sent later. After a 503 it may have arrived, but the service
/// is far more likely down, and a second copy of a report does no harm.
fn can_wait(failure: &Failure) -> bool {
    let is_down = failure.outlook() == Outlook::MayPass
        || matches!(failure.kind, Kind::Timeout | Kind::UntrustedCertificate)
        || matches!(failure.status, Some(500..));
    is_down && (failure.ran == Ran::No || failure.status == Some(503))
}
