mod home;
pub mod local;

pub use home::Home;
