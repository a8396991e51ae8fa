//! Runs Lictor's Gherkin specification against a real `lictor` binary.
//!
//! This crate is a part of the `lictor` command and offers no API of its own.
//!
//! `specification` loads the features and `runner` runs them. `steps` gives each sentence its
//! meaning, in terms of the hosts, files and stand-in services that `stage` sets up. `probe`
//! has the only steps that may meet a live deployment, and `team` those of a team's own features.
//! `reports` writes what came of a run.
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

mod probe;
mod reports;
mod runner;
mod settings;
mod specification;
mod stage;
mod steps;
mod team;
mod world;

use std::io;

use tokio::signal::unix::{SignalKind, signal};

use self::runner::Machine;
pub use self::settings::{AcceptError, Deployment, PROBE_TOKENS, Settings, Summary};
pub use self::team::{Question, Team};

/// Runs features, and prints a line for each scenario on standard output.
///
/// It needs a Tokio runtime with I/O and timers. From here on it handles SIGINT and SIGTERM, so that
/// neither the hosts that it starts nor the calls that it parks outlive it.
pub async fn run(settings: Settings) -> Result<Summary, AcceptError> {
    // Under nohup, what the scenarios start would ignore SIGHUP too. A handler is not inherited.
    let _hang_ups = signal(SignalKind::hangup());
    let interruption = async {
        tokio::select! {
            Some(()) = signalled(SignalKind::interrupt()) => (),
            Some(()) = signalled(SignalKind::terminate()) => (),
            else => std::future::pending().await,
        }
    };
    let (built_in, machine) = (specification::BUILT_IN, Machine::this());
    runner::run(built_in, &settings, machine, interruption, &mut io::stdout()).await
}

/// Writes the reports of a run that could not begin, so that no older ones are left to be believed.
pub fn abandon(settings: &Settings, cause: &str) -> Result<(), AcceptError> {
    let record = reports::Record { fault: Some(cause.into()), ..reports::Record::new(settings) };
    reports::Files::create(settings)?.write(&record)
}

async fn signalled(kind: SignalKind) -> Option<()> {
    signal(kind).ok()?.recv().await
}
