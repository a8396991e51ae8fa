//! Answers a call from the journal.

use lictor_core::store::Resolution;
use lictor_core::{Call, CallState, Error, ErrorKind};
use tokio::time::timeout;

use crate::layers::resolve::{CHECK_WAIT, Resolved};
use crate::{Answer, Finding, Guardable, payload};

/// The stored call's answer, or nothing if it turns out never to have happened.
pub(in crate::layers) async fn replay<C: Guardable>(
    resolved: &mut Resolved<C>,
    mut call: Call,
) -> Result<Option<Answer<C::Response>>, Error> {
    let kernel = resolved.case.kernel().clone();
    if call.state == CallState::Unknown
        && let Some(reconciled) = reconcile(resolved, &call).await
    {
        if reconciled.state != CallState::Completed {
            return Ok(None);
        }
        call = reconciled;
    }
    // An approved tool call is carried on by the host, and its agent hears nothing of this.
    let ticket = &resolved.case.ticket;
    if ticket.tool.is_none() || ticket.resumed.is_none() {
        kernel.deliver(&call).await;
    }

    let call_id = call.id;
    let result = call.into_result(|call| kernel.waiting_for(call));
    let response =
        result.and_then(|result| resolved.capability.restore(result).ok_or(ErrorKind::Erased));
    match response {
        Ok(response) => Ok(Some(Answer { call_id, response, replayed: true })),
        Err(kind) => Err(Error::new(call_id, kind)),
    }
}

/// Asks the service what became of an unknown call, and journals its answer.
async fn reconcile<C: Guardable>(resolved: &mut Resolved<C>, call: &Call) -> Option<Call> {
    let (kernel, capability) = (resolved.case.kernel(), &resolved.capability);
    let finding = timeout(CHECK_WAIT, capability.reconcile(&resolved.request)).await.ok()?;
    let scrubber = kernel.secrets().scrubber();
    let (happened, payload) = match finding {
        Finding::Happened(response) => {
            (true, payload::result(capability.store(&response), true, &scrubber))
        }
        Finding::DidNotHappen => {
            (false, payload::message("Its service found that it did not happen.", &scrubber))
        }
        Finding::Unknown => return None,
    };
    let resolution = Resolution { call: call.id, person: None, happened, payload };
    kernel.ask_store(kernel.store().resolve(resolution)).await.ok()?.ok()
}
