//! The entries of `tools.toml`. None of them is run.

use zeromind_installers::{Machine, inspect::Finding};
use zeromind_mcp::{ToolsFile, config_dir};

use super::Report;

pub fn check(_: &Machine, report: &mut Report) {
    let Ok(folder) = config_dir() else { return };
    let file = ToolsFile::in_folder(&folder);
    let (tools, problems, remedy) = match file.load() {
        Ok(declared) => (declared.tools, declared.problems, "Correct it. The other tools load."),
        Err(problem) => (Vec::new(), vec![problem], "Correct it. Until then the file is ignored."),
    };
    let names: Vec<_> = tools.iter().map(|tool| tool.listed_name()).collect();
    let loaded = (!names.is_empty()).then(|| Finding::passed("tools", names.join(", ")));
    let failures =
        problems.into_iter().map(|problem| Finding::failed("tools", problem.to_string(), remedy));
    let findings: Vec<_> =
        loaded.into_iter().chain(failures).map(|it| it.about(&file.path)).collect();
    if !findings.is_empty() {
        report.add("own", "Your tools", findings);
    }
}
