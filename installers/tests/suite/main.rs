//! Tests of the editors and of plans, through the library's interface.

#![allow(clippy::unwrap_used)]

mod editors;
mod generate;
mod plans;
mod properties;
mod systems;
mod team;
mod windows;
mod yaml;
