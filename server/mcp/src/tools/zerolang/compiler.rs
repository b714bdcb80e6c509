//! Finds the compiler, confirms what it is, and runs it.

use std::path::{self, Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use tokio::time::Instant;
use zeromind_common::{Environment, child};

use super::{inherited, private_folder};
use crate::base::{Result, excerpt, failure};
use crate::tools::process::{self, Finished};

const SUPPORTED: &str = "0.3.";
const ADVICE: &str = "The user can install ZeroLang 0.3 (vercel-labs/zerolang), and put it on PATH \
                      or name it in ZEROMIND_ZERO_BIN.";
/// Two of the reports are 500 KB for the smallest program.
const MAX_REPORT_BYTES: usize = 16 << 20;
/// What it takes to find and run a C compiler, which links the programs that read arguments.
const TOOLCHAIN_VARIABLES: &[&str] = &["PATH", "ZERO_CC", "SDKROOT", "DEVELOPER_DIR", "SYSTEMROOT"];

pub(super) struct Compiler {
    program: PathBuf,
    /// Holds its cache, and the folder of each job.
    pub home: TempDir,
}

impl Compiler {
    /// Another product's `zero` may come first on PATH, so each one is asked.
    pub async fn find(until: Instant) -> Result<Self> {
        let env = Environment::of_process();
        let named = env.text("ZEROMIND_ZERO_BIN");
        let absence = match &named {
            Some(named) => format!("ZEROMIND_ZERO_BIN is {named:?}, which is not a program."),
            None => "There is no `zero` on PATH.".to_owned(),
        };
        let program = match named {
            Some(path) if path.contains(path::is_separator) => {
                env.path("ZEROMIND_ZERO_BIN")?.unwrap_or_default()
            }
            name => name.unwrap_or("zero").into(),
        };
        // A relative folder in PATH would let the project supply the compiler.
        let candidates: Vec<_> =
            which::which_all(program).into_iter().flatten().filter(|it| it.is_absolute()).collect();
        let mut refusal = failure!(NotFound, "{absence}", "{ADVICE}");
        for program in candidates {
            let compiler = Self { program, home: private_folder(&env.temp_dir())? };
            match compiler.confirm(until).await {
                Ok(()) => return Ok(compiler),
                Err(failure) => refusal = failure,
            }
        }
        Err(refusal)
    }

    async fn confirm(&self, until: Instant) -> Result<()> {
        let finished = self.run(&["--version", "--json"], self.home.path(), until).await?;
        let said: Value = serde_json::from_slice(&finished.stdout).unwrap_or_default();
        let is_zerolang = finished.exit_code == Some(0) && said["schemaVersion"].is_number();
        let what = match said["version"].as_str().filter(|_| is_zerolang) {
            Some(version) if version.starts_with(SUPPORTED) => return Ok(()),
            Some(version) => format!("ZeroLang {}, which is not supported", excerpt(version, 40)),
            None => "not the ZeroLang compiler, going by its `--version --json`".to_owned(),
        };
        let program = self.program.display();
        Err(failure!(Unsupported, "{program} is {what}.", "{ADVICE}"))
    }

    pub async fn run(&self, arguments: &[&str], folder: &Path, until: Instant) -> Result<Finished> {
        let mut command = child::command(&self.program);
        command.args(arguments).current_dir(folder).env_clear();
        command.envs(inherited(TOOLCHAIN_VARIABLES));
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.home.path())));
        command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, folder)));
        let time_left = until.saturating_duration_since(Instant::now());
        process::run(command, b"", time_left, MAX_REPORT_BYTES).await
    }
}
