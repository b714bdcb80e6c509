//! Finds the tools that are not built in: the user's, and the service's.

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use zeromind_common::OrLog;

use super::Server;
use crate::base::{Kind, Result, Route, Toolset};
use crate::service::Api;
use crate::tools::{Needs, Reloader, Tool, ToolsFile, served_tools};

const TOOLS_FILE_INTERVAL: Duration = Duration::from_secs(1);

impl Server {
    /// For a command. It registers no install only to list tools, unless `platform` asks for them.
    pub async fn discover(&self) -> Result<()> {
        self.load_tools_file();
        let is_wanted = self.registry.selection.has(Toolset::Platform);
        let asked = if is_wanted || self.has_identity() {
            self.api("tools").catalogue().await.map(drop)
        } else {
            Ok(())
        };
        self.serve_known_tools();
        asked.or_else(|failure| if is_wanted { Err(failure) } else { Ok(()) })
    }

    /// Loads the tools that are on disk at once, so that the first listing has them. The future runs
    /// beside the server, which answers without waiting for it.
    pub fn keep_discovering(&self) -> impl Future<Output = Infallible> + use<> {
        self.serve_known_tools();
        let interval = self.service.settings.discovery_interval.min(TOOLS_FILE_INTERVAL);
        let following = self.load_tools_file().follow(interval);
        let server = self.clone();
        async move {
            tokio::select! {
                never = following => never,
                never = server.follow_platform() => never,
            }
        }
    }

    /// Asks the service now which route it takes, and keeps its catalogue for later processes.
    /// Also gives what we rely on and that catalogue lacks.
    pub async fn survey_service(&self) -> Result<(Route, Vec<String>)> {
        self.api("tools").ask_route().await?;
        let relied_on =
            self.registry.built_in.iter().flat_map(|tool| tool.relies_on).copied().collect();
        let shortfalls =
            self.service.known_catalogue().map(|catalogue| catalogue.shortfalls(relied_on));
        Ok((self.service.known_route(), shortfalls.unwrap_or_default()))
    }

    /// The tool that a call of `name` runs. The service is asked for its route first, if that counts.
    pub(crate) async fn tool_to_call(&self, name: &str, harness: &str) -> Result<Arc<Tool>> {
        let api = Api { harness, ..self.service.api("tools") };
        match self.tool(name) {
            // With no identity there is no engine to reach, and asking would register an install.
            Ok(tool) if tool.needs == Needs::World && !self.has_identity() => return Ok(tool),
            Ok(tool) if tool.needs != Needs::Nothing => _ = api.catalogue().await?,
            // The service may have added it. If that cannot be found out, it stays unknown.
            Err(failure) if failure.is(Kind::UnknownTool) && self.has_identity() => {
                api.question_route().await.ok();
            }
            known => return known,
        }
        self.serve_known_tools();
        self.tool(name)
    }

    /// Brings the registry in line with what is known of the service.
    pub(super) fn serve_known_tools(&self) {
        let (known, served) = (self.service.known_catalogue(), self.registry.served());
        if known.as_ref().map(Arc::as_ptr) != served.map(|it| Arc::as_ptr(&it.catalogue)) {
            self.registry.serve(known.map(|it| served_tools(it, &self.registry.built_in)));
        }
    }

    /// Lists the service's tools again in the background, if it has said that they have changed.
    pub(super) fn follow_news_of_tools(&self) {
        if self.service.take_news_of_tools() {
            let server = self.clone();
            self.service.background.spawn(async move { server.list_services_tools("tools").await });
        }
    }

    async fn list_services_tools(&self, purpose: &'static str) {
        let asked = self.service.api(purpose).ask_route().await;
        asked.map_err(|failure| failure.kind.code()).or_log("list the service's tools");
        self.serve_known_tools();
    }

    /// Also with `own` off, since the file names secrets that no child may see.
    fn load_tools_file(&self) -> Reloader {
        Reloader::load(
            ToolsFile::in_folder(&self.service.settings.config_dir),
            self.registry.clone(),
        )
    }

    /// Only a user who names this toolset has the service polled.
    async fn follow_platform(&self) -> Infallible {
        while self.registry.selection.has(Toolset::Platform) {
            self.list_services_tools("platform").await;
            tokio::time::sleep(self.service.settings.discovery_interval).await;
        }
        pending().await
    }
}
