//! What a transport knows about a message, handed through `rmcp` to the handler.

use std::sync::Arc;

use axum::http::request::Parts;
use lictor_core::Refusal;
use lictor_policy::Caller;
use rmcp::ErrorData;
use rmcp::model::Extensions;
use tokio_util::sync::CancellationToken;
use tracing::Span;

use super::changes::Changes;
use super::message::Ticket;

/// One admitted message. It comes with each message, and not with the session, so that a reload
/// is in force for the next one.
#[derive(Clone)]
pub(super) struct Visit {
    pub(super) caller: Caller,
    /// Fires once no answer can reach the client.
    pub(super) hung_up: CancellationToken,
    /// A request's place in its session, if it is in one.
    pub(super) ticket: Option<Arc<Ticket>>,
    /// What to announce, if the message begins to listen.
    pub(super) changes: Option<Changes>,
    pub(super) span: Span,
    /// What is wrong with a tool call's arguments, which were then left out.
    pub(super) fault: Option<Refusal>,
}

impl Visit {
    pub(super) fn of(extensions: &Extensions) -> Result<&Self, ErrorData> {
        let over_http = || extensions.get::<Parts>()?.extensions.get();
        (extensions.get().or_else(over_http))
            .ok_or_else(|| ErrorData::internal_error("The request has no caller.", None))
    }

    /// Fires if the client names this request in `notifications/cancelled`, and for nothing else.
    pub(super) fn cancellation(&self) -> CancellationToken {
        self.ticket.as_ref().map(|ticket| ticket.cancellation()).unwrap_or_default()
    }
}
