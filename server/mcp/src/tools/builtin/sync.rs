//! Keeping a folder of the project the same as the attached world.

use std::{path::PathBuf, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::filled;
use crate::base::{Output, PROJECT_FILE, ProjectFile, Result, excerpt, fail, workspace_folder};
use crate::sync::{Side, SyncOptions, Syncer, WorldFiles, check_inside_project};
use crate::tools::{Call, Declaration, Effect};

const DEADLINE: Duration = Duration::from_secs(10 * 60);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Only {
    Up,
    Down,
}

/// Syncs a project folder and /source both ways. Leaves conflicts alone.
#[derive(Deserialize, JsonSchema)]
pub(super) struct WorldSync {
    /// Default: where zeromind.toml is
    folder: Option<String>,
    only: Option<Only>,
    /// Wins conflicts
    prefer: Option<Side>,
    dry_run: Option<bool>,
}

impl Declaration for WorldSync {
    const NAME: &str = "world.sync";
    const EFFECT: Effect = Effect::Destroys;

    fn deadline(&self, usual: Duration) -> Duration {
        usual.max(DEADLINE)
    }

    async fn run(self, call: &Call) -> Result<Output> {
        let project = ProjectFile::nearest(".".as_ref())?.map(|file| file.folder);
        let folder = match (filled(&self.folder), &project) {
            (Some(folder), _) => PathBuf::from(folder),
            (None, Some(project)) => project.clone(),
            (None, None) => fail!(
                InvalidArgument,
                "No folder here has been synced yet.",
                "Give `folder`, such as \"game\". All of its files are sent to the world."
            ),
        };
        workspace_folder::check_resolvable(&folder)?;
        check_inside_project(&folder, project.as_deref().unwrap_or(".".as_ref()))?;
        let target = call.workspace.target_or_obvious().await?;
        let (world, is_local) = (&target.world, call.settings().is_embedded());
        if let Some(file) = ProjectFile::in_folder(&folder)?
            && !file.names(&world.guid, world.name.as_deref(), is_local)
        {
            if file.local != is_local {
                let service = file.service();
                fail!(
                    Refused,
                    "That folder's world is on {service}, which this server does not use.",
                    "Ask the user to run `zeromind doctor` there, and to restart you once it passes."
                );
            }
            let (named, attached) = (excerpt(&file.world, 80), world.label());
            fail!(
                Refused,
                "That folder's {PROJECT_FILE} names the world {named:?}, and {attached:?} is attached.",
                "Call world_connect for the folder's world."
            );
        }
        let options = SyncOptions {
            only_change: self.only.map(|only| match only {
                Only::Up => Side::World,
                Only::Down => Side::Folder,
            }),
            prefer: self.prefer,
            dry_run: self.dry_run == Some(true),
        };
        let (watchers, timeout) = (call.workspace.watchers.clone(), call.settings().tool_timeout);
        let world = WorldFiles::new(target, watchers, call.caller.clone(), timeout);
        let report = Syncer::new(call.settings(), &folder, world, options)?.sync(None).await?;
        let mut fields = report.fields();
        fields.extend(options.dry_run.then(|| ("dry_run".into(), json!(true))));
        if let Some(failure) = report.failure() {
            return Err(failure.with_all(fields));
        }
        fields.shift_insert(0, "ok".into(), json!(true));
        Ok(Value::Object(fields).into())
    }
}
