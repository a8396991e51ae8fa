//! What is wrong with a configuration, and where.

use std::path::PathBuf;
use std::{fmt, io};

/// Why a configuration was not loaded, trusted or written. No message quotes a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// A setting is wrong.
    #[error("{origin}: {message}")]
    Invalid {
        /// Where the setting was made.
        origin: Origin,
        /// The cause and the fix.
        message: String,
    },
    /// A file was found rather than named, and nobody has trusted it as it now stands.
    #[error(
        "{0} is not trusted, or has changed since it was. A configuration can run commands, so \
        read it, then run `lictor trust`"
    )]
    Untrusted(PathBuf),
    /// The file is not there.
    #[error("{0} does not exist; check the path, or write a configuration with `lictor init`")]
    Missing(PathBuf),
    /// `init` found a file in its way.
    #[error("{0} exists already, and was left as it is; edit it, or move it away first")]
    Exists(PathBuf),
    /// A file or directory cannot be read.
    #[error("{path} cannot be read: {cause}")]
    Unreadable {
        /// The file or directory.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file cannot be written.
    #[error("{path} cannot be written: {cause}")]
    Unwritable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// There is nowhere to keep state.
    #[error("there is nowhere to keep state; set XDG_STATE_HOME or HOME to an absolute path")]
    NoStateHome,
}

/// Where a setting was made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// In a file, or by being left out of it.
    File {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1, unless the whole section was left out.
        line: Option<usize>,
    },
    /// In the built-in default.
    BuiltIn,
    /// By this environment variable.
    Variable(String),
    /// By this flag.
    Flag(&'static str),
}

impl Origin {
    pub(super) fn mistake(self, message: impl Into<String>) -> ConfigError {
        ConfigError::Invalid { origin: self, message: message.into() }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, line: Some(line) } => write!(f, "{}:{line}", path.display()),
            Self::File { path, line: None } => path.display().fmt(f),
            Self::BuiltIn => f.write_str("the built-in configuration"),
            Self::Variable(name) => write!(f, "the variable {name}"),
            Self::Flag(name) => f.write_str(name),
        }
    }
}
