//! Runs tests against the stand-in's MCP endpoint.

pub use zeromind_stand_in::hosted::{CONTRARY, Dialect, Hosted, PLAIN, ToolCall};

tokio::task_local! {
    /// Set while a test runs against a service that has `/mcp`, and neither bridge nor library routes.
    pub static DIALECT: Dialect;
}

/// Runs these tests of the calling module against such a service, in both dialects.
macro_rules! also_hosted {
    ($($test:ident),+ $(,)?) => {
        crate::support::hosted::also_hosted!(hosted, PLAIN: $($test),+);
        crate::support::hosted::also_hosted!(hosted_contrary, CONTRARY: $($test),+);
    };
    ($module:ident, $dialect:ident: $($test:ident),+) => {
        mod $module {
            use crate::support::hosted;
            $(#[test]
            fn $test() {
                hosted::DIALECT.sync_scope(hosted::$dialect, super::$test)
            })+
        }
    };
}
pub(crate) use also_hosted;

pub fn is_hosted() -> bool {
    DIALECT.try_with(|_| ()).is_ok()
}
