//! Copies files from this machine into the attached world.

mod plan;
mod send;

use std::{io::ErrorKind, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::prelude::*;
use crate::base::{Kind, Output, Result, abridged, disk, fail, failure, without_nulls};
use crate::tools::attaching::naming_fields;

const DEADLINE: Duration = Duration::from_secs(10 * 60);

/// Copies a file or folder from this machine into the world. Skips secrets and hidden files.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Upload {
    local_path: String,
    /// Such as /source/models
    vfs_path: String,
    quiet: Option<bool>,
    /// Default 256 MiB
    max_bytes: Option<u64>,
    /// Default 10000
    max_files: Option<u64>,
}

impl Declaration for Upload {
    const NAME: &str = "upload_file";
    const TOOLSET: Toolset = Toolset::Engine;
    const EFFECT: Effect = Effect::Destroys;
    const NEEDS: Needs = Needs::World;
    const NAMES_WORLD: bool = true;

    fn deadline(&self, usual: Duration) -> Duration {
        usual.max(DEADLINE)
    }

    async fn run(self, call: &Call) -> Result<Output> {
        let target = call.target().await?;
        let survey = plan::Survey {
            destination: self.vfs_path.clone(),
            max_bytes: self.max_bytes.unwrap_or(256 << 20),
            max_files: self.max_files.unwrap_or(10_000),
            ..plan::Survey::of(&self.local_path, &call.workspace.folder())?
        };
        let root = survey.root.clone();
        let plan = disk::run(|| survey.plan()).await?;
        if plan.files.is_empty() && !plan.skipped.is_empty() {
            let cause = "Nothing was uploaded: everything in that folder stays behind.";
            return Err(failure!(Refused, "{cause}", "See skipped.")
                .with_all(abridged("skipped", &plan.skipped)));
        }
        for file in &plan.files {
            target
                .check_size(send::message_bytes(file))
                .map_err(|failure| failure.with("path", file.local.display().to_string()))?;
        }
        let mut sent = send::all(call, &target, &plan.files, self.quiet).await;
        // The answers come in any order.
        for notes in [&mut sent.failures, &mut sent.remarks] {
            notes.sort_by(|a, b| a.path.cmp(&b.path));
        }
        let mut summary = without_nulls(&json!({
            "uploaded": sent.files,
            "bytes": sent.bytes,
            "vfs_path": self.vfs_path,
            "local_path": root.display().to_string(),
        }));
        for (name, list) in
            [("skipped", &plan.skipped), ("failed", &sent.failures), ("remarked", &sent.remarks)]
        {
            summary.extend(abridged(name, list));
        }
        if sent.files < plan.files.len() {
            let mut cause =
                format!("Only {} of {} files were uploaded.", sent.files, plan.files.len());
            if let untried @ 1.. = plan.files.len() - sent.files - sent.failures.len() {
                cause +=
                    &format!(" {untried} were not tried, since the service or the tab had gone.");
            }
            let failure = failure!(
                UploadIncomplete,
                "{cause}",
                "See failed for the causes, then upload again."
            );
            summary.extend(
                naming_fields(&target.destination())
                    .map(|(name, value)| (name.into(), json!(value))),
            );
            let failure = match sent.stray {
                Some(stray) => failure
                    .advise(format!("Some may be in another world. {stray}"))
                    .with_all(*stray.details)
                    .with("may_have_strayed", sent.may_have_strayed),
                None => failure,
            };
            return Err(failure.with_all(summary));
        }
        summary.shift_insert(0, "ok".into(), json!(true));
        Ok(Value::Object(summary).into())
    }
}

/// A native engine on this machine reads such a path itself, so the rule for uploads holds for it.
pub(super) async fn check_may_leave(local_path: &str, call: &Call) -> Result<()> {
    let survey = plan::Survey::of(local_path, &call.workspace.folder())?;
    // It may be a path on the engine's machine alone.
    let is_elsewhere =
        survey.root.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    match disk::run(|| survey.plan()).await {
        Ok(plan) if !plan.skipped.is_empty() => {
            fail!(
                Refused,
                "{local_path} holds files that stay on this machine.",
                "Use upload_file, which skips them."
            )
        }
        Err(failure) if failure.is(Kind::Refused) => Err(failure),
        Err(failure) if !is_elsewhere => {
            let cause = failure.cause;
            fail!(
                Refused,
                "{local_path} cannot be checked for files that stay on this machine. {cause}",
                "Make it readable, or name a path that is."
            )
        }
        _ => Ok(()),
    }
}
