mod home;
pub mod local;
pub mod mcp;
pub mod scripted;

pub use home::Home;
