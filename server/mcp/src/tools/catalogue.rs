//! The tools that come with this program.

use std::sync::Weak;

use super::{Registry, Tool, builtin, zerolang};

/// `registry` is where `zero_register` adds its tools.
pub(crate) fn built_in_tools(registry: &Weak<Registry>) -> Vec<Tool> {
    builtin::tools().into_iter().chain(zerolang::tools(registry)).collect()
}
