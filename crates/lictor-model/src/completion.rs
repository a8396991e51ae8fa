//! What came of a model call, in the same terms for every API.

use lictor_core::{CallId, Scrubber};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Usage;

/// The end of a call that was sent to a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Completion {
    /// The call, as the journal names it. After a wait for quota, it is the last attempt.
    pub call_id: CallId,
    /// Whether it came from the journal, so that nothing was sent or charged this time.
    pub replayed: bool,
    /// What the model did. Of several choices, this is the first.
    pub outcome: ModelOutcome,
    /// What the provider counted, if that is known.
    pub usage: Option<Usage>,
    /// The provider's own id for the request, if it gave one.
    pub request_id: Option<String>,
}

/// The four ways in which a model call ends. Only the first has anything to act on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelOutcome {
    /// The model finished its turn.
    #[non_exhaustive]
    Completed {
        /// What it said, without its reasoning.
        text: String,
        /// The tools that it wants called.
        tool_calls: Vec<ToolCall>,
    },
    /// The model, or the provider's filter, declined.
    #[non_exhaustive]
    Refused {
        /// Its words, or else the provider's name for the cause.
        reason: String,
    },
    /// The output was cut off, or a tool's arguments are not whole JSON.
    #[non_exhaustive]
    Incomplete {
        /// The provider's name for the cause, such as `length`, or `malformed_tool_call`.
        reason: String,
    },
    /// No whole reply arrived.
    #[non_exhaustive]
    TransportFailure {
        /// What went wrong.
        message: String,
    },
}

/// A model's request that a tool be called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// What the tool's result must quote.
    pub id: String,
    /// The tool.
    pub name: String,
    /// Its arguments: a string, for a tool that takes free text.
    pub arguments: Value,
}

impl ModelOutcome {
    /// Its name in the journal and in spans.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Completed { .. } => "completed",
            Self::Refused { .. } => "refused",
            Self::Incomplete { .. } => "incomplete",
            Self::TransportFailure { .. } => "transport_failure",
        }
    }

    pub(crate) fn scrubbed(mut self, scrubber: &Scrubber) -> Self {
        let (Self::Completed { text, .. }
        | Self::Refused { reason: text }
        | Self::Incomplete { reason: text }
        | Self::TransportFailure { message: text }) = &mut self;
        scrubber.string(text);
        if let Self::Completed { tool_calls, .. } = &mut self {
            for call in tool_calls {
                scrubber.string(&mut call.id);
                scrubber.string(&mut call.name);
                scrubber.json(&mut call.arguments);
            }
        }
        self
    }
}
