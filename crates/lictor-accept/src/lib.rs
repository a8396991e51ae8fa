//! Runs Lictor's Gherkin specification against a real `lictor` binary.
//!
//! This crate is a part of the `lictor` command and offers no API of its own.

mod settings;

pub use settings::{AcceptError, Settings, Summary};

/// Runs the built-in features, and prints a line for each scenario on standard output.
pub async fn run(_settings: Settings) -> Result<Summary, AcceptError> {
    Err(AcceptError::NoScenarios)
}
