mod home;
pub mod hosted;
pub mod local;
pub mod mcp;
pub mod network;
pub mod proxy;
pub mod scripted;

pub use home::Home;
