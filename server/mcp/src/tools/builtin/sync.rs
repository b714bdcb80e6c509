//! Keeping a folder of the project the same as the attached world.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::prelude::*;
use crate::base::{
    Bindings, Destination, Output, PROJECT_FILE, ProjectFile, Result, excerpt, fail,
};
use crate::sync::{Side, SyncOptions, Syncer, WorldFiles, check_inside_project};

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
    /// Confirms a first sync
    world: Option<String>,
    only: Option<Only>,
    /// Wins conflicts
    prefer: Option<Side>,
    dry_run: Option<bool>,
}

impl Declaration for WorldSync {
    const NAME: &str = "world.sync";
    const TOOLSET: Toolset = Toolset::Engine;
    const EFFECT: Effect = Effect::Destroys;
    const NEEDS: Needs = Needs::World;

    fn deadline(&self, usual: Duration) -> Duration {
        usual.max(DEADLINE)
    }

    async fn run(self, call: &Call) -> Result<Output> {
        let here = &call.workspace.folder();
        let project = ProjectFile::nearest(here.path())?.map(|file| file.folder);
        let folder = match (&self.folder, &project) {
            (Some(folder), _) => here.resolve(folder.as_ref())?,
            (None, Some(project)) => project.clone(),
            (None, None) => fail!(
                InvalidArgument,
                "No folder here has been synced yet.",
                "Give `folder`, such as \"game\". All of its files are sent to the world."
            ),
        };
        check_inside_project(&folder, project.as_deref().unwrap_or(here.path()))?;
        let target = call.target().await?;
        let (world, is_local) = (target.destination(), call.settings().service().is_local);
        call.check_is_meant(self.world.as_deref(), None).await?;
        let with_binding = |file: ProjectFile| file.with_binding(&Bindings::new(call.settings()));
        if let Some(file) = ProjectFile::in_folder(&folder)?.map(with_binding).transpose()?
            && !file.is_for(&world, is_local)
            // A checkout that has no world yet may be given one.
            && (file.is_bound || file.local != is_local || self.world.is_none())
        {
            if file.local != is_local {
                let service = file.service();
                fail!(
                    Refused,
                    "That folder's world is on {service}, which this server does not use.",
                    "Ask the user to run `zeromind doctor` there, and to restart you once it passes."
                );
            }
            let named =
                Destination::new(excerpt(&file.world, 80), Some(excerpt(file.synced_branch(), 80)));
            fail!(
                Refused,
                "That folder's {PROJECT_FILE} names the world {named}, and {world} is attached.",
                "Call world_connect for the folder's world and branch."
            );
        }
        let options = SyncOptions {
            only_change: self.only.map(|only| match only {
                Only::Up => Side::World,
                Only::Down => Side::Folder,
            }),
            prefer: self.prefer,
            dry_run: self.dry_run == Some(true),
            names_world: self.world.is_some(),
            is_by_tool: true,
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
