mod home;
pub mod local;
pub mod mcp;
pub mod network;
pub mod scripted;

pub use home::Home;
