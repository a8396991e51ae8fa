//! Commits the opening, runs the call, and commits the outcome.
//!
//! All three happen in a task that the kernel owns, so a caller that hangs up changes nothing.

pub(super) mod replay;
mod settlement;

use std::sync::Arc;

use lictor_core::store::{Admission, Opening};
use lictor_core::{Error, ErrorKind, Hold, Refusal, sabotage};
use tokio::sync::OwnedSemaphorePermit;
use tower::{Service, ServiceExt};
use tracing::Instrument;

pub use self::settlement::Settlement;
use super::authorize::Basis;
use super::budget::Costed;
use super::resolve::Resolved;
use super::{Fault, Halt, Inner, always_ready};
use crate::case::Case;
use crate::{Answer, Guardable, Parent, Permitted, payload};

/// A request whose opening is on disk. Only the journal layer makes one.
pub struct Opened<C: Guardable> {
    pub(super) request: Box<C::Request>,
    pub(super) capability: Arc<C>,
    pub(super) parent: Parent,
}

impl<C: Guardable> Opened<C> {
    /// The request, and the call as the parent of any that it makes.
    pub fn into_parts(self) -> (C::Request, Parent) {
        (*self.request, self.parent)
    }
}

/// Lets nothing happen that is not on disk first.
#[derive(Clone, Debug)]
pub struct Journal<S>(S);

impl<S> Journal<S> {
    /// Wraps `inner`.
    pub fn new(inner: S) -> Self {
        Self(inner)
    }
}

impl<C, S> Service<Costed<C>> for Journal<S>
where
    C: Guardable,
    S: Inner<Opened<C>, C::Response, Fault>,
{
    type Response = Answer<C::Response>;
    type Error = Halt<C>;
    always_ready!();

    fn call(&mut self, costed: Costed<C>) -> Self::Future {
        let ticket = &costed.permitted.resolved.case.ticket;
        let (kernel, id) = (ticket.kernel.clone(), ticket.id);
        let task = kernel.spawn(run(self.0.clone(), costed).in_current_span());
        Box::pin(async move {
            task.await.unwrap_or_else(|_| {
                let why = "The service stopped without an answer.".to_owned();
                Err(Halt::Error(Error::new(id, ErrorKind::OutcomeUnknown(why))))
            })
        })
    }
}

async fn run<C, S>(inner: S, costed: Costed<C>) -> Result<Answer<C::Response>, Halt<C>>
where
    C: Guardable,
    S: Inner<Opened<C>, C::Response, Fault>,
{
    let Costed { permitted: Permitted { resolved, basis }, holds } = costed;
    let slot = match open(&resolved.case, &basis, holds).await {
        Ok((Admission::Admitted, slot)) => slot,
        Ok((Admission::Seen(call), _)) => return Err(Halt::Again(Box::new(resolved), Some(call))),
        Ok((Admission::GrantLapsed, _)) => return Err(Halt::Again(Box::new(resolved), None)),
        Ok((Admission::Refused(refusal), _)) | Err(refusal) => {
            return Err(Halt::Error(resolved.case.refuse(refusal).await));
        }
    };
    tracing::Span::current().record("lictor.rule", &*basis.rule);

    let Resolved { request, capability, case } = resolved;
    let (call_id, (settlement, parent)) = (case.ticket.id, Settlement::new(case, basis, slot));
    let opened = Opened { request, capability: Arc::clone(&capability), parent };
    let settled = match inner.oneshot(opened).await {
        Ok(response) => capability.settle(response, settlement.answered()).await,
        Err(fault) => Err(settlement.fault(fault, Vec::new()).await),
    };
    settled.map(|response| Answer { call_id, response, replayed: false }).map_err(Halt::Error)
}

async fn open(
    case: &Case,
    basis: &Basis,
    holds: Vec<Hold>,
) -> Result<(Admission, OwnedSemaphorePermit), Refusal> {
    let kernel = case.kernel();
    // Again, now inside a task that a drain waits for: one may have come and gone since resolving.
    case.ticket.unless_draining()?;
    let slot = kernel.running_slot()?;
    if sabotage::bypassed("journal") {
        return Ok((Admission::Admitted, slot));
    }
    let subject = case.subject();
    if subject.is_tool_effect() && subject.key.is_none() {
        kernel.check_marks()?;
    }
    let opening = Opening {
        subject,
        rule: Arc::clone(&basis.rule),
        grants: basis.grants.iter().map(|grant| grant.id).collect(),
        holds,
        payload: payload::opening(case, &kernel.secrets().scrubber()),
    };
    match kernel.open(opening).await {
        Err(_) if sabotage::bypassed("fail-closed") => Ok((Admission::Admitted, slot)),
        admission => Ok((admission?, slot)),
    }
}
