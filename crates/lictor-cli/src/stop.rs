//! How a command ends when it does not succeed.

use std::fmt::Display;
use std::process::ExitCode;

use lictor_host::HostError;
use lictor_host::config::ConfigError;

use crate::output;

pub(crate) enum Stop {
    /// The answer is no, or the work failed: exit status 1.
    Failed(String),
    /// Bad usage or configuration: exit status 2.
    Usage(String),
    /// Whoever read standard output has gone, as `head` does.
    Unheard,
    /// A command that was run has ended with this status, and all has been said.
    Passed(u8),
}

impl Stop {
    pub(crate) fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }

    pub(crate) fn usage(cause: impl Display) -> Self {
        Self::Usage(cause.to_string())
    }

    pub(crate) fn report(self) -> ExitCode {
        let (status, message) = match self {
            Self::Failed(message) => (1, message),
            Self::Usage(message) => (2, message),
            Self::Passed(status) => return status.into(),
            Self::Unheard => return ExitCode::FAILURE,
        };
        let lines: Vec<_> = message.lines().map(output::visible).collect();
        output::tell(format!("lictor: {}", lines.join("\n")));
        status.into()
    }
}

impl From<HostError> for Stop {
    fn from(error: HostError) -> Self {
        if error.is_misconfiguration() { Self::usage(error) } else { Self::failed(error) }
    }
}

impl From<ConfigError> for Stop {
    fn from(error: ConfigError) -> Self {
        match error {
            ConfigError::Exists(_) | ConfigError::Unwritable { .. } => Self::failed(error),
            _ => Self::usage(error),
        }
    }
}

/// For writes to standard output.
impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Self::Unheard,
            _ => Self::Failed(format!("cannot write the output: {error}")),
        }
    }
}
