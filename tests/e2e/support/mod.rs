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
