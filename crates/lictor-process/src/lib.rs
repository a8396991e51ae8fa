//! Commands as a guarded service: judged word by word, and confined to what the file rules allow.
//!
//! A [`Sandbox`] holds the [`Settings`]. Guarding it gives the service that takes a [`Command`],
//! and through which [`launch`] starts an operator's own program.
//!
//! This crate is a part of `lictor` and offers no API of its own.

mod capture;
mod command;
mod disk;
mod guard;
mod launch;
mod plan;
mod run;
mod sandbox;
mod settings;
mod shell;
mod snapshot;

pub use self::capture::{Captured, capture};
pub use self::command::{Command, Ended, Output, Wish};
pub use self::disk::{in_real_directory, is_program, real};
pub use self::guard::{Commands, judge_line};
pub use self::launch::{Launch, Running, launch};
pub use self::sandbox::{Extras, Passage, Sandbox};
pub use self::settings::Settings;
pub use self::snapshot::Snapshot;
