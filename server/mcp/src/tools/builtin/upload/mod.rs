//! Copies files from this machine into the attached world.

mod plan;
mod send;

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::{Kind, Output, Result, abridged, disk, fail, failure, without_nulls};
use crate::tools::{Call, Declaration, Effect};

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
    const EFFECT: Effect = Effect::Destroys;

    fn deadline(&self, usual: Duration) -> Duration {
        usual.max(DEADLINE)
    }

    async fn run(self, call: &Call) -> Result<Output> {
        if self.local_path.trim().is_empty() || self.vfs_path.trim().is_empty() {
            fail!(
                InvalidArgument,
                "`local_path` and `vfs_path` each take a path that is not empty."
            );
        }
        let target = call.workspace.target_or_obvious().await?;
        let survey = plan::Survey {
            destination: self.vfs_path.clone(),
            max_bytes: self.max_bytes.unwrap_or(256 << 20),
            max_files: self.max_files.unwrap_or(10_000),
            ..plan::Survey::of(&self.local_path)?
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
            "attached_world": target.world.label(),
        }));
        for (name, list) in
            [("skipped", &plan.skipped), ("failed", &sent.failures), ("remarked", &sent.remarks)]
        {
            summary.extend(abridged(name, list));
        }
        if sent.files < plan.files.len() {
            let cause = format!("Only {} of {} files were uploaded.", sent.files, plan.files.len());
            let remedy = "See failed for the causes, then upload again.";
            return Err(failure!(UploadIncomplete, "{cause}", "{remedy}").with_all(summary));
        }
        summary.shift_insert(0, "ok".into(), json!(true));
        Ok(Value::Object(summary).into())
    }
}

/// A native engine on this machine reads such a path itself, so the rule for uploads holds for it.
pub(in crate::tools) async fn check_may_leave(local_path: &str) -> Result<()> {
    let survey = plan::Survey::of(local_path)?;
    match disk::run(|| survey.plan()).await {
        Err(failure) if failure.is(Kind::Refused) => Err(failure),
        Ok(plan) if !plan.skipped.is_empty() => {
            fail!(
                Refused,
                "{local_path} holds files that stay on this machine.",
                "Use upload_file, which skips them."
            )
        }
        // It may be a path on another machine.
        _ => Ok(()),
    }
}
