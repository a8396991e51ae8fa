//! Errors that come after a request may have been acted on.

use lictor_core::{BoxError, Failure};

/// Unlike a [`Failure`], this does not claim that nothing happened.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Broken {
    code: &'static str,
    message: String,
}

impl Broken {
    pub(crate) fn boxed(code: &'static str, message: impl Into<String>) -> BoxError {
        Box::new(Self { code, message: message.into() })
    }
}

/// The error as the stack should have it. A read has no effect to be in doubt, so its error
/// becomes a [`Failure`] and keeps its code. A write's error is left for the stack to call unknown.
pub(crate) fn for_stack(error: BoxError, is_read: bool) -> BoxError {
    match error.downcast_ref::<Broken>() {
        Some(broken) if is_read => Failure::new(broken.code, &broken.message).into(),
        _ => error,
    }
}
