//! Every way in which a guarded call ends without a result.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{CallId, Refusal};

/// Any error, as tower passes them.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A guarded service's error: which call, and what became of it.
#[derive(Clone, Debug)]
pub struct Error {
    call_id: CallId,
    kind: Box<ErrorKind>,
}

/// What became of a call that has no result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Nothing ran.
    Refused(Refusal),
    /// It was tried, and is known to have failed.
    Failed(Failure),
    /// It may have happened. The text says why nobody knows.
    OutcomeUnknown(String),
    /// Nothing has run yet: it waits for a person.
    #[non_exhaustive]
    PendingApproval {
        /// The first of the rules that ask.
        rule: String,
        /// Everyone who may decide.
        waiting_for: Vec<String>,
    },
    /// The same call was sent before, and is not over.
    Running,
    /// The same call completed before, and its result is no longer kept.
    Erased,
}

impl Error {
    #[doc(hidden)]
    pub fn new(call_id: CallId, kind: ErrorKind) -> Self {
        Self { call_id, kind: Box::new(kind) }
    }

    /// The call, as the journal names it.
    pub fn call_id(&self) -> CallId {
        self.call_id
    }

    /// What became of the call.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The refusal, if nothing ran and nothing will.
    pub fn refusal(&self) -> Option<&Refusal> {
        match self.kind() {
            ErrorKind::Refused(refusal) => Some(refusal),
            _ => None,
        }
    }
}

impl ErrorKind {
    #[doc(hidden)]
    pub fn pending(rule: String, waiting_for: Vec<String>) -> Self {
        Self::PendingApproval { rule, waiting_for }
    }

    /// The `status` of a reply that reports this.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Refused(_) => "refused",
            Self::Failed(_) => "failed",
            Self::OutcomeUnknown(_) => "outcome_unknown",
            Self::PendingApproval { .. } => "pending_approval",
            Self::Running => "running",
            Self::Erased => "completed",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "call {} ", self.call_id)?;
        match self.kind() {
            ErrorKind::Refused(refusal) => write!(f, "was refused: {refusal}"),
            ErrorKind::Failed(failure) => write!(f, "failed: {failure}"),
            ErrorKind::OutcomeUnknown(why) => write!(f, "may or may not have happened: {why}"),
            ErrorKind::PendingApproval { rule, .. } => {
                write!(f, "waits for approval under the rule \"{rule}\"")
            }
            ErrorKind::Running => f.write_str("is still running"),
            ErrorKind::Erased => f.write_str("completed earlier, and its result is not kept"),
        }
    }
}

impl std::error::Error for Error {}

/// How a raw service says that it knows the effect did not happen.
///
/// Any other error from an effect leaves its outcome unknown, which is the safe reading of a
/// timeout or a broken connection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{code}: {message}")]
#[non_exhaustive]
pub struct Failure {
    /// A short name for the cause, such as `not_found`.
    pub code: String,
    /// The cause, and where there is one, the fix.
    pub message: String,
    #[serde(skip)]
    is_retryable: bool,
}

impl Failure {
    /// A failure that is known to have left no effect.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), is_retryable: false }
    }

    /// Marks it as passing, like a quota that is full. It is then not kept as the answer to a key,
    /// so the same key runs afresh.
    #[must_use]
    pub fn retryable(mut self) -> Self {
        self.is_retryable = true;
        self
    }

    /// Whether the same key runs afresh.
    pub fn is_retryable(&self) -> bool {
        self.is_retryable
    }
}
