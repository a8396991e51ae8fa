//! What a call does about a stored call that stands for it: wait, take over, or replay.

use std::sync::Arc;

use lictor_core::{Call, CallState, Error};
use tokio::time::Instant;

use crate::layers::journal::replay;
use crate::layers::resolve::Resolved;
use crate::{Answer, Guardable};

pub(super) enum Next<C: Guardable> {
    Answer(Answer<C::Response>),
    Judge(Box<Resolved<C>>),
}

pub(super) async fn follow<C: Guardable>(
    mut resolved: Resolved<C>,
    mut call: Call,
    arrived: Instant,
) -> Result<Next<C>, Error> {
    let ticket = &mut Arc::make_mut(&mut resolved.case).ticket;
    // The host runs a tool call once it is approved. Any other never runs without its caller.
    if ticket.tool.is_none() {
        let kernel = ticket.kernel.clone();
        let patience = ticket.approval_wait.unwrap_or(kernel.limits().approval_wait);
        let decided = |call: &Call| call.state != CallState::Parked;
        call = kernel.watch(call, patience.saturating_sub(arrived.elapsed()), decided).await;

        if call.state == CallState::Approved {
            ticket.resume(call);
            return Ok(Next::Judge(Box::new(resolved.again().await?)));
        }
        let was_used = !matches!(call.state, CallState::Parked | CallState::Refused);
        if was_used && ticket.key.is_none() {
            // An identical call got there first, and an approval is used once.
            (ticket.id, ticket.resumed) = (kernel.next_id(), None);
            return Ok(Next::Judge(Box::new(resolved.again().await?)));
        }
    }
    match replay::replay(&mut resolved, call).await? {
        Some(answer) => Ok(Next::Answer(answer)),
        None => Ok(Next::Judge(Box::new(resolved))),
    }
}
