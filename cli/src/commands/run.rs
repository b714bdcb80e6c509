//! `zeromind run`: runs a Luau file, or a line of Luau, in a world.

use std::{path::Path, process::ExitCode};

use anyhow::Context;
use serde_json::json;
use zeromind_common::{capped, files::real_path};
use zeromind_mcp::ProjectFile;

use crate::one_call::{self, DestinationFlags, OneCall};

const MAX_SCRIPT_MIB: u64 = 64;

#[derive(clap::Args)]
pub struct Args {
    /// A file on this machine, - for stdin, or the code itself
    #[arg(value_name = "FILE|CODE", allow_hyphen_values = true)]
    script: String,
    #[command(flatten)]
    destination: DestinationFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (code, file) = code_of(args.script)?;
    let mut arguments = json!({ "code": code.trim_start_matches('\u{feff}') });
    if let Some(file) = file {
        // Only a file of the world has a name that starts with a slash.
        let outside = || file.trim_start_matches('/').into();
        arguments["script_name"] = path_in_world(file.as_ref())?.unwrap_or_else(outside).into();
    }
    OneCall::new("execute", arguments)
        .run(args.destination, |outcome| one_call::print(outcome, None))
}

/// Where the project's folder is `/source`, or else the working folder is. `None` for a file outside it.
fn path_in_world(file: &Path) -> anyhow::Result<Option<String>> {
    let (here, file) =
        (real_path(&std::env::current_dir()?)?, real_path(&std::path::absolute(file)?)?);
    let root = ProjectFile::nearest(&here)?.map_or(here, |project| project.folder);
    let parts =
        |below: &Path| String::from_iter(below.iter().map(|part| format!("/{}", part.display())));
    Ok(file.strip_prefix(root).ok().map(|below| format!("/source{}", parts(below))))
}

/// No statement of Luau's is one word without brackets or an equals sign, so such a word is a path.
/// Gives the code, and the file that it is from.
fn code_of(script: String) -> anyhow::Result<(String, Option<String>)> {
    let is_one_word = !script.contains(|c: char| c.is_whitespace() || "(={\"'".contains(c));
    if script == "-" {
        return Ok((capped::stdin(MAX_SCRIPT_MIB)?, None));
    }
    if !is_one_word && !Path::new(&script).is_file() {
        return Ok((script, None));
    }
    let bytes = capped::file(script.as_ref(), MAX_SCRIPT_MIB)
        .with_context(|| format!("cannot read {script}"))?;
    let code = zeromind_common::text(bytes)
        .with_context(|| format!("{script} has to be saved as UTF-8"))?;
    Ok((code, Some(script)))
}
