//! Which tools the user wants.

use std::collections::BTreeSet;

use super::{Result, fail};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Toolset {
    Identity,
    Library,
    Worlds,
    Engine,
    Watch,
    Own,
    Zerolang,
    /// The service's tools that we have no counterpart of. Each is also in one of the first four.
    Platform,
}

/// Each with its name, and whether `default` has it.
const TOOLSETS: &[(Toolset, &str, bool)] = &[
    (Toolset::Identity, "identity", true),
    (Toolset::Library, "library", true),
    (Toolset::Worlds, "worlds", true),
    (Toolset::Engine, "engine", true),
    (Toolset::Watch, "watch", true),
    (Toolset::Own, "own", true),
    (Toolset::Zerolang, "zerolang", false),
    (Toolset::Platform, "platform", false),
];

impl Toolset {
    pub fn name(self) -> &'static str {
        TOOLSETS.iter().find(|(toolset, ..)| *toolset == self).map_or("", |(_, name, _)| name)
    }
}

#[derive(Clone)]
pub struct Selection {
    toolsets: BTreeSet<Toolset>,
    pub read_only: bool,
}

impl Default for Selection {
    fn default() -> Self {
        Self { toolsets: named("default").collect(), read_only: false }
    }
}

impl Selection {
    /// `list` has names separated by commas. An empty one means `default`.
    pub fn parse(list: &str) -> Result<Self> {
        let mut toolsets = BTreeSet::new();
        for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            if named(name).next().is_none() {
                let known =
                    TOOLSETS.iter().map(|(_, name, _)| *name).collect::<Vec<_>>().join(", ");
                fail!(
                    InvalidSetting,
                    "There is no toolset {name:?}.",
                    "Choose from default, {known}."
                );
            }
            toolsets.extend(named(name));
        }
        Ok(if toolsets.is_empty() { Self::default() } else { Self { toolsets, read_only: false } })
    }

    /// `tool` is in `toolset`, and perhaps in `platform` too.
    pub(crate) fn require(&self, toolset: Toolset, is_platform: bool, tool: &str) -> Result<()> {
        if self.has(toolset) || (is_platform && self.has(Toolset::Platform)) {
            return Ok(());
        }
        let (tool, toolset) = (tool.replace('.', "_"), toolset.name());
        fail!(
            ToolDisabled,
            "{tool} is in the toolset {toolset}, which is off.",
            "The user can add it to --toolsets."
        )
    }

    pub(crate) fn has(&self, toolset: Toolset) -> bool {
        self.toolsets.contains(&toolset)
    }
}

fn named(wanted: &str) -> impl Iterator<Item = Toolset> {
    let is_wanted = move |(_, name, is_default): &&(_, &str, bool)| {
        *name == wanted || (*is_default && wanted == "default")
    };
    TOOLSETS.iter().filter(is_wanted).map(|(toolset, ..)| *toolset)
}
