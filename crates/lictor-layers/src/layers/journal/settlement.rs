//! The duty to close an open call, exactly once.

use std::fmt;
use std::sync::Arc;

use lictor_core::journal::Payload;
use lictor_core::store::{Closing, Ending};
use lictor_core::{BoxError, CallId, Cost, EffectKind, Error, ErrorKind, Refusal};
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::case::Case;
use crate::layers::authorize::Basis;
use crate::layers::{Fault, credentials};
use crate::parts::Progress;
use crate::{Kernel, Outcome, Parent, payload};

/// An open call's holds and its place among the running calls, until its outcome is journaled.
///
/// A streaming response carries it. If it is dropped, the call is closed as abandoned and charged
/// its whole hold. Its methods queue the commit at once; awaiting them only waits for that.
#[must_use = "dropping it closes the call as abandoned"]
pub struct Settlement {
    kernel: Kernel,
    call_id: CallId,
    is_read: bool,
    /// Whether a retry or a door may come back for the result.
    is_kept: bool,
    progress: Option<Arc<Progress>>,
    /// How the call ends if this is dropped. Nothing, once it is settled.
    unsettled: Option<Ending>,
    parent: Parent,
    /// Has a strong count above zero until the call is settled.
    _open: Arc<()>,
    _slot: OwnedSemaphorePermit,
    _drain: TaskTrackerToken,
}

impl Settlement {
    pub(super) fn new(case: Arc<Case>, basis: Basis, slot: OwnedSemaphorePermit) -> (Self, Parent) {
        let open = Arc::default();
        let parent = Parent::new(case, basis, Arc::downgrade(&open));
        let ticket = &parent.case.ticket;
        let is_read = parent.case.description.effect == EffectKind::Read;
        let progress = ticket.tool.as_ref().map(|tool| Arc::clone(&tool.progress));
        progress.iter().for_each(|progress| progress.open(ticket.id, is_read));
        let settlement = Self {
            kernel: ticket.kernel.clone(),
            call_id: ticket.id,
            is_read,
            is_kept: ticket.key.is_some()
                || progress.is_some() && (!is_read || ticket.resumed.is_some()),
            progress,
            unsettled: Some(Ending::Unknown),
            parent: parent.clone(),
            _open: open,
            _slot: slot,
            _drain: ticket.kernel.drain_token(),
        };
        (settlement, parent)
    }

    /// The raw service has answered, so the effect is no longer in doubt.
    pub(super) fn answered(mut self) -> Self {
        self.unsettled = Some(Ending::Abandoned);
        self
    }

    /// The call's id.
    pub fn call_id(&self) -> CallId {
        self.call_id
    }

    /// Whether a retry may ask for the result. If not, a stream need keep only its hash and size.
    pub fn keeps_result(&self) -> bool {
        self.is_kept
    }

    /// Completes once the call would no longer be permitted. See [`Parent::withdrawn`].
    pub fn withdrawn(&self) -> impl Future<Output = Refusal> + Send + use<> {
        self.parent.withdrawn()
    }

    /// Closes the call as completed. An error means that the outcome is not on disk yet, so the
    /// caller must not be told that all is well.
    pub fn complete(self, outcome: Outcome) -> impl Future<Output = Result<(), Error>> + Send {
        self.end(Ending::Completed, outcome)
    }

    /// Closes the call as abandoned by its caller, with what is known of it so far.
    pub fn abandon(self, so_far: Outcome) {
        drop(self.end(Ending::Abandoned, Outcome { replayable: false, ..so_far }));
    }

    /// Closes the call with a raw service's error, and gives the error for its caller.
    pub fn fail(self, error: impl Into<BoxError>) -> impl Future<Output = Error> + Send + 'static {
        self.fail_at_cost(error.into(), Vec::new())
    }

    pub(crate) fn fail_at_cost(
        self,
        error: BoxError,
        costs: Vec<Cost>,
    ) -> impl Future<Output = Error> + Send + use<> {
        let fault = credentials::fault(&error, self.kernel.secrets());
        self.fault(fault, costs)
    }

    pub(super) fn fault(
        mut self,
        fault: Fault,
        costs: Vec<Cost>,
    ) -> impl Future<Output = Error> + Send + use<> {
        let (ending, kind, message) = match fault {
            Fault::Broken(failure) if !self.is_read => (
                Ending::Unknown,
                ErrorKind::OutcomeUnknown(failure.message.clone()),
                failure.message,
            ),
            Fault::Failed(failure) | Fault::Broken(failure) => {
                let (code, message) = (failure.code.clone(), failure.message.clone());
                let ending =
                    if failure.is_retryable() { Ending::Retryable } else { Ending::Failed };
                (ending(code), ErrorKind::Failed(failure), message)
            }
        };
        let payload = payload::message(&message, &self.kernel.secrets().scrubber());
        let (error, closed) = (Error::new(self.call_id, kind), self.close(ending, payload, costs));
        async { closed.await.err().unwrap_or(error) }
    }

    fn end(
        mut self,
        ending: Ending,
        mut outcome: Outcome,
    ) -> impl Future<Output = Result<(), Error>> + Send + use<> {
        let was_left = self.progress.as_ref().is_some_and(|progress| progress.finish());
        let keep = self.is_kept || was_left || !self.is_read;
        let costs = std::mem::take(&mut outcome.costs);
        let payload = payload::result(outcome, keep, &self.kernel.secrets().scrubber());
        self.close(ending, payload, costs)
    }

    fn close(
        &mut self,
        ending: Ending,
        payload: Payload,
        costs: Vec<Cost>,
    ) -> impl Future<Output = Result<(), Error>> + Send + use<> {
        self.unsettled = None;
        let call = self.call_id;
        let committed = self.kernel.close(Closing { call, ending, costs, payload });
        let must_wait = self.is_kept || !self.is_read;
        async move {
            if !must_wait || committed.await {
                return Ok(());
            }
            let why = "It was tried, but the store could not record the outcome. The host keeps \
                       trying to record it.";
            Err(Error::new(call, ErrorKind::OutcomeUnknown(why.to_owned())))
        }
    }
}

impl Drop for Settlement {
    fn drop(&mut self) {
        let Some(ending) = self.unsettled.take() else { return };
        let message = match ending {
            Ending::Abandoned => "Its caller left before the end of the response.",
            _ => "The service stopped without an answer.",
        };
        drop(self.close(ending, Payload::seal(&json!({"message": message})), Vec::new()));
    }
}

impl fmt::Debug for Settlement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Settlement").field(&self.call_id).finish()
    }
}
