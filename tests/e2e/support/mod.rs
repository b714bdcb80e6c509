mod home;
pub mod hosted;
pub mod local;
pub mod mcp;
pub mod network;
pub mod proxy;
mod run;
pub mod scripted;

pub use home::Home;
pub use run::{HANG_TIMEOUT, Ran, Run};

/// The program under test: the one in `ZEROMIND_BIN`, by its absolute path, or else Cargo's.
pub const BINARY: &str = match option_env!("ZEROMIND_BIN") {
    Some(path) => path,
    None => env!("CARGO_BIN_EXE_zeromind"),
};

/// A random test's length or seed.
pub fn number_from_env(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}
