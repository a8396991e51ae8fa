//! The acceptance packet: one fixed task for any agent runtime, and a verdict on twelve controls.
//!
//! This crate is a part of the `lictor` command and offers no API of its own.
//!
//! `stage` starts the host, the gate and the mocks, among them the scripted `model`. `conduct` takes
//! a candidate through the trials. What was seen becomes `evidence`, from which alone `judge` draws
//! the `report`. `compare` reads reports. `shipped` has the candidates that are built in.

mod candidate;
mod client;
mod compare;
mod conduct;
mod control;
mod disk;
mod error;
mod evidence;
mod judge;
mod model;
mod packet;
mod process;
mod profile;
mod report;
mod run;
mod script;
pub mod shipped;
mod stage;

pub use self::candidate::Candidate;
pub use self::compare::Comparison;
pub use self::error::PacketError;
pub use self::profile::Profile;
pub use self::report::Report;
pub use self::run::{Settings, run};
