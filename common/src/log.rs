//! Errors that do not stop the work. The program decides where the log goes.

use std::fmt::Display;

pub trait OrLog<T> {
    /// Logs an error as "cannot `action`". It must hold no secret, argument or file content.
    fn or_log(self, action: &str) -> Option<T>;
}

impl<T, E: Display> OrLog<T> for Result<T, E> {
    fn or_log(self, action: &str) -> Option<T> {
        self.inspect_err(|error| tracing::warn!(cause = ?error.to_string(), "cannot {action}")).ok()
    }
}
