//! The entries of `tools.toml`. None of them is run.

use std::path::Path;

use zeromind_installers::{Machine, inspect::Finding};
use zeromind_mcp::ToolsFile;

use super::Report;

pub fn check(machine: &Machine, report: &mut Report) {
    let folders = report.config_dirs(machine);
    let findings: Vec<_> = folders.iter().flat_map(|folder| check_folder(folder)).collect();
    if !findings.is_empty() {
        report.add("own", "Your tools", findings);
    }
}

fn check_folder(config_dir: &Path) -> Vec<Finding> {
    let file = ToolsFile::in_folder(config_dir);
    let (tools, problems, remedy) = match file.load() {
        Ok(declared) => (
            declared.tools,
            declared.problems,
            "Correct this tool's definition. Your other tools still load.",
        ),
        Err(problem) => (Vec::new(), vec![problem], "Correct it. Until then the file is ignored."),
    };
    let names: Vec<_> = tools.iter().map(|tool| tool.listed_name()).collect();
    let loaded = (!names.is_empty()).then(|| Finding::passed("tools", names.join(", ")));
    let failures =
        problems.into_iter().map(|problem| Finding::failed("tools", problem.to_string(), remedy));
    loaded.into_iter().chain(failures).map(|it| it.about(&file.path)).collect()
}
