//! Whether the server would take what a project's entry gives it. Nothing is started: the server's own parsers say.

use clap::{Parser, error::ContextKind};
use zeromind_common::Environment;
use zeromind_installers::{
    Machine,
    inspect::{Finding, ServerSettings},
    is_placeholder,
};
use zeromind_mcp::{Selection, Settings};

use crate::commands::{Cli, Command};

pub fn check(machine: &Machine, settings: &ServerSettings) -> Option<Finding> {
    let fault =
        |check, detail| Finding::failed(check, detail, "Correct the entry.").about(&settings.path);
    let in_arguments =
        check_arguments(&settings.arguments).err().map(|detail| fault("command", detail));
    in_arguments.or_else(|| Some(fault("variable", check_variables(machine, settings).err()?)))
}

fn check_arguments(arguments: &[String]) -> Result<(), String> {
    if arguments.iter().any(|word| is_placeholder(word)) {
        return Ok(());
    }
    match Cli::try_parse_from(["zeromind".into()].iter().chain(arguments)) {
        Ok(Cli { command: None, .. }) => Ok(()),
        Ok(Cli { command: Some(Command::Serve(serve)), .. }) if serve.is_for_stdio() => Ok(()),
        Ok(_) => {
            Err("its arguments do not start the MCP server on standard input and output".into())
        }
        Err(error) => {
            // Only a flag's name is shown, since any other word may be a secret.
            let argument =
                error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
            Err(match argument.split([' ', '=']).next().filter(|flag| flag.starts_with("--")) {
                Some(flag) => format!("the server refuses its `{flag}`"),
                None => "the server refuses its arguments".into(),
            })
        }
    }
}

fn check_variables(machine: &Machine, settings: &ServerSettings) -> Result<(), String> {
    let mut variables = settings.variables.clone();
    // Each teammate's own value fills a placeholder. An id is valid only beside its secret.
    if variables.get("ZEROMIND_INSTALL_SECRET").is_some_and(|secret| is_placeholder(secret)) {
        variables.remove("ZEROMIND_INSTALL_ID");
    }
    variables.retain(|_, value| !is_placeholder(value));
    let variables = variables.into_iter().map(|(name, value)| (name, value.into())).collect();
    let env = Environment { variables, ..machine.env.clone() };
    if env.text("ZEROMIND_TOOLSETS").is_some_and(|list| Selection::parse(list).is_err()) {
        return Err("ZEROMIND_TOOLSETS names a toolset that does not exist".into());
    }
    Settings::of(&env).map(drop).map_err(|failure| failure.cause.trim_end_matches('.').into())
}
