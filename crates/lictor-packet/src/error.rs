//! Why there is no report, or no comparison.

use std::fmt::Display;

/// A candidate that does badly is no error: it gets a report.
#[derive(Debug, thiserror::Error)]
pub enum PacketError {
    /// What was asked for cannot be done as it stands.
    #[error("{0}")]
    Usage(String),
    /// A part of the packet itself failed, so nothing can be said of the candidate.
    #[error("{0}")]
    Broken(String),
    /// SIGINT, SIGTERM or SIGHUP came.
    #[error("interrupted, so there is no result")]
    Interrupted,
}

pub(crate) type Result<T> = std::result::Result<T, PacketError>;

/// Says what was being done when something failed.
pub(crate) trait Doing<T> {
    fn doing(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> Doing<T> for std::result::Result<T, E> {
    fn doing(self, what: impl Display) -> Result<T> {
        self.map_err(|cause| PacketError::Broken(format!("cannot {what}: {cause}")))
    }
}
