//! Runs Lictor's Gherkin specification against a real `lictor` binary.
//!
//! This crate is a part of the `lictor` command and offers no API of its own.
//!
//! `specification` loads the features and `runner` runs them. `steps` gives each sentence its
//! meaning, in terms of the hosts, files and stand-in services that `stage` sets up.
#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "steps fail by panicking"
)]
#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "scenarios stand outside the host, among real files, sockets and processes"
)]
#![allow(unexpected_cfgs, reason = "the step macros name systems that this compiler does not know")]

mod runner;
mod settings;
mod specification;
mod stage;
mod steps;
mod world;

use std::io;

use tokio::signal::unix::{SignalKind, signal};

use self::runner::Machine;
pub use self::settings::{AcceptError, Settings, Summary};

/// Runs the built-in features, and prints a line for each scenario on standard output.
///
/// It needs a Tokio runtime with I/O and timers. From here on it handles SIGINT and SIGTERM, so that
/// the hosts that it starts do not outlive it.
pub async fn run(settings: Settings) -> Result<Summary, AcceptError> {
    let (machine, mut output) = (Machine::this(), io::stdout());
    tokio::select! {
        summary = runner::run(specification::BUILT_IN, &settings, machine, &mut output) => summary,
        Some(()) = signalled(SignalKind::interrupt()) => Err(AcceptError::Interrupted),
        Some(()) = signalled(SignalKind::terminate()) => Err(AcceptError::Interrupted),
    }
}

async fn signalled(kind: SignalKind) -> Option<()> {
    signal(kind).ok()?.recv().await
}
