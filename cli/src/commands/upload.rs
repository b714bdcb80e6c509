//! `zeromind upload`: copies a file or a folder into a world.

use std::process::ExitCode;

use serde_json::json;

use crate::one_call::{self, DestinationFlags, OneCall};
use crate::report::{on_branch, printable};

#[derive(clap::Args)]
pub struct Args {
    /// A file, which keeps its name, or a folder, whose contents are copied
    path: String,
    /// The folder in the world
    #[arg(long, value_name = "DIR", default_value = "/source")]
    to: String,
    /// Refuse more bytes than this [default: 256 MiB]
    #[arg(long, value_name = "N")]
    max_bytes: Option<u64>,
    /// Refuse more files than this [default: 10000]
    #[arg(long, value_name = "N")]
    max_files: Option<u64>,
    #[command(flatten)]
    destination: DestinationFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let folder = format!("{}/", args.to.trim_end_matches('/'));
    let arguments = json!({ "local_path": args.path, "vfs_path": folder, "max_bytes": args.max_bytes, "max_files": args.max_files });
    let call = OneCall { lists_uploads: true, ..OneCall::new("upload_file", arguments) };
    call.run(args.destination, |outcome| {
        let summary = one_call::objects(&outcome).pop().unwrap_or_default();
        for list in ["skipped", "failed", "remarked"] {
            let named = summary[list].as_array().map_or(&[][..], Vec::as_slice);
            for file in named {
                let [path, reason] =
                    ["path", "reason"].map(|it| printable(file[it].as_str().unwrap_or_default()));
                eprintln!("{list} {path}: {reason}");
            }
            let count = summary[format!("{list}_count")].as_u64().unwrap_or_default() as usize;
            if count > named.len() {
                eprintln!("{list} {} more", count - named.len());
            }
        }
        outcome?;
        let world = printable(summary["attached_world"].as_str().unwrap_or_default());
        let branch = on_branch(summary["branch"].as_str());
        println!(
            "Uploaded to {world}{branch}. Files: {}. Bytes: {}.",
            summary["uploaded"], summary["bytes"]
        );
        Ok(ExitCode::SUCCESS)
    })
}
