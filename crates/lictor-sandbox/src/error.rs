//! Why a program did not start.

use std::io;
use std::path::PathBuf;

use serde::Serialize;

/// The confinement that was asked for cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{cause}; {remedy}")]
pub struct Unavailable {
    /// What is missing.
    pub cause: String,
    /// What an operator can do about it.
    pub remedy: String,
}

impl Unavailable {
    /// A cause and its remedy, each a clause with no full stop.
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }
}

/// A failure of the sandbox, as opposed to the program's own exit status.
///
/// Nothing ran, except after [`Error::Lost`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The provider cannot enforce the spec on this machine.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// The spec is malformed, or over a limit.
    #[error("{0}")]
    Invalid(String),
    /// The program is missing inside (`NotFound`) or cannot be executed.
    #[error("cannot start {}: {source}", program.display())]
    Start {
        /// The spec's program.
        program: PathBuf,
        /// What the kernel said.
        source: io::Error,
    },
    /// The sandbox could not be built.
    #[error("cannot set up the sandbox: {0}")]
    Setup(String),
    /// The program may have run, and how it ended is not known.
    #[error("the sandbox ended without a report: {0}")]
    Lost(String),
}

impl Error {
    pub(crate) fn setup(cause: impl ToString) -> Self {
        Self::Setup(cause.to_string())
    }
}
