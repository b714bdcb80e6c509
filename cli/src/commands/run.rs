//! `zeromind run`: runs a Luau file, or a line of Luau, in a world.

use std::{path::Path, process::ExitCode};

use anyhow::Context;
use serde_json::json;
use zeromind_common::capped;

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
    let code = code_of(args.script)?;
    let call = OneCall::new("execute", json!({ "code": code.trim_start_matches('\u{feff}') }));
    call.run(args.destination, |outcome| one_call::print(outcome, None))
}

/// No statement of Luau's is one word without brackets or an equals sign, so such a word is a path.
fn code_of(script: String) -> anyhow::Result<String> {
    let is_one_word = !script.contains(|c: char| c.is_whitespace() || "(={\"'".contains(c));
    if script == "-" {
        return Ok(capped::stdin(MAX_SCRIPT_MIB)?);
    }
    if !is_one_word && !Path::new(&script).is_file() {
        return Ok(script);
    }
    let bytes = capped::file(script.as_ref(), MAX_SCRIPT_MIB)
        .with_context(|| format!("cannot read {script}"))?;
    zeromind_common::text(bytes).with_context(|| format!("{script} has to be saved as UTF-8"))
}
