//! `tools.toml`: where it is, and what it declares.

use std::{
    collections::BTreeSet,
    fmt, io,
    path::{Path, PathBuf},
    sync::Weak,
};

use toml_edit::{Document, TableLike};
use zeromind_common::{capped, child};

use super::entry::{Entry, Fault};
use crate::tools::{Tool, built_in_tools};

const FORMAT_VERSION: i64 = 1;
const MAX_MIB: u64 = 1;

#[derive(Clone)]
pub struct ToolsFile {
    pub path: PathBuf,
}

#[derive(Default)]
pub struct Declarations {
    pub tools: Vec<Tool>,
    /// One for each entry that was left out.
    pub problems: Vec<Problem>,
}

pub struct Problem {
    pub line: Option<usize>,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place = self.line.map(|line| format!(" line {line}")).unwrap_or_default();
        write!(formatter, "tools.toml{place}: {}", self.cause)
    }
}

impl ToolsFile {
    pub fn in_folder(config_dir: &Path) -> Self {
        Self { path: config_dir.join("tools.toml") }
    }

    /// An error is about the whole file.
    pub fn load(&self) -> Result<Declarations, Problem> {
        self.parse(&self.read()?)
    }

    /// No file reads as an empty one.
    pub(super) fn read(&self) -> Result<String, Problem> {
        match capped::file(&self.path, MAX_MIB) {
            Ok(bytes) => Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            Err(error) => Err(Problem { line: None, cause: error.to_string() }),
        }
    }

    pub(super) fn parse(&self, text: &str) -> Result<Declarations, Problem> {
        let breaks: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let locate = |Fault { at, cause }| {
            let line = at.map(|at| breaks.partition_point(|it| *it < at.start) + 1);
            Problem { line, cause }
        };
        // The error's own text quotes the line, which may hold a secret.
        let document = Document::parse(text)
            .map_err(|error| locate(Fault { at: error.span(), cause: error.message().into() }))?;
        let root = document.as_table();
        if root.get("version").is_some_and(|it| it.as_integer() != Some(FORMAT_VERSION)) {
            let cause = format!("this ZeroMind reads version {FORMAT_VERSION} only; update it");
            return Err(locate(Fault::at_key(root, "version", cause)));
        }
        let mut declared = Declarations::default();
        for (key, item) in root.iter().filter(|(key, _)| *key != "version") {
            let Some(entries) = item.as_table_like().filter(|_| key == "tools") else {
                let cause = format!("`{key}` is not understood; a tool begins with [tools.NAME]");
                declared.problems.push(locate(Fault::at_key(root, key, cause)));
                continue;
            };
            let (tools, faults) = self.declare(entries);
            declared.tools = tools;
            declared.problems.extend(faults.into_iter().map(locate));
        }
        Ok(declared)
    }

    fn declare(&self, entries: &dyn TableLike) -> (Vec<Tool>, Vec<Fault>) {
        let folder = self.path.parent().unwrap_or(&self.path);
        let built_in = built_in_tools(&Weak::new());
        let (mut tools, mut faults) = (Vec::new(), Vec::new());
        let mut taken = BTreeSet::new();
        for (name, item) in entries.iter() {
            let of_entry = |cause| Fault::at_key(entries, name, cause);
            let plain_name = name.to_lowercase().replace(['-', '.'], "_");
            let entry = item.as_table_like().map(|table| Entry { name, table, folder });
            // A secret stays one while its entry has a mistake.
            entry.iter().flat_map(Entry::header_variables).for_each(|it| child::withhold(&it));
            let tool = match entry {
                None => Err(of_entry("it must be a table")),
                _ if built_in.iter().any(|tool| tool.answers_to(&plain_name)) => {
                    Err(of_entry("a built-in tool has this name"))
                }
                _ if !taken.insert(plain_name) => Err(of_entry("an earlier tool has this name")),
                Some(entry) => entry.into_tool(),
            };
            match tool {
                Ok(tool) => tools.push(tool),
                Err(Fault { at, cause }) => faults
                    .push(Fault { at: at.or(of_entry("").at), cause: format!("{name}: {cause}") }),
            }
        }
        (tools, faults)
    }
}
