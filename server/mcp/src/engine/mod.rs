//! The way to the engines that run in the user's tabs.

mod attached;
mod bridge;
mod hosted;
mod link;
mod links;
mod reply;
mod request;

pub(crate) use self::{
    attached::AttachedWorld,
    bridge::Bridge,
    link::{AskedConnect, EngineSearch},
    links::Links,
    reply::{Reply, TaskId, script_value},
    request::{Answer, Repetition, Request, TabId},
};
