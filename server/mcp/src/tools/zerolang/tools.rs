//! The tools that put one question to the compiler.

use std::fs;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use zeromind_common::files;

use super::job::{Emit, Job, SourceText, word};
use super::{State, summary};
use crate::base::{Failure, Kind, Output, Result, Toolset, disk, random_id, without_nulls};
use crate::tools::{Call, Declaration, Effect};

/// Checks a ZeroLang program without running it. Errors come with their line and repair advice.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Check {
    #[serde(flatten)]
    source: SourceText,
    /// Such as linux-arm64. By default, this machine.
    target: Option<String>,
}

impl Declaration<State> for Check {
    const NAME: &str = "zero_check";
    const TOOLSET: Toolset = Toolset::Zerolang;
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call<State>) -> Result<Output> {
        let job = Job::import(call, &self.source).await?;
        Ok(summary::check(&job.examine(&["check"], self.target.as_deref()).await?).into())
    }
}

/// Lists a ZeroLang program's functions, with their signatures and what each calls.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Graph {
    #[serde(flatten)]
    source: SourceText,
}

impl Declaration<State> for Graph {
    const NAME: &str = "zero_graph";
    const TOOLSET: Toolset = Toolset::Zerolang;
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call<State>) -> Result<Output> {
        let job = Job::import(call, &self.source).await?;
        // The filter is matched against each reference's kind too, so this one selects every call.
        let query = job.examine(&["query", "--calls", "call"], None).await?;
        Ok(summary::graph(&query, &job.examine(&["inspect"], None).await?).into())
    }
}

/// Estimates a ZeroLang program's size by section, and names what it pulls in.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Size {
    #[serde(flatten)]
    source: SourceText,
}

impl Declaration<State> for Size {
    const NAME: &str = "zero_size";
    const TOOLSET: Toolset = Toolset::Zerolang;
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call<State>) -> Result<Output> {
        let job = Job::import(call, &self.source).await?;
        Ok(summary::size(&job.examine(&["size"], None).await?).into())
    }
}

/// Plans the repairs of a ZeroLang program, each with how safe it is. You make the edits.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Fix {
    #[serde(flatten)]
    source: SourceText,
    /// Such as linux-arm64. By default, this machine.
    target: Option<String>,
}

impl Declaration<State> for Fix {
    const NAME: &str = "zero_fix";
    const TOOLSET: Toolset = Toolset::Zerolang;
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call<State>) -> Result<Output> {
        let target = self.target.as_deref();
        // `fix` alone misses what `check` finds, such as a capability that the target lacks.
        let reports = async {
            let job = Job::import(call, &self.source).await?;
            let checked = job.examine(&["check"], target).await?;
            Ok::<_, Failure>((checked, job.examine(&["fix", "--plan"], target).await?))
        };
        let (is_valid, fixes) = match reports.await {
            Ok((checked, plan)) => (true, summary::fixes(&summary::diagnostics(&checked), &plan)),
            Err(failure) if failure.is(Kind::CheckFailed) => {
                (false, summary::fixes(&failure.to_json()["diagnostics"], &Value::Null))
            }
            Err(failure) => return Err(failure),
        };
        Ok(json!({ "valid": is_valid, "fixes": fixes }).into())
    }
}

/// Explains a ZeroLang diagnostic, with a wrong and a right example.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Explain {
    /// Such as NAM003.
    code: String,
}

impl Declaration<State> for Explain {
    const NAME: &str = "zero_explain";
    const TOOLSET: Toolset = Toolset::Zerolang;
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call<State>) -> Result<Output> {
        Ok(summary::explanation(&Job::new(call).await?.explain(&self.code).await?).into())
    }
}

/// The compiler's own manual: of the language, or of one module of its standard library.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Manual {
    /// Such as std.json, or std for the names of all modules. Leave it out for the language.
    module: Option<String>,
}

impl Declaration<State> for Manual {
    const NAME: &str = "zero_manual";
    const TOOLSET: Toolset = Toolset::Zerolang;
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call<State>) -> Result<Output> {
        let job = Job::new(call).await?;
        let text = match self.module.as_deref().map(str::trim).unwrap_or_default() {
            "" => job.manual(&["language"]).await?,
            "std" => summary::modules(&job.manual(&["stdlib"]).await?),
            name => job.manual(&["stdlib", "--topic", word("module", name, "std.json")?]).await?,
        };
        Ok(json!({ "content": text }).into())
    }
}

/// Builds a ZeroLang program, and gives the path of the file, which is kept for a day. There is no
/// WebAssembly target. To call a program as a tool, use zero_register.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Build {
    #[serde(flatten)]
    source: SourceText,
    /// By default, exe. The compiler cannot emit llvm-ir for every program.
    emit: Option<Emit>,
    /// Such as linux-arm64, darwin-arm64 or win32-x64.exe. By default, this machine.
    target: Option<String>,
}

impl Declaration<State> for Build {
    const NAME: &str = "zero_build";
    const TOOLSET: Toolset = Toolset::Zerolang;
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call<State>) -> Result<Output> {
        let (job, emit) = (Job::import(call, &self.source).await?, self.emit.unwrap_or_default());
        let (built, report) = job.build(emit, self.target.as_deref()).await?;
        let folder = call.settings().state_dir.join("builds");
        let path = folder.join(random_id()).with_extension(built.extension().unwrap_or_default());
        let kept = path.clone();
        let copy = move || {
            files::create_folder(&folder, files::Access::Private).and(fs::copy(built, kept))
        };
        let bytes = disk::run(copy).await.map_err(|error| Failure::file(&path, error))?;
        files::give_to_folders_owner(&path);
        let (path, target) = (path.to_string_lossy(), &report["target"]);
        let built =
            json!({ "ok": true, "emit": emit, "target": target, "bytes": bytes, "path": path });
        Ok(Value::from(without_nulls(&built)).into())
    }
}
