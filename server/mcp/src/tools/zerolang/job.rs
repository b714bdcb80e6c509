//! One call's work with the compiler, in a folder of its own.

use std::{fs, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;
use tokio::time::Instant;
use zeromind_common::files;

use super::{State, compiler::Compiler, private_folder, summary, unwritable};
use crate::base::{Failure, Kind, Result, excerpt, fail, failure};
use crate::tools::Call;

const SOURCE: &str = "program.0";
const GRAPH: &str = "program.graph";
const MAX_SOURCE_BYTES: usize = 1 << 20;

/// Goes with a refusal of the source, since few models have seen the language.
const EXAMPLE: &str = r#"pub fn main(world: World) -> Void raises {
    let input: Maybe<String> = std.args.get(1)
    if input.has {
        check world.out.write("{\"received\":")
        check world.out.write(input.value)
        check world.out.write("}")
    }
}
"#;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SourceText {
    /// A whole ZeroLang 0.3 program. zero_register describes the syntax.
    source: String,
    /// What diagnostics call the source. No file is read or written.
    #[schemars(length(max = 200))]
    path: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Emit {
    #[default]
    Exe,
    Obj,
    LlvmIr,
}

pub(super) struct Job<'a> {
    compiler: &'a Compiler,
    pub folder: TempDir,
    label: &'a str,
    until: Instant,
}

impl<'a> Job<'a> {
    pub async fn new(call: &'a Call<State>) -> Result<Self> {
        // Ahead of the call's own deadline, whose failure would not name the compiler.
        let until = Instant::now() + call.timeout() * 9 / 10;
        let compiler = call.state.compiler.get_or_try_init(|| Compiler::find(until)).await?;
        // A cleaner of old temporary files may have been by.
        files::create_folder(compiler.home.path(), files::Access::Private).map_err(unwritable)?;
        Ok(Self { compiler, folder: private_folder(compiler.home.path())?, label: SOURCE, until })
    }

    /// Turns the source into the graph that every other step takes. Most errors show here.
    pub async fn import(
        call: &'a Call<State>,
        SourceText { source, path }: &'a SourceText,
    ) -> Result<Self> {
        if source.len() > MAX_SOURCE_BYTES {
            fail!(InvalidArgument, "`source` takes a program's text, of at most 1 MiB.");
        }
        let label = path.as_deref().unwrap_or(SOURCE);
        let job = Self { label, ..Self::new(call).await? };
        let text = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        fs::write(job.folder.path().join(SOURCE), text).map_err(unwritable)?;
        let imported =
            job.ask(&["import", "--json", "--out", GRAPH, SOURCE], Kind::CheckFailed).await;
        imported.map_err(|it| {
            if it.is(Kind::CheckFailed) { it.with("example", EXAMPLE) } else { it }
        })?;
        Ok(job)
    }

    /// The report of a command that only reads the graph.
    pub async fn examine(&self, command: &[&str], target: Option<&str>) -> Result<Value> {
        self.ask(
            &[command, &["--json"], &target_flag(target)?, &[GRAPH]].concat(),
            Kind::CheckFailed,
        )
        .await
    }

    pub async fn explain(&self, code: &str) -> Result<Value> {
        let code = code.trim().to_ascii_uppercase();
        self.ask(&["explain", "--json", word("code", &code, "NAM003")?], Kind::NotFound).await
    }

    /// A part of the manual that is built into the compiler.
    pub async fn manual(&self, part: &[&str]) -> Result<String> {
        let arguments = [&["skills", "get"], part].concat();
        let finished = self.compiler.run(&arguments, self.folder.path(), self.until).await?;
        if finished.exit_code != Some(0) {
            fail!(
                NotFound,
                "The compiler's manual has no such part.",
                "Calling zero_manual with the module std lists the modules that it has."
            );
        }
        Ok(String::from_utf8_lossy(&finished.stdout).into())
    }

    /// The file that was built, and the compiler's report.
    pub async fn build(&self, emit: Emit, target: Option<&str>) -> Result<(PathBuf, Value)> {
        let (kind, out): (&[&str], _) = match emit {
            Emit::Exe => (&["exe"], "bin/program"),
            Emit::Obj => (&["obj"], "bin/program.o"),
            Emit::LlvmIr => (&["llvm-ir", "--backend", "llvm"], "bin/program.ll"),
        };
        fs::create_dir(self.folder.path().join("bin")).map_err(unwritable)?;
        let target = target_flag(target)?;
        let arguments: [&[&str]; 4] =
            [&["build", "--json", "--emit"], kind, &target, &["--out", out, GRAPH]];
        let report = self.ask(&arguments.concat(), Kind::BuildFailed).await.map_err(|failure| {
            match (emit, failure.to_json()["diagnostics"][0]["code"].as_str()) {
                (Emit::LlvmIr, Some("BLD004")) => failure.advise(
                    "Its LLVM backend covers only a part of the language. Emit exe or obj.",
                ),
                _ => failure,
            }
        })?;
        // The compiler may add the target's suffix.
        let places = [out.to_owned(), format!("{out}.exe")].map(|it| self.folder.path().join(it));
        let cause = "The compiler reported no error, but wrote no file.";
        let built = places.into_iter().find(|it| it.is_file());
        Ok((built.ok_or_else(|| failure!(BuildFailed, "{cause}", "Try zero_check."))?, report))
    }

    /// Several reports have no `ok`, so the exit code decides. A refusal fails as `kind`.
    async fn ask(&self, arguments: &[&str], kind: Kind) -> Result<Value> {
        let finished = self.compiler.run(arguments, self.folder.path(), self.until).await?;
        let report = self.relabel(&String::from_utf8_lossy(&finished.stdout));
        let report: Value = serde_json::from_str(&report).unwrap_or_default();
        if finished.exit_code == Some(0) && report.is_object() && report["ok"] != false {
            return Ok(report);
        }
        let step = arguments.first().unwrap_or(&"");
        let stderr = excerpt(&self.relabel(&String::from_utf8_lossy(&finished.stderr)), 1000);
        let failure = match report["diagnostics"][0]["message"].as_str() {
            Some(first) => {
                let first = excerpt(first, 200);
                let failure = Failure::new(kind, format!("`zero {step}` failed: {first}."));
                failure
                    .advise("See `diagnostics`.")
                    .with("diagnostics", summary::diagnostics(&report))
            }
            None => {
                let kind = if kind == Kind::BuildFailed { kind } else { Kind::ExecutionFailed };
                let failure = Failure::new(kind, format!("`zero {step}` gave no usable report."));
                failure.advise("Tell the user.").with("exit_code", finished.exit_code)
            }
        };
        Err(if stderr.is_empty() { failure } else { failure.with("stderr", stderr) })
    }

    /// Puts the caller's label for our files' names in a report, and leaves our folders out.
    fn relabel(&self, report: &str) -> String {
        let mut report = report.to_owned();
        for folder in [self.folder.path(), self.compiler.home.path()] {
            for spelling in folder.canonicalize().into_iter().chain([folder.to_owned()]) {
                let quoted = Value::from(spelling.to_string_lossy()).to_string();
                report = report.replace(quoted.trim_matches('"'), ".");
            }
        }
        let ours = |name| format!("\"{name}\"");
        let label = Value::from(self.label).to_string();
        report.replace(&ours(GRAPH), &ours(SOURCE)).replace(&ours(SOURCE), &label)
    }
}

fn target_flag(target: Option<&str>) -> Result<Vec<&str>> {
    match target {
        Some(target) => Ok(vec!["--target", word("target", target, "linux-x64")?]),
        None => Ok(Vec::new()),
    }
}

/// An argument that the compiler can take neither for a flag nor for a path.
pub(super) fn word<'a>(field: &str, text: &'a str, example: &str) -> Result<&'a str> {
    let is_word = text.len() <= 40
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let refusal = || Failure::argument(format!("`{field}` takes one word, such as {example}."));
    is_word.then_some(text).ok_or_else(refusal)
}
