//! Unattended work: the agent loop, its evaluators, and what starts it.
//!
//! This crate is a part of `lictor` and offers no API of its own.

mod agent;
mod cell;
mod drive;
pub mod evaluator;
mod foreign;
mod model;
mod native;
mod prompt;
pub mod runs;
pub mod scores;
pub mod triggers;
mod typed;

pub use agent::{Agent, Message, Move};
pub use drive::{Drive, Halt};
pub use foreign::{Foreign, Launched, Launcher};
