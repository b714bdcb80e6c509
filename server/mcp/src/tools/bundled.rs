//! The tools that come with this program.

use std::sync::Weak;

use super::{Registry, Tool, builtin, zerolang};

/// `registry` is for those that describe tools, or add some.
pub(crate) fn built_in_tools(registry: &Weak<Registry>) -> Vec<Tool> {
    builtin::tools(registry).into_iter().chain(zerolang::tools(registry)).collect()
}
