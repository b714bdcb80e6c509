//! Which calls may run without a question to the user.

use std::sync::Weak;

use rmcp::model::JsonObject;

use crate::tools::built_in_tools;

/// Whether `name` is a built-in tool that changes nothing when it is given these arguments.
pub fn only_reads(name: &str, arguments: &JsonObject) -> bool {
    let tool = built_in_tools(&Weak::new()).into_iter().find(|tool| tool.answers_to(name));
    tool.filter(|tool| tool.is_read_only()).is_some_and(|tool| {
        // An unlisted argument goes on to the engine, where it may write, as `save_path` does.
        let schema = tool.listing(false).input_schema;
        let is_listed = |name| schema.get("properties").is_some_and(|it| it.get(name).is_some());
        let opens_browser = arguments.get("auto_launch").is_some_and(|it| it != false);
        arguments.keys().all(is_listed) && !opens_browser
    })
}
