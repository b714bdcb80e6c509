//! Reports that could not be sent, kept until the service answers again.

use std::{fs, path::PathBuf, sync::atomic::Ordering};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Api;
use crate::{Failure, Result, private_files};

const FORMAT_VERSION: u32 = 1;
const MAX_REPORTS: usize = 100;

#[derive(Serialize, Deserialize)]
struct Kept {
    version: u32,
    report: Map<String, Value>,
}

impl Api<'_> {
    /// Gives the file that holds it.
    pub fn keep_report(self, report: Map<String, Value>) -> Result<PathBuf> {
        if self.kept_reports().len() >= MAX_REPORTS {
            let message = format!(
                "The service is out of reach, and {MAX_REPORTS} reports are waiting for it. Try again later."
            );
            return Err(Failure::new("outbox_full", message));
        }
        let name = format!("{}-{}.json", chrono::Utc::now().timestamp_millis(), crate::random_id());
        let path = self.outbox().join(name);
        let content = crate::Json::of(&Kept { version: FORMAT_VERSION, report });
        private_files::write_synced(&path, content.text().as_bytes())
            .map_err(|error| Failure::file(&path, error))?;
        self.service.may_have_mail.store(true, Ordering::Relaxed);
        Ok(path)
    }

    /// Costs nothing unless the service has just answered and a report may be waiting.
    pub async fn send_kept_reports(self) {
        let service = self.service;
        if !service.has_answered.swap(false, Ordering::Relaxed)
            || !service.may_have_mail.swap(false, Ordering::Relaxed)
        {
            return;
        }
        if self.kept_reports().is_empty() {
            return;
        }
        // Two windows must not both send a report.
        let lock = private_files::lock_file(&self.outbox().with_extension("lock"));
        if !lock.as_ref().is_ok_and(|lock| lock.try_lock().is_ok()) {
            return;
        }
        for path in self.kept_reports() {
            let Some(Kept { version: FORMAT_VERSION, report }) = private_files::read_json(&path)
            else {
                continue;
            };
            let _ = match (Api { tool: "zeromind.issue", ..self }).post(&["issues"], report).await {
                Ok(_) => fs::remove_file(&path),
                Err(failure) if matches!(failure.http_status(), Some(400 | 404)) => {
                    fs::rename(&path, path.with_extension("refused"))
                }
                Err(_) => return service.may_have_mail.store(true, Ordering::Relaxed),
            };
        }
    }

    /// A report goes only to the service that it was meant for.
    fn outbox(self) -> PathBuf {
        let settings = &self.service.settings;
        settings.config_dir.join("outbox").join(private_files::digest(settings.issuer()))
    }

    /// Oldest first.
    fn kept_reports(self) -> Vec<PathBuf> {
        let files =
            fs::read_dir(self.outbox()).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut reports: Vec<_> =
            files.filter(|path| path.extension().is_some_and(|it| it == "json")).collect();
        reports.sort();
        reports
    }
}
