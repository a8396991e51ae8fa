//! The ways in which a request gets no result, by what is then known of its effect.

use lictor_core::{BoxError, EffectKind, Failure};
use serde_json::Value;

const RPC_ERROR: &str = " answered with the error ";
const METHOD_NOT_FOUND: i64 = -32601;

/// Why there is no result. The text reads on from "the upstream NAME".
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Setback {
    /// The request never left.
    #[error("{0}")]
    Unsent(String),
    /// The upstream said, in place of an answer, that it does not know the session.
    #[error("has ended its session, and a new one is being opened; send the call again")]
    SessionEnded,
    /// It is known not to have been carried out.
    #[error("{why}")]
    Undone { code: &'static str, why: String },
    /// A JSON-RPC error.
    #[error("{}{}", RPC_ERROR.trim_start(), .0)]
    Error(Value),
    /// It was sent, and no answer can be had.
    #[error("{why}")]
    Unanswered { code: &'static str, why: String },
}

impl Setback {
    pub(crate) fn undone(code: &'static str, why: impl Into<String>) -> Self {
        Self::Undone { code, why: why.into() }
    }

    pub(crate) fn unanswered(code: &'static str, why: impl Into<String>) -> Self {
        Self::Unanswered { code, why: why.into() }
    }

    pub(crate) fn malformed(why: impl std::fmt::Display) -> Self {
        Self::unanswered("upstream_malformed", format!("sent malformed JSON-RPC ({why})"))
    }

    pub(crate) fn too_large() -> Self {
        let mebibytes = crate::connection::LARGEST_MESSAGE >> 20;
        let why = format!("sent a message of over {mebibytes} MiB, which is too large to relay");
        Self::unanswered("too_large", why)
    }

    pub(crate) fn is_unknown_method(&self) -> bool {
        matches!(self, Self::Error(error) if error["code"] == METHOD_NOT_FOUND)
    }

    /// The error as the stack takes it: a [`Failure`] unless an effect is in doubt.
    pub(crate) fn for_stack(self, upstream: &str, effect: EffectKind) -> BoxError {
        let message = format!("The upstream {upstream} {self}.");
        let code = match self {
            Self::Unanswered { .. } if effect != EffectKind::Read => return message.into(),
            Self::Unsent(_) | Self::SessionEnded => "upstream_unavailable",
            Self::Error(_) => "upstream_error",
            Self::Undone { code, .. } | Self::Unanswered { code, .. } => code,
        };
        Failure::new(code, message).into()
    }
}

/// The JSON-RPC error object in the message of a call that failed with `upstream_error`, unless
/// it was too long to keep.
pub fn relayed_error(message: &str) -> Option<Value> {
    serde_json::from_str(message.split_once(RPC_ERROR)?.1.strip_suffix('.')?).ok()
}
